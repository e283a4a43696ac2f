/* Running a program that has been laid out: where each node's memory is, and the loop for the host. */
#include "kernels/program/program.h"

#include <string.h>

#include "kernels/core/arena.h"
#include "kernels/core/clock.h"

static Report *report_of(const Program *program, BufferId id)
{
    return (Report *)(program->host + program->reports_offset) + id;
}

const Report *program_report(const Program *program, BufferId id)
{
    return report_of(program, id);
}

void program_place(Program *program, uint8_t *host)
{
    const Entry *tables = &program->entries[BUFFER_TABLES];
    program->host = host;
    memset(report_of(program, 0), 0, program->count * sizeof(Report));
    if (program->tables)
        memcpy(host + tables->offset, program->tables, tables->node.out_bytes);
}

static const Entry *buffer_of(const Program *program, BufferId id)
{
    const Entry *entry = &program->entries[id];
    return entry->node.kernel && entry->node.kernel->is_in_place ? &program->entries[entry->node.in[0]]
                                                                 : entry;
}

static Image image_of(const Program *program, BufferId id, uint8_t *slot)
{
    const Entry *entry = buffer_of(program, id);
    if (entry->home == HOME_KEPT)
        return image_at(entry->kept[program->pool], entry->node.out);
    if (entry->home == HOME_BORROWED)
        return image_at((uint8_t *)entry->borrowed, entry->node.out);
    return image_at((entry->home == HOME_SLOT ? slot : program->host) + entry->offset, entry->node.out);
}

NodeIo program_io(const Program *program, BufferId id, uint8_t *slot, const Cancel *cancel)
{
    const Entry *entry = &program->entries[id];
    const Node *node = &entry->node, *src = &program->entries[node->in[0]].node;
    NodeIo io = {
        .src = image_of(program, node->in[0], slot),
        .other = image_of(program, node->in[1], slot),
        .dst = image_of(program, id, slot),
        .src_bytes = src->used_bytes ? src->used_bytes : src->out_bytes,
        .dst_bytes = buffer_of(program, id)->node.out_bytes,
        .tables = image_of(program, slot && program->has_device ? BUFFER_DEVICE_TABLES : BUFFER_TABLES, slot)
                      .pixels,
        .src_report = report_of(program, node->in[0]),
        .report = report_of(program, id),
        .cancel = cancel,
    };
    /* Taking them from an arena moves AddressSanitizer's fences to where this node's buffers end. */
    if (entry->home == HOME_SLOT)
        arena_take(&(Arena){slot, entry->offset}, node->out_bytes);
    if (node->cost.scratch_bytes)
        io.scratch = arena_take(&(Arena){slot, entry->scratch_offset}, node->cost.scratch_bytes);
    return io;
}

Bytes program_bytes(const Program *program, BufferId id)
{
    const Report *report = report_of(program, id);
    return (Bytes){image_of(program, id, NULL).pixels + report->offset, report->size};
}

void times_charge(Times *times, const Entry *entry, double ms)
{
    times->stage_ms[entry->node.kernel->stage] += ms;
    if (entry_timed_step(entry))
        times->step_ms[entry->step - 1] += ms;
}

Status program_learn(const Program *program, BufferId id, Error *err)
{
    const Node *node = &program->entries[id].node;
    if (!report_of(program, id)->plan_again)
        return STATUS_OK;
    if (node->fact)
        *node->fact = *report_of(program, id);
    /* Nothing reads what a step's survey writes, so other results' surveys can follow it. */
    if (node->kernel->stage == STAGE_FILTER && id < program->count - 1)
        return STATUS_OK;
    return error_set(err, STATUS_PLAN_AGAIN, "%s has found that the plan does not suit", node->kernel->name);
}

static Status run_node(const Node *node, const NodeIo *io, Error *err)
{
    if (node->kernel->before_slot)
        return node->kernel->before_slot(io, node->params, err);
    if (node->kernel->after_slot)
        return node->kernel->after_slot(io, node->params, err);
    node->kernel->on_host(io, node->params);
    return STATUS_OK;
}

Status program_run_on_host(const Program *program, ProgramPart part, uint8_t *slot, const Cancel *cancel,
                           Times *times, Error *err)
{
    for (BufferId id = 0; id < program->count; id++) {
        const Entry *entry = &program->entries[id];
        if (entry->part != part)
            continue;
        NodeIo io = program_io(program, id, slot, cancel);
        int64_t start_ns = clock_now_ns();
        if (cancel_check(cancel, err) || run_node(&entry->node, &io, err)) {
            err->result = entry->result;
            return err->status;
        }
        times_charge(times, entry, clock_ms_since(start_ns));
        if (program_learn(program, id, err))
            return err->status;
    }
    return STATUS_OK;
}
