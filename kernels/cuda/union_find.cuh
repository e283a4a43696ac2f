/* Lock-free disjoint sets over an int array in global or shared memory. Start with parent[i] = i, or with
 * any smaller member of i's set. Parents only ever decrease, so no cycle can form, every loop ends, and a
 * set's final root is its smallest member whatever the order of the threads. */
#ifndef KERNELS_CUDA_UNION_FIND_CUH
#define KERNELS_CUDA_UNION_FIND_CUH

#include "kernels/cuda/launch.cuh"

/* For when no thread is uniting any more: in a later kernel, or after a barrier. Writes nothing. */
static __device__ inline int union_find_settled_root(const int *parent, int node)
{
    for (int next = parent[node]; next != node; next = parent[node])
        node = next;
    return node;
}

/* Safe beside union_find_unite(), though the answer may then stop being a root. Shortens the path it
 * walks. A stale read is harmless: it gives an earlier ancestor. */
static __device__ inline int union_find_root(int *parent, int node)
{
    const volatile int *current = parent;
    for (int next = current[node]; next != node;) {
        int after = current[next];
        if (after != next)
            atomicMin(&parent[node], after);
        node = next;
        next = after;
    }
    return node;
}

static __device__ inline void union_find_unite(int *parent, int a, int b)
{
    for (;;) {
        a = union_find_root(parent, a);
        b = union_find_root(parent, b);
        if (a == b)
            return;
        int low = a < b ? a : b, high = a < b ? b : a;
        /* Only a root is ever linked; if another thread linked it first, go on from its new parent. */
        int seen = atomicCAS(&parent[high], high, low);
        if (seen == high)
            return;
        a = low;
        b = seen;
    }
}

#endif
