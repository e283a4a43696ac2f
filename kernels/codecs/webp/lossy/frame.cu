/* The encoder on a GPU as two nodes, so that the time to cross the bus is told apart. The first one's buffer
 * starts with the output, and holds the rest of the job after it. */
#include "kernels/codecs/webp/lossy/frame.h"

#include "kernels/codecs/webp/lossy/partitions.h"
#include "kernels/codecs/webp/lossy/sharpen.h"
#include "kernels/codecs/webp/lossy/survey.h"
#include "kernels/codecs/webp/lossy/sweep.h"
#include "kernels/cuda/each.cuh"

enum { DELIVER_BLOCKS = 32, DELIVER_THREADS = 256 };

static Vp8Job lay_out(const void *params, Arena *arena)
{
    arena_take(arena, vp8_sizes((const Vp8Params *)params).output_bytes);
    return job_lay_out((const Vp8Params *)params, arena);
}

static void code_frame(const NodeIo *io, const void *params, Stream *stream)
{
    Arena arena = {io->dst.pixels, 0};
    Vp8Job job = lay_out(params, &arena);
    job_attach(&job, io->tables, io->dst.pixels);
    int columns = job.sizes.columns, rows = job.sizes.rows;
    stream_zero(stream, job.outcome, sizeof(Vp8Outcome));
    if (job.params.has_previous)
        launch_each<Vp8Job, find_changes_at>(io, &job, columns, rows, stream);
    launch_each<Vp8Job, split_planes_at>(io, &job, 8 * columns, 8 * rows, stream);
    for (int round = sharpen_rounds(&job.params); round; round--) {
        launch_each<Vp8Job, sharpen_at>(io, &job, 8 * columns, 8 * rows, stream);
        swap_planes(&job);
    }
    launch_each<Vp8Job, survey_at>(io, &job, columns + 1, rows + 1, stream);
    launch_each<Vp8Job, sort_at>(io, &job, columns, rows, stream);
    sweep_on_device(&job, &arena, stream);
    partitions_write_on_device(&job, &arena, stream);
}

/* Copies as much of the output as is used. */
static __global__ void deliver_kernel(const uint4 *output, Vp8Sizes sizes, uint4 *to)
{
    const Vp8Outcome *outcome = (const Vp8Outcome *)output;
    size_t size = sizes.partitions_at +
                  min_size(outcome->partition_bytes[0] + outcome->partition_bytes[1], sizes.partitions_room);
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i * sizeof(uint4) < size;
         i += gridDim.x * blockDim.x)
        to[i] = output[i];
}

static void deliver(const NodeIo *io, const void *params, Stream *stream)
{
    launch(deliver_kernel, DELIVER_BLOCKS, DELIVER_THREADS, 0, stream, (const uint4 *)io->src.pixels,
           vp8_sizes((const Vp8Params *)params), (uint4 *)io->dst.pixels);
}

static const Kernel kernel_code = {"cuda-vp8", STAGE_ENCODE, NULL, code_frame};
static const Kernel kernel_deliver = {"vp8-deliver", STAGE_D2H, NULL, deliver, NULL, NULL, true};

Status vp8_plan_on_device(const Node *on_host, Cursor *cursor, Error *err)
{
    Arena arena = {};
    Vp8Job job = lay_out(on_host->params, &arena);
    sweep_on_device(&job, &arena, NULL);
    partitions_write_on_device(&job, &arena, NULL);
    Node first = *on_host, second = *on_host;
    first.kernel = &kernel_code;
    first.out_bytes = arena.used;
    first.cost.scratch_bytes = 0;
    second.kernel = &kernel_deliver;
    second.in[1] = 0;
    second.cost = {};
    return plan_append(cursor, &first, err) ? err->status : plan_append(cursor, &second, err);
}
