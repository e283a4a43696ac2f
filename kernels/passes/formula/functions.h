/* The functions of formulas. Each back end's maths library rounds them in its own way, so these are made of
 * the operations that IEEE 754 rounds exactly. They work in doubles to about 1e-10, which nearly always gives
 * the nearest float, and have no branches, so that the CPU's loops vectorise. Special values are as in C. */
#ifndef KERNELS_PASSES_FORMULA_FUNCTIONS_H
#define KERNELS_PASSES_FORMULA_FUNCTIONS_H

#include <math.h>
#include <string.h>

#include "kernels/core/image.h"

/* A GPU's thread calls one for each of its lanes, and so many copies would overflow its instruction cache. */
#ifdef __CUDACC__
#define FORMULA_FN static __noinline__ __device__
#else
#define FORMULA_FN static inline __attribute__((always_inline))
#endif

#ifdef __CUDA_ARCH__
#define UNROLLED_ON_DEVICE _Pragma("unroll")
#else
#define UNROLLED_ON_DEVICE
#endif

enum { DOUBLE_FRACTION_BITS = 52, DOUBLE_BIAS = 1023 };

PIXEL_FN uint64_t bits_of_double(double number)
{
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

PIXEL_FN double double_of_bits(uint64_t bits)
{
    double number;
    memcpy(&number, &bits, sizeof number);
    return number;
}

/* The sum of z^k / (2k + 1): atanh(s) / s for z = s^2, and atan(s) / s for z = -s^2. */
PIXEL_FN double odd_series(double z, int terms)
{
    double sum = 1.0 / (2 * terms - 1);
    UNROLLED_ON_DEVICE
    for (int k = terms - 2; k >= 0; k--)
        sum = sum * z + 1.0 / (2 * k + 1);
    return sum;
}

/* x is m * 2^e with m within a factor of sqrt(2) of 1, and log(m) = 2 atanh((m - 1) / (m + 1)). */
PIXEL_FN double wide_log(double x)
{
    uint64_t biased = bits_of_double(x * M_SQRT2) >> DOUBLE_FRACTION_BITS;
    double m = double_of_bits(bits_of_double(x) - ((biased - DOUBLE_BIAS) << DOUBLE_FRACTION_BITS));
    double s = (m - 1) / (m + 1), y = ((int)biased - DOUBLE_BIAS) * M_LN2 + 2 * s * odd_series(s * s, 7);
    y = x < (double)INFINITY ? y : x;
    y = x == 0 ? -(double)INFINITY : y;
    return x < 0 ? (double)NAN : y;
}

/* exp(x) = 2^k exp(r) with r within log(2) / 2. Beyond 200 either way, a float is 0 or infinite. */
PIXEL_FN double wide_exp(double x)
{
    const double whole = 0x1.8p52; /* added to it, a number is rounded and lies in the lowest bits */
    x = x > 200 ? 200 : x;
    x = x < -200 ? -200 : x;
    double shifted = x * M_LOG2E + whole, r = x - (shifted - whole) * M_LN2, sum = 1.0 / 362880;
    UNROLLED_ON_DEVICE
    for (int k = 8, factorial = 40320; k > 0; factorial /= k--)
        sum = sum * r + 1.0 / factorial;
    return (sum * r + 1) * double_of_bits((bits_of_double(shifted) + DOUBLE_BIAS) << DOUBLE_FRACTION_BITS);
}

/* From -0.5 to 0.5. The pieces of 1 / (2 pi) have 29 bits, so each product with a float is exact. */
PIXEL_FN double turns_of(float radians)
{
    const double pieces[] = {0x1.45f306dp-3,  0x1.9391054p-32,  0x1.4fe13abp-61,
                             0x1.d1f534dp-90, 0x1.b81b6c5p-119, 0x1.5993c40p-150};
    double turns = 0;
    UNROLLED_ON_DEVICE
    for (int i = 0; i < 6; i++)
        turns += radians * pieces[i] - rint(radians * pieces[i]);
    return turns - rint(turns);
}

/* Taylor's series, for a quarter turn either way. */
PIXEL_FN double sine_of_turns(double turns)
{
    double x = 2 * M_PI * turns, sum = 1;
    UNROLLED_ON_DEVICE
    for (int k = 14; k > 0; k -= 2)
        sum = 1 - sum * (x * x) * (1.0 / (k * (k + 1)));
    return x * sum;
}

FORMULA_FN float formula_log(float x)
{
    return (float)wide_log(x);
}

FORMULA_FN float formula_exp(float x)
{
    return (float)wide_exp(x);
}

FORMULA_FN float formula_pow(float x, float y)
{
    float size = (float)wide_exp(y * wide_log(fabsf(x)));
    size = ((y == 0) | (x == 1) | ((x == -1) & (y == y))) ? 1 : size;
    float of_whole = rintf(y / 2) != y / 2 ? copysignf(size, x) : size;
    float of_fraction = ((x < 0) & (x > -INFINITY)) ? NAN : size;
    return rintf(y) == y ? of_whole : of_fraction;
}

FORMULA_FN float formula_sin(float x)
{
    double turns = turns_of(x);
    return (float)sine_of_turns(fabs(turns) > 0.25 ? copysign(0.5, turns) - turns : turns);
}

FORMULA_FN float formula_cos(float x)
{
    return (float)sine_of_turns(0.25 - fabs(turns_of(x)));
}

/* The series sees a tangent within tan(pi / 8) of 0. */
FORMULA_FN float formula_atan2(float y, float x)
{
    double rise = fabsf(y), run = fabsf(x), low = rise < run ? rise : run, high = rise < run ? run : rise;
    double tangent = low == high ? (high > 0 ? 1.0 : 0.0) : low / high;
    bool is_far = tangent > M_SQRT2 - 1;
    double s = is_far ? (tangent - 1) / (tangent + 1) : tangent;
    double angle = (is_far ? M_PI_4 : 0) + s * odd_series(-s * s, 12);
    angle = rise > run ? M_PI_2 - angle : angle;
    return copysignf((float)(copysignf(1, x) < 0 ? M_PI - angle : angle), y);
}

FORMULA_FN float formula_hypot(float x, float y)
{
    return (float)sqrt((double)x * x + (double)y * y);
}

#endif
