/* Section numbers are RFC 6386's. */
#ifdef FILTERD_CUDA
#include "kernels/codecs/webp/vp8_video.h"

#include <stdlib.h>
#include <string.h>
#include <webp/decode.h>
#include <webp/encode.h>

#include "kernels/codecs/webp/lossy/bool_writer.h"
#include "kernels/codecs/webp/lossy/tables.h"
#include "kernels/cuda/video_codec.h"

static VideoFault check_picture(VideoFormat format, CUVIDPICPARAMS *params)
{
    enum { NO_REFERENCE = 255 };
    CUVIDVP8PICPARAMS *vp8 = &params->CodecSpecific.vp8;
    if (vp8->width != format.width || vp8->height != format.height)
        return VIDEO_OTHER_SIZE;
    vp8->LastRefIdx = vp8->GoldenRefIdx = vp8->AltRefIdx = NO_REFERENCE;
    return vp8->vp8_frame_tag.frame_type ? VIDEO_NOT_INTRA : VIDEO_SOUND;
}

static void put_fields(BoolWriter *writer, int count, uint32_t field, int bits)
{
    while (count-- > 0)
        put_field(writer, field, bits);
}

void vp8_set_size(uint8_t *frame, VideoFormat format)
{
    const uint8_t size[] = {format.width & 255, format.width >> 8, format.height & 255, format.height >> 8};
    memcpy(frame + FRAME_HEADER_BYTES - sizeof size, size, sizeof size);
}

/* 19.2. The hardware keeps the segments' values and the filter's deltas across key frames unless a frame
 * states them, so this one states them all. */
static void put_blank_header(BoolWriter *writer)
{
    put_field(writer, 0, 2);          /* colour space and clamping */
    put_field(writer, 0xe, 4);        /* segments, with a new map and new relative values */
    put_fields(writer, 4, 1 << 8, 9); /* their quantisers: stated, and 0 */
    put_fields(writer, 4, 1 << 7, 8); /* their filter levels */
    put_fields(writer, 3, 0x1ff, 9);  /* the map's probabilities: 255 */
    put_field(writer, 3, 12);         /* no filtering, but new deltas */
    put_fields(writer, 8, 1 << 7, 8);
    put_field(writer, 1, 15); /* one partition, quantiser 0, and probabilities that last */
    for (int i = 0; i < TOKEN_CHANCE_COUNT; i++)
        put_bool(writer, false, vp8_update_chances[i]);
    put_field(writer, 0x101, 9); /* macroblocks may lack coefficients, and nearly all do */
}

/* A mid-grey key frame. */
static size_t write_blank(VideoFormat format, uint8_t *packet)
{
    enum { SPARE_BYTES = 16 }; /* after each partition, for decoders that read ahead */
    memset(packet, 0, blank_room_bytes(format));
    uint8_t *first = packet + FRAME_HEADER_BYTES;
    BoolWriter writer = bool_writer_at(first, packet + blank_room_bytes(format));
    put_blank_header(&writer);
    for (int left = format.width * format.height / (MACROBLOCK_SIDE * MACROBLOCK_SIDE); left; left--) {
        put_bool(&writer, false, 255); /* segment 0 */
        put_bool(&writer, false, 255);
        put_bool(&writer, true, 1);   /* no coefficients */
        put_bool(&writer, true, 145); /* DC prediction for luma (11.2) */
        put_bool(&writer, false, 156);
        put_bool(&writer, false, 163);
        put_bool(&writer, false, 142); /* and for chroma */
    }
    bool_writer_finish(&writer);
    size_t first_bytes = writer.at - first + SPARE_BYTES, tag = first_bytes << 5 | SHOWN;
    const uint8_t head[] = {tag & 255, tag >> 8 & 255, tag >> 16 & 255, 0x9d, 0x01, 0x2a};
    memcpy(packet, head, sizeof head);
    vp8_set_size(packet, format);
    return FRAME_HEADER_BYTES + first_bytes + SPARE_BYTES;
}

/* Ramps that grow rougher to the right, so that libwebp uses segments. Their quantisers and filters follow
 * the quality, so a decoder that keeps one picture's settings gets the next one wrong. */
static size_t write_pattern(VideoFormat format, int seed, uint8_t *packet)
{
    enum { FRAME_OFFSET = 20 }; /* in the file */
    size_t pixels = (size_t)format.width * format.height;
    int stride = 3 * format.width;
    uint8_t *rgb = malloc(3 * pixels), *file = NULL;
    if (!rgb)
        return 0;
    for (int y = 0; y < format.height; y++)
        for (int i = 0; i < stride; i++)
            rgb[stride * y + i] = (uint8_t)((i % 3 + seed + 1) * y + i / 4 + i * y % 61 * i / stride);
    size_t size = WebPEncodeRGB(rgb, format.width, format.height, stride, seed % 2 ? 90 : 20, &file);
    size = size > FRAME_OFFSET && size <= pixels ? size - FRAME_OFFSET : 0;
    if (size)
        memcpy(packet, file + FRAME_OFFSET, size);
    WebPFree(file);
    free(rgb);
    return size;
}

static bool decodes_to(VideoFormat format, Bytes packet, VideoPlanes planes)
{
    uint8_t *cb = NULL, *cr = NULL;
    int width = 0, height = 0, luma_stride = 0, chroma_stride = 0;
    uint8_t *luma =
        WebPDecodeYUV(packet.data, packet.size, &width, &height, &cb, &cr, &luma_stride, &chroma_stride);
    bool is_equal = luma && video_planes_equal(format, planes, (const uint8_t *[]){luma, cb, cr},
                                               (int[]){luma_stride, chroma_stride, chroma_stride});
    WebPFree(luma);
    return is_equal;
}

const VideoCodec video_vp8 = {"VP8",       cudaVideoCodec_VP8, false,     check_picture,
                              write_blank, write_pattern,      decodes_to};
#endif
