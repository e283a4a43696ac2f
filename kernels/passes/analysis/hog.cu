/* A thread block takes a tile of 16x16 cells, a thread each, and writes the 15x15 blocks inside it. */
#include "kernels/core/luma.h"
#include "kernels/cuda/launch.cuh"
#include "kernels/passes/analysis/hog.h"

enum {
    TILE_CELLS = 16,
    TILE_BLOCKS = TILE_CELLS - 1,
    TILE_SIDE = TILE_CELLS * HOG_CELL + 2, /* a pixel more on every side, for the derivatives */
    THREADS = TILE_CELLS * TILE_CELLS,
};
typedef uint8_t LumaTile[TILE_SIDE][TILE_SIDE];

static __device__ void load_luma(const Image &image, int left, int top, LumaTile luma)
{
#pragma unroll 4
    for (int i = threadIdx.x; i < TILE_SIDE * TILE_SIDE; i += THREADS) {
        int x = clamp_i32(left + i % TILE_SIDE - 1, 0, image.shape.width - 1);
        int y = clamp_i32(top + i / TILE_SIDE - 1, 0, image.shape.height - 1);
        luma[i / TILE_SIDE][i % TILE_SIDE] =
            (uint8_t)luma_of_pixel(image_row(&image, y) + x * image.shape.channels, image.shape.channels);
    }
}

/* `corner` is the luma of the image's pixel (left, top). A derivative that would leave the image is 0. */
static __device__ void sum_cell(const uint8_t *corner, int left, int top, Shape shape, uint32_t *bins)
{
    for (int bin = 0; bin < HOG_BINS; bin++)
        bins[bin] = 0;
#pragma unroll 1
    for (int y = 0; y < HOG_CELL; y++)
        for (int x = 0; x < HOG_CELL; x++) {
            const uint8_t *at = corner + y * TILE_SIDE + x;
            int dx = left + x > 0 && left + x < shape.width - 1 ? at[1] - at[-1] : 0;
            int dy = top + y > 0 && top + y < shape.height - 1 ? at[TILE_SIDE] - at[-TILE_SIDE] : 0;
            bins[hog_bin(dx, dy)] += hog_magnitude(dx, dy);
        }
}

static __global__ void hog_kernel(Image image, uint4 *result)
{
    __shared__ LumaTile luma;
    __shared__ uint32_t cells[TILE_CELLS][TILE_CELLS * HOG_BINS];
    int column = threadIdx.x % TILE_CELLS, row = threadIdx.x / TILE_CELLS;
    int x = blockIdx.x * TILE_BLOCKS + column, y = blockIdx.y * TILE_BLOCKS + row;
    load_luma(image, (x - column) * HOG_CELL, (y - row) * HOG_CELL, luma);
    __syncthreads();
    sum_cell(&luma[row * HOG_CELL + 1][column * HOG_CELL + 1], x * HOG_CELL, y * HOG_CELL, image.shape,
             &cells[row][column * HOG_BINS]);
    __syncthreads();

    int across = hog_blocks_along(image.shape.width);
    if (column == TILE_BLOCKS || row == TILE_BLOCKS || x >= across ||
        y >= hog_blocks_along(image.shape.height))
        return;
    uint32_t features[HOG_BLOCK_FEATURES];
    hog_normalise(&cells[row][column * HOG_BINS], &cells[row + 1][column * HOG_BINS], features);
    uint4 *out = result + (y * across + x) * (HOG_BLOCK_FEATURES / 4);
#pragma unroll
    for (int i = 0; i < HOG_BLOCK_FEATURES; i += 4)
        out[i / 4] = make_uint4(features[i], features[i + 1], features[i + 2], features[i + 3]);
}

void hog_on_device(const NodeIo *io, const void *, Stream *stream)
{
    const Image *image = &io->src;
    dim3 grid(div_up(hog_blocks_along(image->shape.width), TILE_BLOCKS),
              div_up(hog_blocks_along(image->shape.height), TILE_BLOCKS));
    launch(hog_kernel, grid, THREADS, 0, stream, *image, (uint4 *)io->dst.pixels);
}
