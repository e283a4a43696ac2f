/* Every operation, in the order that the catalogue shows them. */
#include "kernels/ops/op.h"
#include "kernels/passes/compose/unseen.h"

extern const Op ops_resize[], ops_geometry[], ops_compose[], ops_tone[], ops_colour[], ops_profile[],
    ops_histogram[], ops_blur[], ops_denoise[], ops_edge[], ops_morphology[], ops_straighten[],
    ops_channels[], ops_arithmetic[];

const OpFamily op_families[] = {
    {"resize", ops_resize},
    {"geometry", ops_geometry},
    {"straighten", ops_straighten},
    {"compose", ops_compose},
    {"tone", ops_tone},
    {"colour", ops_colour},
    {"channel", ops_channels},
    {"arithmetic", ops_arithmetic},
    {"profile", ops_profile},
    {"histogram", ops_histogram},
    {"blur", ops_blur},
    {"denoise", ops_denoise},
    {"edge", ops_edge},
    {"morphology", ops_morphology},
    {0},
};

static Status step_plan(const Step *step, Cursor *cursor, Error *err)
{
    if (step->op->depths == DEPTHS_8 && plan_require_8_bits(cursor, "this step", err))
        return err->status;
    cursor->clears_unseen |= step->op->clears_unseen;
    if (!step->op->survey || plan_fact(cursor)->plan_again)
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
