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

Status plan_append(Plan *plan, const Pass *pass, Error *err)
{
    Shape out = pass->out;
    if (out.width > IMAGE_MAX_SIDE || out.height > IMAGE_MAX_SIDE || shape_pixels(out) > plan->max_pixels)
        return error_set(err, STATUS_IMAGE_TOO_LARGE,
                         "the result would be %dx%d; the limits are %zu pixels and %d a side", out.width,
                         out.height, plan->max_pixels, IMAGE_MAX_SIDE);
    if (plan->pass_count == PLAN_MAX_PASSES)
        return error_set(err, STATUS_TOO_MUCH_WORK, "the pipeline needs over %d passes", PLAN_MAX_PASSES);
    plan->passes[plan->pass_count] = *pass;
    plan->passes[plan->pass_count++].step = plan->step;
    plan->work += pass->work;
    plan->out = out;
    plan->is_mask = false;
    return STATUS_OK;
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
