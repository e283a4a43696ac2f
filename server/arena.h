/* Cuts blocks from one stretch of the host pool, lowest address first, so that few pages are ever
 * touched. Thread-safe. Blocks come dirty. */
#ifndef SERVER_ARENA_H
#define SERVER_ARENA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { ARENA_PAGE_BYTES = 4096 };

typedef struct Arena Arena;

typedef struct {
    uint8_t *data; /* page-aligned; NULL for no block */
    size_t size;   /* whole pages */
} Block;

/* Borrows `memory`, which is page-aligned. */
Arena *arena_create(uint8_t *memory, size_t size_bytes);
void arena_destroy(Arena *arena);

/* Waits for room until the deadline, so 0 never waits. Large blocks leave a part free for small ones. */
Block arena_take(Arena *arena, size_t size_bytes, int64_t deadline_ns);

/* Gives back all but the first `keep_bytes`; 0 leaves no block. */
void arena_trim(Arena *arena, Block *block, size_t keep_bytes);

size_t arena_size_bytes(const Arena *arena);
size_t arena_used_bytes(const Arena *arena);

/* What an empty arena can give. */
size_t arena_largest_block_bytes(const Arena *arena);

#endif
