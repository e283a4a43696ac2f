/* An animated WebP out. libwebp codes only what changes between frames, and joins those that are the same. */
#include <stdlib.h>
#include <webp/demux.h>

#include "kernels/codecs/webp/writer.h"

enum { CANVAS_COUNT = 4 }; /* the imported frame, and three that libwebp compares */
enum { COMPARING_NS_PER_PIXEL = 30, MAX_PLAYS = 65535 };

typedef struct {
    EncodeOptions options;
    Metadata metadata;
} Settings;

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
        options.anim_params = (WebPMuxAnimParams){.loop_count = min_i32(writer->reader.plays, MAX_PLAYS)};
        recorder->encoder = WebPAnimEncoderNew(shape.width, shape.height, &options);
    }
    return recorder && recorder->encoder
               ? STATUS_OK
               : error_set(err, STATUS_INTERNAL, "out of memory while writing the WebP");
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
    WebPPicture picture;
    if ((!writer->state && open_recorder(writer, io->src.shape, err)) ||
        webp_start(&settings->options, io->src.shape, io->cancel, &config, &picture, err))
        return err->status;
    Recorder *recorder = writer->state;
    Status status = webp_import(&picture, &io->src) &&
                            WebPAnimEncoderAdd(recorder->encoder, &picture, (int)recorder->end_ms, &config)
                        ? STATUS_OK
                        : webp_refuse(&picture, err);
    WebPPictureFree(&picture);
    recorder->end_ms += writer->reader.delay_ms;
    return status || writer->index + 1 < writer->count ? status : finish(io, settings, err);
}

static const Kernel kernel_frame = {"libwebp", STAGE_ENCODE, .after_slot = add_frame};

Status webp_plan_frame(const EncodeOptions *options, Cursor *cursor, Error *err)
{
    Shape shape = cursor->out, first = options->writer->first_shape;
    if (encode_check_sides(shape, "a WebP", WEBP_MAX_DIMENSION, err))
        return err->status;
    if (first.width && (shape.width != first.width || shape.height != first.height))
        return error_set(
            err, STATUS_CANNOT_APPLY,
            "it comes out at %dx%d and the first at %dx%d, but a WebP's frames have one size; add a "
            "cover or resize step, or use format=tiff",
            shape.width, shape.height, first.width, first.height);
    Settings settings = {*options, encode_metadata(options, cursor)};
    Node node = {&kernel_frame, NODE_PARAMS(settings)};
    /* Pixels that stay as they were become transparent, so any frame may have alpha. */
    webp_estimate(options, cursor, true, &node);
    node.out_bytes = max_size(node.out_bytes, options->writer->room_bytes);
    node.cost.work_ns += COMPARING_NS_PER_PIXEL * (double)shape_pixels(shape);
    node.cost.library_bytes += shape_pixels(shape) * 4 * CANVAS_COUNT;
    return plan_append(cursor, &node, err);
}
