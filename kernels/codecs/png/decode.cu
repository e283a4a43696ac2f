#include "kernels/codecs/png/decode.cuh"

void png_decode_on_device(const NodeIo *io, const void *params, Stream *stream)
{
    const DeviceRows *rows = (const DeviceRows *)params;
    Arena arena = {io->scratch, 0};
    InflateJob job = inflate_lay_out(rows, &arena);
    job.in = deflated_of_zlib(io->src.pixels, rows->stream_bytes);
    job.is_irregular = &io->report->has_fact;
    stream_zero(stream, job.marks, job.zeroed_bytes);
    cuda_png_find(&job, stream);
    cuda_png_skim_and_mark(&job, stream);
    cuda_png_resolve(&job, stream);
    cuda_png_complete(&job, stream);
    cuda_png_unfilter(&job, rows, &io->dst, stream);
}
