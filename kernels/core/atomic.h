/* Updates that the calls of a plain pass share. A GPU runs those calls at once, and the host in turn. */
#ifndef KERNELS_CORE_ATOMIC_H
#define KERNELS_CORE_ATOMIC_H

#include "kernels/core/image.h"

PIXEL_FN void atomic_add_32(uint32_t *total, uint32_t value)
{
#ifdef __CUDA_ARCH__
    atomicAdd(total, value);
#else
    *total += value;
#endif
}

PIXEL_FN void atomic_add_64(uint64_t *total, uint64_t value)
{
#ifdef __CUDA_ARCH__
    atomicAdd((unsigned long long *)total, (unsigned long long)value);
#else
    *total += value;
#endif
}

PIXEL_FN void atomic_max_32(uint32_t *greatest, uint32_t value)
{
#ifdef __CUDA_ARCH__
    atomicMax(greatest, value);
#else
    *greatest = value > *greatest ? value : *greatest;
#endif
}

PIXEL_FN void atomic_max_64(uint64_t *greatest, uint64_t value)
{
#ifdef __CUDA_ARCH__
    atomicMax((unsigned long long *)greatest, (unsigned long long)value);
#else
    *greatest = value > *greatest ? value : *greatest;
#endif
}

/* Stores the value if the word is 0. Returns what the word held. */
PIXEL_FN uint32_t atomic_fill_32(uint32_t *word, uint32_t value)
{
#ifdef __CUDA_ARCH__
    return atomicCAS(word, 0u, value);
#else
    uint32_t held = *word;
    *word = held ? held : value;
    return held;
#endif
}

/* Sees other threads' updates. */
PIXEL_FN uint32_t atomic_load_32(const uint32_t *word)
{
    return *(const volatile uint32_t *)word;
}

#endif
