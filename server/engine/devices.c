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

/* One pool's share of start-up. */
typedef struct {
    Slots *slots;
    Pool *pool;
    Heap *heap;
    DeviceInfo info;
    size_t arena_bytes;
    Error error;
} Opening;

/* The first runs on the calling thread, whose current device is then a listed one: pinning the host pool
 * would otherwise make a context on GPU 0. */
static Status in_parallel(void *(*work)(void *), Opening openings[], int count, Error *err)
{
    pthread_t threads[CONFIG_MAX_DEVICES];
    int started = 1;
    while (started < count && pthread_create(&threads[started], NULL, work, &openings[started]) == 0)
        started++;
    if (count > 0)
        work(&openings[0]);
    for (int i = 1; i < started; i++)
        pthread_join(threads[i], NULL);
    if (started < count)
        return error_set(err, STATUS_INTERNAL, "cannot start a thread");
    for (int i = 0; i < count; i++)
        if (openings[i].error.status)
            return error_set(err, STATUS_INTERNAL, "device %d: %s", openings[i].pool->device,
                             openings[i].error.detail);
    return STATUS_OK;
}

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

static void *open_device(void *argument)
{
    Opening *opening = argument;
    opening->slots->backend->open_device(opening->pool->device, &opening->info, &opening->error);
    return NULL;
}

static void *fill_pool(void *argument)
{
    Opening *opening = argument;
    slots_fill_pool(opening->slots, opening->pool, opening->arena_bytes, &opening->error);
    return NULL;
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
static Status size_gpu_arena(Opening *opening, const Config *config, Error *err)
{
    const Slots *slots = opening->slots;
    int device = opening->pool->device, sharers = 0;
    size_t free_bytes = opening->info.free_bytes, full_bytes = full_arena_bytes(config);
    if (config->gpu_memory_bytes > free_bytes)
        return error_set(err, STATUS_BAD_REQUEST, "--gpu-memory-mb is %.0f, but GPU %d has only %.0f free",
                         config_mega(config->gpu_memory_bytes), device, config_mega(free_bytes));
    for (int i = 0; i < slots->pool_count; i++)
        sharers += slots->pools[i].device == device;
    size_t budget = config->gpu_memory_bytes ? config->gpu_memory_bytes
                                             : min_size(free_bytes / 2, MAX_DEFAULT_BUDGET_BYTES);
    budget /= max_i32(sharers, 1);
    budget -= assets_reserve((int)(opening->pool - slots->pools), budget);

    size_t spare = min_size(budget - min_size(budget, full_bytes), budget / VIDEO_MOST_FRACTION);
    VideoMemory room = {max_size(spare, budget / VIDEO_LEAST_FRACTION),
                        config->host_memory_bytes / slots->pool_count / VIDEO_HOST_FRACTION};
    VideoPoolInfo video = video_decoders_add(device, room, devices_video_streams(slots->streams));
    log_message("info", "GPU %d: %d video decoders with %.0f MiB, for HEIC and WebP%s%s", device, video.count,
                config_mega(video.device_bytes), video.missing[0] ? "; the host decodes " : "",
                video.missing);
    opening->arena_bytes = (budget - video.device_bytes) / HEAP_PAGE_BYTES * HEAP_PAGE_BYTES;
    log_message("info", "GPU %d, %s: %d streams share %.0f MiB", device, opening->info.name, slots->streams,
                config_mega(opening->arena_bytes));
    if (opening->arena_bytes < full_bytes)
        log_message("warning",
                    "the largest requests need %.0f MiB and will get 413; raise --gpu-memory-mb or lower "
                    "--max-megapixels",
                    config_mega(full_bytes));
    return STATUS_OK;
}

static void start_openings(Slots *slots, Heap *heap, Opening openings[])
{
    for (int i = 0; i < slots->pool_count; i++)
        openings[i] = (Opening){slots, &slots->pools[i], heap};
}

Status devices_open(const Config *config, Slots *slots, Error *err)
{
    Opening openings[CONFIG_MAX_DEVICES];
    bool is_gpu = slots->backend->has_device;
    start_openings(slots, NULL, openings);
    if (is_gpu && in_parallel(open_device, openings, slots->pool_count, err))
        return err->status;
    for (int i = 0; i < slots->pool_count; i++)
        if (!is_gpu) /* It costs only the pages that jobs touch. */
            openings[i].arena_bytes = slots->streams * full_arena_bytes(config);
        else if (size_gpu_arena(&openings[i], config, err))
            return err->status;
    return in_parallel(fill_pool, openings, slots->pool_count, err);
}

/* Runs a black picture to PNG on every stream. The block holds the file, and behind it the program's buffers.
 */
static Status warm_with(const Opening *opening, Block block, Error *err)
{
    static const char header[] = "P6 32 32 255\n";
    memcpy(memset(block.data, 0, HEAP_PAGE_BYTES), header, sizeof header);
    const Pool *pool = opening->pool;
    Request request;
    request_init(&request, ROUTE_FILTER);
    Work work;
    work_init(&work, &request, &(Bytes){block.data, HEAP_PAGE_BYTES});
    Lender lender = {opening->slots->backend,
                     {32 * 32, INFINITY},
                     NEED_UNBOUNDED,
                     .place = {block.data + HEAP_PAGE_BYTES, pool->memory}};
    Status status = task_plan(&work.task, &lender, err);
    if (!status && work.task.program.need.slot_bytes > heap_largest_block_bytes(pool->arena))
        status = error_set(err, STATUS_INTERNAL, "the memory is too little; raise --gpu-memory-mb");
    for (int i = 0; i < WARM_UP_ROUNDS * opening->slots->streams && !status; i++) {
        lender.stream = pool->slots[i / WARM_UP_ROUNDS].stream;
        status = task_run(&work.task, &lender, err);
    }
    task_unplan(&work.task);
    return status;
}

static void *warm_pool(void *argument)
{
    Opening *opening = argument;
    Block block = heap_take(opening->heap, WARM_UP_BYTES);
    if (block.data)
        warm_with(opening, block, &opening->error);
    else
        error_set(&opening->error, STATUS_INTERNAL, "--host-memory-mb is too little to warm up with");
    heap_keep(opening->heap, &block, (Bytes){0});
    return NULL;
}

Status devices_warm(Slots *slots, Heap *heap, Error *err)
{
    Opening openings[CONFIG_MAX_DEVICES];
    start_openings(slots, heap, openings);
    return in_parallel(warm_pool, openings, slots->pool_count, err);
}
