/* Gives each buffer a place. Those in host memory last as long as the job. Those in the slot, and each node's
 * scratch, last from their first use to their last, and share memory with others that they do not meet. */
#include "kernels/program/program.h"

#include <stdlib.h>

#include "kernels/core/arena.h"

/* A node on a GPU takes about this much less time than its estimate for one core. */
enum { DEVICE_SPEED_UP = 100 };

typedef struct {
    size_t size, *offset;
    BufferId first, last;
} Lifetime;

static size_t take(Arena *arena, size_t size)
{
    size_t offset = arena->used;
    arena_take(arena, size);
    return offset;
}

static size_t span_of(size_t size)
{
    Arena arena = {0};
    arena_take(&arena, size);
    return arena.used;
}

static int by_falling_size(const void *a, const void *b)
{
    const Lifetime *left = a, *right = b;
    return left->size != right->size ? (left->size < right->size ? 1 : -1) : left->first - right->first;
}

/* Two for each node: its buffer's, then its scratch's. Those that the slot does not hold have no size. */
static void find_lifetimes(Program *program, Lifetime *lifetimes)
{
    for (BufferId id = 0; id < program->count; id++) {
        Entry *entry = &program->entries[id];
        size_t scratch_bytes = entry->node.cost.scratch_bytes;
        lifetimes[2 * id] = (Lifetime){entry->home == HOME_SLOT ? span_of(entry->node.out_bytes) : 0,
                                       &entry->offset, id, id == BUFFER_DEVICE_TABLES ? program->count : id};
        lifetimes[2 * id + 1] =
            (Lifetime){scratch_bytes ? span_of(scratch_bytes) : 0, &entry->scratch_offset, id, id};
        for (int i = 0; i < NODE_MAX_INPUTS; i++)
            lifetimes[2 * entry->node.in[i]].last = id;
    }
}

/* See plan_bypass(). */
static void restore_bypassed_if_read(Program *program, Lifetime *lifetimes)
{
    for (BufferId id = 0; id < program->count; id++) {
        Entry *entry = &program->entries[id];
        if (!entry->node.kernel || entry->phase != PHASE_NONE)
            continue;
        if (lifetimes[2 * id].last > id)
            entry->phase = PHASE_IN_SLOT;
        else
            lifetimes[2 * id].size = 0;
    }
}

/* Largest first, each at the lowest offset that is free for all its life. Those already placed are kept in
 * order of their offsets at the front of the list. */
static size_t pack(Lifetime *lifetimes, int count)
{
    size_t end = 0;
    qsort(lifetimes, count, sizeof *lifetimes, by_falling_size);
    for (int placed = 0; placed < count && lifetimes[placed].size; placed++) {
        Lifetime next = lifetimes[placed];
        size_t offset = 0;
        for (const Lifetime *other = lifetimes; other < lifetimes + placed; other++)
            if (other->first <= next.last && next.first <= other->last && *other->offset < offset + next.size)
                offset = max_size(offset, *other->offset + other->size);
        *next.offset = offset;
        end = max_size(end, offset + next.size);
        int at = placed;
        for (; at > 0 && *lifetimes[at - 1].offset > offset; at--)
            lifetimes[at] = lifetimes[at - 1];
        lifetimes[at] = next;
    }
    return end;
}

static void lay_out_home(Program *program, Home home, Arena *arena)
{
    for (Entry *entry = program->entries; entry < program->entries + program->count; entry++)
        if (entry->home == home)
            entry->offset = take(arena, entry->node.out_bytes);
}

Status program_lay_out(Program *program, size_t front_bytes, Error *err)
{
    Lifetime *lifetimes = calloc(2 * (size_t)program->count, sizeof *lifetimes);
    if (!lifetimes)
        return error_set(err, STATUS_BUSY, "no memory is free to plan the request");
    find_lifetimes(program, lifetimes);
    restore_bypassed_if_read(program, lifetimes);
    program->need.slot_bytes = pack(lifetimes, 2 * program->count);
    free(lifetimes);

    Arena host = {0};
    lay_out_home(program, HOME_DECODED, &host);
    lay_out_home(program, HOME_HOST, &host);
    program->reports_offset = take(&host, program->count * sizeof(Report));
    program->reply_offset = take(&host, front_bytes);
    lay_out_home(program, HOME_REPLY, &host);
    program->need.host_bytes = host.used;

    size_t library_bytes[PHASE_AFTER_SLOT + 1] = {0};
    for (const Entry *entry = program->entries; entry < program->entries + program->count; entry++) {
        bool is_on_device = program->has_device && entry->phase == PHASE_IN_SLOT;
        program->need.busy_ns += entry->node.cost.work_ns / (is_on_device ? DEVICE_SPEED_UP : 1);
        library_bytes[entry->phase] = max_size(library_bytes[entry->phase], entry->node.cost.library_bytes);
    }
    /* An animation's decoder and encoder keep theirs from frame to frame, so the phases add up. */
    for (NodePhase phase = PHASE_NONE; phase <= PHASE_AFTER_SLOT; phase++)
        program->need.library_bytes += library_bytes[phase];
    return STATUS_OK;
}
