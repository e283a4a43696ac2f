/* Connected regions on a GPU. The image becomes a bit mask; a thread takes one word of it, and each run of
 * bits in the word is a node of the union-find. Nodes are numbered in reading order, so a region's root is
 * its first run. */
#ifndef KERNELS_PASSES_MORPHOLOGY_RUNS_CUH
#define KERNELS_PASSES_MORPHOLOGY_RUNS_CUH

#include "kernels/cuda/union_find.cuh"
#include "kernels/passes/morphology/runs.h"

enum { RUNS_THREADS = 256 };

struct DeviceRuns {
    uint32_t *mask;
    int *parent;
    uint32_t *tally; /* one for each node, 0 at first; the caller's to use */
    int across, words;

    int blocks() const
    {
        return div_up(words, RUNS_THREADS);
    }

    /* The calling thread's word. */
    __device__ int word() const
    {
        return blockIdx.x * RUNS_THREADS + threadIdx.x;
    }
    __device__ uint32_t bits() const
    {
        return word() < words ? mask[word()] : 0;
    }
};

/* Runs start at least two bits apart. */
static __device__ inline int node_at(int word, int first_bit)
{
    return word * BLOB_WORD_RUNS + first_bit / 2;
}

/* Removes the lowest run from `bits` and returns it: a carry added at its foot ripples through it. */
static __device__ inline uint32_t take_run(uint32_t &bits)
{
    uint32_t run = bits & ~(bits + (bits & -bits));
    bits ^= run;
    return run;
}

static __device__ inline int run_node(int word, uint32_t run)
{
    return node_at(word, __ffs(run) - 1);
}

/* Enqueues the search, in runs_device_bytes() of `memory`. Nodes then lead to their roots, not always
 * directly. */
DeviceRuns runs_find_on_device(const Image &image, RunsOf of, uint8_t *memory, Stream *stream);

#endif
