/* Hot loops are compiled for the baseline and for AVX2, and the loader picks one, so the binary stays
 * portable. The sanitizers start too late for that choice. */
#ifndef KERNELS_CPU_VECTOR_H
#define KERNELS_CPU_VECTOR_H

#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define VECTORISED __attribute__((target_clones("arch=x86-64-v3", "default")))
#else
#define VECTORISED
#endif

/* For the body of a VECTORISED function, which would otherwise call a baseline copy. */
#define ALWAYS_INLINE static inline __attribute__((always_inline))

#endif
