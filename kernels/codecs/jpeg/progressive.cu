#include "kernels/codecs/jpeg/progressive.h"

#include "kernels/codecs/jpeg/idct.h"
#include "kernels/codecs/jpeg/planes.h"
#include "kernels/cuda/launch.cuh"

enum { ACROSS = 32, DOWN = 2 };
static_assert((int)ACROSS == IDCT_PAIRS, "a warp fills `steps`");

constexpr double SKIM_SHARE = 0.1; /* of libjpeg-turbo's time */

/* A thread takes one block through every scan, and then to its samples. */
static __global__ __launch_bounds__(ACROSS *DOWN) void bands_kernel(
    const __grid_constant__ JpegProgression file, const uint8_t *__restrict__ notes,
    const __grid_constant__ JpegPlanes planes, uint32_t *is_irregular)
{
    __shared__ union {
        int16_t values[JPEG_BLOCK_SAMPLES];
        uint32_t pairs[IDCT_PAIRS + 1]; /* so that each starts in another bank */
    } blocks[DOWN][ACROSS];
    __shared__ uint32_t steps[IDCT_PAIRS];
    int x = blockIdx.x * ACROSS + threadIdx.x, y = blockIdx.y * DOWN + threadIdx.y, component = blockIdx.z;
    const Image &plane = planes.at[component];
    if (threadIdx.y == 0)
        steps[threadIdx.x] = idct_steps(file.frame.quantisers[component], threadIdx.x);
    __syncthreads();
    if (8 * x >= plane.shape.width || 8 * y >= plane.shape.height)
        return;

    auto &block = blocks[threadIdx.y][threadIdx.x];
#pragma unroll
    for (int i = 0; i < IDCT_PAIRS; i++)
        block.pairs[i] = 0;
    bands_decode_block(&file, notes, component, x, y, block.values);

    uint32_t pairs[IDCT_PAIRS], samples[IDCT_WORDS];
#pragma unroll
    for (int i = 0; i < IDCT_PAIRS; i++)
        pairs[i] = block.pairs[i];
    if (!idct_block(pairs, steps, samples))
        *is_irregular = 1;
    idct_store(&plane, x, y, samples);
}

static Status skim(const NodeIo *io, const void *params, Error *err)
{
    io->report->has_fact =
        !jpeg_progression_skim((const JpegProgression *)params, io->dst.pixels, io->cancel);
    return cancel_check(io->cancel, err);
}

static void decode(const NodeIo *io, const void *params, Stream *stream)
{
    const JpegProgression *file = (const JpegProgression *)params;
    JpegPlanes planes = jpeg_planes(&file->frame, io->dst.pixels);
    Shape luma = planes.at[0].shape;
    dim3 grid(div_up(luma.width, 8 * ACROSS), div_up(luma.height, 8 * DOWN), file->frame.shape.channels);
    launch(bands_kernel, grid, dim3(ACROSS, DOWN), 0, stream, *file, io->src.pixels, planes,
           &io->report->has_fact);
}

static const Kernel kernel_skim = {"skim", STAGE_DECODE, NULL, NULL, skim};
static const Kernel kernel_bands = {"bands", STAGE_DECODE, NULL, decode};

Status jpeg_plan_progression(const JpegProgression *progression, Orientation orientation, double work_ns,
                             Cursor *cursor, Error *err)
{
    Node notes = {&kernel_skim, progression, sizeof *progression};
    notes.out_bytes = progression->skim_bytes;
    notes.used_bytes = progression->note_bytes;
    notes.cost.work_ns = SKIM_SHARE * work_ns;

    Node pixels = {&kernel_bands, progression, sizeof *progression};
    pixels.cost.work_ns = work_ns - notes.cost.work_ns;
    return plan_append(cursor, &notes, err)
               ? err->status
               : jpeg_plan_planes(cursor, pixels, &progression->frame, orientation, err);
}
