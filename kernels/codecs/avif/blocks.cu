/* Each size of block has a search kernel, so that the warps of a multiprocessor run the same short code. Then
 * the units are coded along a wavefront, by a warp for each plane. */
#include "kernels/codecs/avif/blocks.h"

#include "kernels/codecs/avif/code.h"
#include "kernels/codecs/avif/planes.h"
#include "kernels/codecs/avif/search.h"
#include "kernels/cuda/each.cuh"

/* On one multiprocessor, which bounds the registers of a lane. sm_75 holds 16 at most. */
#if __CUDA_ARCH__ == 900
enum { WARPS_AT_ONCE = 20 };
#else
enum { WARPS_AT_ONCE = 16 };
#endif

/* The memory of a team that has a lane for each column of its blocks. */
template <int SIDE>
WARP_FN Work team_work()
{
    __shared__ __align__(16) uint8_t memory[WARP_LANES / SIDE][WORK_BYTES(SIDE)];
    ASSUME(blockDim.x == SIDE);
    ASSUME(threadIdx.x < SIDE);
    return work_in(memory[SIDE < WARP_LANES ? threadIdx.y : 0], SIDE);
}

/* The grid's x counts the warps of a unit. */
template <int SIDE>
static __global__ void __launch_bounds__(WARP_LANES, WARPS_AT_ONCE)
    search_kernel(const __grid_constant__ Job job)
{
    int square = blockIdx.x * (WARP_LANES / SIDE) + threadIdx.y;
    if (SIDE == CELL_SIDE)
        search_cell(&job, team_work<SIDE>(), blockIdx.y, blockIdx.z, square);
    else if (SIDE < UNIT_SIDE)
        search_quarter(&job, team_work<SIDE>(), blockIdx.y, blockIdx.z, square);
    else
        search_unit(&job, team_work<SIDE>(), blockIdx.y, blockIdx.z);
}

template <int SIDE>
static void launch_search(const Job *job, Stream *stream)
{
    launch(search_kernel<SIDE>, dim3(UNIT_SIDE / SIDE, job->frame.unit_columns, job->frame.unit_rows),
           dim3(SIDE, WARP_LANES / SIDE), 0, stream, *job);
}

/* A tile's size in units. Step s has those with column + row = s, which are `width` at most. */
struct Wavefront {
    int columns, rows, width;
};

PIXEL_FN Wavefront wavefront_of(const Frame *frame, int first_column, int first_row)
{
    int columns = min_i32(frame->across.units, frame->unit_columns - first_column);
    int rows = min_i32(frame->down.units, frame->unit_rows - first_row);
    return {columns, rows, min_i32(columns, rows)};
}

enum { CODING_THREADS = MAX_PLANES * WARP_LANES };

/* The grid's y and z name a tile. Blocks of threads take tickets for its units, by step and then by row. A
 * unit waits only for those of earlier tickets, which are therefore under way or done. */
template <bool IS_PLAIN>
static __global__ void __launch_bounds__(CODING_THREADS, IS_PLAIN ? 8 : 6)
    code_kernel(const __grid_constant__ Job job)
{
    __shared__ int ticket;
    ASSUME(blockDim.x == WARP_LANES);
    ASSUME(threadIdx.x < WARP_LANES);
    Work work = work_in((uint8_t *)dynamic_shared + threadIdx.y * WORK_BYTES(UNIT_SIDE), UNIT_SIDE);
    int first_column = blockIdx.y * job.frame.across.units, first_row = blockIdx.z * job.frame.down.units;
    Wavefront front = wavefront_of(&job.frame, first_column, first_row);
    for (;;) {
        if (!threadIdx.x && !threadIdx.y)
            ticket = atomicAdd(job.tickets + blockIdx.z * gridDim.y + blockIdx.y, 1);
        __syncthreads();
        int step = ticket / front.width;
        int row = max_i32(step - front.columns + 1, 0) + ticket % front.width;
        __syncthreads();
        if (step >= front.columns + front.rows - 1)
            return;
        if (row <= step && row < front.rows)
            code_unit(&job, work, threadIdx.y, first_column + step - row, first_row + row, IS_PLAIN);
    }
}

/* Most steps are narrower than the widest, so more blocks of threads would only wait, in others' way. */
static void launch_coding(const Job *job, Stream *stream)
{
    const Frame *frame = &job->frame;
    stream_zero(stream, job->tickets, frame_tiles(frame) * sizeof *job->tickets);
    launch(job_is_plain(job) ? code_kernel<true> : code_kernel<false>,
           dim3(div_up(wavefront_of(frame, 0, 0).width * 4, 5), frame->across.count, frame->down.count),
           dim3(WARP_LANES, frame->plane_count), frame->plane_count * WORK_BYTES(UNIT_SIDE), stream, *job);
}

void av1_blocks_on_device(const NodeIo *io, const void *params, Stream *stream)
{
    const Frames *frames = (const Frames *)params;
    Job jobs[2];
    jobs_lay_out(io, frames, jobs);
    int width = jobs->planes[0].width, height = jobs->planes[0].height;
    launch_each<Job, planes_at>(io, jobs, width / 2, height / 2, stream);
    for (const Job *job = jobs; job < jobs + frames->count; job++) {
        launch_each<Job, measure_patch>(io, job, width / PATCH_SIDE, height / PATCH_SIDE, stream);
        launch_each<Job, survey_cell>(io, job, width / CELL_SIDE, height / CELL_SIDE, stream);
        launch_search<2 * CELL_SIDE>(job, stream);
        launch_search<CELL_SIDE>(job, stream);
        launch_search<UNIT_SIDE>(job, stream);
        launch_coding(job, stream);
    }
}
