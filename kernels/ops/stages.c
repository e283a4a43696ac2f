#include "kernels/ops/stages.h"

#include <string.h>

#include "kernels/ops/layout.h"

static const double stage_ns_per_sample = 0.5;

static const Pass *last_point_pass(const Plan *plan)
{
    const Pass *last = plan->pass_count ? &plan->passes[plan->pass_count - 1] : NULL;
    return last && last->kind == PASS_POINT ? last : NULL;
}

Status stage_append(Plan *plan, PointStage stage, Error *err)
{
    const Pass *last = last_point_pass(plan);
    bool joins = last && last->point.stage_count < POINT_MAX_STAGES;
    Pass pass = joins ? *last : (Pass){.kind = PASS_POINT};
    pass.point.stages[pass.point.stage_count++] = stage;
    pass.out = shape_with_colours(plan->out, stage.colours);
    if (stage.kind == POINT_FLATTEN)
        pass.out.channels = stage.colours;
    pass.work += stage_ns_per_sample * shape_bytes(plan->out);
    return joins ? plan_replace_last(plan, &pass, err) : plan_append(plan, &pass, err);
}

Status stage_append_table(Plan *plan, const uint8_t table[256], Error *err)
{
    const Pass *last = last_point_pass(plan);
    const PointStage *before = last ? &last->point.stages[last->point.stage_count - 1] : NULL;
    if (before && before->kind == POINT_TABLE) {
        uint8_t *composed = plan->tables + before->table;
        for (int level = 0; level < 256; level++)
            composed[level] = table[composed[level]];
        plan->is_mask = false;
        return STATUS_OK;
    }
    PointStage stage = {.kind = POINT_TABLE, .colours = shape_colours(plan->out)};
    Status status = plan_add_table(plan, 256, &stage.table, err);
    if (status != STATUS_OK)
        return status;
    memcpy(plan->tables + stage.table, table, 256);
    return stage_append(plan, stage, err);
}

Status stage_append_luma(Plan *plan, Error *err)
{
    if (shape_colours(plan->out) == 1)
        return STATUS_OK;
    return stage_append(plan, (PointStage){.kind = POINT_LUMA, .colours = 1}, err);
}
