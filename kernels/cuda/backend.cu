/* The CUDA back end: devices, their memory, and a stretch of nodes on a stream. A stretch is recorded, issued
 * in as few calls to the driver as can be, and waited for once. */
#include "kernels/program/backend.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <new>
#include <shared_mutex>

#include "kernels/core/arena.h"
#include "kernels/core/clock.h"
#include "kernels/cuda/graphs.cuh"
#include "kernels/cuda/launch.cuh"

/* A stretch with more spans charges the rest to its last. */
enum { MAX_SPANS = 4 * PLAN_MAX_STEPS };

/* Linux would otherwise lengthen each of wait()'s naps by 50 microseconds. */
constexpr unsigned long TIMER_SLACK_NS = 1000;
constexpr int64_t SHORTEST_NAP_NS = 40000, LONG_WAIT_NS = 10 * MILLISECOND_NS;

/* Everything that a stretch needs, so that a request allocates nothing. */
struct SlotStream {
    int device;
    Stream stream;
    Graphs graphs;
    unsigned drops;            /* that its graphs have seen */
    volatile uint64_t *stamps; /* pinned: the device's time at the start of each span, and at the end */
};

/* A graph cannot be updated once memory that it copied has been freed, so each drop() outdates them all. */
static unsigned drops;
static std::shared_mutex drops_lock;

static void flush(SlotStream *slot)
{
    std::shared_lock<std::shared_mutex> reading(drops_lock);
    if (slot->drops != drops)
        graphs_release(&slot->graphs);
    slot->drops = drops;
    graphs_flush(&slot->graphs, &slot->stream);
}

/* These refuse one call and leave the context sound. Any other error may have lost it for every stream. */
static bool is_harmless(cudaError_t error)
{
    return error == cudaErrorInvalidValue || error == cudaErrorMemoryAllocation ||
           error == cudaErrorInvalidConfiguration || error == cudaErrorLaunchOutOfResources;
}

static Status report(cudaError_t error, const char *doing, Error *err)
{
    if (!error)
        return STATUS_OK;
    return error_set(err, is_harmless(error) ? STATUS_INTERNAL : STATUS_DEVICE_LOST,
                     "CUDA error %d while %s: %s", (int)error, doing, cudaGetErrorString(error));
}

static Status count_devices(int *count, Error *err)
{
    /* Streams beyond the default 8 would share queues, and lazy loading would stall each first request. */
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", 0);
    setenv("CUDA_MODULE_LOADING", "EAGER", 0);
    prctl(PR_SET_TIMERSLACK, TIMER_SLACK_NS); /* Threads inherit it. */
    int driver = *count = 0;
    cudaDriverGetVersion(&driver);
    if (!driver)
        return error_set(err, STATUS_INTERNAL, "no NVIDIA driver is installed");
    return report(cudaGetDeviceCount(count), "looking for a GPU", err);
}

static Status check_device(int device, Error *err)
{
    static const int built_for[] = {
        __CUDA_ARCH_LIST__}; /* rising, as in 750; a later card compiles the first's PTX */
    cudaDeviceProp properties;
    if (report(cudaGetDeviceProperties(&properties, device), "asking about the GPU", err))
        return err->status;
    if (100 * properties.major + 10 * properties.minor >= built_for[0])
        return STATUS_OK;
    return error_set(err, STATUS_INTERNAL,
                     "GPU %d, %s, is too old: it has compute capability %d.%d, and this build needs %.1f",
                     device, properties.name, properties.major, properties.minor, built_for[0] / 100.0);
}

static Status open_device(int device, DeviceInfo *info, Error *err)
{
    cudaDeviceProp properties;
    size_t total_bytes;
    cudaError_t error = cudaSetDevice(device);
    error = error ? error : cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync);
    error = error ? error : cudaGetDeviceProperties(&properties, device);
    error = error ? error : cudaMemGetInfo(&info->free_bytes, &total_bytes);
    if (!error)
        snprintf(info->name, sizeof info->name, "%s", properties.name);
    return report(error, "opening the GPU", err);
}

static void *host_alloc(size_t size_bytes)
{
    void *memory;
    return cudaHostAlloc(&memory, size_bytes, cudaHostAllocPortable) ? NULL : memory;
}

static void host_free(void *memory, size_t)
{
    cudaFreeHost(memory);
}

static void stream_destroy(SlotStream *slot)
{
    if (!slot)
        return;
    cudaSetDevice(slot->device);
    cudaFreeHost((void *)slot->stamps);
    graphs_release(&slot->graphs);
    if (slot->stream.handle)
        cudaStreamDestroy(slot->stream.handle);
    delete slot;
}

static Status stream_create(int device, SlotStream **created, Error *err)
{
    SlotStream *slot = new (std::nothrow) SlotStream();
    if (!slot)
        return error_set(err, STATUS_INTERNAL, "no memory for a stream");
    slot->device = device;
    cudaError_t error = cudaSetDevice(device);
    error = error ? error : cudaStreamCreateWithFlags(&slot->stream.handle, cudaStreamNonBlocking);
    error = error ? error
                  : cudaHostAlloc((void **)&slot->stamps, (MAX_SPANS + 1) * sizeof(uint64_t),
                                  cudaHostAllocPortable);
    if (error)
        stream_destroy(slot);
    else
        *created = slot;
    return report(error, "making a stream", err);
}

