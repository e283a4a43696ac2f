/* Used by kernels/cuda/gradient.cu. */
#ifndef TESTS_EMULATOR_FILTERS_INTRINSICS_H
#define TESTS_EMULATOR_FILTERS_INTRINSICS_H

#include <math.h>

inline float rsqrtf(float x)
{
    return 1 / sqrtf(x);
}

inline unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift)
{
    return shift < 32 ? __funnelshift_l(low, high, shift) : low;
}

#endif
