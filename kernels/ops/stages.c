#include "kernels/ops/stages.h"

#include <string.h>

#include "kernels/ops/layout.h"
#include "kernels/passes/colour/ramp.h"

static const double stage_ns_per_sample = 0.5;

static const Point *last_point(const Cursor *cursor)
{
    const Node *last = plan_last(cursor, &kernel_point);
    return last ? last->params : NULL;
}

Status stage_append(Cursor *cursor, PointStage stage, Error *err)
{
    const Point *last = last_point(cursor);
    bool joins = last && last->stage_count < POINT_MAX_STAGES;
    Point point = joins ? *last : (Point){0};
    point.stages[point.stage_count++] = stage;
    Node pass = {&kernel_point, NODE_PARAMS(point)};
    pass.out = shape_with_colours(cursor->out, stage.colours);
    if (stage.kind == POINT_FLATTEN)
        pass.out.channels = stage.colours;
    pass.cost.work_ns = stage_ns_per_sample * point.stage_count * shape_bytes(cursor->out);
    return joins ? plan_replace_last(cursor, &pass, err) : plan_append(cursor, &pass, err);
}

Status stage_append_table(Cursor *cursor, const uint8_t table[256], Error *err)
{
    const Point *last = last_point(cursor);
    const PointStage *before = last ? &last->stages[last->stage_count - 1] : NULL;
    if (before && before->kind == POINT_TABLE) {
        uint8_t *composed = plan_table(cursor, before->table);
        for (int level = 0; level < 256; level++)
            composed[level] = table[composed[level]];
        cursor->is_mask = false;
        return STATUS_OK;
    }
    PointStage stage = {.kind = POINT_TABLE, .colours = shape_colours(cursor->out)};
    Status status = plan_add_table(cursor, 256, &stage.table, err);
    if (status != STATUS_OK)
        return status;
    memcpy(plan_table(cursor, stage.table), table, 256);
    return stage_append(cursor, stage, err);
}

Status stage_append_luma(Cursor *cursor, Error *err)
{
    if (shape_colours(cursor->out) == 1)
        return STATUS_OK;
    if (cursor->out.sample == SAMPLE_U16)
        return ramp_append(cursor, ramp_between(0, WHITE_16, SAMPLE_U16, SAMPLE_U16), true, err);
    return stage_append(cursor, (PointStage){.kind = POINT_LUMA, .colours = 1}, err);
}
