#include "kernels/cuda/launch.cuh"
#include "kernels/passes/layout/rows.h"

void rows_on_device(const NodeIo *io, const void *params, Stream *stream)
{
    const Image &src = io->src;
    uint8_t *to = io->dst.pixels + *(const size_t *)params;
    size_t row_bytes = shape_row_bytes(src.shape);
    if (row_bytes == src.stride)
        return stream_copy(stream, to, src.pixels, rows_bytes(src.shape), cudaMemcpyDeviceToHost);
    stream_flush(stream);
    if (!stream->error)
        stream->error = cudaMemcpy2DAsync(to, row_bytes, src.pixels, src.stride, row_bytes, src.shape.height,
                                          cudaMemcpyDeviceToHost, stream->handle);
}
