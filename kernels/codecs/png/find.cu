/* Finds where dynamic blocks may start, by trying every bit. About a fifth have a plausible first 13 bits, a
 * thousandth a complete precode too, and hardly a false one a whole valid header. A start that is missed only
 * makes the run before it longer. */
#include "kernels/codecs/png/decode.cuh"

enum {
    THREADS = 64, /* few, since they all hold their registers until the longest header has been read */
    MAX_CANDIDATES = 256,
    SECTION_WORDS = SECTION_BITS / 32,
    LENGTHS_AT_ONCE = 3,
    /* Half of all bits would mark the last block, so that is sought only near the end. */
    FINAL_SECTIONS = 32,
};

static __global__ __launch_bounds__(THREADS, 16) void find_kernel(InflateJob job)
{
    __shared__ uint8_t spaces[1 << 3 * LENGTHS_AT_ONCE];
    __shared__ int candidates[MAX_CANDIDATES], candidate_count, first_start;
    for (int i = threadIdx.x; i < (int)sizeof spaces; i += THREADS)
        spaces[i] = (uint8_t)precode_space(i, LENGTHS_AT_ONCE);
    if (threadIdx.x == 0) {
        candidate_count = 0;
        first_start = NO_START;
    }
    __syncthreads();

    for (int i = threadIdx.x; i < SECTION_WORDS; i += THREADS) {
        int word = blockIdx.x * SECTION_WORDS + i;
        uint32_t a = deflated_word(job.in, word), b = deflated_word(job.in, word + 1);
        uint32_t c = deflated_word(job.in, word + 2), d = deflated_word(job.in, word + 3);
        uint32_t too_early = gridDim.x - blockIdx.x > FINAL_SECTIONS ? a : 0;
        for (uint32_t left = dynamic_header_starts((uint64_t)b << 32 | a) & ~too_early; left;
             left &= left - 1) {
            int bit = __ffs(left) - 1, space = 0;
            uint64_t lengths =
                precode_lengths(bits_across(a, b, bit), bits_across(b, c, bit), bits_across(c, d, bit));
#pragma unroll
            for (int n = 0; n < PRECODE_SYMBOLS; n += LENGTHS_AT_ONCE)
                space += spaces[(lengths >> 3 * n) % sizeof spaces];
            int place = space == 1 << PRECODE_MAX_BITS ? atomicAdd(&candidate_count, 1) : (int)MAX_CANDIDATES;
            if (place < MAX_CANDIDATES)
                candidates[place] = 32 * word + bit;
        }
    }
    __syncthreads();

    for (int i = threadIdx.x; i < min(candidate_count, (int)MAX_CANDIDATES); i += THREADS)
        if (dynamic_header_read(job.in, candidates[i], NULL))
            atomicMin(&first_start, candidates[i]);
    __syncthreads();
    if (threadIdx.x == 0)
        job.starts[blockIdx.x] = blockIdx.x ? first_start : 8 * ZLIB_HEAD_BYTES;
}

void cuda_png_find(const InflateJob *job, Stream *stream)
{
    launch(find_kernel, job->sections, THREADS, 0, stream, *job);
}
