/* What PNG's row filters predict, for four bytes at once. */
#ifndef KERNELS_CODECS_PNG_PREDICT_CUH
#define KERNELS_CODECS_PNG_PREDICT_CUH

#include "kernels/codecs/png/stream.h"
#include "kernels/cuda/launch.cuh"

struct Neighbours {
    uint32_t left, up, corner;
};

static __device__ __forceinline__ uint32_t pick(uint32_t mask, uint32_t chosen, uint32_t otherwise)
{
    return (chosen & mask) | (otherwise & ~mask);
}

/* The same eight-bit reasoning as png_paeth() in predict.h. */
static __device__ __forceinline__ uint32_t paeth(Neighbours n)
{
    uint32_t to_left = __vabsdiffu4(n.up, n.corner), to_up = __vabsdiffu4(n.left, n.corner);
    uint32_t to_corner = __vabsdiffu4(to_left, to_up);
    to_corner |= __vcmpeq4(__vabsdiffu4(n.left, n.up), to_corner);
    uint32_t is_left = __vcmpleu4(to_left, to_up);
    return pick(__vcmpleu4(pick(is_left, to_left, to_up), to_corner), pick(is_left, n.left, n.up), n.corner);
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
