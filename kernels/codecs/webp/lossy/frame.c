#include "kernels/codecs/webp/lossy/frame.h"

#include "kernels/codecs/webp/lossy/partitions.h"
#include "kernels/codecs/webp/lossy/sharpen.h"
#include "kernels/codecs/webp/lossy/survey.h"
#include "kernels/codecs/webp/lossy/sweep.h"
#include "kernels/cpu/each.h"
#include "kernels/cpu/vector.h"

/* A call takes LANE_COUNT squares, which is a macroblock's width. */
#define FOR_EACH_SQUARE(at, io, job)                                                                         \
    FOR_EACH(at, Vp8Job, io, job, (job)->sizes.columns, 8 * (job)->sizes.rows)

VECTORISED static void split_planes(const NodeIo *io, const Vp8Job *job)
{
    FOR_EACH_SQUARE(split_planes_at, io, job);
}

VECTORISED static void sharpen(const NodeIo *io, const Vp8Job *job)
{
    FOR_EACH_SQUARE(sharpen_at, io, job);
}

VECTORISED static void survey(const NodeIo *io, const Vp8Job *job)
{
    FOR_EACH(survey_at, Vp8Job, io, job, job->sizes.columns + 1, job->sizes.rows + 1);
    FOR_EACH(sort_at, Vp8Job, io, job, job->sizes.columns, job->sizes.rows);
}

void vp8_code_on_host(const NodeIo *io, Vp8Job *job)
{
    *job->outcome = (Vp8Outcome){0};
    if (job->params.has_previous)
        FOR_EACH(find_changes_at, Vp8Job, io, job, job->sizes.columns, job->sizes.rows);
    split_planes(io, job);
    for (int round = sharpen_rounds(&job->params); round && !cancel_check(io->cancel, &(Error){0}); round--) {
        sharpen(io, job);
        swap_planes(job);
    }
    survey(io, job);
    if (sweep_on_host(job, io->cancel))
        partitions_write_on_host(job, io->cancel);
}

static void code_frame(const NodeIo *io, const void *params)
{
    Vp8Job job = job_lay_out(params, &(Arena){io->scratch});
    job_attach(&job, io->tables, io->dst.pixels);
    vp8_code_on_host(io, &job);
}

static const Kernel kernel_vp8 = {"cpu-vp8", STAGE_ENCODE, code_frame, .writes_to_host = true};

/* On a detailed photograph. */
static double work_ns(const Vp8Params *params, const Vp8Sizes *sizes)
{
    const double turn_ns = params->is_thorough ? 110000 : 36000, macroblock_ns = 5500, round_ns = 2500;
    return sweep_turns(sizes->columns, sizes->rows) * turn_ns +
           sizes->columns * sizes->rows * (macroblock_ns + sharpen_rounds(params) * round_ns);
}

Status vp8_plan(const EncodeOptions *options, BufferId previous, size_t spare_bytes, Cursor *cursor,
                Vp8Params *params, Error *err)
{
    *params =
        (Vp8Params){cursor->out, .is_thorough = options->effort == EFFORT_BEST, .has_previous = previous};
    if (plan_add_table(cursor, sizeof(Setup), &params->setup, err))
        return err->status;
    Arena arena = {0};
    Vp8Sizes sizes = job_lay_out(params, &arena).sizes;
    setup_fill((Setup *)plan_table(cursor, params->setup), options->quality, params->is_thorough,
               sizes.columns * sizes.rows);
    Node node = {&kernel_vp8, NODE_PARAMS(*params), .in[1] = previous,
                 .out_bytes = sizes.output_bytes + spare_bytes,
                 .cost = {work_ns(params, &sizes), arena.used}};
    return encode_append(cursor, &node, ON_DEVICE(vp8_plan_on_device), err);
}

bool vp8_is_unchanged(const uint8_t *output)
{
    return !((const Vp8Outcome *)output)->changes.past_right;
}

bool vp8_result(const Vp8Params *params, uint8_t *output, Vp8Result *result)
{
    const Vp8Outcome *outcome = (const Vp8Outcome *)output;
    Vp8Sizes sizes = vp8_sizes(params);
    Region coded = coded_macroblocks(params, &sizes, &outcome->changes);
    int x = coded.x * MACROBLOCK_SIDE, y = coded.y * MACROBLOCK_SIDE;
    int width = min_i32(coded.width * MACROBLOCK_SIDE, params->shape.width - x);
    int height = min_i32(coded.height * MACROBLOCK_SIDE, params->shape.height - y);
    size_t stride = (size_t)sizes.columns * MACROBLOCK_SIDE, tag = outcome->partition_bytes[0] << 5 | SHOWN;
    *result = (Vp8Result){
        .region = {x, y, width, height},
        .must_replace = outcome->changes.must_replace,
        .head = {tag, tag >> 8, tag >> 16, 0x9d, 0x01, 0x2a, width, width >> 8, height,
                 height >> 8}, /* 9.1 */
        .partitions = {output + sizes.partitions_at,
                       outcome->partition_bytes[0] + outcome->partition_bytes[1]},
    };
    if (vp8_has_alpha(params))
        result->alpha = (Image){output + sizes.alpha_at + stride * y + x, stride, {width, height, 1}};
    return outcome->partition_bytes[0] <= MAX_FIRST_BYTES && partitions_fit(&sizes, outcome);
}
