#include "server/engine/engine.h"

#include "kernels/core/clock.h"
#include "kernels/cuda/video_pool.h"
#include "server/engine/devices.h"
#include "server/process/cores.h"
#include "server/process/log.h"

#include <malloc.h>

enum {
    MAX_RETRY_SECONDS = 5,
    GPU_STREAMS = 32, /* as many as a GPU has queues for */
    /* What the CPU back end's pool keeps between bursts: enough for 1080p at full load. */
    RESIDENT_UPLOAD_BYTES = 128 << 20,
    RESIDENT_BYTES_PER_WORKER = 24 << 20,
};

static int setting_or(int setting, int preset)
{
    return setting == CONFIG_UNSET ? preset : setting;
}

static Status create_host_pool(Engine *engine, int workers, Error *err)
{
    const Config *config = engine->config;
    size_t size = config->host_memory_bytes;
    /* Some systems, WSL2 among them, are said to pin less than the default. */
    while (!(engine->host_memory = engine->backend->host_alloc(size)) &&
           size > config->least_host_memory_bytes)
        size = max_size(size / 4 * 3, config->least_host_memory_bytes);
    if (engine->host_memory && size < config->host_memory_bytes)
        log_message("warning",
                    "only %.0f of the default %.0f MiB of host memory could be allocated, so the largest "
                    "requests may get 413",
                    config_mega(size), config_mega(config->host_memory_bytes));
    engine->host_memory_bytes = size;
    size_t upload_bytes = align_up(size / 8 * 3, HEAP_PAGE_BYTES);
    if (engine->host_memory) {
        bool is_pinned = engine->backend->has_device;
        engine->uploads =
            heap_create(engine->host_memory, upload_bytes, is_pinned ? size : RESIDENT_UPLOAD_BYTES);
        engine->work = heap_create(engine->host_memory + upload_bytes, size - upload_bytes,
                                   is_pinned ? size : (size_t)workers * RESIDENT_BYTES_PER_WORKER);
    }
    if (!engine->uploads || !engine->work)
        return error_set(err, STATUS_INTERNAL,
                         "cannot allocate %.0f MiB of host memory; lower --host-memory-mb",
                         config_mega(size));
    return STATUS_OK;
}

Status engine_start(Engine *engine, const Config *config, const Backend *backend, const DeviceList *devices,
                    Error *err)
{
    *engine = (Engine){config, backend};
    bool is_cpu = !backend->has_device;
    int cores = cores_available();
    /* Jobs run on any connection's thread, and each arena keeps what a codec has freed in it. */
    mallopt(M_ARENA_MAX, cores);
    int streams = setting_or(config->streams, is_cpu ? min_i32(cores + 1, CONFIG_MAX_STREAMS) : GPU_STREAMS);
    int slot_count = streams * devices->count;
    /* Beside a GPU, the host's codecs keep the cores busy while other workers sleep on their streams. */
    int workers = setting_or(config->workers, is_cpu ? slot_count : slot_count + cores);
    slots_init(&engine->slots, backend, devices, streams);
    if (devices_open(config, &engine->slots, err) || create_host_pool(engine, workers, err) ||
        devices_warm(&engine->slots, engine->work, err)) {
        engine_stop(engine);
        return err->status;
    }
    QueueLimits limits = {
        .capacity = setting_or(config->queue, clamp_i32(32 * workers, 256, 2048)),
        .workers = workers,
        /* Long jobs may use every core, but leave small ones a worker and a stream. */
        .long_places =
            clamp_i32(max_i32(cores, workers / 2), 1, max_i32(min_i32(workers, slot_count) - 1, 1)),
        .video_places = devices_video_streams(slot_count),
        .heap = engine->work,
        .slots = &engine->slots,
        .library_bytes = engine->host_memory_bytes,
    };
    queue_init(&engine->queue, &limits);
    log_message("info", "%d streams, %d workers, a queue of %d and %.0f MiB of host memory", slot_count,
                workers, limits.capacity, config_mega(engine->host_memory_bytes));
    return STATUS_OK;
}

int engine_retry_seconds(const Engine *engine)
{
    return min_i32((int)(queue_backlog_ns(&engine->queue) / SECOND_NS) + 1, MAX_RETRY_SECONDS);
}

Status engine_check_sound(const Engine *engine, Error *err)
{
    if (engine->is_lost)
        return error_set(err, STATUS_DEVICE_LOST,
                         "the GPU has failed and this instance is restarting; retry");
    return STATUS_OK;
}

Status engine_check_open(const Engine *engine, Error *err)
{
    if (engine->is_closing)
        return error_set(err, STATUS_DRAINING, "this instance is shutting down; retry on another");
    return engine_check_sound(engine, err);
}

Status engine_refuse_as_full(const Engine *engine, Error *err)
{
    return error_set(err, STATUS_BUSY, "the queue of %d requests is full; retry shortly, or add instances",
                     engine->queue.limits.capacity);
}

void engine_lose_device(Engine *engine, int device, const char *cause)
{
    if (!atomic_exchange(&engine->is_lost, true))
        log_message("error", "GPU %d is lost: %s", device, cause);
}

void engine_watch(Engine *engine)
{
    const Slots *slots = &engine->slots;
    for (int i = 0; engine->backend->has_device && i < slots->pool_count * slots->streams; i++) {
        const Pool *pool = &slots->pools[i / slots->streams];
        int64_t since_ns = pool->slots[i % slots->streams].running_since_ns;
        if (since_ns && clock_now_ns() - since_ns > engine->config->gpu_timeout_ns)
            engine_lose_device(engine, pool->device, "a request has run on it for longer than --gpu-timeout");
    }
}

void engine_stop(Engine *engine)
{
    heap_destroy(engine->work);
    heap_destroy(engine->uploads);
    if (engine->host_memory)
        engine->backend->host_free(engine->host_memory, engine->host_memory_bytes);
    video_pool_destroy();
    slots_release(&engine->slots);
}
