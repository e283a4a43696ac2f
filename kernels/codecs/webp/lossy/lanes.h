/* The encoder's arithmetic is written once for both back ends. On the host a value holds the same thing for
 * eight macroblocks or squares of pixels, and on a GPU it is one thread's integer. A comparison gives -1 on
 * the one and 1 on the other, so its result goes only to pick(), or to & and | with another. */
#ifndef KERNELS_CODECS_WEBP_LOSSY_LANES_H
#define KERNELS_CODECS_WEBP_LOSSY_LANES_H

#include "kernels/codecs/webp/lossy/macroblock.h"

#ifdef __cplusplus

enum { LANE_COUNT = 1 };

typedef int32_t Lanes;
typedef float Floats;
typedef uint8_t Samples;

#define LANE(lanes, lane) (lanes)
#define CONVERT(lanes, Type) ((Type)(lanes))

INLINE_FN Lanes all(int value)
{
    return value;
}

INLINE_FN Lanes pick(bool where, Lanes then, Lanes otherwise)
{
    return where ? then : otherwise;
}

INLINE_FN Lanes look_up(const int32_t *table, Lanes index)
{
    return table[index];
}

#else

enum { LANE_COUNT = 8 };

typedef int32_t Lanes __attribute__((vector_size(4 * LANE_COUNT), aligned(4 * LANE_COUNT)));
typedef float Floats __attribute__((vector_size(4 * LANE_COUNT)));
typedef Lanes Samples;

#define LANE(lanes, lane) (lanes)[lane]
#define CONVERT(lanes, Type) __builtin_convertvector(lanes, Type)

INLINE_FN Lanes all(int value)
{
    return (Lanes){0} + value;
}

INLINE_FN Lanes pick(Lanes where, Lanes then, Lanes otherwise)
{
    return (where & then) | (~where & otherwise);
}

INLINE_FN Lanes look_up(const int32_t *table, Lanes index)
{
    return (Lanes){table[index[0]], table[index[1]], table[index[2]], table[index[3]],
                   table[index[4]], table[index[5]], table[index[6]], table[index[7]]};
}

#endif

typedef struct {
    Lanes at[BLOCK_SIZE]; /* row by row */
} Block;

INLINE_FN Lanes lesser(Lanes a, Lanes b)
{
    return pick(a < b, a, b);
}

INLINE_FN Lanes greater(Lanes a, Lanes b)
{
    return pick(a > b, a, b);
}

INLINE_FN Lanes magnitude(Lanes value)
{
    return greater(value, -value);
}

/* Towards 0; a divisor of 0 counts as 1. IEEE 754 fixes each rounding, so the back ends agree. */
INLINE_FN Lanes quotient(Lanes dividend, Lanes divisor)
{
    return CONVERT(CONVERT(dividend, Floats) / CONVERT(greater(divisor, all(1)), Floats), Lanes);
}

INLINE_FN Lanes clamp_sample(Lanes value)
{
    return lesser(greater(value, all(0)), all(255));
}

#endif
