/* A block packs the codes of a segment's symbols in shared memory, and writes them to their place in the
 * group's chunk. */
#include "kernels/codecs/png/symbols.cuh"
#include "kernels/cuda/block_copy.cuh"

enum { THREAD_VECTORS = 4, THREAD_SYMBOLS = THREAD_VECTORS * VECTOR_SYMBOLS };

/* An entry has its code in the top bits and their number in the lowest, so that one funnel shift by the entry
 * itself puts the code in front of the later ones. */
static __device__ __forceinline__ uint32_t entry_of(uint32_t code, int bits)
{
    return __funnelshift_r(0, code, bits) | bits;
}

/* The inverse of symbol_of_bits(). */
static __device__ __forceinline__ uint32_t entry_of_bits(uint32_t symbol)
{
    return entry_of(symbol - SYMBOLS, 31 - __clz((symbol - SYMBOLS) | 1));
}

static __device__ __forceinline__ void fill_entries(const GroupCode *code, uint32_t *entries)
{
#pragma unroll
    for (int first = 0; first < TABLE_SYMBOLS; first += SEGMENT_PIECES) {
        uint32_t s = first + threadIdx.x;
        entries[s] = s < SYMBOLS ? entry_of(code->codes[s] >> 8, code->codes[s] & 255) : entry_of_bits(s);
    }
}

static __device__ __forceinline__ void look_up(uint32_t *entries, uint4 vector, uint32_t *own)
{
    if ((vector.x | vector.y | vector.z | vector.w) & ~((TABLE_SYMBOLS - 1) * 0x10001u)) {
#pragma unroll
        for (int i = 0; i < VECTOR_SYMBOLS; i++) {
            uint32_t symbol = symbol_in(vector, i), listed = entries[symbol % TABLE_SYMBOLS];
            own[i] = symbol < TABLE_SYMBOLS ? listed : entry_of_bits(symbol);
        }
    } else {
#pragma unroll
        for (int i = 0; i < VECTOR_SYMBOLS; i++)
            own[i] = *entry_for(entries, vector, i);
    }
}

/* Packs a thread's codes backwards from bit `end`, and stores each word whose first bit is its own, with
 * zeros for any later thread's. Returns its part of the word before those. */
static __device__ __forceinline__ uint32_t pack_backwards(const uint32_t *own, uint32_t end, uint32_t *staged)
{
    uint32_t *word = staged + (end + 31) / 32, low = 0, high = 0;
    uint32_t minus_at = -end; /* Whole entries are added to it, so only its low bits count. */
#pragma unroll
    for (int pair = THREAD_SYMBOLS / 2 - 1; pair >= 0; pair--) {
#pragma unroll
        for (uint32_t entry : {own[2 * pair + 1], own[2 * pair]}) {
            high = __funnelshift_l(low, high, entry);
            low = __funnelshift_l(entry, low, entry);
        }
        uint32_t before = minus_at;
        minus_at += own[2 * pair] + own[2 * pair + 1];
        if ((before ^ minus_at) & 32)
            *--word = __funnelshift_r(low, high, minus_at);
    }
    return __funnelshift_r(0, low, minus_at);
}

/* Packs the symbols from bit `at` of `staged`, which is zero from there on. Returns the bit after them.
 * Contains barriers. */
static __device__ __forceinline__ uint32_t pack_symbols(const PngSegment *segment, uint32_t *entries,
                                                        uint32_t at, uint32_t *staged)
{
    const uint32_t none = NO_BITS << 16 | NO_BITS;
    for (int done = 0, vectors = segment->vectors; done < vectors; done += SEGMENT_PIECES * THREAD_VECTORS) {
        int first = done + threadIdx.x * THREAD_VECTORS;
        uint32_t own[THREAD_SYMBOLS], sum = 0, leading = 0;
        if (first < vectors) {
            uint4 held[THREAD_VECTORS];
#pragma unroll
            for (int v = 0; v < THREAD_VECTORS; v++)
                held[v] = first + v < vectors ? __ldg(&segment->symbols[first + v])
                                              : make_uint4(none, none, none, none);
#pragma unroll
            for (int v = 0; v < THREAD_VECTORS; v++)
                look_up(entries, held[v], own + v * VECTOR_SYMBOLS);
#pragma unroll
            for (uint32_t entry : own)
                sum += entry;
        }
        Scanned<uint32_t> bits = segment_scan((uint16_t)sum);
        if (first < vectors)
            leading = pack_backwards(own, at + bits.before + (uint16_t)sum, staged);
        __syncthreads();
        if (leading)
            atomicOr(&staged[(at + bits.before) / 32], leading);
        at += bits.total;
    }
    return at;
}

