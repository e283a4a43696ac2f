/* A pool for each --devices entry: a fixed number of streams, and one arena of memory. A slot is a stream
 * with the block of that arena which a job needs. The queue's lock guards taking and giving back. */
#ifndef SERVER_ENGINE_SLOTS_H
#define SERVER_ENGINE_SLOTS_H

#include "kernels/program/backend.h"
#include "server/engine/heap.h"
#include "server/process/config.h"

#include <stdatomic.h>

typedef struct {
    SlotStream *stream;
    int pool, number; /* the latter across all pools */
    bool is_lent;
    Block block;
    const uint8_t *last_memory;
    uint64_t last_loan;
    _Atomic int64_t running_since_ns; /* 0 unless a program is running in it */
} Slot;

typedef struct {
    int device;
    uint8_t *memory;
    Heap *arena;
    atomic_int lent;
    Slot slots[CONFIG_MAX_STREAMS];
} Pool;

typedef struct {
    const Backend *backend;
    int pool_count, streams; /* in each pool */
    uint64_t loans;
    Pool pools[CONFIG_MAX_DEVICES];
} Slots;

/* slots_fill_pool() must follow for each pool. */
void slots_init(Slots *slots, const Backend *backend, const DeviceList *devices, int streams);
Status slots_fill_pool(Slots *slots, Pool *pool, size_t arena_bytes, Error *err);
void slots_release(Slots *slots);

size_t slots_largest_bytes(const Slots *slots);

/* From the least loaded pool that has a stream and the room; NULL if none has. */
Slot *slots_take(Slots *slots, size_t size_bytes);

/* This can take long, and needs no lock. slots_give_back() must follow. */
void slots_free_memory(Slots *slots, Slot *slot);
void slots_give_back(Slots *slots, Slot *slot);

#endif
