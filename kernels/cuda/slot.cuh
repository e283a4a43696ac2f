/* A CUDA slot: everything that one task at a time needs, so that a request allocates nothing. */
#ifndef KERNELS_CUDA_SLOT_CUH
#define KERNELS_CUDA_SLOT_CUH

#include "kernels/backend.h"
#include "kernels/cuda/launch.cuh"

/* Pinned: what goes to the device besides the image, and what kernels report back. */
struct Staging {
    size_t out_bytes;
    uint32_t is_irregular;
    uint8_t tables[PLAN_MAX_TABLE_BYTES];
};

enum { SLOT_EVENTS = PLAN_MAX_STEPS + 6 };

struct CudaSlot {
    int device;
    cudaStream_t stream;
    cudaEvent_t events[SLOT_EVENTS]; /* between a task's stages */
    cudaEvent_t finished;            /* the one that the host sleeps on */
    uint8_t *memory;
    size_t size_bytes;
    Staging *staging;
};

size_t cuda_task_slot_bytes(const Task *task);

/* Enqueues the whole task, waits once, and reads the events. */
cudaError_t cuda_task_run(CudaSlot *slot, const Task *task, TaskResult *result);

#endif
