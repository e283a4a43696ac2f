/* The device's PNG encoder as two nodes, so that the time to cross the bus is told apart. The first one's
 * buffer holds the whole PngJob. */
#include "kernels/codecs/png/encode.cuh"

#include "kernels/codecs/png/encode.h"

static void compress(const NodeIo *io, const void *params, Stream *stream)
{
    const PngChunksOut *out = (const PngChunksOut *)params;
    Arena arena = {io->dst.pixels, 0};
    PngJob job = cuda_png_lay_out(out->rows, &arena);
    cuda_png_filter(&job, &io->src, out->is_indexed ? (const Colormap *)io->other.pixels : nullptr, stream);
    cuda_png_tokenise(&job, stream);
    cuda_png_emit(&job, stream);
}

static void deliver(const NodeIo *io, const void *params, Stream *stream)
{
    const PngChunksOut *out = (const PngChunksOut *)params;
    Arena arena = {io->src.pixels, 0};
    PngJob job = cuda_png_lay_out(out->rows, &arena);
    cuda_png_deliver(&job, io->dst.pixels + out->head_bytes, &io->report->size, stream);
}

static const Kernel kernel_compress = {"cuda-png", STAGE_ENCODE, NULL, compress};
static const Kernel kernel_deliver = {"png-deliver", STAGE_D2H, NULL, deliver, NULL, NULL, true};

Status png_plan_encode_on_device(const Node *on_host, Cursor *cursor, Error *err)
{
    Arena arena = {};
    cuda_png_lay_out(((const PngChunksOut *)on_host->params)->rows, &arena);
    Node first = *on_host, second = *on_host;
    first.kernel = &kernel_compress;
    first.out_bytes = arena.used;
    first.cost.scratch_bytes = 0;
    second.kernel = &kernel_deliver;
    second.cost = {};
    return plan_append(cursor, &first, err) ? err->status : plan_append(cursor, &second, err);
}
