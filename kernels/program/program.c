/* A program that has its place: where each node's memory is, and the loop for the host. */
#include "kernels/program/program.h"

#include "kernels/core/arena.h"
#include "kernels/core/clock.h"

static const Entry *buffer_of(const Program *program, BufferId id)
{
    const Entry *entry = &program->entries[id];
    return entry->node.kernel && entry->node.kernel->is_in_place ? &program->entries[entry->node.in[0]]
                                                                 : entry;
}

static Image image_of(const Program *program, BufferId id)
{
    const Entry *entry = buffer_of(program, id);
    const Place *place = &program->place;
    if (entry->home == HOME_KEPT)
        return image_at(entry->kept[place->pool], entry->node.out);
    if (entry->home == HOME_BORROWED)
        return image_at((uint8_t *)entry->borrowed, entry->node.out);
    return image_at((entry->home == HOME_SLOT ? place->slot : place->host) + entry->offset, entry->node.out);
}

NodeIo program_io(const Program *program, BufferId id)
{
    const Entry *entry = &program->entries[id];
    const Node *node = &entry->node, *src = &program->entries[node->in[0]].node;
    bool is_on_device = program->has_device && entry->phase == PHASE_IN_SLOT;
    NodeIo io = {
        .dst = image_of(program, id),
        .src_bytes = src->used_bytes ? src->used_bytes : src->out_bytes,
        .dst_bytes = buffer_of(program, id)->node.out_bytes,
        .tables = image_of(program, is_on_device ? BUFFER_DEVICE_TABLES : BUFFER_TABLES).pixels,
        .src_report = program_report(program, node->in[0]),
        .report = program_report(program, id),
        .cancel = &program->limits.cancel,
    };
    for (int i = 0; i < NODE_MAX_INPUTS; i++)
        io.in[i] = image_of(program, node->in[i]);
    /* Taking them from an arena moves AddressSanitizer's fences to where this node's buffers end. */
    if (entry->home == HOME_SLOT)
        arena_take(&(Arena){program->place.slot, entry->offset}, node->out_bytes);
    if (node->cost.scratch_bytes)
        io.scratch =
            arena_take(&(Arena){program->place.slot, entry->scratch_offset}, node->cost.scratch_bytes);
    return io;
}

Bytes program_bytes(const Program *program, BufferId id)
{
    const Report *report = program_report(program, id);
    return (Bytes){image_of(program, id).pixels + report->offset, report->size};
}

void times_charge(Times *times, const Entry *entry, double ms)
{
    times->stage_ms[entry->node.kernel->stage] += ms;
    if (entry_timed_step(entry))
        times->step_ms[entry->step - 1] += ms;
}

static Status run_node(const Node *node, const NodeIo *io, Error *err)
{
    const Kernel *kernel = node->kernel;
    if (!kernel->on_host)
        return (kernel->before_slot ? kernel->before_slot : kernel->after_slot)(io, node->params, err);
    kernel->on_host(io, node->params);
    return STATUS_OK;
}

Status program_run_on_host(const Program *program, NodePhase phase, Times *times, Error *err)
{
    for (BufferId id = 0; id < program->count; id++) {
        const Entry *entry = &program->entries[id];
        if (entry->phase != phase || (entry->node.is_done && *entry->node.is_done))
            continue;
        NodeIo io = program_io(program, id);
        int64_t start_ns = clock_now_ns();
        if (cancel_check(io.cancel, err) || run_node(&entry->node, &io, err)) {
            err->result = entry->result;
            return err->status;
        }
        times_charge(times, entry, clock_ms_since(start_ns));
        if (entry->node.is_done)
            *entry->node.is_done = true;
        if (io.report->has_fact && entry->node.fact && entry->node.fact->kind != FACT_SURVEY)
            break;
    }
    return STATUS_OK;
}
