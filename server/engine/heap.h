/* Cuts blocks from a stretch of the host pool or from a device's arena, lowest address first, so that few
 * pages are ever touched. Thread-safe. Blocks come dirty. */
#ifndef SERVER_ENGINE_HEAP_H
#define SERVER_ENGINE_HEAP_H

#include "kernels/core/image.h"

/* Any block above HEAP_SMALL_BYTES leaves a reserve free for smaller ones. */
enum { HEAP_PAGE_BYTES = 4096, HEAP_SMALL_BYTES = 256 << 10 };

typedef struct Heap Heap;

typedef struct {
    uint8_t *data; /* page-aligned; NULL for no block */
    size_t size;   /* whole pages */
} Block;

/* Borrows `memory`, which is page-aligned. Pages past the first `resident_bytes` go back to the system
 * whenever they are freed, so that a burst leaves nothing behind; pinned memory must all be resident. */
Heap *heap_create(uint8_t *memory, size_t size_bytes, size_t resident_bytes);
void heap_destroy(Heap *heap);

/* No block if there is no room. */
Block heap_take(Heap *heap, size_t size_bytes);

/* Makes a block larger where it lies, if there is room behind it. */
bool heap_extend(Heap *heap, Block *block, size_t size_bytes);

/* Gives back all but the pages that hold `kept`; if that is empty, no block is left. */
void heap_keep(Heap *heap, Block *block, Bytes kept);

size_t heap_size_bytes(const Heap *heap);
size_t heap_used_bytes(const Heap *heap);

/* What an empty heap can give. */
size_t heap_largest_block_bytes(const Heap *heap);

/* The size of a heap that can give such a block. */
size_t heap_size_for(size_t block_bytes);

#endif
