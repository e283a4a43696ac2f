#include "kernels/cuda/launch.cuh"
#include "kernels/passes/layout/unpack.h"

/* A block writes a tile of 128 bytes by 32 rows, so that a turned image's reads share cache lines too. */
enum { TILE_WORDS = 32, TILE_ROWS = 32, BLOCK_ROWS = 8 };

static __global__ void unpack_kernel(Image dst, Raster raster)
{
    int word = blockIdx.x * TILE_WORDS + threadIdx.x, row_bytes = shape_row_bytes(dst.shape);
    if (4 * word >= row_bytes)
        return;
    ptrdiff_t row_step = raster_offset(&raster, 0, 1, 0) - raster_offset(&raster, 0, 0, 0);
    const uint8_t *top[4];
#pragma unroll
    for (int i = 0; i < 4; i++) {
        int byte = min(4 * word + i, row_bytes - 1);
        top[i] =
            raster.data + raster_offset(&raster, byte / dst.shape.channels, 0, byte % dst.shape.channels);
    }
#pragma unroll
    for (int row = 0; row < TILE_ROWS; row += BLOCK_ROWS) {
        int y = blockIdx.y * TILE_ROWS + row + threadIdx.y;
        ptrdiff_t down = row_step * y;
        if (y < dst.shape.height)
            ((uchar4 *)image_row(&dst, y))[word] = make_uchar4(__ldg(top[0] + down), __ldg(top[1] + down),
                                                               __ldg(top[2] + down), __ldg(top[3] + down));
    }
}

void unpack_on_device(const NodeIo *io, const void *params, Stream *stream)
{
    Raster raster = *(const Raster *)params;
    raster.data = io->src.pixels;
    const Image &dst = io->dst;
    dim3 grid(div_up(shape_row_bytes(dst.shape), 4 * TILE_WORDS), div_up(dst.shape.height, TILE_ROWS));
    launch(unpack_kernel, grid, dim3(TILE_WORDS, BLOCK_ROWS), 0, stream,
           Image{dst.pixels, dst.stride, unpack_as_bytes(dst.shape)}, raster);
}
