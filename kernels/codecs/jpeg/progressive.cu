#include "kernels/codecs/jpeg/progressive.h"

#include "kernels/codecs/jpeg/decode.cuh"
#include "kernels/codecs/jpeg/samples.h"

enum { ACROSS = 32, DOWN = 2, THREADS = ACROSS * DOWN };
static_assert((int)THREADS == JPEG_BLOCK_SAMPLES, "a thread fills each entry of `unzigzag`");

constexpr double SKIM_SHARE = 0.2; /* of libjpeg-turbo's time */

/* A thread takes one block through every scan, and writes all of it. */
static __global__ __launch_bounds__(THREADS) void bands_kernel(const __grid_constant__ JpegProgression file,
                                                               const uint8_t *__restrict__ notes,
                                                               int16_t *__restrict__ coefficients)
{
    __shared__ int16_t values[THREADS][JPEG_BLOCK_SAMPLES + 2]; /* each starts in another bank */
    __shared__ uint8_t unzigzag[JPEG_BLOCK_SAMPLES];
    int thread = threadIdx.y * ACROSS + threadIdx.x;
    unzigzag[thread] = (uint8_t)jpeg_unzigzag(thread);
    __syncthreads();

    int x = blockIdx.x * ACROSS + threadIdx.x, y = blockIdx.y * DOWN + threadIdx.y, component = blockIdx.z;
    Shape plane = jpeg_plane_shape(&file.frame, component);
    if (8 * x >= plane.width || 8 * y >= plane.height)
        return;
    BandBlock block = {values[thread], unzigzag, 0};
#pragma unroll
    for (int i = 0; i < JPEG_BLOCK_SAMPLES; i++)
        block.values[i] = 0;
    bands_decode_block(&file, notes, component, x, y, &block);

    size_t index = jpeg_block_index(&file.frame, component, x, y);
#pragma unroll
    for (int row = 0; row < 8; row++) {
        uint32_t pairs[4];
#pragma unroll
        for (int i = 0; i < 4; i++)
            pairs[i] = (uint16_t)block.values[8 * row + 2 * i] | (uint32_t)block.values[8 * row + 2 * i + 1]
                                                                     << 16;
        ((uint4 *)(coefficients + index * JPEG_BLOCK_SAMPLES))[row] =
            make_uint4(pairs[0], pairs[1], pairs[2], pairs[3]);
    }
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
    const JpegScan *frame = &file->frame;
    Arena arena = {io->scratch, 0};
    JpegJob job = cuda_jpeg_lay_out(frame, &arena);
    job.dc_offsets = (int16_t *)(io->src.pixels + file->dc_at);
    Shape luma = jpeg_plane_shape(frame, 0);
    dim3 grid(div_up(luma.width, 8 * ACROSS), div_up(luma.height, 8 * DOWN), frame->shape.channels);
    launch(bands_kernel, grid, dim3(ACROSS, DOWN), 0, stream, *file, io->src.pixels, job.coefficients);
    cuda_jpeg_pixels(&job, frame, jpeg_planes(frame, io->dst.pixels), &io->report->has_fact, stream);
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

    Arena arena = {};
    cuda_jpeg_lay_out(&progression->frame, &arena);
    Node pixels = {&kernel_bands, progression, sizeof *progression};
    pixels.cost = {work_ns - notes.cost.work_ns, arena.used};
    return plan_append(cursor, &notes, err)
               ? err->status
               : jpeg_plan_planes(cursor, pixels, &progression->frame, orientation, err);
}
