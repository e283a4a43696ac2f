/* A root's tally is set if its region reaches the border. */
#include "kernels/passes/morphology/holes.h"
#include "kernels/passes/morphology/runs.cuh"

/* Also points every node straight at its root. */
static __global__ void mark_kernel(Shape shape, DeviceRuns runs)
{
    int word = runs.word(), x = word % runs.across * BLOB_WORD_PIXELS, y = word / runs.across;
    for (uint32_t bits = runs.bits(); bits;) {
        uint32_t run = take_run(bits);
        int node = run_node(word, run), root = union_find_root(runs.parent, node), first = x + __ffs(run) - 1;
        atomicMin(&runs.parent[node], root);
        if (run_touches_border(shape, first, first + __popc(run) - 1, y))
            atomicOr(&runs.tally[root], 1U);
    }
}

/* The product puts each of four bits at the foot of a byte. */
static __device__ uint32_t bytes_of_bits(uint32_t bits)
{
    return ((bits & 15) * 0x204081 & 0x01010101) * 255;
}

static __global__ void fill_kernel(Image dst, DeviceRuns runs)
{
    int word = runs.word(), x = word % runs.across * BLOB_WORD_PIXELS, y = word / runs.across;
    if (word >= runs.words)
        return;
    uint32_t white = ~0U;
    for (uint32_t bits = runs.bits(); bits;) {
        uint32_t run = take_run(bits);
        if (runs.tally[runs.parent[run_node(word, run)]])
            white ^= run;
    }
    for (int end = min_i32(x + BLOB_WORD_PIXELS, dst.shape.width); x < end; x += 16, white >>= 16)
        *(uint4 *)(image_row(&dst, y) + x) =
            make_uint4(bytes_of_bits(white), bytes_of_bits(white >> 4), bytes_of_bits(white >> 8),
                       bytes_of_bits(white >> 12));
}

void holes_on_device(const NodeIo *io, const void *, Stream *stream)
{
    DeviceRuns runs = runs_find_on_device(io->src, RUNS_BACKGROUND, io->scratch, stream);
    launch(mark_kernel, runs.blocks(), RUNS_THREADS, 0, stream, io->src.shape, runs);
    launch(fill_kernel, runs.blocks(), RUNS_THREADS, 0, stream, io->dst, runs);
}
