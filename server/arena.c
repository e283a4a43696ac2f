#include "server/arena.h"

#include "kernels/image.h"
#include "server/clock.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* A block over 1/64 of the arena must leave 1/16 of it free. */
enum { LARGE_FRACTION = 64, RESERVE_FRACTION = 16 };

struct Arena {
    size_t size;
    atomic_size_t used;
    pthread_mutex_t lock;
    pthread_cond_t has_room;
    size_t gap_count;
    Block gaps[]; /* in address order, and never adjacent, so at most one for every two pages */
};

Arena *arena_create(uint8_t *memory, size_t size_bytes)
{
    size_t pages = size_bytes / ARENA_PAGE_BYTES;
    Arena *arena = malloc(sizeof *arena + (pages / 2 + 1) * sizeof(Block));
    if (!arena)
        return NULL;
    *arena = (Arena){pages * ARENA_PAGE_BYTES, 0, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, 1};
    arena->gaps[0] = (Block){memory, arena->size};
    return arena;
}

void arena_destroy(Arena *arena)
{
    free(arena);
}

static void remove_gap(Arena *arena, size_t index)
{
    memmove(&arena->gaps[index], &arena->gaps[index + 1], (--arena->gap_count - index) * sizeof(Block));
}

static Block take_first_fit(Arena *arena, size_t size)
{
    if (size > arena->size / LARGE_FRACTION && arena->used + size > arena_largest_block_bytes(arena))
        return (Block){0};
    for (size_t i = 0; i < arena->gap_count; i++) {
        Block *gap = &arena->gaps[i];
        if (gap->size < size)
            continue;
        Block block = {gap->data, size};
        *gap = (Block){gap->data + size, gap->size - size};
        if (!gap->size)
            remove_gap(arena, i);
        arena->used += size;
        return block;
    }
    return (Block){0};
}

Block arena_take(Arena *arena, size_t size_bytes, int64_t deadline_ns)
{
    size_t size = align_up(max_size(size_bytes, 1), ARENA_PAGE_BYTES);
    pthread_mutex_lock(&arena->lock);
    Block block = take_first_fit(arena, size);
    while (!block.data && deadline_ns && clock_wait(&arena->has_room, &arena->lock, deadline_ns))
        block = take_first_fit(arena, size);
    pthread_mutex_unlock(&arena->lock);
    return block;
}

static void add_gap(Arena *arena, Block gap)
{
    Block *gaps = arena->gaps;
    size_t at = 0;
    while (at < arena->gap_count && gaps[at].data < gap.data)
        at++;
    if (at < arena->gap_count && gap.data + gap.size == gaps[at].data) {
        gap.size += gaps[at].size;
        remove_gap(arena, at);
    }
    if (at > 0 && gaps[at - 1].data + gaps[at - 1].size == gap.data) {
        gaps[at - 1].size += gap.size;
    } else {
        memmove(&gaps[at + 1], &gaps[at], (arena->gap_count++ - at) * sizeof(Block));
        gaps[at] = gap;
    }
}

void arena_trim(Arena *arena, Block *block, size_t keep_bytes)
{
    size_t keep = align_up(keep_bytes, ARENA_PAGE_BYTES);
    if (keep >= block->size)
        return;
    pthread_mutex_lock(&arena->lock);
    add_gap(arena, (Block){block->data + keep, block->size - keep});
    arena->used -= block->size - keep;
    pthread_mutex_unlock(&arena->lock);
    pthread_cond_broadcast(&arena->has_room); /* Only workers wait, and only while the pool is spent. */
    *block = (Block){keep ? block->data : NULL, keep};
}

size_t arena_size_bytes(const Arena *arena)
{
    return arena->size;
}

size_t arena_used_bytes(const Arena *arena)
{
    return arena->used;
}

size_t arena_largest_block_bytes(const Arena *arena)
{
    return arena->size - align_up(arena->size / RESERVE_FRACTION, ARENA_PAGE_BYTES);
}
