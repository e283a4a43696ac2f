#include "kernels/codecs/png/encode.h"

#include "kernels/codecs/encode.h"
#include "kernels/codecs/png/deflate.h"
#include "kernels/codecs/png/frame.h"
#include "kernels/codecs/png/squeeze.h"
#include "kernels/passes/layout/swap.h"

static const double ns_per_byte = 4;

static void chunks_on_host(const NodeIo *io, const void *params)
{
    const PngChunksOut *out = params;
    io->report->size = cpu_png_encode(&io->src, out->rows, io->scratch, io->dst.pixels + out->head_bytes);
}

static const Kernel kernel_chunks = {"cpu-png", STAGE_ENCODE, chunks_on_host, .writes_to_host = true};

typedef struct {
    Shape shape;
    int bit_depth;
    Metadata metadata;
} Frame;

/* With the image as `other`, it first tries to shorten the chunks. */
static Status write_frame(const NodeIo *io, const void *params, Error *err)
{
    const Frame *frame = params;
    uint8_t *chunks = io->dst.pixels + png_head_bytes(&frame->metadata);
    size_t size = io->src_report->size;
    if (io->other.shape.width && png_squeeze(&io->other, png_rows_of(frame->shape, frame->bit_depth == 1),
                                             io->cancel, chunks, &size, err))
        return err->status;
    Bytes file = png_frame(chunks, size, frame->shape, frame->bit_depth, &frame->metadata);
    *io->report = (Report){file.data - io->dst.pixels, file.size};
    return STATUS_OK;
}

static const Kernel kernel_frame = {"png-frame", STAGE_ENCODE, .after_slot = write_frame,
                                    .is_in_place = true};

static Status png_plan(const EncodeOptions *options, Cursor *cursor, Error *err)
{
    Swap swap = {swap_words(cursor->out)};
    Node to_big_endian = {&kernel_swap, NODE_PARAMS(swap), .out = cursor->out,
                          .cost.work_ns = 0.2 * (double)shape_bytes(cursor->out)};
    if (cursor->out.sample == SAMPLE_U16 && plan_append(cursor, &to_big_endian, err))
        return err->status;
    bool is_mask = cursor->is_mask && options->allows_one_bit;
    Frame frame = {cursor->out, is_mask ? 1 : shape_depth(cursor->out), encode_metadata(options, cursor)};
    PngChunksOut out = {png_rows_of(cursor->out, is_mask), png_head_bytes(&frame.metadata)};
    Node chunks = {
        &kernel_chunks, NODE_PARAMS(out),
        .out_bytes = out.head_bytes + png_chunks_bound(out.rows) + PNG_TAIL_BYTES,
        .cost = {ns_per_byte * (double)png_stream_bytes(out.rows), cpu_png_scratch_bytes(out.rows)}};
    Node whole = {&kernel_frame, NODE_PARAMS(frame)};
    if (options->effort == EFFORT_BEST) {
        whole.in[1] = cursor->image;
        whole.cost = png_squeeze_cost(out.rows);
    }
    if (encode_append(cursor, &chunks, ON_DEVICE(png_plan_encode_on_device), err))
        return err->status;
    return plan_append(cursor, &whole, err);
}

const Encoder encoder_png = {
    .name = "png",
    .endings = {"png"},
    .content_type = "image/png",
    .options = TAKES_EFFORT | TAKES_METADATA,
    .takes_16_bits = true,
    .scratch_bytes_per_pixel = 26,
    .plan = png_plan,
};
