/* Values that a block hands to later blocks of the same launch. A post is 0 until it is published. Blocks
 * number themselves by taking tickets and wait only for lower numbers, which are therefore running or done.
 */
#ifndef KERNELS_CUDA_POSTS_CUH
#define KERNELS_CUDA_POSTS_CUH

#include <stdint.h>

#include "kernels/cuda/launch.cuh"

constexpr uint64_t PUBLISHED = 1ull << 63;

/* The flag and the value share a word, so no fence is needed. */
static __device__ __forceinline__ void publish(uint64_t *post, uint64_t value)
{
    *(volatile uint64_t *)post = value | PUBLISHED;
}

static __device__ __forceinline__ uint64_t await(const uint64_t *post)
{
    uint64_t value;
    while (!((value = *(const volatile uint64_t *)post) & PUBLISHED))
        __nanosleep(100);
    return value & ~PUBLISHED;
}

#endif
