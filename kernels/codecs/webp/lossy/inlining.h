/* How the encoder's inner functions and loops are compiled. */
#ifndef KERNELS_CODECS_WEBP_LOSSY_INLINING_H
#define KERNELS_CODECS_WEBP_LOSSY_INLINING_H

#include "kernels/core/bits.h"

/* Both back ends specialise these by their constant arguments. */
#define INLINE_FN PIXEL_FN __attribute__((always_inline))

/* The sanitizers' builds would take long over unrolled loops. */
#if defined(__CUDACC__) || defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define UNROLL_EVERYWHERE UNROLL
#define KEEP_LOOP UNROLL
#else
#define UNROLL_EVERYWHERE _Pragma("GCC unroll 16")
#define KEEP_LOOP _Pragma("GCC unroll 1") /* the host then vectorises it */
#endif

#endif
