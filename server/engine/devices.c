#include "server/engine/devices.h"

#include "api/work.h"
#include "kernels/codecs/video/decoders.h"
#include "server/engine/assets.h"
#include "server/process/log.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define MAX_DEFAULT_BUDGET_BYTES ((size_t)16384 << 20)

/* The second round makes a graph, so that the driver takes its memory for those before any request. */
enum { WARM_UP_BYTES = 64 << 10, WARM_UP_ROUNDS = 2 };
/* Video decoders get at most these parts of a pool's budget and of --host-memory-mb. */
enum { VIDEO_DEVICE_FRACTION = 8, VIDEO_HOST_FRACTION = 2 };

/* One pool's part in a phase of start-up. */
typedef struct {
    const Backend *backend;
    Slot *slots;
    int device, streams;
    DeviceInfo info;
    Heap *heap;
    Error error;
} Opening;

/* The first runs on the calling thread, whose current device is then a listed one: pinning the host pool
 * would otherwise make a context on GPU 0. */
static Status in_parallel(void *(*phase)(void *), Opening openings[], int count, Error *err)
{
    pthread_t threads[CONFIG_MAX_DEVICES];
    int started = 1;
    while (started < count && pthread_create(&threads[started], NULL, phase, &openings[started]) == 0)
        started++;
    if (count > 0)
        phase(&openings[0]);
    for (int i = 1; i < started; i++)
        pthread_join(threads[i], NULL);
    if (started < count)
        return error_set(err, STATUS_INTERNAL, "cannot start a thread");
    for (int i = 0; i < count; i++)
        if (openings[i].error.status)
            return error_set(err, STATUS_INTERNAL, "device %d: %s", openings[i].device,
                             openings[i].error.detail);
    return STATUS_OK;
}

Status devices_list(const Backend *backend, const Config *config, DeviceList *list, Error *err)
{
    int count = 0;
    if (backend->count_devices(&count, err))
        return err->status;
    *list = backend->has_device ? config->devices : (DeviceList){0};
    for (int i = 0; i < list->count; i++)
        if (list->entries[i] >= count)
            return error_set(err, STATUS_BAD_REQUEST, "--devices names GPU %d, but they are numbered 0 to %d",
                             list->entries[i], count - 1);
    if (!list->count)
        for (; list->count < min_i32(count, CONFIG_MAX_DEVICES); list->count++)
            list->entries[list->count] = list->count;
    return STATUS_OK;
}

static void *open_device(void *argument)
{
    Opening *opening = argument;
    opening->error.status = opening->backend->open_device(opening->device, &opening->info, &opening->error);
    return NULL;
}

static void *create_slots(void *argument)
{
    Opening *opening = argument;
    for (int i = 0; i < opening->streams && !opening->error.status; i++) {
        Slot *slot = &opening->slots[i];
        opening->error.status =
            opening->backend->slot_create(slot->device, slot->size_bytes, &slot->memory, &opening->error);
    }
    return NULL;
}

/* Entries that repeat a GPU share its budget. A CPU slot costs only the pages that it has used. */
static Status pool_budget(const Opening *opening, const Config *config, const DeviceList *list,
                          size_t *budget, Error *err)
{
    if (!opening->backend->has_device) {
        *budget = SIZE_MAX / 2;
        return STATUS_OK;
    }
    size_t free_bytes = opening->info.free_bytes;
    if (config->gpu_memory_bytes > free_bytes)
        return error_set(err, STATUS_BAD_REQUEST, "--gpu-memory-mb is %.0f, but GPU %d has only %.0f free",
                         config_mega(config->gpu_memory_bytes), opening->device, config_mega(free_bytes));
    size_t preset = free_bytes / 2 < MAX_DEFAULT_BUDGET_BYTES ? free_bytes / 2 : MAX_DEFAULT_BUDGET_BYTES;
    int sharers = 0;
    for (int i = 0; i < list->count; i++)
        sharers += list->entries[i] == opening->device;
    *budget = (config->gpu_memory_bytes ? config->gpu_memory_bytes : preset) / max_i32(sharers, 1);
    return STATUS_OK;
}

/* More streams hide more of the decoders' latency, but the smallest should still hold a phone's photograph.
 */
int devices_default_streams(const Backend *backend, const Config *config, const DeviceList *list)
{
    Opening opening = {backend, .device = list->entries[0]};
    size_t budget = 0;
    open_device(&opening);
    if (!opening.error.status)
        pool_budget(&opening, config, list, &budget, &opening.error);
    return budget >= MAX_DEFAULT_BUDGET_BYTES ? 32 : 16;
}

/* Returns the device memory that they take, which is none that slots_cut() needs for a slot of `full_bytes`.
 */
