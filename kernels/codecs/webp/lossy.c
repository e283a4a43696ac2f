#include "kernels/codecs/webp/lossy.h"

#include <stdlib.h>
#include <string.h>

#include "kernels/codecs/webp/lossy/changes.h"
#include "kernels/codecs/webp/lossy/frame.h"
#include "kernels/codecs/webp/lossy/transparency.h"
#include "kernels/codecs/webp/writer.h"

enum { CHUNK_HEAD_BYTES = 8, CHUNK_HEADS_BYTES = 64, MAX_DURATION_MS = (1 << 24) - 1 };

typedef struct {
    Vp8Params vp8;
    Metadata metadata;
    FrameWriter *writer;
} Settings;

/* Returns where the chunk ends, given that its payload is in place. */
static uint8_t *close_chunk(uint8_t *chunk, const char *name, size_t size)
{
    memcpy(mempcpy(chunk, name, 4), &(uint32_t){size}, 4);
    if (size % 2)
        chunk[CHUNK_HEAD_BYTES + size++] = 0;
    return chunk + CHUNK_HEAD_BYTES + size;
}

/* Makes a file of the coded frame, without metadata. `bare` is to be cleared, after a failure too. */
static Status make_file(const NodeIo *io, const Vp8Params *params, Vp8Result *coded, WebPData *bare,
                        Error *err)
{
    if (!vp8_result(params, io->src.pixels, coded))
        return error_set(err, STATUS_CANNOT_APPLY,
                         "the result has more detail than a WebP file can hold; add a fit step, lower the "
                         "quality or use format=jpeg");
    uint32_t right = coded->region.width - 1, bottom = coded->region.height - 1;
    const uint8_t features[] = {ALPHA_FLAG, 0, 0, 0, right, right >> 8, 0, bottom, bottom >> 8, 0};
    uint8_t *file =
        WebPMalloc(CHUNK_HEADS_BYTES + transparency_room_bytes(coded->alpha.shape) + coded->partitions.size);
    if (!(bare->bytes = file))
        return webp_out_of_memory(err);
    uint8_t *chunk = mempcpy(file + CHUNK_HEAD_BYTES, "WEBP", 4),
            *alpha = chunk + CHUNK_HEAD_BYTES + sizeof features;
    size_t alpha_bytes = 0;
    if (coded->alpha.pixels &&
        transparency_encode(&coded->alpha, io->cancel, alpha + CHUNK_HEAD_BYTES, &alpha_bytes, err))
        return err->status;
    if (alpha_bytes) {
        memcpy(chunk + CHUNK_HEAD_BYTES, features, sizeof features);
        close_chunk(chunk, "VP8X", sizeof features);
        chunk = close_chunk(alpha, "ALPH", alpha_bytes);
    }
    memcpy(mempcpy(chunk + CHUNK_HEAD_BYTES, coded->head, sizeof coded->head), coded->partitions.data,
           coded->partitions.size);
    bare->size = close_chunk(chunk, "VP8 ", sizeof coded->head + coded->partitions.size) - file;
    close_chunk(file, "RIFF", bare->size - CHUNK_HEAD_BYTES);
    return STATUS_OK;
}

/* Of the node that follows the coding of the colour. It holds the file twice. */
static Cost cost_of_file(const Vp8Params *params)
{
    Cost cost = vp8_has_alpha(params) ? transparency_cost(params->shape) : (Cost){0};
    cost.library_bytes += 2 * vp8_sizes(params).output_bytes;
    return cost;
}

static Status write_still(const NodeIo *io, const void *params, Error *err)
{
    const Settings *settings = params;
    Vp8Result coded;
    WebPData bare = {0};
    Status status = make_file(io, &settings->vp8, &coded, &bare, err)
                        ? err->status
                        : webp_deliver(io, bare, &settings->metadata, err);
    WebPDataClear(&bare);
    return status;
}

static const Kernel kernel_still = {"webp-file", STAGE_ENCODE, .after_slot = write_still,
                                    .is_in_place = true};

Status webp_plan_lossy(const EncodeOptions *options, Cursor *cursor, Error *err)
{
    Settings settings = {.metadata = encode_metadata(options, cursor)};
    if (vp8_plan(options, 0, webp_spare_bytes(cursor), cursor, &settings.vp8, err))
        return err->status;
    return plan_append(
        cursor, &(Node){&kernel_still, NODE_PARAMS(settings), .cost = cost_of_file(&settings.vp8)}, err);
}

/* An animation so far. */
typedef struct {
    WebPMux *mux;
    WebPMuxFrameInfo latest; /* not yet in `mux`, since a frame without changes only lengthens it */
    int frame_count;
    Image previous;
} Recorder;

static Shape shape_as_rgba(Shape shape)
{
    return (Shape){shape.width, shape.height, 4};
}

static void close_recorder(void *state)
{
    Recorder *recorder = state;
    WebPMuxDelete(recorder->mux);
    WebPDataClear(&recorder->latest.bitstream);
    free(recorder);
}

