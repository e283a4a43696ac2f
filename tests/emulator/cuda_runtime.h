/* Stands in for CUDA's header, so that a host compiler builds the shipped .cu files and a machine without a
 * GPU runs their logic under AddressSanitizer. Blocks run one after another, their threads as fibres, and
 * every call is synchronous: this finds wrong indices and missing barriers, and says nothing of speed or of
 * races between blocks. x86-64 only. */
#ifndef TESTS_EMULATOR_CUDA_RUNTIME_H
#define TESTS_EMULATOR_CUDA_RUNTIME_H

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <utility>

#define __host__
#define __device__
#define __global__
#define __grid_constant__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __trap __builtin_trap
#define __shared__ thread_local

struct dim3 {
    unsigned x, y, z;
    constexpr dim3(unsigned x_ = 1, unsigned y_ = 1, unsigned z_ = 1) : x(x_), y(y_), z(z_)
    {
    }
};

extern __thread dim3 threadIdx, blockIdx, blockDim, gridDim;

enum cudaError_t {
    cudaSuccess = 0,
    cudaErrorInvalidValue = 1,
    cudaErrorMemoryAllocation = 2,
    cudaErrorInvalidConfiguration = 9,
    cudaErrorNotReady = 600,
    cudaErrorIllegalAddress = 700,
    cudaErrorLaunchOutOfResources = 701,
    cudaErrorUnknown = 999
};
enum cudaMemcpyKind { cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost, cudaMemcpyDeviceToDevice };
enum {
    cudaDeviceScheduleBlockingSync,
    cudaStreamNonBlocking,
    cudaHostAllocPortable,
};

typedef struct EmulatedStream *cudaStream_t;
typedef struct EmulatedGraph *cudaGraph_t, *cudaGraphExec_t;
typedef size_t cudaGraphNode_t;

struct cudaDeviceProp {
    char name[256];
    int major, minor;
};
#define __CUDA_ARCH_LIST__ 750

struct cudaKernelNodeParams {
    void *func;
    dim3 gridDim, blockDim;
    unsigned sharedMemBytes;
    void **kernelParams;
};

struct cudaMemsetParams {
    void *dst;
    size_t pitch;
    unsigned value, elementSize;
    size_t width, height;
};

const char *cudaGetErrorString(cudaError_t error);
cudaError_t cudaDriverGetVersion(int *version);
cudaError_t cudaGetDeviceCount(int *count);
cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int device);
cudaError_t cudaSetDevice(int device);
cudaError_t cudaGetDevice(int *device);
cudaError_t cudaSetDeviceFlags(unsigned flags);
cudaError_t cudaMemGetInfo(size_t *free_bytes, size_t *total_bytes);
cudaError_t cudaMalloc(void **memory, size_t size);
cudaError_t cudaFree(void *memory);
cudaError_t cudaHostAlloc(void **memory, size_t size, unsigned flags);
cudaError_t cudaFreeHost(void *memory);
cudaError_t cudaMemcpy2DAsync(void *dst, size_t dst_pitch, const void *src, size_t src_pitch, size_t width,
                              size_t height, cudaMemcpyKind kind, cudaStream_t stream);
cudaError_t cudaMemcpyAsync(void *dst, const void *src, size_t size, cudaMemcpyKind kind,
                            cudaStream_t stream);
cudaError_t cudaMemsetAsync(void *dst, int value, size_t size, cudaStream_t stream);
cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags);
cudaError_t cudaStreamDestroy(cudaStream_t stream);
cudaError_t cudaStreamSynchronize(cudaStream_t stream);
cudaError_t cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared,
                             cudaStream_t stream);
cudaError_t cudaGraphCreate(cudaGraph_t *graph, unsigned);
cudaError_t cudaGraphDestroy(cudaGraph_t graph);
cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *executable, cudaGraph_t graph, unsigned long long);
cudaError_t cudaGraphLaunch(cudaGraphExec_t graph, cudaStream_t stream);
cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *before,
                                   size_t count, const cudaKernelNodeParams *params);
cudaError_t cudaGraphAddMemsetNode(cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *before,
                                   size_t count, const cudaMemsetParams *params);
cudaError_t cudaGraphAddMemcpyNode1D(cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *before,
                                     size_t count, void *dst, const void *src, size_t size,
                                     cudaMemcpyKind kind);
cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t graph, cudaGraphNode_t node,
                                             const cudaKernelNodeParams *params);
cudaError_t cudaGraphExecMemsetNodeSetParams(cudaGraphExec_t graph, cudaGraphNode_t node,
                                             const cudaMemsetParams *params);
cudaError_t cudaGraphExecMemcpyNodeSetParams1D(cudaGraphExec_t graph, cudaGraphNode_t node, void *dst,
                                               const void *src, size_t size, cudaMemcpyKind kind);
#define cudaGraphExecDestroy cudaGraphDestroy

/* With EMULATOR_FAIL=N:CODE in the environment, the Nth upload stops its stream, and this reports CODE: 700
 * is sticky, and 600 is a hang. EMULATOR_FAIL_LAUNCH makes the Nth launch itself return CODE, and
 * EMULATOR_PINNED_MB limits a pinned allocation. */
cudaError_t cudaStreamQuery(cudaStream_t stream);

namespace emulator
{
/* AddressSanitizer's fences around buffers hold for one node, so each is issued by itself. EMULATOR_GRAPHS=1
 * gives up those fences for whole graphs, as on a GPU, and prints their sizes. */
bool fences_each_node();

struct Lanes {
    uint64_t value[32];
    uint32_t present;
};

void run_grid(const cudaKernelNodeParams &config, const std::function<void()> &thread);
int lane();
/* Waits for the warp and returns what each lane brought. */
const Lanes &meet_warp(uint64_t value);
/* Waits for the block and returns how many threads brought `true`. */
int meet_block(bool vote);

/* Copies a kernel's arguments, and returns one thread's work. */
typedef std::function<void()> (*Binder)(const void *kernel, void **arguments);
void note_binder(const void *kernel, Binder binder);

template <typename... Params, size_t... INDEX>
std::function<void()> bind(void (*kernel)(Params...), void **arguments, std::index_sequence<INDEX...>)
{
    return std::bind(kernel, *(Params *)arguments[INDEX]...);
}

/* The runtime's calls take a kernel without its type, which nvcc would have recorded. */
template <typename... Params>
void note_kernel(void (*kernel)(Params...))
{
    note_binder((const void *)kernel, [](const void *function, void **arguments) {
        return emulator::bind((void (*)(Params...))function, arguments, std::index_sequence_for<Params...>());
    });
}
} // namespace emulator

#include "tests/emulator/intrinsics.h"

#endif
