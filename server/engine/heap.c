#include "server/engine/heap.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* A block leaves four times its size free, or a sixteenth of the heap if that is less. So blocks of one size
 * never take the room of much smaller ones. */
enum { RESERVE_FACTOR = 4, RESERVE_FRACTION = 16 };

struct Heap {
    size_t size;
    atomic_size_t used;
    pthread_mutex_t lock;
    uint8_t *resident_end;
    size_t gap_count;
    Block gaps[]; /* in address order, and never adjacent, so at most one for every two pages */
};

Heap *heap_create(uint8_t *memory, size_t size_bytes, size_t resident_bytes)
{
    size_t pages = size_bytes / HEAP_PAGE_BYTES;
    Heap *heap = malloc(sizeof *heap + (pages / 2 + 1) * sizeof(Block));
    if (!heap)
        return NULL;
    *heap = (Heap){pages * HEAP_PAGE_BYTES, 0, PTHREAD_MUTEX_INITIALIZER};
    heap->resident_end = memory + (resident_bytes < heap->size ? resident_bytes : heap->size);
    heap->gaps[heap->gap_count++] = (Block){memory, heap->size};
    return heap;
}

void heap_destroy(Heap *heap)
{
    free(heap);
}

static void remove_gap(Heap *heap, size_t index)
{
    memmove(&heap->gaps[index], &heap->gaps[index + 1], (--heap->gap_count - index) * sizeof(Block));
}

/* Whether a block may grow by `extra` to `size`. */
static bool leaves_reserve(const Heap *heap, size_t size, size_t extra)
{
    size_t reserve = min_size(RESERVE_FACTOR * size, heap->size - heap_largest_block_bytes(heap));
    return size <= HEAP_SMALL_BYTES || heap->used + extra + reserve <= heap->size;
}

static Block cut_from_gap(Heap *heap, size_t index, size_t size)
{
    Block *gap = &heap->gaps[index], block = {gap->data, size};
    *gap = (Block){gap->data + size, gap->size - size};
    if (!gap->size)
        remove_gap(heap, index);
    heap->used += size;
    return block;
}

static Block take_first_fit(Heap *heap, size_t size)
{
    for (size_t i = 0; i < heap->gap_count; i++)
        if (heap->gaps[i].size >= size)
            return leaves_reserve(heap, size, size) ? cut_from_gap(heap, i, size) : (Block){0};
    return (Block){0};
}

/* The index of the first gap that is not below `address`. */
static size_t find_gap(const Heap *heap, const uint8_t *address)
{
    size_t index = 0;
    while (index < heap->gap_count && heap->gaps[index].data < address)
        index++;
    return index;
}

bool heap_extend(Heap *heap, Block *block, size_t size_bytes)
{
    size_t size = align_up(size_bytes, HEAP_PAGE_BYTES), extra = size - block->size;
    uint8_t *end = block->data + block->size;
    pthread_mutex_lock(&heap->lock);
    size_t at = find_gap(heap, end);
    bool fits = at < heap->gap_count && heap->gaps[at].data == end && heap->gaps[at].size >= extra &&
                leaves_reserve(heap, size, extra);
    if (fits)
        block->size += cut_from_gap(heap, at, extra).size;
    pthread_mutex_unlock(&heap->lock);
    return fits;
}

Block heap_take(Heap *heap, size_t size_bytes)
{
    size_t size = align_up(max_size(size_bytes, 1), HEAP_PAGE_BYTES);
    pthread_mutex_lock(&heap->lock);
    Block block = take_first_fit(heap, size);
    pthread_mutex_unlock(&heap->lock);
    return block;
}

static void add_gap(Heap *heap, Block gap)
{
    Block *gaps = heap->gaps;
    size_t at = find_gap(heap, gap.data);
    if (at < heap->gap_count && gap.data + gap.size == gaps[at].data) {
        gap.size += gaps[at].size;
        remove_gap(heap, at);
    }
    if (at > 0 && gaps[at - 1].data + gaps[at - 1].size == gap.data) {
        gaps[at - 1].size += gap.size;
    } else {
        memmove(&gaps[at + 1], &gaps[at], (heap->gap_count++ - at) * sizeof(Block));
        gaps[at] = gap;
    }
}

/* The system's pages may be larger than the heap's, and a neighbour may share the first and the last. */
static void return_pages(const Heap *heap, uint8_t *start, const uint8_t *end)
{
    if (end <= heap->resident_end)
        return;
    size_t page = sysconf(_SC_PAGESIZE);
    start = start > heap->resident_end ? start : heap->resident_end;
    start += -(uintptr_t)start % page;
    if (start < end)
        madvise(start, (end - start) / page * page, MADV_DONTNEED);
}

static void give_back(Heap *heap, uint8_t *start, const uint8_t *end)
{
    if (start == end)
        return;
    return_pages(heap, start, end);
    pthread_mutex_lock(&heap->lock);
    add_gap(heap, (Block){start, end - start});
    heap->used -= end - start;
    pthread_mutex_unlock(&heap->lock);
}

void heap_keep(Heap *heap, Block *block, Bytes kept)
{
    if (!block->data)
        return;
    size_t offset = kept.size ? kept.data - block->data : 0;
    size_t start = offset / HEAP_PAGE_BYTES * HEAP_PAGE_BYTES,
           end = align_up(offset + kept.size, HEAP_PAGE_BYTES);
    give_back(heap, block->data, block->data + start);
    give_back(heap, block->data + end, block->data + block->size);
    *block = (Block){kept.size ? block->data + start : NULL, end - start};
}

size_t heap_size_bytes(const Heap *heap)
{
    return heap->size;
}

size_t heap_used_bytes(const Heap *heap)
{
    return heap->used;
}

size_t heap_largest_block_bytes(const Heap *heap)
{
    return heap->size - align_up(heap->size / RESERVE_FRACTION, HEAP_PAGE_BYTES);
}

size_t heap_size_for(size_t block_bytes)
{
    return align_up(block_bytes + block_bytes / (RESERVE_FRACTION - 1), HEAP_PAGE_BYTES) +
           2 * HEAP_PAGE_BYTES;
}
