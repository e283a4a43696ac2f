#include "kernels/program/builder.h"

#include <stdlib.h>
#include <string.h>

#include "kernels/program/backend.h"

static Status refuse_for_memory(Error *err)
{
    return error_set(err, STATUS_BUSY, "no memory is free to plan the request");
}

static NodePhase phase_of(const Kernel *kernel)
{
    if (!kernel)
        return PHASE_NONE;
    return kernel->before_slot ? PHASE_BEFORE_SLOT : kernel->after_slot ? PHASE_AFTER_SLOT : PHASE_IN_SLOT;
}

static Home home_of(const Kernel *kernel)
{
    if (phase_of(kernel) == PHASE_IN_SLOT && !kernel->writes_to_host)
        return HOME_SLOT;
    return phase_of(kernel) == PHASE_BEFORE_SLOT ? HOME_DECODED : HOME_HOST;
}

static Status add_entry(Program *program, const Node *node, Error *err)
{
    if (program->count == program->capacity) {
        int capacity = max_i32(2 * program->capacity, 16);
        Entry *entries = reallocarray(program->entries, capacity, sizeof *entries);
        if (!entries)
            return refuse_for_memory(err);
        program->entries = entries;
        program->capacity = capacity;
    }
    void *params = node->params ? malloc(node->params_bytes) : NULL;
    if (node->params && !params)
        return refuse_for_memory(err);
    Entry *entry = &program->entries[program->count++];
    *entry = (Entry){*node, phase_of(node->kernel), program->step, program->result, home_of(node->kernel)};
    entry->node.params = params ? memcpy(params, node->params, node->params_bytes) : NULL;
    entry->node.out_bytes = max_size(node->out_bytes, shape_bytes(node->out));
    program->work_ns += node->cost.work_ns;
    return STATUS_OK;
}

static const Kernel kernel_upload = {"h2d", STAGE_H2D, NULL, ON_DEVICE(upload_on_device)};
static const Kernel kernel_download = {"d2h", STAGE_D2H, NULL, ON_DEVICE(download_on_device),
                                       .writes_to_host = true};

/* Makes `*id` a buffer that a node of this phase can read. */
static Status bring_within_reach(Program *program, BufferId *id, NodePhase reader, Error *err)
{
    Entry *entry = &program->entries[*id];
    bool is_near_slot = entry->home == HOME_SLOT || entry->home == HOME_KEPT;
    if (*id == BUFFER_TABLES || is_near_slot == (reader == PHASE_IN_SLOT))
        return STATUS_OK;
    if (!program->has_device) { /* The CPU reads any memory, but its slot is given back early. */
        entry->home = entry->home == HOME_SLOT ? HOME_HOST : entry->home;
        return STATUS_OK;
    }
    if (!entry->copy) {
        size_t size = entry->node.used_bytes ? entry->node.used_bytes : entry->node.out_bytes;
        Node copy = {is_near_slot ? &kernel_download : &kernel_upload, .in = {*id}, .out = entry->node.out,
                     .out_bytes = align_up(size, IMAGE_ROW_ALIGN), .used_bytes = size};
        if (add_entry(program, &copy, err))
            return err->status;
        program->entries[*id].copy = program->count - 1;
    }
    *id = program->entries[*id].copy;
    return STATUS_OK;
}

Status program_init(Program *program, bool has_device, const Limits *limits, Error *err)
{
    *program = (Program){has_device, *limits};
    Status status = STATUS_OK;
    while (!status && program->count <= BUFFER_DEVICE_TABLES)
        status = add_entry(program, &(Node){0}, err);
    return status;
}

void program_release(Program *program)
{
    for (int id = 0; id < program->count; id++)
        free((void *)program->entries[id].node.params);
    free(program->entries);
    free(program->tables);
    *program = (Program){0};
}

Cursor plan_branch(const Cursor *cursor)
{
    Cursor branch = *cursor;
    branch.fusable = 0;
    return branch;
}

Status plan_borrow(Cursor *cursor, Bytes bytes, Shape shape, Error *err)
{
    Program *program = cursor->program;
    if (add_entry(program, &(Node){.out = shape, .out_bytes = bytes.size, .used_bytes = bytes.size}, err))
        return err->status;
    cursor->image = program->count - 1;
    cursor->out = shape;
    program->entries[cursor->image].home = HOME_BORROWED;
    program->entries[cursor->image].borrowed = bytes.data;
    return STATUS_OK;
}

void plan_use_kept(const Cursor *cursor, uint8_t *const *places)
{
    cursor->program->entries[cursor->image].home = HOME_KEPT;
    cursor->program->entries[cursor->image].kept = places;
}

