/* Kernels start through launch() rather than <<<>>>, so that a host compiler can build them too
 * (tests/emulator). */
#ifndef KERNELS_CUDA_LAUNCH_CUH
#define KERNELS_CUDA_LAUNCH_CUH

#include <cuda_runtime.h>

enum { WARP_LANES = 32, MAX_SHARED_BYTES = 48 << 10 /* needs no opt-in on any architecture */ };
constexpr unsigned ALL_LANES = 0xffffffffu;

/* The `shared_bytes` given to launch(). */
extern __shared__ uint4 dynamic_shared[];

/* A failure stays in cudaGetLastError(), which the back end reads once per task. */
template <typename... Params, typename... Args>
static inline void launch(void (*kernel)(Params...), dim3 grid, dim3 block, size_t shared_bytes,
                          cudaStream_t stream, const Args &...args)
{
    cudaLaunchConfig_t config = {};
    config.gridDim = grid;
    config.blockDim = block;
    config.dynamicSmemBytes = shared_bytes;
    config.stream = stream;
    cudaLaunchKernelEx(&config, kernel, args...);
}

#endif
