/* Scans and reductions across a one-dimensional block of whole warps. Every thread must call. */
#ifndef KERNELS_CUDA_BLOCK_CUH
#define KERNELS_CUDA_BLOCK_CUH

#include <stdint.h>

#include "kernels/cuda/launch.cuh"

struct Add {
    template <typename T>
    __device__ T operator()(T a, T b) const
    {
        return a + b;
    }
};

struct Greatest {
    template <typename T>
    __device__ T operator()(T a, T b) const
    {
        return a > b ? a : b;
    }
};

struct Xor {
    template <typename T>
    __device__ T operator()(T a, T b) const
    {
        return a ^ b;
    }
};

template <typename T, typename Combine>
static __device__ __forceinline__ T warp_total(T value, Combine combine)
{
#pragma unroll
    for (int bit = WARP_LANES / 2; bit; bit /= 2)
        value = combine(value, __shfl_xor_sync(ALL_LANES, value, bit));
    return value;
}

#if __CUDA_ARCH__ >= 800
static __device__ __forceinline__ uint32_t warp_total(uint32_t value, Add)
{
    return __reduce_add_sync(ALL_LANES, value);
}
#endif

template <typename T>
struct Scanned {
    T before, total;
};

/* `combine` is associative, with 0 as its identity. Contains block barriers. */
template <typename T, typename Combine>
static __device__ __forceinline__ Scanned<T> block_scan(T value, Combine combine)
{
    __shared__ T warp_totals[WARP_LANES];
    int lane = threadIdx.x % WARP_LANES, warp = threadIdx.x / WARP_LANES;
#pragma unroll
    for (int by = 1; by < WARP_LANES; by *= 2) {
        T earlier = __shfl_up_sync(ALL_LANES, value, by);
        value = lane >= by ? combine(earlier, value) : value;
    }
    T in_warp = __shfl_up_sync(ALL_LANES, value, 1);
    __syncthreads(); /* the last call's totals have been read */
    if (lane == WARP_LANES - 1)
        warp_totals[warp] = value;
    __syncthreads();
    Scanned<T> result = {0, 0};
    for (int i = 0; i < (int)blockDim.x / WARP_LANES; i++) {
        result.before = i == warp ? result.total : result.before;
        result.total = combine(result.total, warp_totals[i]);
    }
    result.before = lane ? combine(result.before, in_warp) : result.before;
    return result;
}

template <typename T, typename Combine>
static __device__ __forceinline__ T block_total(T value, Combine combine)
{
    return block_scan(value, combine).total;
}

/* True in the one block that arrives last of `expected`; it may then read the others' writes with __ldcg().
 * This saves a launch wherever a small serial step follows a parallel one. `arrivals` starts at 0. */
static __device__ __forceinline__ bool block_arrives_last(uint32_t *arrivals, int expected)
{
    __syncthreads();
    bool is_last = false;
    if (threadIdx.x == 0) { /* between the barriers, its fences order the whole block's accesses */
        __threadfence();
        is_last = atomicAdd(arrivals, 1u) == (uint32_t)expected - 1;
        if (is_last)
            __threadfence();
    }
    return __syncthreads_or(is_last);
}

#endif
