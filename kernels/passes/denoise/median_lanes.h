/* What the selection networks compare. On a GPU that is two 16-bit lanes of a word. On the host it is one
 * sample, of the type that the including file names as NETWORK_SAMPLE, and the compiler widens the loop. */
#ifndef KERNELS_PASSES_DENOISE_MEDIAN_LANES_H
#define KERNELS_PASSES_DENOISE_MEDIAN_LANES_H

#include <stdint.h>

#ifdef __cplusplus
typedef uint32_t Lanes;
#define lanes_min __vminu2
#define lanes_max __vmaxu2
#define NETWORK_FN static __device__ __forceinline__
#define NETWORK_UNROLL _Pragma("unroll")
#else
#include "kernels/cpu/vector.h"

typedef NETWORK_SAMPLE Lanes;
#define lanes_min(a, b) ((a) < (b) ? (a) : (b))
#define lanes_max(a, b) ((a) > (b) ? (a) : (b))
#define NETWORK_FN ALWAYS_INLINE
#ifdef __clang__ /* It builds the fuzz targets, and takes minutes to instrument the unrolled network. */
#define NETWORK_UNROLL _Pragma("nounroll")
#else
#define NETWORK_UNROLL _Pragma("GCC unroll 256")
#endif
#endif

#endif
