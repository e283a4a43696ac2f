#include "kernels/plan.h"

#include <stdlib.h>
#include <string.h>

void plan_init(Plan *plan, Shape in, size_t max_pixels)
{
    memset(plan, 0, sizeof *plan);
    plan->in = plan->out = in;
    plan->max_pixels = max_pixels;
}

void plan_release(Plan *plan)
{
    free(plan->tables);
    plan->tables = NULL;
}

Status plan_check_shape(const Plan *plan, Shape shape, Error *err)
{
    if (shape.width > IMAGE_MAX_SIDE || shape.height > IMAGE_MAX_SIDE ||
        shape_pixels(shape) > plan->max_pixels)
        return error_set(
            err, STATUS_IMAGE_TOO_LARGE,
            "the result would be %dx%d; the limits are %zu pixels (--max-megapixels) and %d a side",
            shape.width, shape.height, plan->max_pixels, IMAGE_MAX_SIDE);
    return STATUS_OK;
}

Status plan_append(Plan *plan, const Pass *pass, Error *err)
{
    Status status = plan_check_shape(plan, pass->out, err);
    if (status != STATUS_OK)
        return status;
    if (plan->pass_count == PLAN_MAX_PASSES)
        return error_set(err, STATUS_TOO_MUCH_WORK, "the pipeline needs over %d passes; use fewer steps",
                         PLAN_MAX_PASSES);
    double seconds = (plan->work + pass->work) / 1e9;
    if (seconds > PLAN_MAX_WORK_SECONDS)
        return error_set(
            err, STATUS_TOO_MUCH_WORK,
            "the work up to here is estimated at %.1f seconds of one CPU core and the limit is %d; "
            "shrink the image first, or use fewer steps or smaller sizes",
            seconds, PLAN_MAX_WORK_SECONDS);
    if ((pass->out.channels < 3) != (plan->out.channels < 3))
        plan->profile = (Bytes){0};
    plan->passes[plan->pass_count] = *pass;
    plan->passes[plan->pass_count++].step = plan->step;
    plan->work += pass->work;
    plan->out = pass->out;
    plan->is_mask = false;
    return STATUS_OK;
}

Status plan_append_keeping_mask(Plan *plan, const Pass *pass, Error *err)
{
    bool was_mask = plan->is_mask;
    Status status = plan_append(plan, pass, err);
    plan->is_mask = was_mask;
    return status;
}

Status plan_replace_last(Plan *plan, const Pass *pass, Error *err)
{
    Pass *last = &plan->passes[--plan->pass_count];
    int step = last->step;
    plan->work -= last->work;
    Status status = plan_append(plan, pass, err);
    last->step = step;
    return status;
}

Status plan_add_table(Plan *plan, size_t size_bytes, uint32_t *offset, Error *err)
{
    size_t total = plan->table_bytes + align_up(size_bytes, 16);
    if (total > PLAN_MAX_TABLE_BYTES)
        return error_set(err, STATUS_TOO_MUCH_WORK, "the steps need over %d MiB of weights; use fewer",
                         PLAN_MAX_TABLE_BYTES >> 20);
    uint8_t *tables = realloc(plan->tables, total);
    if (!tables)
        return error_set(err, STATUS_BUSY, "no memory is free for the steps' weights");
    memset(tables + plan->table_bytes, 0, total - plan->table_bytes);
    *offset = (uint32_t)plan->table_bytes;
    plan->tables = tables;
    plan->table_bytes = total;
    return STATUS_OK;
}