/* At most 16 bits. */
static __device__ __forceinline__ void or_bits(uint32_t *staged, uint32_t at, uint32_t value)
{
    atomicOr(&staged[at / 32], value << at % 32);
    atomicOr(&staged[at / 32 + 1], __funnelshift_l(value, 0, at));
}

static __device__ __forceinline__ void write_stored_head(uint8_t *out, bool is_final, int size)
{
    uint64_t head = is_final | (uint64_t)(size | ~(uint32_t)size << 16) << 8;
    if (threadIdx.x < STORED_HEAD_BYTES)
        out[threadIdx.x] = (uint8_t)(head >> 8 * threadIdx.x);
}

static __device__ void store_segment(const PngJob &job, const PngGroup *group, uint8_t *payload,
                                     bool ends_group)
{
    int index = blockIdx.x % GROUP_SEGMENTS, size = png_segment_bytes(job.rows, blockIdx.x);
    int header_bytes = index ? 0 : group->code.header_bits / 8;
    uint8_t *out = payload + group->starts[index] / 8 + header_bytes;
    if ((int)threadIdx.x < header_bytes)
        payload[threadIdx.x] = ((const uint8_t *)group->code.header)[threadIdx.x];
    write_stored_head(out, false, size);
    block_copy(out + STORED_HEAD_BYTES, job.stream + (size_t)blockIdx.x * SEGMENT_BYTES, size);
    if (ends_group)
        write_stored_head(out + STORED_HEAD_BYTES + size, blockIdx.x == gridDim.x - 1, 0);
}

static __global__ __launch_bounds__(SEGMENT_PIECES) void emit_kernel(PngJob job)
{
    __shared__ uint32_t staged[SEGMENT_BYTES * MAX_CODE_BITS / 32 + HEADER_WORDS + 8], entries[TABLE_SYMBOLS];
    const PngGroup *group = &job.groups[blockIdx.x / GROUP_SEGMENTS];
    uint32_t *payload = payload_words(job, blockIdx.x / GROUP_SEGMENTS);
    int index = blockIdx.x % GROUP_SEGMENTS;
    bool is_final = blockIdx.x == gridDim.x - 1, ends_group = is_final || index == GROUP_SEGMENTS - 1;
    uint32_t start = group->starts[index], end = group->starts[index + 1] - start / 32 * 32;
    int header_bits = index ? 0 : group->code.header_bits, last_word = end / 32;
    fill_entries(&group->code, entries);
    if (group->code.is_stored)
        return store_segment(job, group, (uint8_t *)payload, ends_group);

#pragma unroll 1
    for (int i = threadIdx.x; i <= last_word; i += SEGMENT_PIECES)
        staged[i] = 32 * i < header_bits ? group->code.header[i] : 0;
    __syncthreads();
    uint32_t at = pack_symbols(&job.segments[blockIdx.x], entries, start % 32 + header_bits, staged);
    if (ends_group && threadIdx.x == 0) { /* the block's end, and an empty stored one */
        uint32_t code = group->code.codes[END_OF_BLOCK];
        or_bits(staged, at, code >> 8 | is_final << (code & 255));
        or_bits(staged, end - 16, 0xffff);
    }
    __syncthreads();

    uint32_t *out = payload + start / 32;
#pragma unroll 1
    for (int i = 1 + threadIdx.x; i < last_word; i += SEGMENT_PIECES)
        out[i] = staged[i];
    if (threadIdx.x < 2) /* the neighbours share these */
        atomicOr(&out[threadIdx.x * last_word], staged[threadIdx.x * last_word]);
}

void cuda_png_emit(const PngJob *job, Stream *stream)
{
    launch(emit_kernel, png_segment_count(job->rows), SEGMENT_PIECES, 0, stream, *job);
}
