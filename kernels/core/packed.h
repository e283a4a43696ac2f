/* Arithmetic on the parts of a word, for the host and the device. A GPU has instructions for these. */
#ifndef KERNELS_CORE_PACKED_H
#define KERNELS_CORE_PACKED_H

#include "kernels/core/image.h"

/* Wraps. The compiler would regroup a chain of these into more instructions, so it is not shown them. */
PIXEL_FN uint32_t multiply_add(uint32_t a, int b, uint32_t sum)
{
#ifdef __CUDA_ARCH__
    asm("mad.lo.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
    return sum;
#else
    return a * (uint32_t)b + sum;
#endif
}

/* `sum`, plus the two signed halves of `pair` times the two unsigned bytes in that `half` of `bytes`. */
PIXEL_FN int dot_pair(uint32_t pair, uint32_t bytes, int half, int sum)
{
#ifdef __CUDA_ARCH__
    if (half)
        asm("dp2a.hi.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(pair), "r"(bytes));
    else
        asm("dp2a.lo.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(pair), "r"(bytes));
    return sum;
#else
    bytes >>= 16 * half;
    return sum + (int16_t)pair * (uint8_t)bytes + (int16_t)(pair >> 16) * (uint8_t)(bytes >> 8);
#endif
}

/* Four levels, each clamped to a byte, from the lowest byte up. */
PIXEL_FN uint32_t pack_clamped(int a, int b, int c, int d)
{
#ifdef __CUDA_ARCH__
    uint32_t word;
    asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, 0;" : "=r"(word) : "r"(d), "r"(c));
    asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %0;" : "+r"(word) : "r"(b), "r"(a));
    return word;
#else
    return clamp_i32(a, 0, 255) | clamp_i32(b, 0, 255) << 8 | clamp_i32(c, 0, 255) << 16 |
           (uint32_t)clamp_i32(d, 0, 255) << 24;
#endif
}

#endif
