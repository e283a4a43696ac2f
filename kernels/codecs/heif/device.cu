#include "kernels/codecs/heif/device.h"
#include "kernels/cuda/launch.cuh"

enum { BLOCK_COLUMNS = 64, BLOCK_ROWS = 4 };

static __device__ int sample_at(const uint8_t *row, int index, int bits)
{
    return bits > 8 ? ((const uint16_t *)row)[index] >> (16 - bits) : row[index];
}

/* A thread to each sample of luma; those that lie within the size of a chroma plane copy that too. */
static __global__ void copy_kernel(const __grid_constant__ TileCopy copy)
{
    int column = blockIdx.x * BLOCK_COLUMNS + threadIdx.x, row = blockIdx.y * BLOCK_ROWS + threadIdx.y;
    const Image *planes = copy.part.plane;
    int bits = copy.part.format.luma_bits;
    if (column >= planes[0].shape.width || row >= planes[0].shape.height)
        return;
    const uint8_t *luma = copy.tile.luma + copy.tile.stride * (copy.y + row);
    sample_store(&planes[0], column, row, sample_at(luma, copy.x + column, bits));
    if (column >= planes[1].shape.width || row >= planes[1].shape.height)
        return;
    const uint8_t *chroma = copy.tile.chroma + copy.tile.stride * (copy.y / 2 + row);
    sample_store(&planes[1], column, row, sample_at(chroma, copy.x + 2 * column, bits));
    sample_store(&planes[2], column, row, sample_at(chroma, copy.x + 2 * column + 1, bits));
}

static __global__ void convert_kernel(const __grid_constant__ PlanesToRgb job)
{
    int column = blockIdx.x * BLOCK_COLUMNS + threadIdx.x, row = blockIdx.y * BLOCK_ROWS + threadIdx.y;
    if (column >= job.out.shape.width || row >= job.out.shape.height)
        return;
    int x = job.x + column, y = job.y + row;
    YuvColour colour = yuv_to_rgb(&job.conversion, sample_load(&job.planes.plane[0], x, y),
                                  yuv_chroma_at(&job.planes, 1, x, y), yuv_chroma_at(&job.planes, 2, x, y));
    uint8_t *pixel = image_row(&job.out, row) + 3 * column;
    for (int c = 0; c < 3; c++)
        pixel[c] = (uint8_t)colour.rgb[c];
    /* Threads race here, but all write the same value. */
    if ((colour.rgb[0] != colour.rgb[1] || colour.rgb[1] != colour.rgb[2]) && !*job.has_colour)
        *job.has_colour = 1;
}

static __global__ void decline_grey_kernel(const uint32_t *has_colour, Report *report)
{
    if (*has_colour)
        return;
    report->has_fact = true;
    report->found[0] = VIDEO_ONLY_GREY;
}

static dim3 blocks_over(Shape shape)
{
    return dim3(div_up(shape.width, BLOCK_COLUMNS), div_up(shape.height, BLOCK_ROWS));
}

void heic_copy_tile(const TileCopy *copy, Stream *stream)
{
    launch(copy_kernel, blocks_over(copy->part.plane[0].shape), dim3(BLOCK_COLUMNS, BLOCK_ROWS), 0, stream,
           *copy);
}

void heic_convert(const PlanesToRgb *job, Stream *stream)
{
    stream_zero(stream, job->has_colour, sizeof *job->has_colour);
    launch(convert_kernel, blocks_over(job->out.shape), dim3(BLOCK_COLUMNS, BLOCK_ROWS), 0, stream, *job);
}

void heic_decline_grey(const uint32_t *has_colour, Report *report, Stream *stream)
{
    launch(decline_grey_kernel, 1, 1, 0, stream, has_colour, report);
}
