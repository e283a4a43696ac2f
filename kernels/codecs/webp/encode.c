/* A still WebP. For a lossy file the back end makes the planes. filterd's own encoder codes them where speed
 * is wanted and there is no alpha, and libwebp does all else. */
#include <string.h>

#include "kernels/codecs/webp/lossy/frame.h"
#include "kernels/codecs/webp/writer.h"
#include "kernels/passes/layout/ycbcr.h"

typedef struct {
    EncodeOptions options;
    Metadata metadata;
    Shape shape;
    PlaneLayout planes;
} Settings;

/* libwebp smooths them where they are transparent, and no other node reads them. */
static void lend_planes(WebPPicture *picture, const PlaneLayout *planes, uint8_t *buffer)
{
    picture->y = buffer + planes->offsets[PLANE_Y];
    picture->u = buffer + planes->offsets[PLANE_CB];
    picture->v = buffer + planes->offsets[PLANE_CR];
    picture->y_stride = planes->strides[PLANE_Y];
    picture->uv_stride = planes->strides[PLANE_CB];
    picture->a_stride = planes->strides[PLANE_ALPHA];
    picture->a = picture->a_stride ? buffer + planes->offsets[PLANE_ALPHA] : NULL;
    picture->colorspace = picture->a ? WEBP_YUV420A : WEBP_YUV420;
}

static Status write_webp(const NodeIo *io, const void *params, Error *err)
{
    const Settings *settings = params;
    WebPConfig config;
    WebPPicture picture;
    if (webp_start(&settings->options, settings->shape, io->cancel, &config, &picture, err))
        return err->status;
    WebPMemoryWriter bare;
    WebPMemoryWriterInit(&bare);
    picture.writer = WebPMemoryWrite;
    picture.custom_ptr = &bare;
    if (!config.lossless)
        lend_planes(&picture, &settings->planes, io->src.pixels);
    Status status = (!config.lossless || webp_import(&picture, &io->src)) && WebPEncode(&config, &picture)
                        ? webp_deliver(io, (WebPData){bare.mem, bare.size}, &settings->metadata, err)
                        : webp_refuse(&picture, err);
    WebPPictureFree(&picture);
    WebPMemoryWriterClear(&bare);
    return status;
}

static Status write_vp8(const NodeIo *io, const void *params, Error *err)
{
    const Settings *settings = params;
    Image planes[PLANE_ALPHA];
    for (int i = 0; i < PLANE_ALPHA; i++) {
        int step = i == PLANE_Y ? 1 : 2;
        planes[i] =
            (Image){.shape = {div_up(settings->shape.width, step), div_up(settings->shape.height, step), 1},
                    .pixels = io->src.pixels + settings->planes.offsets[i],
                    .stride = settings->planes.strides[i]};
    }
    struct {
        char riff[4];
        uint32_t riff_bytes;
        char webp[4], chunk[4];
        uint32_t chunk_bytes;
    } head = {"RIFF", 0, "WEBP", "VP8 ", 0};
    size_t size = io->dst_bytes - sizeof head;
    if (vp8_encode(planes, settings->options.quality, io->cancel, io->dst.pixels + sizeof head, &size, err))
        return err->status;
    if (!size)
        return webp_refuse_detail(err);
    head.chunk_bytes = size;
    head.riff_bytes = sizeof head - 8 + size;
    memcpy(io->dst.pixels, &head, sizeof head);
    return webp_deliver(io, (WebPData){io->dst.pixels, sizeof head + size}, &settings->metadata, err);
}

static const Kernel kernel_vp8 = {"cpu-vp8", STAGE_ENCODE, .after_slot = write_vp8};
static const Kernel kernel_libwebp = {"libwebp", STAGE_ENCODE, .after_slot = write_webp};

static Status webp_plan(const EncodeOptions *options, Cursor *cursor, Error *err)
{
    Settings settings = {*options, encode_metadata(options, cursor), cursor->out};
    if (encode_check_sides(cursor->out, "a WebP", WEBP_MAX_DIMENSION, err) ||
        (!options->is_lossless && ycbcr_append(cursor, CHROMA_HALVED, false, &settings.planes, err)))
        return err->status;
    Node node = {&kernel_libwebp, NODE_PARAMS(settings)};
    webp_estimate(options, cursor, shape_has_alpha(cursor->out), &node);
    if (!options->is_lossless && options->effort == EFFORT_FAST && !settings.planes.strides[PLANE_ALPHA]) {
        node.kernel = &kernel_vp8;
        node.cost = vp8_encode_cost(settings.shape);
    }
    return plan_append(cursor, &node, err);
}

const Encoder encoder_webp = {
    .name = "webp",
    .endings = {"webp"},
    .content_type = "image/webp",
    .options = TAKES_QUALITY | TAKES_LOSSLESS | TAKES_EFFORT | TAKES_METADATA | TAKES_FRAMES,
    .default_quality = 85,
    .is_lossy = true,
    .plan = webp_plan,
    .plan_frame = webp_plan_frame,
};
