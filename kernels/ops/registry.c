/* Every operation, in the order that the catalogue shows them. */
#include "kernels/ops/op.h"
#include "kernels/passes/compose/unseen.h"

extern const Op ops_resize[], ops_geometry[], ops_compose[], ops_text[], ops_tone[], ops_colour[],
    ops_profile[], ops_histogram[], ops_blur[], ops_denoise[], ops_edge[], ops_morphology[], ops_straighten[],
    ops_channels[], ops_arithmetic[], ops_calc[], ops_parts[], ops_names[];

const OpFamily op_families[] = {
    {"resize", ops_resize},
    {"geometry", ops_geometry},
    {"straighten", ops_straighten},
    {"compose", ops_compose},
    {"text", ops_text},
    {"tone", ops_tone},
    {"colour", ops_colour},
    {"channel", ops_channels},
    {"arithmetic", ops_arithmetic},
    {"formula", ops_calc},
    {"profile", ops_profile},
    {"histogram", ops_histogram},
    {"blur", ops_blur},
    {"denoise", ops_denoise},
    {"edge", ops_edge},
    {"morphology", ops_morphology},
    {"parts", ops_parts},
    {"names", ops_names},
    {0},
};

static Status check_named_depths(const Step *step, const Cursor *cursor, Error *err)
{
    for (int i = 0; step->op->params && step->op->params[i].name; i++) {
        const Value *named = &step->args[i];
        if (step->op->params[i].type != PARAM_PART || !named->given)
            continue;
        if (plan_require_depth(&cursor->parts[named->part], SAMPLE_F32, "a part", err))
            return err->status;
        if (cursor->parts[named->part].out.sample != cursor->out.sample)
            return error_set(
                err, STATUS_CANNOT_APPLY,
                "the part has %d bits and the image at this step %d; put this step before the one "
                "that changes the depth, or take the part through the same with from and as",
                shape_depth(cursor->parts[named->part].out), shape_depth(cursor->out));
    }
    return STATUS_OK;
}

static Status step_plan(const Step *step, Cursor *cursor, Error *err)
{
    if (!step->op->takes_bands && plan_require_depth(cursor, (SampleType)step->op->depths, "this step", err))
        return err->status;
    if (!step->op->mixes_depths && check_named_depths(step, cursor, err))
        return err->status;
    cursor->clears_unseen |= step->op->clears_unseen;
    if (!step->op->survey || plan_fact(cursor)->is_known)
        return step->op->plan(step->args, cursor, err);
    cursor->awaited = plan_fact(cursor);
    return step->op->survey->plan(step->args, cursor, err);
}

Status steps_plan(const Step *steps, int count, Cursor *cursor, Error *err)
{
    for (int i = 0; i < count && !cursor->awaited; i++) {
        Error cause;
        cursor->program->step++;
        Status status = step_plan(&steps[i], cursor, &cause);
        if (status != STATUS_OK) {
            error_set(err, status, "%s: %s", steps[i].op->name, cause.detail);
            err->step = cursor->program->step;
            return status;
        }
    }
    return STATUS_OK;
}

Status steps_finish(Cursor *cursor, Error *err)
{
    return cursor->clears_unseen ? unseen_append(cursor, err) : STATUS_OK;
}
