#include "kernels/core/bits.h"
#include "kernels/cuda/pixel_group.cuh"
#include "kernels/passes/morphology/runs.cuh"

enum { LAST_BIT = BLOB_WORD_PIXELS - 1 };

/* The node of the run that passes through `bit`. */
static __device__ int node_through(int word, uint32_t bits, int bit)
{
    return node_at(word, BLOB_WORD_PIXELS - __clz(~bits & ((1u << bit) - 1)));
}

template <int CHANNELS>
static __device__ uint32_t covered_bits(const PixelGroup<CHANNELS> &group)
{
    uint32_t bits = 0;
#pragma unroll
    for (int i = 0; i < GROUP_PIXELS; i++) {
        uint8_t pixel[CHANNELS];
        group.read(i, pixel);
        bits |= (uint32_t)(i < group.count && blob_covers(pixel, CHANNELS)) << i;
    }
    return bits;
}

template <int CHANNELS>
static __global__ void mask_kernel(Image image, RunsOf of, DeviceRuns runs)
{
    int word = runs.word(), x = word % runs.across * BLOB_WORD_PIXELS, y = word / runs.across;
    if (word >= runs.words)
        return;
    uint32_t bits = covered_bits(PixelGroup<CHANNELS>(image, x, y)) |
                    covered_bits(PixelGroup<CHANNELS>(image, x + GROUP_PIXELS, y)) << GROUP_PIXELS;
    if (of == RUNS_BACKGROUND)
        bits = ~bits & (uint32_t)bits_below(image.shape.width - x);
    runs.mask[word] = bits;
    while (bits) {
        int node = run_node(word, take_run(bits));
        runs.parent[node] = node;
        runs.tally[node] = 0;
    }
}

/* Joins each run to those that touch it on the left and above, leaving out a join that others imply. */
static __global__ void join_kernel(DeviceRuns runs)
{
    uint32_t bits = runs.bits();
    if (!bits)
        return;
    int word = runs.word(), up = word - runs.across, column = word % runs.across;
    uint32_t left = column ? runs.mask[word - 1] : 0, above = up >= 0 ? runs.mask[up] : 0;
    uint32_t above_left = up >= 0 && column ? runs.mask[up - 1] : 0;
    uint32_t above_right = up >= 0 && column + 1 < runs.across ? runs.mask[up + 1] : 0;

    bool continues = bits & left >> LAST_BIT, touches_above_left = bits & above_left >> LAST_BIT;
    if (continues)
        union_find_unite(runs.parent, node_at(word, 0), node_through(word - 1, left, LAST_BIT));
    else if (touches_above_left && !(above & 1))
        union_find_unite(runs.parent, node_at(word, 0), node_through(up - 1, above_left, LAST_BIT));
    if (bits >> LAST_BIT & above_right & ~(above >> LAST_BIT))
        union_find_unite(runs.parent, node_through(word, bits, LAST_BIT), node_at(up + 1, 0));

    /* Where both rows come in from the left, the word there has joined them. */
    bool first_pair_is_joined = continues && touches_above_left && (above & 1);
    while (bits) {
        uint32_t run = take_run(bits), touched = above & (run | run << 1 | run >> 1);
        if (first_pair_is_joined && (run & 1))
            take_run(touched);
        while (touched)
            union_find_unite(runs.parent, run_node(word, run),
                             node_through(up, above, __ffs(take_run(touched)) - 1));
    }
}

/* The same for runs that join only along their sides. */
static __global__ void join_sides_kernel(DeviceRuns runs)
{
    uint32_t bits = runs.bits();
    if (!bits)
        return;
    int word = runs.word(), up = word - runs.across, column = word % runs.across;
    uint32_t left = column ? runs.mask[word - 1] : 0, above = up >= 0 ? runs.mask[up] : 0;
    uint32_t above_left = up >= 0 && column ? runs.mask[up - 1] : 0, touching = bits & above;
    if (bits & left >> LAST_BIT)
        union_find_unite(runs.parent, node_at(word, 0), node_through(word - 1, left, LAST_BIT));
    if (touching & (left & above_left) >> LAST_BIT) /* the word on the left has joined this pair */
        take_run(touching);
    while (touching) {
        int bit = __ffs(take_run(touching)) - 1;
        union_find_unite(runs.parent, node_through(word, bits, bit), node_through(up, above, bit));
    }
}

DeviceRuns runs_find_on_device(const Image &image, RunsOf of, uint8_t *memory, Stream *stream)
{
    void (*const mask_kernels[])(Image, RunsOf, DeviceRuns) = {mask_kernel<1>, mask_kernel<2>, mask_kernel<3>,
                                                               mask_kernel<4>};
    size_t nodes = blob_words(image.shape) * BLOB_WORD_RUNS;
    uint32_t *words = (uint32_t *)memory;
    DeviceRuns runs = {words + 2 * nodes, (int *)words, words + nodes,
                       div_up(image.shape.width, BLOB_WORD_PIXELS), (int)blob_words(image.shape)};
    launch(mask_kernels[image.shape.channels - 1], runs.blocks(), RUNS_THREADS, 0, stream, image, of, runs);
    launch(of == RUNS_FOREGROUND ? join_kernel : join_sides_kernel, runs.blocks(), RUNS_THREADS, 0, stream,
           runs);
    return runs;
}
