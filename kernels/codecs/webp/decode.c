/* WebP through libwebp. An animation's first frame lies on a transparent canvas; player.c reads the others.
 */
#include <webp/decode.h>
#include <webp/demux.h>

#include "kernels/codecs/format.h"
#include "kernels/codecs/metadata.h"
#include "kernels/codecs/webp/groups.h"
#include "kernels/codecs/webp/player.h"
#include "kernels/codecs/webp/vp8.h"

/* Everything here points into the file. */
typedef struct {
    uint32_t width, height;
    bool has_alpha;
    Bytes frame, profile, exif;
    int frame_x, frame_y, frame_count;
} Webp;

static Bytes find_chunk(const WebPDemuxer *demuxer, const char *name)
{
    WebPChunkIterator found;
    if (!WebPDemuxGetChunk(demuxer, name, 1, &found))
        return (Bytes){0};
    Bytes chunk = {found.chunk.bytes, found.chunk.size};
    WebPDemuxReleaseChunkIterator(&found);
    return chunk;
}

static Status read_container(const Picture *picture, Webp *webp, Error *err)
{
    *webp = (Webp){0};
    if (load_le32(picture->file.data + 4) > picture->file.size - 8)
        return picture_incomplete(picture, err);
    WebPDemuxer *demuxer = WebPDemux(&(WebPData){picture->file.data, picture->file.size});
    WebPIterator frame;
    if (demuxer && WebPDemuxGetFrame(demuxer, 1, &frame)) {
        webp->width = WebPDemuxGetI(demuxer, WEBP_FF_CANVAS_WIDTH);
        webp->height = WebPDemuxGetI(demuxer, WEBP_FF_CANVAS_HEIGHT);
        webp->has_alpha =
            frame.has_alpha || frame.width < (int)webp->width || frame.height < (int)webp->height;
        webp->frame = (Bytes){frame.fragment.bytes, frame.fragment.size};
        webp->frame_count = frame.num_frames;
        webp->frame_x = frame.x_offset;
        webp->frame_y = frame.y_offset;
        webp->profile = find_chunk(demuxer, "ICCP");
        webp->exif = find_chunk(demuxer, "EXIF");
        WebPDemuxReleaseIterator(&frame);
    }
    WebPDemuxDelete(demuxer);
    return webp->frame.size ? STATUS_OK : picture_damaged(picture, err, "its chunks hold no sound frame");
}

/* A lossless stream, which is also how alpha is stored, is decoded whole into 32-bit pixels. */
static Status estimate_cost(Picture *picture, const Webp *webp, Error *err)
{
    enum { LOSSY = 1, ROW_BYTES_PER_PIXEL = 128, TABLE_BYTES = 1 << 20 };
    WebPBitstreamFeatures features = {0};
    WebPGetFeatures(webp->frame.data, webp->frame.size, &features);
    size_t pixel_bytes = features.format != LOSSY ? 5 : webp->has_alpha ? 6 : 0;
    Cost groups = {0};
    if (webp_add_groups_cost(picture, webp->frame, &groups, err) != STATUS_OK)
        return err->status;
    picture_set_work(picture, pixel_bytes ? 20 : 10.5);
    picture->work_ns += groups.work_ns;
    picture->library_bytes = pixel_bytes * shape_pixels(picture->raster.shape) +
                             (size_t)ROW_BYTES_PER_PIXEL * webp->width + TABLE_BYTES + groups.library_bytes;
    return STATUS_OK;
}

static Status webp_probe(Picture *picture, Error *err)
{
    Webp webp;
    if (read_container(picture, &webp, err) != STATUS_OK ||
        picture_set_shape(picture, webp.width, webp.height, 3 + webp.has_alpha, err) != STATUS_OK)
        return err->status;
    metadata_read_exif(picture, webp.exif);
    picture->frames = min_i32(webp.frame_count, MAX_COUNTED_FRAMES);
    if (estimate_cost(picture, &webp, err) != STATUS_OK ||
        (webp_needs_player(picture) && webp_probe_player(picture, err) != STATUS_OK) ||
        metadata_keep_profile(picture, webp.profile, err) != STATUS_OK)
        return err->status;
    return metadata_keep_exif_space(picture, webp.exif, err);
}

/* Shows the decoder more of the frame at each turn, which copies nothing, so that it can be cancelled. */
static Status feed_decoder(const Picture *picture, WebPIDecoder *decoder, Bytes frame, Error *err)
{
    enum { TURN_BYTES = 1 << 20 };
    VP8StatusCode code = VP8_STATUS_SUSPENDED;
    for (size_t shown = 0; code == VP8_STATUS_SUSPENDED && shown < frame.size;) {
        if (cancel_check(&picture->options.cancel, err) != STATUS_OK)
            return err->status;
        shown = frame.size - shown > TURN_BYTES ? shown + TURN_BYTES : frame.size;
        code = WebPIUpdate(decoder, frame.data, shown);
    }
    return code == VP8_STATUS_OK ? STATUS_OK
                                 : picture_damaged(picture, err, "its pixel data cannot be decoded");
}

static Status webp_decode(Picture *picture, Error *err)
{
    if (webp_needs_player(picture))
        return webp_play(picture, err);
    Webp webp;
    if (read_container(picture, &webp, err) != STATUS_OK)
        return err->status;
    Image canvas = picture_canvas(picture, picture->raster.shape.channels);
    if (webp.has_alpha)
        memset(canvas.pixels, 0, picture->buffer_bytes);
    /* The demuxer has checked that the frame lies inside the canvas. */
    size_t at = canvas.stride * webp.frame_y + webp.frame_x * canvas.shape.channels;
    WebPIDecoder *decoder = WebPINewRGB(webp.has_alpha ? MODE_RGBA : MODE_RGB, canvas.pixels + at,
                                        picture->buffer_bytes - at, (int)canvas.stride);
    if (!decoder)
        return picture_out_of_memory(picture, err);
    Status status = feed_decoder(picture, decoder, webp.frame, err);
    WebPIDelete(decoder);
    return status;
}

#ifdef FILTERD_CUDA
static Status webp_plan_on_device(Picture *picture, Cursor *cursor, Error *err)
{
    Webp webp;
    if (read_container(picture, &webp, err) != STATUS_OK)
        return err->status;
    return webp.frame_count > 1 ? STATUS_OK : vp8_plan_decode_on_device(picture, webp.frame, cursor, err);
}
#endif

static bool webp_matches(Bytes file)
{
    return bytes_match(file, 0, LITERAL("RIFF")) && bytes_match(file, 8, LITERAL("WEBP"));
}

const Codec codec_webp = {"WebP",
                          "webp",
                          "libwebp",
                          webp_matches,
                          webp_probe,
                          webp_decode,
                          ON_DEVICE(webp_plan_on_device),
                          .paging = PAGING_CANVAS};
