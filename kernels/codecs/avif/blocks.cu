/* A warp searches each unit. Then a warp codes each run, and follows the run above it at two units' distance.
 */
#include "kernels/codecs/avif/blocks.h"

#include "kernels/codecs/avif/code.h"
#include "kernels/codecs/avif/planes.h"
#include "kernels/codecs/avif/search.h"
#include "kernels/cuda/each.cuh"

/* On one multiprocessor. That leaves each lane 128 registers, and about fills the shared memory. */
enum { WARPS_AT_ONCE = 16, NAP_NS = 1000 };

/* Returns how many units of a run are done, which is at least `count`. A fence empties the multiprocessor's
 * cache of the model's tables, so there is none while the units `seen` earlier suffice. */
static __device__ __forceinline__ int await_units(const uint32_t *done, int seen, int count)
{
    if (seen >= count)
        return seen;
    while ((seen = (int)*(const volatile uint32_t *)done) < count)
        __nanosleep(NAP_NS);
    __threadfence();
    return warp_min(seen);
}

/* After all that the warp has written. Unlike a fence, a releasing store leaves the cache as it is. */
static __device__ __forceinline__ void announce_units(uint32_t *done, int count)
{
    FOR_LANES (lane, 1) {
#ifdef __CUDA_ARCH__
        asm volatile("st.release.gpu.u32 [%0], %1;" : : "l"(done), "r"(count) : "memory");
#else
        *done = count;
#endif
    }
}

/* Runs are numbered by row, then tile, then plane. */
static __device__ __forceinline__ void code_run(Coding *coding, const Job *job, int run)
{
    const Frame *frame = &job->frame;
    int runs_a_row = frame->plane_count * frame->across.count, row = run / runs_a_row;
    int plane = run % frame->plane_count, first = run % runs_a_row / frame->plane_count * frame->across.units;
    int count = min_i32(frame->across.units, frame->unit_columns - first);
    uint32_t *done = job->progress + 1 + run;
    Word *words = job->words + frame_run_start(frame, plane, first, row);
    for (int i = 0, above = 0, luma = 0; i < count; i++) {
        if (row % frame->down.units)
            above = await_units(done - runs_a_row, above, min_i32(i + 2, count));
        if (plane)
            luma = await_units(done - plane, luma, i + 1);
        words = code_unit(coding, job, plane, first + i, row, words);
        announce_units(done, i + 1);
    }
}

/* Searching and coding are one kernel, so that they share one copy of their routines in the instruction
 * cache. Coding warps take the runs in order. A run waits only for earlier ones, which are therefore under
 * way or done. */
static __global__ void __launch_bounds__(WARP_LANES, WARPS_AT_ONCE)
    av1_kernel(const __grid_constant__ Job job, bool is_search)
{
    __shared__ union {
        Search search;
        Coding coding;
    } memory;
    if (is_search) {
        search_unit(&memory.search, &job, blockIdx.x, blockIdx.y);
        return;
    }
    for (;;) {
        int run = __shfl_sync(ALL_LANES, threadIdx.x ? 0 : atomicAdd(job.progress, 1), 0);
        if (run >= frame_runs(&job.frame))
            return;
        code_run(&memory.coding, &job, run);
    }
}

/* Rows follow each other by about three units in practice. More warps would only wait, in others' way. */
static int coding_warps(const Frame *frame)
{
    int rows = div_up(min_i32(frame->across.units, frame->unit_columns), 3);
    return min_i32(rows, frame->unit_rows) * frame->across.count * frame->plane_count;
}

void av1_blocks_on_device(const NodeIo *io, const void *params, Stream *stream)
{
    const Frames *frames = (const Frames *)params;
    Job jobs[2];
    jobs_lay_out(io, frames, jobs);
    launch_each<Job, planes_at>(io, jobs, jobs->source[0].width / 2, jobs->source[0].height / 2, stream);
    for (const Job *job = jobs; job < jobs + frames->count; job++) {
        const Frame *frame = &job->frame;
        stream_zero(stream, job->progress, (1 + frame_runs(frame)) * sizeof *job->progress);
        launch(av1_kernel, dim3(frame->unit_columns, frame->unit_rows), WARP_LANES, 0, stream, *job, true);
        launch(av1_kernel, coding_warps(frame), WARP_LANES, 0, stream, *job, false);
    }
}
