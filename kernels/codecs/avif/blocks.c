#include "kernels/codecs/avif/blocks.h"

#include <assert.h>

#include "kernels/codecs/avif/code.h"
#include "kernels/codecs/avif/planes.h"
#include "kernels/codecs/avif/search.h"
#include "kernels/cpu/each.h"

VECTORISED static void survey_frame(const NodeIo *io, const Job *job)
{
    Plane luma = job->planes[0];
    FOR_EACH(measure_patch, Job, io, job, luma.width / PATCH_SIDE, luma.height / PATCH_SIDE);
    FOR_EACH(survey_cell, Job, io, job, luma.width / CELL_SIDE, luma.height / CELL_SIDE);
}

VECTORISED static void search_row(const Job *job, Work work, int row)
{
    for (int column = 0; column < job->frame.unit_columns; column++) {
        for (int quarter = 0; quarter < 4; quarter++)
            search_quarter(job, work, column, row, quarter);
        for (int order = 0; order < UNIT_CELLS; order++)
            search_cell(job, work, column, row, order);
        search_unit(job, work, column, row);
    }
}

static void code_row(const Job *job, Work work, int row)
{
    for (int plane = 0; plane < job->frame.plane_count; plane++)
        for (int column = 0; column < job->frame.unit_columns; column++)
            code_unit(job, work, plane, column, row, job_is_plain(job));
}

/* A job that has been cancelled stays so, and the next node does not run. */
static void av1_blocks_on_host(const NodeIo *io, const void *params)
{
    const Frames *frames = params;
    Job jobs[2] = {0};
    Error cancelled;
    alignas(32) uint8_t memory[WORK_BYTES(UNIT_SIDE)] = {0};
    Work work = work_in(memory, UNIT_SIDE);
    jobs_lay_out(io, frames, jobs);
    assert(jobs->planes[0].samples);
    FOR_EACH(planes_at, Job, io, jobs, jobs->planes[0].width / 2, jobs->planes[0].height / 2);
    for (const Job *job = jobs; job < jobs + frames->count; job++) {
        survey_frame(io, job);
        /* Coding overwrites the source, of which the search reads the row above too. */
        for (int row = 0; row <= job->frame.unit_rows; row++) {
            if (cancel_check(io->cancel, &cancelled))
                return;
            if (row < job->frame.unit_rows)
                search_row(job, work, row);
            if (row)
                code_row(job, work, row - 1);
        }
    }
}

/* X-Timing tells them apart. */
const Kernel kernel_av1_blocks = {"av1", STAGE_ENCODE, av1_blocks_on_host};
const Kernel kernel_cuda_av1_blocks = {"cuda-av1", STAGE_ENCODE,
                                       .on_device = ON_DEVICE(av1_blocks_on_device)};
