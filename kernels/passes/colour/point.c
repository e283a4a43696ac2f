#include <string.h>

#include "kernels/cpu/planes.h"
#include "kernels/cpu/vector.h"
#include "kernels/passes/colour/point.h"

ALWAYS_INLINE void mix(Planes *planes, PointStage stage)
{
    for (int i = 0, count = planes->count; i < count; i++) {
        int16_t red = planes->colour[0][i], green = planes->colour[1][i], blue = planes->colour[2][i];
        for (int c = 0; c < 3; c++)
            planes->colour[c][i] = (uint8_t)matrix_sample(stage.matrix[c], red, green, blue);
    }
}

ALWAYS_INLINE void invert(uint8_t *plane, int count)
{
    for (int i = 0; i < count; i++)
        plane[i] = 255 - plane[i];
}

ALWAYS_INLINE void threshold(uint8_t *plane, int count, uint8_t level)
{
    for (int i = 0; i < count; i++)
        plane[i] = plane[i] > level ? 255 : 0;
}

ALWAYS_INLINE void flatten(uint8_t *plane, const uint8_t *alpha, int count, uint8_t background)
{
    for (int i = 0; i < count; i++)
        plane[i] = flatten_sample(plane[i], alpha[i], background);
}

VECTORISED static void run_stage(Planes *planes, const PointStage *stage, const uint8_t *tables)
{
    switch (stage->kind) {
    case POINT_TABLE:
        for (int c = 0; c < stage->colours; c++)
            plane_look_up(planes->colour[c], planes->count, tables + stage->table);
        break;
    case POINT_INVERT:
        for (int c = 0; c < stage->colours; c++)
            invert(planes->colour[c], planes->count);
        break;
    case POINT_THRESHOLD:
        threshold(planes->colour[0], planes->count, (uint8_t)stage->level);
        break;
    case POINT_LUMA:
        planes_luma(planes, 3, planes->colour[0]);
        break;
    case POINT_MATRIX:
        mix(planes, *stage);
        break;
    case POINT_FLATTEN:
        for (int c = 0; c < stage->colours; c++)
            flatten(planes->colour[c], planes->alpha, planes->count,
                    (uint8_t)rgba_channel(stage->background, c));
        break;
    }
}

static void run_stages(Planes *planes, int colours, const Point *point, const uint8_t *tables)
{
    for (int i = 0; i < point->stage_count; i++) {
        for (int c = colours; c < point->stages[i].colours; c++)
            memcpy(planes->colour[c], planes->colour[0], planes->count);
        colours = point->stages[i].colours;
        run_stage(planes, &point->stages[i], tables);
    }
}

static void point_on_host(const NodeIo *io, const void *params)
{
    const Point *point = params;
    Planes planes;
    for (int y = 0; y < io->src.shape.height; y++) {
        for (int x = 0; x < io->src.shape.width; x += PLANE_PIXELS) {
            planes_load(&planes, &io->src, x, y);
            run_stages(&planes, io->src.shape.channels < 3 ? 1 : 3, point, io->tables);
            planes_store(&planes, &io->dst, x, y);
        }
    }
}

const Kernel kernel_point = {"point", STAGE_FILTER, point_on_host, ON_DEVICE(point_on_device)};

static const double stage_ns_per_sample = 0.5;

static const Point *last_point(const Cursor *cursor)
{
    const Node *last = plan_last(cursor, &kernel_point);
    return last ? last->params : NULL;
}

Status point_append(Cursor *cursor, PointStage stage, Error *err)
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

Status point_append_table(Cursor *cursor, const uint8_t table[256], Error *err)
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
    return point_append(cursor, stage, err);
}
