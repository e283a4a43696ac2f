#include "server/engine/devices.h"

#include "api/work.h"
#include "kernels/codecs/encode.h"
#include "kernels/codecs/video/decoders.h"
#include "server/engine/assets.h"
#include "server/process/log.h"

#include <math.h>
#include <pthread.h>
#include <string.h>

#define MAX_DEFAULT_BUDGET_BYTES ((size_t)16384 << 20)

/* The second round makes a graph, so that the driver takes its memory for those before any request. */
enum { WARM_UP_BYTES = 64 << 10, WARM_UP_ROUNDS = 2 };
/* Video decoders may have the first part of a pool's budget, up to the second if the largest request leaves
 * that free, and the third part of --host-memory-mb. */
enum { VIDEO_LEAST_FRACTION = 16, VIDEO_MOST_FRACTION = 8, VIDEO_HOST_FRACTION = 2 };

Status devices_list(const Backend *backend, const Config *config, DeviceList *list, Error *err)
{
    int count = 0;
    if (backend->count_devices(&count, err))
        return err->status;
    *list = backend->has_device ? config->devices : (DeviceList){.count = 1};
    for (int i = 0; backend->has_device && i < list->count; i++) {
        if (list->entries[i] >= count)
            return error_set(err, STATUS_BAD_REQUEST, "--devices names GPU %d, but they are numbered 0 to %d",
                             list->entries[i], count - 1);
        if (backend->check_device(list->entries[i], err))
            return err->status;
    }
    if (list->count)
        return STATUS_OK;
    error_set(err, STATUS_INTERNAL, "there is no GPU");
    for (int device = 0; device < count && list->count < CONFIG_MAX_DEVICES; device++)
        if (backend->check_device(device, err))
            log_message("warning", "skipping a card: %s", err->detail);
        else
            list->entries[list->count++] = device;
    return list->count ? STATUS_OK : err->status;
}

typedef struct {
    const Backend *backend;
    pthread_t thread;
    DeviceInfo info;
    int device;
    Error error;
} Opening;

static void *open_gpu(void *argument)
{
    Opening *opening = argument;
    opening->backend->open_device(opening->device, &opening->info, &opening->error);
    return NULL;
}

/* All at once, since each takes over a second to load the kernels. */
static Status open_gpus(const Slots *slots, Opening openings[], Error *err)
{
    int started = 0;
    for (; started < slots->pool_count; started++) {
        openings[started] = (Opening){slots->backend, .device = slots->pools[started].device};
        if (pthread_create(&openings[started].thread, NULL, open_gpu, &openings[started]))
            break;
    }
    Status status =
        started < slots->pool_count ? error_set(err, STATUS_INTERNAL, "cannot start a thread") : STATUS_OK;
    for (const Opening *opening = openings; opening < openings + started; opening++) {
        pthread_join(opening->thread, NULL);
        if (opening->error.status && !status)
            status = error_set(err, STATUS_INTERNAL, "device %d: %s", opening->device, opening->error.detail);
    }
    return status;
}

/* An arena that holds any single result within the limits, if the other form parts together keep to the pixel
 * limit. A pixel takes 4 bytes in each of two images and in the parts; 64 MiB cover tables, padded rows and
 * measurements. */
static size_t full_arena_bytes(const Config *config)
{
    return heap_size_for(12 * config->max_pixels +
                         codecs_max_scratch_bytes(config->max_pixels, config->max_body_bytes) +
                         ((size_t)64 << 20));
}

