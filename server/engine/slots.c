#include "server/engine/slots.h"

/* What the CPU keeps for each stream between jobs: enough for 12 megapixels. */
#define RESIDENT_BYTES ((size_t)128 << 20)

void slots_init(Slots *slots, const Backend *backend, const DeviceList *devices, int streams)
{
    *slots = (Slots){backend, devices->count, streams};
    for (int pool = 0; pool < devices->count; pool++)
        slots->pools[pool].device = devices->entries[pool];
    for (int i = 0; i < devices->count * streams; i++)
        slots->pools[i / streams].slots[i % streams] = (Slot){.pool = i / streams, .number = i};
}

Status slots_fill_pool(Slots *slots, Pool *pool, size_t arena_bytes, Error *err)
{
    const Backend *backend = slots->backend;
    if (backend->keep(pool->device, (Bytes){NULL, arena_bytes}, &pool->memory, err))
        return err->status;
    pool->arena = heap_create(pool->memory, arena_bytes,
                              backend->has_device ? arena_bytes : slots->streams * RESIDENT_BYTES);
    Status status = pool->arena ? STATUS_OK : error_set(err, STATUS_INTERNAL, "out of memory");
    for (int i = 0; backend->has_device && i < slots->streams && !status; i++)
        status = backend->stream_create(pool->device, &pool->slots[i].stream, err);
    return status;
}

void slots_release(Slots *slots)
{
    for (int i = 0; i < slots->pool_count; i++) {
        Pool *pool = &slots->pools[i];
        for (int stream = 0; stream < slots->streams && pool->slots[stream].stream; stream++)
            slots->backend->stream_destroy(pool->slots[stream].stream);
        if (pool->memory)
            slots->backend->drop(pool->device, pool->memory, pool->arena ? heap_size_bytes(pool->arena) : 0);
        heap_destroy(pool->arena);
    }
}

size_t slots_largest_bytes(const Slots *slots)
{
    size_t largest = 0;
    for (int pool = 0; pool < slots->pool_count; pool++)
        largest = max_size(largest, heap_largest_block_bytes(slots->pools[pool].arena));
    return largest;
}

/* The stream that last had this memory has graphs with the right addresses. Failing that, the one that has
 * been idle for longest is the least likely to be missed. */
static Slot *choose_stream(const Slots *slots, Pool *pool, const uint8_t *memory)
{
    Slot *oldest = NULL;
    for (Slot *slot = pool->slots; slot < pool->slots + slots->streams; slot++) {
        if (!slot->is_lent && slot->last_memory == memory)
            return slot;
        if (!slot->is_lent && (!oldest || slot->last_loan < oldest->last_loan))
            oldest = slot;
    }
    return oldest;
}

/* Equally loaded pools take turns. */
Slot *slots_take(Slots *slots, size_t size_bytes)
{
    for (int load = 0; load < slots->streams; load++)
        for (int i = 0; i < slots->pool_count; i++) {
            Pool *pool = &slots->pools[(slots->loans + i) % slots->pool_count];
            Block block = pool->lent == load ? heap_take(pool->arena, size_bytes) : (Block){0};
            if (!block.data)
                continue;
            Slot *slot = choose_stream(slots, pool, block.data);
            *slot = (Slot){slot->stream, slot->pool, slot->number, true, block, block.data, ++slots->loans};
            pool->lent++;
            return slot;
        }
    return NULL;
}

void slots_free_memory(Slots *slots, Slot *slot)
{
    heap_keep(slots->pools[slot->pool].arena, &slot->block, (Bytes){0});
}

void slots_give_back(Slots *slots, Slot *slot)
{
    slot->is_lent = false;
    slots->pools[slot->pool].lent--;
}
