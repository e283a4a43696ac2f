/* What PNG's row filters predict, for four bytes at once. */
#ifndef KERNELS_CODECS_PNG_PREDICT_CUH
#define KERNELS_CODECS_PNG_PREDICT_CUH

#include "kernels/codecs/png/stream.h"
#include "kernels/cuda/launch.cuh"

constexpr uint32_t TOP_BITS = 0x80808080;

struct Neighbours {
    uint32_t left, up, corner;
};

static __device__ __forceinline__ uint32_t pick(uint32_t mask, uint32_t chosen, uint32_t otherwise)
{
    return (chosen & mask) | (otherwise & ~mask);
}

/* Fills each byte with its top bit. __byte_perm() hides this mode of the instruction. */
static __device__ __forceinline__ uint32_t spread_tops(uint32_t word)
{
#ifdef __CUDA_ARCH__
    asm("prmt.b32 %0, %0, 0, 0xba98;" : "+r"(word));
    return word;
#else
    return ((word & TOP_BITS) >> 7) * 255;
#endif
}

/* As in png_paeth(), the corner can win only from between the other two, and its distance is then the
 * difference of theirs. The distance from left to up exceeds that by twice the lesser one if the corner lies
 * between them, and otherwise by 0. Setting a byte's top bit keeps a subtraction from borrowing. */
static __device__ __forceinline__ uint32_t paeth(Neighbours n)
{
    uint32_t to_left = __vabsdiffu4(n.up, n.corner), to_up = __vabsdiffu4(n.left, n.corner);
    uint32_t to_corner = __vabsdiffu4(to_left, to_up), lesser = (__vabsdiffu4(n.left, n.up) - to_corner) / 2;
    uint32_t is_not_corner = ((to_corner | TOP_BITS) - lesser) | to_corner;
    uint32_t is_left = pick(to_left ^ to_up, to_up, (to_up | TOP_BITS) - (to_left & ~TOP_BITS));
    return pick(spread_tops(is_not_corner), pick(spread_tops(is_left), n.left, n.up), n.corner);
}

static __device__ __forceinline__ uint32_t predict(int filter, Neighbours n)
{
    return filter == FILTER_PAETH     ? paeth(n)
           : filter == FILTER_AVERAGE ? __vhaddu4(n.left, n.up)
           : filter == FILTER_UP      ? n.up
           : filter == FILTER_SUB     ? n.left
                                      : 0;
}

#endif
