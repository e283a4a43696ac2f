/* The CUDA back end: devices, slots and errors. */
#include "kernels/backend.h"

#include <stdio.h>
#include <stdlib.h>

#include "kernels/cuda/slot.cuh"

/* After these the context is lost for every stream. */
static bool is_sticky(int error)
{
    static const int codes[] = {214, 226, 700, 702, 710, 714, 715, 716, 717, 718, 719, 721, 810, 911};
    for (int code : codes)
        if (code == error)
            return true;
    return false;
}

static Status report(cudaError_t error, const char *doing, Error *err)
{
    if (!error)
        return STATUS_OK;
    cudaGetLastError(); /* or this thread's next task would find it */
    return error_set(err, is_sticky(error) ? STATUS_DEVICE_LOST : STATUS_INTERNAL,
                     "CUDA error %d while %s: %s", (int)error, doing, cudaGetErrorString(error));
}

static Status count_devices(int *count, Error *err)
{
    /* Streams beyond the default 8 would share queues, and lazy loading would stall each first request. */
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", 0);
    setenv("CUDA_MODULE_LOADING", "EAGER", 0);
    int driver = *count = 0;
    cudaDriverGetVersion(&driver);
    if (!driver)
        return error_set(err, STATUS_INTERNAL, "no NVIDIA driver is installed");
    return report(cudaGetDeviceCount(count), "looking for a GPU", err);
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

static void slot_destroy(Slot *opaque)
{
    CudaSlot *slot = (CudaSlot *)opaque;
    if (!slot)
        return;
    cudaSetDevice(slot->device);
    cudaFreeHost(slot->staging);
    cudaFree(slot->memory);
    for (cudaEvent_t event : slot->events)
        if (event)
            cudaEventDestroy(event);
    if (slot->finished)
        cudaEventDestroy(slot->finished);
    if (slot->stream)
        cudaStreamDestroy(slot->stream);
    free(slot);
}

static Status slot_create(int device, size_t size_bytes, Slot **created, Error *err)
{
    CudaSlot *slot = (CudaSlot *)calloc(1, sizeof *slot);
    if (!slot)
        return error_set(err, STATUS_INTERNAL, "no memory for a slot");
    slot->device = device;
    slot->size_bytes = size_bytes;
    cudaError_t error = cudaSetDevice(device);
    error = error ? error : cudaStreamCreateWithFlags(&slot->stream, cudaStreamNonBlocking);
    error = error ? error : cudaEventCreateWithFlags(&slot->finished, cudaEventBlockingSync);
    for (cudaEvent_t &event : slot->events)
        error = error ? error : cudaEventCreateWithFlags(&event, cudaEventDefault);
    error = error ? error : cudaMalloc((void **)&slot->memory, size_bytes);
    error = error ? error : cudaHostAlloc((void **)&slot->staging, sizeof(Staging), cudaHostAllocPortable);
    if (error)
        slot_destroy((Slot *)slot);
    else
        *created = (Slot *)slot;
    return report(error, "allocating a stream's buffers", err);
}

static Status run(Slot *opaque, const Task *task, TaskResult *result, Error *err)
{
    CudaSlot *slot = (CudaSlot *)opaque;
    if (cuda_task_slot_bytes(task) > slot->size_bytes)
        return error_set(err, STATUS_INTERNAL, "the task does not fit its slot");
    cudaError_t error = cudaSetDevice(slot->device);
    error = error ? error : cuda_task_run(slot, task, result);
    if (error) {
        cudaError_t later =
            cudaStreamSynchronize(slot->stream); /* the caller is about to reuse the buffers */
        return report(is_sticky(later) ? later : error, "running the task", err);
    }
    if (slot->staging->is_irregular)
        return error_set(err, STATUS_IRREGULAR_DATA, "the image's coded data is irregular");
    return STATUS_OK;
}

const Backend backend_cuda = {
    "cuda",    "cuda-png",           true,        count_devices, open_device, host_alloc,
    host_free, cuda_task_slot_bytes, slot_create, slot_destroy,  run,
};
