/* Code that the 32 lanes of a warp run together, and that the host runs as plain loops.
 *
 * Outside a FOR_LANES loop every lane holds the same values and takes the same way, and none writes to
 * memory. Inside, the iterations are independent. A variable that they add to holds a lane's share until
 * warp_sum() joins the shares. Only integers are joined, so the order makes no difference. */
#ifndef KERNELS_CODECS_AVIF_WARP_H
#define KERNELS_CODECS_AVIF_WARP_H

#include "kernels/core/bits.h"

#ifdef __cplusplus
#include "kernels/cuda/launch.cuh"

/* A WARP_FN is inlined. A WARP_ROUTINE has one copy, since fetching instructions is what limits a GPU here.
 */
#define WARP_FN static __device__ __forceinline__
#define WARP_ROUTINE static __device__ __attribute__((noinline, unused))
#define WARP_TABLE static __device__ const
#define WARP_UNROLL UNROLL
#define WARP_ROLLED _Pragma("unroll 1")

/* A block of threads is one warp. Its lanes meet before and after each loop. */
#define FOR_LANES(i, count)                                                                                  \
    for (bool once = (__syncwarp(), true); once; once = (__syncwarp(), false))                               \
    WARP_ROLLED for (int i = threadIdx.x; i < (count); i += WARP_LANES)

/* The lanes take the samples of a square in raster order. */
#define FOR_SAMPLES(x, y, log2_side)                                                                         \
    FOR_LANES (in_square, 1 << 2 * (log2_side))                                                              \
        for (int y = in_square >> (log2_side), x = in_square - (y << (log2_side)), todo = 1; todo; todo = 0)

#define WITH_HELPFUL_SIDE(log2_side, function, ...) function(__VA_ARGS__, log2_side)

WARP_FN int warp_sum(int share)
{
#if __CUDA_ARCH__ >= 800
    return __reduce_add_sync(ALL_LANES, share);
#else
    for (int apart = 1; apart < WARP_LANES; apart *= 2)
        share += __shfl_xor_sync(ALL_LANES, share, apart);
    return share;
#endif
}

WARP_FN int warp_min(int share)
{
#if __CUDA_ARCH__ >= 800
    return __reduce_min_sync(ALL_LANES, share);
#else
    for (int apart = 1; apart < WARP_LANES; apart *= 2)
        share = min_i32(share, __shfl_xor_sync(ALL_LANES, share, apart));
    return share;
#endif
}

/* The length for a loop in whose last round every lane takes part. */
WARP_FN int warp_whole_rounds(int count)
{
    return (count + WARP_LANES - 1) & -WARP_LANES;
}

/* Inside a loop of whole rounds: adds each iteration's `value` to `total`, and returns the total before it.
 */
WARP_FN int warp_running_sum(int *total, int value)
{
    int sum = value, before = *total;
    for (int apart = 1; apart < WARP_LANES; apart *= 2) {
        int lower = __shfl_up_sync(ALL_LANES, sum, apart);
        sum += (int)threadIdx.x >= apart ? lower : 0;
    }
    *total += __shfl_sync(ALL_LANES, sum, WARP_LANES - 1);
    return before + sum - value;
}

/* Reads what another warp of the same launch may have written. */
WARP_FN uint8_t warp_load(const uint8_t *at)
{
    return __ldcg(at);
}

/* The same for eight aligned bytes. */
WARP_FN void warp_load_8(uint8_t *to, const uint8_t *from)
{
    *(uint2 *)to = __ldcg((const uint2 *)from);
}

WARP_FN void warp_store_8(uint8_t *to, const uint8_t *from)
{
    *(uint2 *)to = *(const uint2 *)from;
}
#else
#include <string.h>

#include "kernels/cpu/vector.h"

#define WARP_FN ALWAYS_INLINE
#define WARP_ROUTINE VECTORISED static __attribute__((unused))
#define WARP_TABLE static const
#define WARP_UNROLL _Pragma("GCC unroll 128")
#define WARP_ROLLED

#ifdef __clang__
#define INDEPENDENT
#else
#define INDEPENDENT _Pragma("GCC ivdep")
#endif

// NOLINTBEGIN(bugprone-macro-parentheses): the first arguments are the names of variables
#define FOR_LANES(i, count)                                                                                  \
    for (int end_##i = (count), once_##i = 1; once_##i; once_##i = 0)                                        \
    INDEPENDENT for (int i = 0; i < end_##i; i++)

#define FOR_SAMPLES(x, y, log2_side)                                                                         \
    for (int y = 0; y < 1 << (log2_side); y++)                                                               \
        FOR_LANES (x, 1 << (log2_side))
// NOLINTEND(bugprone-macro-parentheses)

/* A constant side lets the host's compiler vectorise a row. On a GPU it would only lengthen the code. */
#define WITH_HELPFUL_SIDE WITH_CONSTANT_SIDE

#define warp_sum(share) (share)
#define warp_min(share) (share)
#define warp_whole_rounds(count) (count)
#define warp_load(at) (*(at))
#define warp_load_8(to, from) memcpy(to, from, 8)
#define warp_store_8 warp_load_8

WARP_FN int warp_running_sum(int *total, int value)
{
    *total += value;
    return *total - value;
}
#endif

#define warp_max(share) (-warp_min(-(share)))

/* Calls a function whose last argument is the logarithm of a side, 2 to 5, with that as a constant. */
#define WITH_CONSTANT_SIDE(log2_side, function, ...)                                                         \
    ((log2_side) == 2   ? function(__VA_ARGS__, 2)                                                           \
     : (log2_side) == 3 ? function(__VA_ARGS__, 3)                                                           \
     : (log2_side) == 4 ? function(__VA_ARGS__, 4)                                                           \
                        : function(__VA_ARGS__, 5))

#endif