/* A copy from pageable memory may return before it has arrived. A failure can leave `*memory` to be dropped.
 */
static Status keep(int device, Bytes content, uint8_t **memory, Error *err)
{
    enum { SPARE_BYTES = 256 }; /* like a buffer in a slot, a copy may be read in whole vectors */
    cudaError_t error = cudaSetDevice(device);
    error = error ? error : cudaMalloc((void **)memory, content.size + (content.data ? SPARE_BYTES : 0));
    if (content.data) {
        error = error ? error
                      : cudaMemcpyAsync(*memory, content.data, content.size, cudaMemcpyHostToDevice, NULL);
        error = error ? error : cudaStreamSynchronize(NULL);
    }
    return report(error, "taking memory on the GPU", err);
}

static void drop(int device, uint8_t *memory, size_t)
{
    {
        std::lock_guard<std::shared_mutex> writing(drops_lock);
        drops++;
    }
    cudaSetDevice(device);
    cudaFree(memory);
}

void upload_on_device(const NodeIo *io, const void *, Stream *stream)
{
    stream_copy(stream, io->dst.pixels, io->src.pixels, io->src_bytes, cudaMemcpyHostToDevice);
}

void download_on_device(const NodeIo *io, const void *, Stream *stream)
{
    stream_copy(stream, io->dst.pixels, io->src.pixels, io->src_bytes, cudaMemcpyDeviceToHost);
}

/* Runs of nodes that are charged to the same figure, each known by its first. */
struct Spans {
    const Entry *firsts[MAX_SPANS];
    int count;
};

static bool starts_span(const Spans &spans, const Entry *entry)
{
    if (!spans.count)
        return true;
    const Entry *first = spans.firsts[spans.count - 1];
    return spans.count < MAX_SPANS && (first->node.kernel->stage != entry->node.kernel->stage ||
                                       entry_timed_step(first) != entry_timed_step(entry));
}

/* Unlike an event, this is cheap inside a graph, and reading it takes no call to the driver. */
static __global__ void stamp_kernel(volatile uint64_t *stamp)
{
#ifdef __CUDACC__
    uint64_t now_ns;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now_ns));
    *stamp = now_ns;
#else
    *stamp = clock_now_ns();
#endif
}

static cudaError_t enqueue(SlotStream *slot, const Program *program, Spans *spans)
{
    Stream *stream = &slot->stream;
    stream->error = cudaSetDevice(slot->device);
    for (BufferId id = 0; id < program->count; id++) {
        const Entry *entry = &program->entries[id];
        if (entry->phase != PHASE_IN_SLOT)
            continue;
        if (starts_span(*spans, entry)) {
            launch(stamp_kernel, 1, 1, 0, stream, slot->stamps + spans->count);
            spans->firsts[spans->count++] = entry;
        }
        NodeIo io = program_io(program, id);
        entry->node.kernel->on_device(&io, entry->node.params, stream);
#ifndef __CUDACC__
        if (emulator::fences_each_node())
            flush(slot);
#endif
    }
#ifndef __CUDACC__
    ASAN_UNPOISON_MEMORY_REGION(program->place.slot, program->need.slot_bytes);
#endif
    slot->stamps[spans->count] = 0;
    launch(stamp_kernel, 1, 1, 0, stream, slot->stamps + spans->count);
    flush(slot);
    return stream->error;
}

/* The driver's own waits either spin, or sleep on an interrupt that wakes the thread about 0.15 ms late. Naps
 * of an eighth of the time so far cost little more than the second, and are late by a sixteenth on average.
 * After a fault the last stamp never comes, so a long wait also asks the driver. */
static cudaError_t wait(const volatile uint64_t *last_stamp, cudaStream_t stream)
{
    int64_t start_ns = clock_now_ns();
    cudaError_t error = cudaErrorNotReady;
    while (!*last_stamp && error == cudaErrorNotReady) {
        int64_t now_ns = clock_now_ns();
        clock_sleep_until(now_ns + std::max((now_ns - start_ns) / 8, SHORTEST_NAP_NS));
        if (now_ns - start_ns > LONG_WAIT_NS)
            error = cudaStreamQuery(stream);
    }
    std::atomic_thread_fence(std::memory_order_acquire);
    return error == cudaErrorNotReady ? cudaSuccess : error;
}

static Status run(SlotStream *slot, const Program *program, Times *times, Error *err)
{
    Spans spans;
    spans.count = 0;
    cudaError_t error = enqueue(slot, program, &spans);
    error = error ? error : wait(slot->stamps + spans.count, slot->stream.handle);
    for (int i = 0; i < spans.count && !error; i++)
        times_charge(times, spans.firsts[i],
                     (double)(slot->stamps[i + 1] - slot->stamps[i]) / MILLISECOND_NS);
    if (error) { /* What was enqueued must end before the caller reuses its buffers. */
        cudaError_t later = cudaStreamSynchronize(slot->stream.handle);
        return report(later && is_harmless(error) ? later : error, "running the request", err);
    }
    return STATUS_OK;
}

const Backend backend_cuda = {"cuda", true, count_devices, host_alloc,  host_free,     keep,
                              drop,   run,  check_device,  open_device, stream_create, stream_destroy};
