#include "kernels/codecs/webp/lossless.h"

#include <stdlib.h>
#include <webp/demux.h>
#include <webp/encode.h>

#include "kernels/codecs/webp/writer.h"

enum { TABLE_BYTES = 4 << 20 };
enum { CANVAS_COUNT = 4 }; /* the imported frame, and three that libwebp compares */
enum { COMPARING_NS_PER_PIXEL = 30 };

typedef struct {
    int method, search; /* libwebp's two measures of effort, up to 6 and 100 */
    /* For each pixel: its time on a detailed photograph, and its memory on noise without and with alpha. */
    int ns, bytes[2];
} Mode;

/* The best is Pillow's default. */
static const Mode modes[] = {[EFFORT_FAST] = {0, 20, 90, {30, 30}}, [EFFORT_BEST] = {4, 80, 750, {40, 52}}};

typedef struct {
    EncodeOptions options;
    Metadata metadata;
} Settings;

static void estimate(Effort effort, const Cursor *cursor, bool has_alpha, Node *node)
{
    size_t pixels = align_up(cursor->out.width, 16) * align_up(cursor->out.height, 16);
    node->out_bytes = pixels * (4 + has_alpha) + webp_spare_bytes(cursor);
    node->cost.work_ns = (double)pixels * modes[effort].ns;
    node->cost.library_bytes = pixels * modes[effort].bytes[has_alpha] + TABLE_BYTES;
}

static int is_wanted(int percent, const WebPPicture *picture)
{
    (void)percent;
    return !cancel_check(picture->user_data, &(Error){0});
}

/* Readies both for the node's image, without its pixels. */
static Status start(const NodeIo *io, Effort effort, WebPConfig *config, WebPPicture *picture, Error *err)
{
    if (!WebPConfigInit(config) || !WebPPictureInit(picture))
        return error_set(err, STATUS_INTERNAL, "the installed libwebp does not suit this build");
    config->method = modes[effort].method;
    config->lossless = true;
    config->quality = (float)modes[effort].search;
    /* Otherwise libwebp replaces the colour of fully transparent pixels with one that compresses well. */
    config->exact = effort == EFFORT_FAST;
    picture->width = io->src.shape.width;
    picture->height = io->src.shape.height;
    picture->progress_hook = is_wanted;
    picture->user_data = (void *)io->cancel;
    return STATUS_OK;
}

/* Copies the image into the picture as ARGB. */
static bool import(WebPPicture *picture, const Image *image)
{
    int channels = image->shape.channels;
    picture->use_argb = true;
    if (channels >= 3)
        return (channels == 3 ? WebPPictureImportRGB : WebPPictureImportRGBA)(picture, image->pixels,
                                                                              (int)image->stride);
    if (!WebPPictureAlloc(picture))
        return false;
    for (int y = 0; y < picture->height; y++) {
        const uint8_t *pixel = image_row(image, y);
        uint32_t *out = picture->argb + (size_t)picture->argb_stride * y;
        for (int x = 0; x < picture->width; x++, pixel += channels)
            out[x] = (channels == 2 ? pixel[1] : 255u) << 24 | pixel[0] * 0x010101u;
    }
    return true;
}

static Status refuse(const WebPPicture *picture, Error *err)
{
    if (cancel_check(picture->user_data, err))
        return err->status;
    return error_set(err, STATUS_INTERNAL, "libwebp could not write the result (code %d)",
                     picture->error_code);
}

static Status write_still(const NodeIo *io, const void *params, Error *err)
{
    const Settings *settings = params;
    WebPConfig config;
    WebPPicture picture = {0};
    if (start(io, settings->options.effort, &config, &picture, err))
        return err->status;
    WebPMemoryWriter bare;
    WebPMemoryWriterInit(&bare);
    picture.writer = WebPMemoryWrite;
    picture.custom_ptr = &bare;
    Status status = import(&picture, &io->src) && WebPEncode(&config, &picture)
                        ? webp_deliver(io, (WebPData){bare.mem, bare.size}, &settings->metadata, err)
                        : refuse(&picture, err);
    WebPPictureFree(&picture);
    WebPMemoryWriterClear(&bare);
    return status;
}

