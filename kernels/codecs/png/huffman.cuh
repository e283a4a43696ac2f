/* One block builds a group's code from its segments' counts, in the steps of huffman.h. */
#ifndef KERNELS_CODECS_PNG_HUFFMAN_CUH
#define KERNELS_CODECS_PNG_HUFFMAN_CUH

#include "kernels/codecs/png/symbols.cuh"

/* A thread takes two fields. The header starts as zeros. Contains barriers. */
static __device__ __forceinline__ void write_header(const CodeBuilder *builder, int group, GroupCode *code)
{
    static_assert(HEADER_FIELDS <= 2 * SEGMENT_PIECES);
    HeaderField fields[2] = {code_header_field(builder, group, 2 * threadIdx.x),
                             code_header_field(builder, group, 2 * threadIdx.x + 1)};
    Scanned<int> bits = block_scan(fields[0].bits + fields[1].bits, Add());
    if (threadIdx.x == 0)
        code->header_bits = bits.total;
    for (HeaderField field : fields) {
        if (field.value) {
            atomicOr(&code->header[bits.before / 32], field.value << bits.before % 32);
            atomicOr(&code->header[bits.before / 32 + 1], __funnelshift_l(field.value, 0, bits.before));
        }
        bits.before += field.bits;
    }
}

/* `builder` and `code` are shared memory. */
static __device__ __forceinline__ void build_code(const PngJob &job, int group, CodeBuilder &builder,
                                                  GroupCode &code)
{
    __shared__ uint32_t segment_bits[GROUP_SEGMENTS], starts[GROUP_SEGMENTS + 1];
    const PngSegment *first = job.segments + group * GROUP_SEGMENTS;
    int segments = png_group_segments(job.rows, group);
    int warp = threadIdx.x / WARP_LANES, lane = threadIdx.x % WARP_LANES;

    FOR_EACH_SYMBOL (s) {
        uint32_t total = 0;
#pragma unroll
        for (int i = 0; i < GROUP_SEGMENTS; i++)
            total += i < segments ? __ldcg(&first[i].counts[s]) : 0;
        code_set_count(&builder, s, total);
    }
    __syncthreads();
    FOR_EACH_SYMBOL (s)
        code_rank_symbol(&builder, s);
    __syncthreads();
    if (warp < 2 && lane == 0)
        code_shape_tree(&builder, alphabet_of(warp * FIRST_DISTANCE));
    __syncthreads();
    FOR_EACH_SYMBOL (s)
        code_set_length(&builder, s);
    __syncthreads();
    if (threadIdx.x < LENGTH_SET_WORDS)
        code_gather_length(&builder, threadIdx.x);
    if (threadIdx.x < HEADER_WORDS)
        code.header[threadIdx.x] = 0;
    __syncthreads();

    FOR_EACH_SYMBOL (s)
        code.codes[s] = code_of_symbol(&builder, s);
    for (int i = warp; i < segments; i += SEGMENT_PIECES / WARP_LANES) {
        uint32_t bits = 0;
#pragma unroll
        for (int s = 0; s < SYMBOLS; s += WARP_LANES)
            bits += __ldcg(&first[i].counts[s + lane]) * code_symbol_bits(&builder, s + lane);
        bits = warp_total(bits, Add());
        if (lane == 0)
            segment_bits[i] = bits;
    }
    write_header(&builder, group, &code);
    __syncthreads();
    if (threadIdx.x == 0)
        code_place_segments(&code, job.rows, group, segment_bits, starts);
    __syncthreads();

    for (int i = threadIdx.x; i < (int)sizeof code / 4; i += SEGMENT_PIECES)
        ((uint32_t *)&job.groups[group].code)[i] = ((const uint32_t *)&code)[i];
    if ((int)threadIdx.x <= segments) {
        job.groups[group].starts[threadIdx.x] = starts[threadIdx.x];
        payload_words(job, group)[starts[threadIdx.x] / 32] = 0; /* two segments will OR into it */
    }
}

#endif
