/* Bit counting that compiles for the host and the device. */
#ifndef KERNELS_CORE_BITS_H
#define KERNELS_CORE_BITS_H

#include "kernels/core/image.h"

#ifdef __CUDA_ARCH__
#define UNROLL _Pragma("unroll")
#define count_ones(bits) __popcll(bits)
#define lowest_one(bits) (__ffsll(bits) - 1)
#define highest_one(bits) (63 - __clzll(bits))
#define leading_zeros_32(bits) __clz(bits)
#else
#define UNROLL
#define count_ones(bits) __builtin_popcountll(bits)
#define lowest_one(bits) __builtin_ctzll(bits)
#define highest_one(bits) (63 - __builtin_clzll(bits))
#define leading_zeros_32(bits) __builtin_clz(bits)
#endif

/* The bits below `count`, which may lie outside 0 to 64. */
PIXEL_FN uint64_t bits_below(int count)
{
    return count <= 0 ? 0 : count >= 64 ? ~(uint64_t)0 : ((uint64_t)1 << count) - 1;
}

#endif