/* Entries that repeat a GPU share its budget. */
static Status fill_gpu_pool(const Config *config, Slots *slots, int pool, const DeviceInfo *info, Error *err)
{
    int device = slots->pools[pool].device, sharers = 0;
    size_t free_bytes = info->free_bytes, full_bytes = full_arena_bytes(config);
    if (config->gpu_memory_bytes > free_bytes)
        return error_set(err, STATUS_BAD_REQUEST, "--gpu-memory-mb is %.0f, but GPU %d has only %.0f free",
                         config_mega(config->gpu_memory_bytes), device, config_mega(free_bytes));
    for (int i = 0; i < slots->pool_count; i++)
        sharers += slots->pools[i].device == device;
    size_t budget = config->gpu_memory_bytes ? config->gpu_memory_bytes
                                             : min_size(free_bytes / 2, MAX_DEFAULT_BUDGET_BYTES);
    budget /= max_i32(sharers, 1);
    budget -= assets_reserve(pool, budget);

    size_t spare = min_size(budget - min_size(budget, full_bytes), budget / VIDEO_MOST_FRACTION);
    VideoMemory room = {max_size(spare, budget / VIDEO_LEAST_FRACTION),
                        config->host_memory_bytes / slots->pool_count / VIDEO_HOST_FRACTION};
    VideoPoolInfo video = video_decoders_add(device, room, devices_video_streams(slots->streams));
    log_message("info", "GPU %d: %d video decoders with %.0f MiB, for HEIC and WebP%s%s", device, video.count,
                config_mega(video.device_bytes), video.missing[0] ? "; the host decodes " : "",
                video.missing);
    size_t arena_bytes = (budget - video.device_bytes) / HEAP_PAGE_BYTES * HEAP_PAGE_BYTES;
    log_message("info", "GPU %d, %s: %d streams share %.0f MiB", device, info->name, slots->streams,
                config_mega(arena_bytes));
    if (arena_bytes < full_bytes)
        log_message("warning",
                    "the largest requests need %.0f MiB and will get 413; raise --gpu-memory-mb or lower "
                    "--max-megapixels",
                    config_mega(full_bytes));
    return slots_fill_pool(slots, &slots->pools[pool], arena_bytes, err);
}

/* This leaves a listed GPU as the thread's own: pinning the host pool would otherwise make a context on GPU
 * 0. The CPU's arena costs only the pages that jobs touch. */
Status devices_open(const Config *config, Slots *slots, Error *err)
{
    if (!slots->backend->has_device)
        return slots_fill_pool(slots, slots->pools, slots->streams * full_arena_bytes(config), err);
    Opening openings[CONFIG_MAX_DEVICES];
    Status status = open_gpus(slots, openings, err);
    for (int pool = 0; pool < slots->pool_count && !status; pool++)
        status = fill_gpu_pool(config, slots, pool, &openings[pool].info, err);
    return status;
}

/* Runs a black picture to PNG on every stream. The block holds the file, and behind it the program's buffers.
 */
static Status warm_pool(const Slots *slots, const Pool *pool, Block block, Error *err)
{
    static const char header[] = "P6 32 32 255\n";
    memcpy(memset(block.data, 0, HEAP_PAGE_BYTES), header, sizeof header);
    Request request;
    request_init(&request, ROUTE_FILTER);
    Work work;
    work_init(&work, &request, &(Bytes){block.data, HEAP_PAGE_BYTES});
    Lender lender = {slots->backend,
                     {32 * 32, INFINITY},
                     NEED_UNBOUNDED,
                     .place = {block.data + HEAP_PAGE_BYTES, pool->memory}};
    Status status = task_plan(&work.task, &lender, err);
    if (!status && work.task.program.need.slot_bytes > heap_largest_block_bytes(pool->arena))
        status = error_set(err, STATUS_INTERNAL, "the memory is too little; raise --gpu-memory-mb");
    for (int i = 0; i < WARM_UP_ROUNDS * slots->streams && !status; i++) {
        lender.stream = pool->slots[i / WARM_UP_ROUNDS].stream;
        status = task_run(&work.task, &lender, err);
    }
    task_unplan(&work.task);
    return status;
}

Status devices_warm(const Slots *slots, Heap *heap, Error *err)
{
    Block block = heap_take(heap, WARM_UP_BYTES);
    if (!block.data)
        return error_set(err, STATUS_INTERNAL, "--host-memory-mb is too little to warm up with");
    Status status = STATUS_OK;
    for (int pool = 0; pool < slots->pool_count && !status; pool++)
        status = warm_pool(slots, &slots->pools[pool], block, err);
    heap_keep(heap, &block, (Bytes){0});
    return status;
}
