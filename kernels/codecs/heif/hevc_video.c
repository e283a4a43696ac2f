#if defined(FILTERD_HEIF) && defined(FILTERD_CUDA)
#include "kernels/codecs/heif/hevc_video.h"

#include <libde265/de265.h>
#include <string.h>

#include "kernels/codecs/heif/hevc_writer.h"
#include "kernels/cuda/video_codec.h"

static VideoFault check_picture(VideoFormat format, CUVIDPICPARAMS *params)
{
    CUVIDHEVCPICPARAMS *hevc = &params->CodecSpecific.hevc;
    if (hevc->pic_width_in_luma_samples != format.width || hevc->pic_height_in_luma_samples != format.height)
        return VIDEO_OTHER_SIZE;
    if (hevc->bit_depth_luma_minus8 != format.bits - 8 || hevc->bit_depth_chroma_minus8 != format.bits - 8)
        return VIDEO_OTHER_FORMAT;
    memset(hevc->RefPicIdx, -1, sizeof hevc->RefPicIdx);
    return params->intra_pic_flag && !hevc->NumPocTotalCurr ? VIDEO_SOUND : VIDEO_NOT_INTRA;
}

static bool image_equals(const struct de265_image *image, VideoFormat format, VideoPlanes planes)
{
    const uint8_t *host[3];
    int strides[3];
    for (int plane = 0; plane < 3; plane++)
        host[plane] = de265_get_image_plane(image, plane, &strides[plane]);
    return video_planes_equal(format, planes, host, strides);
}

static bool decodes_to(VideoFormat format, Bytes packet, VideoPlanes planes)
{
    de265_decoder_context *decoder = de265_new_decoder();
    if (!decoder)
        return false;
    de265_push_data(decoder, packet.data, (int)packet.size, 0, NULL);
    de265_flush_data(decoder);
    for (int more = 1; more && !de265_peek_next_picture(decoder) && !de265_decode(decoder, &more);)
        continue;
    const struct de265_image *image = de265_get_next_picture(decoder);
    bool is_equal = image && !de265_get_warning(decoder) && image_equals(image, format, planes);
    de265_free_decoder(decoder);
    return is_equal;
}

const VideoCodec video_hevc = {"HEVC",           cudaVideoCodec_HEVC, true,      check_picture,
                               hevc_write_blank, hevc_write_pattern,  decodes_to};
#endif
