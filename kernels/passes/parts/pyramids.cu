#include "kernels/cuda/launch.cuh"
#include "kernels/passes/parts/pyramids.h"

enum { COLUMNS = 64, ROWS = 4, ROWS_EACH = 4 };

/* A grid has a layer for each pyramid. */
template <uint16_t (*VALUE)(const Image *, int, int)>
static __global__ void level_kernel(Image first, Image from_image, Image from_part)
{
    Image from = blockIdx.z == PYRAMID_IMAGE ? from_image : from_part;
    Image level = image_at(first.pixels + blockIdx.z * shape_bytes(first.shape), first.shape);
    int x = blockIdx.x * COLUMNS + threadIdx.x, top = (blockIdx.y * ROWS + threadIdx.y) * ROWS_EACH;
    if (x >= level.shape.width)
        return;
    uint16_t values[ROWS_EACH]; /* All are read before any is stored, so that the loads overlap. */
#pragma unroll
    for (int i = 0; i < ROWS_EACH; i++)
        values[i] = VALUE(&from, x, min_i32(top + i, level.shape.height - 1));
#pragma unroll
    for (int i = 0; i < ROWS_EACH; i++)
        if (top + i < level.shape.height)
            image_row_16(&level, top + i)[x] = values[i];
}

void pyramids_on_device(const NodeIo *io, const void *params, Stream *stream)
{
    const Pyramids *pyramids = (const Pyramids *)params;
    Image image = io->src, part = io->other;
    for (int i = 0; i <= pyramids->top; i++) {
        Image level = pyramid_level(pyramids, io->dst.pixels, PYRAMID_IMAGE, i);
        dim3 grid(div_up(level.shape.width, COLUMNS), div_up(level.shape.height, ROWS * ROWS_EACH),
                  PYRAMID_COUNT);
        launch(i ? level_kernel<pyramid_halved_anywhere> : level_kernel<pyramid_brightness>, grid,
               dim3(COLUMNS, ROWS), 0, stream, level, image, part);
        image = level;
        part = pyramid_level(pyramids, io->dst.pixels, PYRAMID_PART, i);
    }
}
