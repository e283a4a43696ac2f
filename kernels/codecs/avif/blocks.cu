/* Each size of block has a search kernel, so that the warps of a multiprocessor run the same short code. Then
 * a warp codes each plane of each unit, along a wavefront. */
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

/* Step s of the wavefront has the units with column + row = s, which are at most so many. */
PIXEL_FN int wavefront_width(const Frame *frame)
{
    return min_i32(frame->unit_rows, frame->unit_columns);
}

/* Warps take tickets for the units in the order of the wavefront, with chroma some steps behind its luma. A
 * unit waits only for those of earlier tickets, which are therefore under way or done. */
template <bool IS_PLAIN>
static __global__ void __launch_bounds__(WARP_LANES, WARPS_AT_ONCE)
    code_kernel(const __grid_constant__ Job job)
{

    enum { CHROMA_LAG = 2 };
    const Frame *frame = &job.frame;
    Work work = team_work<UNIT_SIDE>();
    unsigned width = wavefront_width(frame), planes = frame->plane_count;
    for (;;) {
        unsigned ticket = __shfl_sync(ALL_LANES, threadIdx.x ? 0 : atomicAdd(job.tickets, 1), 0);
        int plane = ticket / width % planes, step = ticket / width / planes;
        if (step >= frame->unit_columns + frame->unit_rows + CHROMA_LAG)
            return;
        step -= plane ? CHROMA_LAG : 0;
        int row = max_i32(step - frame->unit_columns + 1, 0) + ticket % width, column = step - row;
        if (column >= 0 && row < frame->unit_rows)
            code_unit(&job, work, plane, column, row, IS_PLAIN);
    }
}

/* Not all of a step's units can be under way, and chroma is less work than luma. More warps would only wait,
 * in others' way. */
static int coding_warps(const Frame *frame)
{
    return div_up(wavefront_width(frame) * (frame->plane_count > 1 ? 6 : 4), 4);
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
        stream_zero(stream, job->tickets, sizeof *job->tickets);
        launch(job_is_plain(job) ? code_kernel<true> : code_kernel<false>, coding_warps(&job->frame),
               WARP_LANES, 0, stream, *job);
    }
}
