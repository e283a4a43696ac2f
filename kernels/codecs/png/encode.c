#include "kernels/codecs/png/encode.h"

#include <string.h>

#include "kernels/codecs/encode.h"
#include "kernels/codecs/png/deflate.h"
#include "kernels/codecs/png/frame.h"
#include "kernels/codecs/png/squeeze.h"
#include "kernels/passes/layout/swap.h"
#include "kernels/passes/palette/quantise.h"

static const double ns_per_byte = 4;

static void chunks_on_host(const NodeIo *io, const void *params)
{
    const PngChunksOut *out = params;
    PngRows rows = png_rows_under(out->rows, out->is_indexed ? (const Colormap *)io->other.pixels : NULL);
    io->report->size = cpu_png_encode(&io->src, rows, io->scratch, io->dst.pixels + out->head_bytes);
}

static const Kernel kernel_chunks = {"cpu-png", STAGE_ENCODE, chunks_on_host, .writes_to_host = true};

/* `other` is the image that the chunks were made from. */
static Status squeeze_chunks(const NodeIo *io, const void *params, Error *err)
{
    const PngChunksOut *out = params;
    io->report->size = io->src_report->size;
    uint8_t *chunks =
        memcpy(io->dst.pixels + out->head_bytes, io->src.pixels + out->head_bytes, io->report->size);
    return png_squeeze(&io->other, out->rows, out->is_indexed, io->cancel, chunks, &io->report->size, err);
}

static const Kernel kernel_squeeze = {"png-squeeze", STAGE_ENCODE, .after_slot = squeeze_chunks};

/* `other` is an indexed frame's Colormap. */
static Status write_frame(const NodeIo *io, const void *params, Error *err)
{
    (void)err;
    const PngFrame *frame = params;
    const Colormap *map = frame->is_indexed ? (const Colormap *)io->other.pixels : NULL;
    Bytes file = png_frame(io->dst.pixels + png_head_bytes(frame), io->src_report->size, frame, map);
    *io->report = (Report){file.data - io->dst.pixels, file.size};
    return STATUS_OK;
}

static const Kernel kernel_frame = {"png-frame", STAGE_ENCODE, .after_slot = write_frame,
                                    .is_in_place = true};

static Status append_chunks(Cursor *cursor, PngChunksOut out, BufferId colormap, Effort effort, Error *err)
{
    size_t room = out.head_bytes + png_chunks_bound(out.rows) + PNG_TAIL_BYTES;
    Node chunks = {
        &kernel_chunks, NODE_PARAMS(out), .in[1] = colormap, .out_bytes = room,
        .cost = {ns_per_byte * (double)png_stream_bytes(out.rows), cpu_png_scratch_bytes(out.rows)}};
    Node squeeze = {&kernel_squeeze, NODE_PARAMS(out), .in[1] = cursor->image, .out_bytes = room,
                    .cost = png_squeeze_cost(out.rows)};
    if (encode_append(cursor, &chunks, ON_DEVICE(png_plan_encode_on_device), err))
        return err->status;
    return effort == EFFORT_BEST ? plan_append(cursor, &squeeze, err) : STATUS_OK;
}

static Status plan_indexed(const EncodeOptions *options, Cursor *cursor, Error *err)
{
    PngFrame frame = {cursor->out, 1, true, encode_metadata(options, cursor)};
    while (1 << frame.bit_depth < options->colours)
        frame.bit_depth *= 2;
    Node whole = {&kernel_frame, NODE_PARAMS(frame)};
    Dither dither = {frame.bit_depth, .diffuses = options->dithers};
    if (plan_require_8_bits(cursor, "colors", err) ||
        quantise_append(cursor, options->colours, dither, &whole.in[1], err))
        return err->status;
    PngChunksOut out = {png_rows_of(cursor->out, false), png_head_bytes(&frame), true};
    if (append_chunks(cursor, out, whole.in[1], options->effort, err))
        return err->status;
    cursor->out = frame.shape;
    return plan_append(cursor, &whole, err);
}

static Status png_plan(const EncodeOptions *options, Cursor *cursor, Error *err)
{
    if (options->colours)
        return plan_indexed(options, cursor, err);
    Swap swap = {swap_words(cursor->out)};
    Node to_big_endian = {&kernel_swap, NODE_PARAMS(swap), .out = cursor->out,
                          .cost.work_ns = 0.2 * (double)shape_bytes(cursor->out)};
    if (cursor->out.sample == SAMPLE_U16 && plan_append(cursor, &to_big_endian, err))
        return err->status;
    bool is_mask = cursor->is_mask && options->allows_one_bit;
    PngFrame frame = {cursor->out, is_mask ? 1 : shape_depth(cursor->out),
                      .metadata = encode_metadata(options, cursor)};
    PngChunksOut out = {png_rows_of(cursor->out, is_mask), png_head_bytes(&frame)};
    if (append_chunks(cursor, out, 0, options->effort, err))
        return err->status;
    return plan_append(cursor, &(Node){&kernel_frame, NODE_PARAMS(frame)}, err);
}

const Encoder encoder_png = {
    .name = "png",
    .endings = {"png"},
    .content_type = "image/png",
    .options = TAKES_PALETTE | TAKES_EFFORT | TAKES_METADATA,
    .deepest = SAMPLE_U16,
    .scratch_bytes_per_pixel = 26,
    .plan = png_plan,
};