static Status open_recorder(FrameWriter *writer, Shape shape, Error *err)
{
    Recorder *recorder = writer->state = malloc(sizeof *recorder + shape_bytes(shape));
    writer->close = close_recorder;
    if (!recorder)
        return webp_out_of_memory(err);
    *recorder = (Recorder){WebPMuxNew(), .previous = image_at(recorder + 1, shape)};
    for (size_t i = 0; i < shape_bytes(shape) / sizeof(Rgba); i++)
        ((Rgba *)recorder->previous.pixels)[i] = NEVER_DRAWN;
    return recorder->mux ? STATUS_OK : webp_out_of_memory(err);
}

static Status recall_previous(const NodeIo *io, const void *params, Error *err)
{
    FrameWriter *writer = ((const Settings *)params)->writer;
    if (!writer->state && open_recorder(writer, io->dst.shape, err))
        return err->status;
    memcpy(io->dst.pixels, ((const Recorder *)writer->state)->previous.pixels, shape_bytes(io->dst.shape));
    return STATUS_OK;
}

static bool push_latest(Recorder *recorder)
{
    bool is_pushed =
        !recorder->frame_count || WebPMuxPushFrame(recorder->mux, &recorder->latest, true) == WEBP_MUX_OK;
    WebPDataClear(&recorder->latest.bitstream);
    return is_pushed;
}

static void remember(Image frame, Region region, Image previous)
{
    for (int y = region.y; y < region.y + region.height; y++)
        for (int x = region.x; x < region.x + region.width; x++)
            ((Rgba *)image_row(&previous, y))[x] = pixel_as_seen(&frame, x, y);
}

static Status record(const NodeIo *io, const Settings *settings, Recorder *recorder, Error *err)
{
    int duration_ms = min_i32(settings->writer->reader.delay_ms, MAX_DURATION_MS);
    WebPMuxFrameInfo *latest = &recorder->latest;
    if (vp8_is_unchanged(io->src.pixels) && latest->duration + duration_ms <= MAX_DURATION_MS) {
        latest->duration += duration_ms;
        return STATUS_OK;
    }
    Vp8Result coded;
    if (!push_latest(recorder))
        return webp_out_of_memory(err);
    if (make_file(io, &settings->vp8, &coded, &latest->bitstream, err))
        return err->status;
    *latest = (WebPMuxFrameInfo){latest->bitstream,
                                 coded.region.x,
                                 coded.region.y,
                                 duration_ms,
                                 WEBP_CHUNK_ANMF,
                                 WEBP_MUX_DISPOSE_NONE,
                                 coded.must_replace ? WEBP_MUX_NO_BLEND : WEBP_MUX_BLEND};
    recorder->frame_count++;
    remember(io->other, coded.region, recorder->previous);
    return STATUS_OK;
}

/* `other` is the frame's pixels. */
static Status add_frame(const NodeIo *io, const void *params, Error *err)
{
    const Settings *settings = params;
    FrameWriter *writer = settings->writer;
    Recorder *recorder = writer->state;
    Status status = record(io, settings, recorder, err);
    if (status || writer->index + 1 < writer->count)
        return status;
    writer->written = recorder->frame_count;
    WebPMuxAnimParams animation = webp_animation_params(writer);
    bool is_whole =
        push_latest(recorder) && WebPMuxSetAnimationParams(recorder->mux, &animation) == WEBP_MUX_OK &&
        WebPMuxSetCanvasSize(recorder->mux, io->other.shape.width, io->other.shape.height) == WEBP_MUX_OK;
    return is_whole ? webp_deliver_mux(io, recorder->mux, &settings->metadata, err) : webp_out_of_memory(err);
}

static const Kernel kernel_previous = {"webp-previous", STAGE_H2D, .before_slot = recall_previous};
static const Kernel kernel_frame = {"webp-frame", STAGE_ENCODE, .after_slot = add_frame};

Status webp_plan_lossy_frame(const EncodeOptions *options, Cursor *cursor, Error *err)
{
    const double comparing_ns_per_pixel = 4;
    Settings settings = {.metadata = encode_metadata(options, cursor), .writer = options->writer};
    Cursor previous = {cursor->program};
    Node recall = {&kernel_previous, NODE_PARAMS(settings), .out = shape_as_rgba(cursor->out),
                   .cost.work_ns = comparing_ns_per_pixel * (double)shape_pixels(cursor->out)};
    BufferId pixels = cursor->image;
    if (plan_append(&previous, &recall, err) ||
        vp8_plan(options, previous.image, 0, cursor, &settings.vp8, err))
        return err->status;
    size_t room_bytes = vp8_sizes(&settings.vp8).output_bytes + webp_spare_bytes(cursor);
    Node node = {&kernel_frame, NODE_PARAMS(settings), .in[1] = pixels,
                 .out_bytes = max_size(room_bytes, options->writer->room_bytes),
                 .cost = cost_of_file(&settings.vp8)};
    node.cost.library_bytes += shape_bytes(recall.out);
    return plan_append(cursor, &node, err);
}