static const Kernel kernel_still = {"libwebp", STAGE_ENCODE, .after_slot = write_still};

Status webp_plan_lossless(const EncodeOptions *options, Cursor *cursor, Error *err)
{
    Settings settings = {*options, encode_metadata(options, cursor)};
    Node node = {&kernel_still, NODE_PARAMS(settings)};
    estimate(options->effort, cursor, shape_has_alpha(cursor->out), &node);
    return plan_append(cursor, &node, err);
}

/* libwebp codes only what changes between frames, and joins those that are the same. */
typedef struct {
    WebPAnimEncoder *encoder;
    unsigned end_ms; /* libwebp takes only differences, so it may wrap */
} Recorder;

static void close_recorder(void *state)
{
    Recorder *recorder = state;
    WebPAnimEncoderDelete(recorder->encoder);
    free(recorder);
}

static Status open_recorder(FrameWriter *writer, Shape shape, Error *err)
{
    WebPAnimEncoderOptions options;
    Recorder *recorder = writer->state = calloc(1, sizeof *recorder);
    writer->close = close_recorder;
    if (recorder && WebPAnimEncoderOptionsInit(&options)) {
        options.anim_params = webp_animation_params(writer);
        recorder->encoder = WebPAnimEncoderNew(shape.width, shape.height, &options);
    }
    return recorder && recorder->encoder ? STATUS_OK : webp_out_of_memory(err);
}

static Status finish(const NodeIo *io, const Settings *settings, Error *err)
{
    FrameWriter *writer = settings->options.writer;
    Recorder *recorder = writer->state;
    WebPData bare = {0};
    bool is_whole = WebPAnimEncoderAdd(recorder->encoder, NULL, (int)recorder->end_ms, NULL) &&
                    WebPAnimEncoderAssemble(recorder->encoder, &bare);
    WebPDemuxer *demuxer = is_whole ? WebPDemux(&bare) : NULL;
    writer->written = (int)WebPDemuxGetI(demuxer, WEBP_FF_FRAME_COUNT);
    WebPDemuxDelete(demuxer);
    Status status = is_whole ? webp_deliver(io, bare, &settings->metadata, err)
                             : error_set(err, STATUS_INTERNAL, "libwebp could not join the frames: %s",
                                         WebPAnimEncoderGetError(recorder->encoder));
    WebPDataClear(&bare);
    return status;
}

static Status add_frame(const NodeIo *io, const void *params, Error *err)
{
    const Settings *settings = params;
    FrameWriter *writer = settings->options.writer;
    WebPConfig config;
    WebPPicture picture = {0};
    if ((!writer->state && open_recorder(writer, io->src.shape, err)) ||
        start(io, settings->options.effort, &config, &picture, err))
        return err->status;
    Recorder *recorder = writer->state;
    Status status = import(&picture, &io->src) &&
                            WebPAnimEncoderAdd(recorder->encoder, &picture, (int)recorder->end_ms, &config)
                        ? STATUS_OK
                        : refuse(&picture, err);
    WebPPictureFree(&picture);
    recorder->end_ms += writer->reader.delay_ms;
    return status || writer->index + 1 < writer->count ? status : finish(io, settings, err);
}

static const Kernel kernel_frame = {"libwebp", STAGE_ENCODE, .after_slot = add_frame};

Status webp_plan_lossless_frame(const EncodeOptions *options, Cursor *cursor, Error *err)
{
    Settings settings = {*options, encode_metadata(options, cursor)};
    Node node = {&kernel_frame, NODE_PARAMS(settings)};
    /* Pixels that stay as they were become transparent, so any frame may have alpha. */
    estimate(options->effort, cursor, true, &node);
    node.out_bytes = max_size(node.out_bytes, options->writer->room_bytes);
    node.cost.work_ns += COMPARING_NS_PER_PIXEL * (double)shape_pixels(cursor->out);
    node.cost.library_bytes += shape_pixels(cursor->out) * 4 * CANVAS_COUNT;
    return plan_append(cursor, &node, err);
}
