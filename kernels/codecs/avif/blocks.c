#include "kernels/codecs/avif/blocks.h"

#include <assert.h>

#include "kernels/codecs/avif/code.h"
#include "kernels/codecs/avif/planes.h"
#include "kernels/codecs/avif/search.h"
#include "kernels/cpu/each.h"

VECTORISED static void search_run(const Job *job, int first, int end, int row)
{
    Search search;
    for (int column = first; column < end; column++)
        search_unit(&search, job, column, row);
}

VECTORISED static void code_run(const Job *job, int plane, int first, int end, int row)
{
    Coding coding = {0};
    Word *words = job->words + frame_run_start(&job->frame, plane, first, row);
    for (int column = first; column < end; column++)
        words = code_unit(&coding, job, plane, column, row, words);
}

/* A job that has been cancelled stays so, and the next node does not run. */
static void av1_blocks_on_host(const NodeIo *io, const void *params)
{
    const Frames *frames = params;
    Job jobs[2] = {0};
    Error cancelled;
    jobs_lay_out(io, frames, jobs);
    assert(jobs->source[0].samples);
    FOR_EACH(planes_at, Job, io, jobs, jobs->source[0].width / 2, jobs->source[0].height / 2);
    for (const Job *job = jobs; job < jobs + frames->count; job++) {
        const Frame *frame = &job->frame;
        for (int row = 0; row < frame->unit_rows; row++)
            for (int first = 0; first < frame->unit_columns; first += frame->across.units) {
                if (cancel_check(io->cancel, &cancelled))
                    return;
                int end = min_i32(first + frame->across.units, frame->unit_columns);
                search_run(job, first, end, row);
                for (int plane = 0; plane < frame->plane_count; plane++)
                    code_run(job, plane, first, end, row);
            }
    }
}

/* X-Timing tells them apart. */
const Kernel kernel_av1_blocks = {"av1", STAGE_ENCODE, av1_blocks_on_host};
const Kernel kernel_cuda_av1_blocks = {"cuda-av1", STAGE_ENCODE, .on_device = ON_DEVICE(av1_blocks_on_device),
                                       .writes_to_host = true};