static size_t add_video_decoders(const Opening *opening, size_t budget, size_t full_bytes, size_t host_bytes)
{
    size_t spare = budget - min_size(budget, full_bytes + full_bytes / 7 + 1);
    VideoMemory room = {min_size(spare, budget / VIDEO_DEVICE_FRACTION), host_bytes / VIDEO_HOST_FRACTION};
    VideoPoolInfo info = video_decoders_add(opening->device, room, devices_video_streams(opening->streams));
    log_message("info", "GPU %d: %d video decoders with %.0f MiB, for HEIC and WebP%s%s", opening->device,
                info.count, config_mega(info.device_bytes), info.missing[0] ? "; the host decodes " : "",
                info.missing);
    return info.device_bytes;
}

static Status size_slots(Opening *opening, const Config *config, const DeviceList *list, Error *err)
{
    size_t budget = 0, sizes[CONFIG_MAX_STREAMS];
    if (pool_budget(opening, config, list, &budget, err))
        return err->status;
    size_t full =
        align_up(slot_bytes_for_limits(config->max_pixels, config->max_body_bytes), HEAP_PAGE_BYTES);
    if (opening->backend->has_device) {
        budget -= assets_reserve(opening->slots->pool, budget);
        budget -= add_video_decoders(opening, budget, full, config->host_memory_bytes / list->count);
    }
    slots_cut(budget, full, opening->streams, sizes);
    for (int i = 0; i < opening->streams; i++) {
        opening->slots[i].device = opening->device;
        opening->slots[i].size_bytes = sizes[i] / HEAP_PAGE_BYTES * HEAP_PAGE_BYTES;
    }
    if (opening->backend->has_device)
        log_message("info", "GPU %d, %s: %d streams with %.0f to %.0f MiB each", opening->device,
                    opening->info.name, opening->streams, config_mega(sizes[opening->streams - 1]),
                    config_mega(sizes[0]));
    if (sizes[0] < full)
        log_message("warning",
                    "the largest requests need a stream with %.0f MiB and will get 413; raise "
                    "--gpu-memory-mb or lower --max-megapixels",
                    config_mega(full));
    return STATUS_OK;
}

Status devices_open(const Backend *backend, const Config *config, const DeviceList *list, int streams,
                    Slots *slots, Error *err)
{
    Opening openings[CONFIG_MAX_DEVICES];
    for (int pool = 0; pool < list->count; pool++)
        openings[pool] = (Opening){backend, slots_pool(slots, pool), list->entries[pool], streams};
    if (in_parallel(open_device, openings, list->count, err))
        return err->status;
    for (int pool = 0; pool < list->count; pool++)
        if (size_slots(&openings[pool], config, list, err))
            return err->status;
    return in_parallel(create_slots, openings, list->count, err);
}

static Status warm_slots(const Opening *opening, const Program *program, Error *err)
{
    for (const Slot *slot = opening->slots; slot < opening->slots + opening->streams; slot++) {
        if (slot->size_bytes < program->slot_bytes)
            return error_set(
                err, STATUS_INTERNAL,
                "the memory is too little for %d streams; raise --gpu-memory-mb or lower --streams",
                opening->streams);
        for (int round = 0; round < WARM_UP_ROUNDS; round++)
            if (opening->backend->run(slot->memory, program, &(Cancel){0}, &(Times){0}, err))
                return err->status;
    }
    return STATUS_OK;
}

/* Runs a black picture to PNG in every slot. The block holds the file, and behind it the program's buffers.
 */
static Status warm_with(const Opening *opening, Block block, Error *err)
{
    static const char header[] = "P6 32 32 255\n";
    memcpy(memset(block.data, 0, HEAP_PAGE_BYTES), header, sizeof header);
    Request request;
    request_init(&request, ROUTE_FILTER);
    Work work;
    work_init(&work, &request, &(Bytes){block.data, HEAP_PAGE_BYTES});
    Status status = work_plan(&work, opening->backend->has_device, &(DecodeOptions){32 * 32}, err);
    if (!status && !(status = program_lay_out(&work.program, 0, err))) {
        program_place(&work.program, block.data + HEAP_PAGE_BYTES);
        status = warm_slots(opening, &work.program, err);
    }
    work_unplan(&work);
    return status;
}

static void *warm_pool(void *argument)
{
    Opening *opening = argument;
    Block block = heap_take(opening->heap, WARM_UP_BYTES);
    opening->error.status = block.data ? warm_with(opening, block, &opening->error)
                                       : error_set(&opening->error, STATUS_INTERNAL,
                                                   "--host-memory-mb is too little to warm up with");
    heap_keep(opening->heap, &block, (Bytes){0});
    return NULL;
}

Status devices_warm(const Backend *backend, Slots *slots, Heap *heap, Error *err)
{
    Opening openings[CONFIG_MAX_DEVICES];
    int count = slots_pool_count(slots);
    for (int pool = 0; pool < count; pool++) {
        PoolUse use = slots_pool_use(slots, pool);
        openings[pool] = (Opening){backend, slots_pool(slots, pool), use.device, use.streams, .heap = heap};
    }
    return in_parallel(warm_pool, openings, count, err);
}