Status plan_check_shape(const Cursor *cursor, Shape shape, Error *err)
{
    size_t max_pixels = cursor->program->limits.max_pixels;
    if (shape.width > IMAGE_MAX_SIDE || shape.height > IMAGE_MAX_SIDE || shape_pixels(shape) > max_pixels)
        return error_set(
            err, STATUS_IMAGE_TOO_LARGE,
            "the result would be %dx%d; the limits are %zu pixels (--max-megapixels) and %d a side",
            shape.width, shape.height, max_pixels, IMAGE_MAX_SIDE);
    return STATUS_OK;
}

Status plan_require_depth(const Cursor *cursor, SampleType deepest, const char *taker, Error *err)
{
    bool is_float = cursor->out.sample == SAMPLE_F32;
    if (cursor->out.channels > 4)
        return error_set(err, STATUS_CANNOT_APPLY,
                         "%s takes 1 to 4 channels, and the image has %d; choose some, as in bands:0,1,2",
                         taker, cursor->out.channels);
    if (cursor->out.sample <= deepest)
        return STATUS_OK;
    return error_set(
        err, STATUS_CANNOT_APPLY,
        "%s takes %s bits, and the image has %s; put window:LOW,HIGH before it to choose the levels "
        "to keep, as in window:0,%s",
        taker, deepest == SAMPLE_U8 ? "8" : "8 or 16", is_float ? "floats" : "16", is_float ? "1" : "65535");
}

/* Planning is work too, and every step of it comes here. */
static Status check_work(const Program *program, const Node *node, Error *err)
{
    double work_ns = program->work_ns + node->cost.work_ns;
    if (work_ns > program->limits.max_work_ns)
        return error_set(
            err, STATUS_TOO_MUCH_WORK,
            "the work up to here is estimated at %.1f seconds of one CPU core and the limit is %g "
            "(--max-work-seconds); shrink the image first, or use fewer steps or smaller sizes",
            work_ns / 1e9, program->limits.max_work_ns / 1e9);
    return cancel_check(&program->limits.cancel, err);
}

Status plan_append(Cursor *cursor, const Node *node, Error *err)
{
    Program *program = cursor->program;
    if (plan_check_shape(cursor, node->out, err) || check_work(program, node, err))
        return err->status;
    Node added = *node;
    added.in[0] = cursor->image;
    for (int i = 0; i < NODE_MAX_INPUTS; i++)
        if (bring_within_reach(program, &added.in[i], phase_of(node->kernel), err))
            return err->status;
    if (add_entry(program, &added, err))
        return err->status;
    cursor->image = cursor->fusable = program->count - 1;
    if (!node->out.width) /* Plain bytes: the plan goes on describing the image that they stand for. */
        return STATUS_OK;
    if ((node->out.channels < 3) != (cursor->out.channels < 3))
        cursor->profile = (Bytes){0};
    cursor->out = node->out;
    cursor->is_mask = false;
    return STATUS_OK;
}

Status plan_append_keeping_mask(Cursor *cursor, const Node *node, Error *err)
{
    bool was_mask = cursor->is_mask;
    Status status = plan_append(cursor, node, err);
    cursor->is_mask = was_mask;
    return status;
}

const Node *plan_last(const Cursor *cursor, const Kernel *kernel)
{
    const Node *last = &cursor->program->entries[cursor->image].node;
    return cursor->fusable == cursor->program->count - 1 && last->kernel == kernel ? last : NULL;
}

Status plan_replace_last(Cursor *cursor, const Node *node, Error *err)
{
    Program *program = cursor->program;
    Entry last = program->entries[--program->count];
    program->work_ns -= last.node.cost.work_ns;
    cursor->image = last.node.in[0];
    Status status = plan_append(cursor, node, err);
    if (!status)
        program->entries[cursor->image].step = last.step;
    free((void *)last.node.params);
    return status;
}

Status plan_add_table(Cursor *cursor, size_t size_bytes, uint32_t *offset, Error *err)
{
    Program *program = cursor->program;
    size_t used = program->entries[BUFFER_TABLES].node.out_bytes, total = used + align_up(size_bytes, 16);
    if (total > PLAN_MAX_TABLE_BYTES)
        return error_set(err, STATUS_TOO_MUCH_WORK, "the steps need over %d MiB of weights; use fewer",
                         PLAN_MAX_TABLE_BYTES >> 20);
    uint8_t *tables = realloc(program->tables, total);
    if (!tables)
        return refuse_for_memory(err);
    memset(tables + used, 0, total - used);
    *offset = (uint32_t)used;
    program->tables = tables;
    program->held_bytes += total - used;
    program->entries[BUFFER_TABLES].node.out_bytes = total;
    if (program->has_device)
        program->entries[BUFFER_DEVICE_TABLES] =
            (Entry){{&kernel_upload, .out_bytes = total}, PHASE_IN_SLOT, .home = HOME_SLOT};
    return STATUS_OK;
}

void plan_reply(const Cursor *cursor)
{
    Entry *entry = &cursor->program->entries[cursor->image];
    if (entry->node.kernel->is_in_place)
        entry = &cursor->program->entries[entry->node.in[0]];
    entry->home = HOME_REPLY;
}
