/* Deflate on the device. A block takes a segment and a thread a piece, which it keeps in registers. The first
 * kernel finds the tokens, and the last block of each group builds its code; the second writes the bits. */
#include "kernels/cuda/png.cuh"

#include "kernels/cuda/block.cuh"

/* Writes into zeroed shared memory; its first and last words are its neighbours' too. */
struct BitWriter {
    uint32_t *next;
    uint32_t pending;
    int count; /* below 32 between calls */
};

static __device__ __forceinline__ void bits_put(BitWriter *writer, uint32_t value, int count)
{
    writer->pending |= value << writer->count;
    if (writer->count + count >= 32) {
        atomicOr(writer->next++, writer->pending);
        writer->pending = __funnelshift_l(value, 0, writer->count);
    }
    writer->count = (writer->count + count) & 31;
}

#define EMIT_FN static __device__ __forceinline__
#include "kernels/png/emit.h"

struct Piece {
    uint32_t words[PIECE_WORDS]; /* 0 past the end of the stream */
    int segment_bytes, bytes;
    size_t index;

    __device__ explicit Piece(const PngJob &job)
    {
        index = (size_t)blockIdx.x * SEGMENT_PIECES + threadIdx.x;
        segment_bytes = png_segment_bytes(job.rows, blockIdx.x);
        bytes = segment_bytes - (int)threadIdx.x * PIECE_BYTES;
#pragma unroll
        for (int i = 0; i < PIECE_WORDS; i += 4) {
            uint4 vector = __ldg((const uint4 *)(job.stream + index * PIECE_BYTES + 4 * i));
            words[i] = vector.x, words[i + 1] = vector.y, words[i + 2] = vector.z, words[i + 3] = vector.w;
        }
        if (bytes < PIECE_BYTES) {
#pragma unroll
            for (int w = 0; w < PIECE_WORDS; w++)
                words[w] &= (uint32_t)bits_below(8 * (bytes - 4 * w));
        }
    }

    __device__ int byte(int i) const
    {
        return words[i / 4] >> i % 4 * 8 & 255;
    }
};

static __device__ __forceinline__ void add_adler(const PngJob &job, const Piece &piece, PngGroup *group)
{
    uint32_t sum = 0, by_position = 0;
#pragma unroll
    for (int w = 0; w < PIECE_WORDS; w++) {
        sum = __dp4a(piece.words[w], 0x01010101u, sum);
        by_position = __dp4a(piece.words[w], 0x03020100u + 0x04040404u * w, by_position);
    }
    /* A piece sums to under 2^14, so the product stays under 2^31. `beyond` is the same for the whole block.
     */
    uint32_t beyond = (png_stream_bytes(job.rows) - (size_t)blockIdx.x * SEGMENT_BYTES) % ADLER_MODULUS;
    uint32_t weighted =
        ((beyond + ADLER_MODULUS - threadIdx.x * PIECE_BYTES) * sum - by_position) % ADLER_MODULUS;
    sum = warp_total(sum, Add());
    weighted = warp_total(weighted, Add());
    if (threadIdx.x % WARP_LANES == 0) {
        atomicAdd(&group->adler_sum, sum);
        atomicAdd(&group->adler_weighted, weighted);
    }
}

static __device__ __forceinline__ Tokens find_tokens(const PngJob &job, const Piece &piece, Match *matches)
{
    __shared__ uint64_t equal[SEGMENT_PIECES + 2], run_bytes[SEGMENT_PIECES];
    __shared__ uint32_t first_seen[1 << HASH_BITS];
    const uint8_t *segment = job.stream + (size_t)blockIdx.x * SEGMENT_BYTES;
    int p = threadIdx.x;

    uint32_t before = p ? __ldg((const uint32_t *)segment + p * PIECE_WORDS - 1) : ~piece.words[0] << 24;
    uint64_t own = equal[p + 1] = piece_equal_bytes(piece.words, before) & bits_below(piece.bytes);
    if (p == 0)
        equal[0] = equal[SEGMENT_PIECES + 1] = 0;
    __syncthreads();
    uint64_t runs = run_bytes[p] = piece_run_bytes(equal[p], own, equal[p + 2]);
    int entering_start = block_scan(piece_last_run_start(runs, p), Greatest()).before;
    Tokens tokens = piece_find_runs(run_bytes, p, entering_start, piece.bytes, matches);

    Texture texture = piece_texture(piece.words, own, tokens.literals);
    uint64_t sums = block_total(
        texture.literals | (uint64_t)texture.sharp_words << 16 | (uint64_t)texture.rough_bytes << 32, Add());
    if (!texture_has_repeats({(uint16_t)sums, (uint16_t)(sums >> 16), (int)(sums >> 32)},
                             piece.segment_bytes))
        return tokens;

    for (int i = p; i < 1 << HASH_BITS; i += SEGMENT_PIECES)
        first_seen[i] = NO_POSITION;
    __syncthreads();
    for (uint64_t left = piece_hashed_bytes(tokens.literals, p, piece.segment_bytes); left;
         left &= left - 1) {
        uint32_t at = p * PIECE_BYTES + lowest_one(left);
        atomicMin(&first_seen[hash_bytes(segment + at)], at);
    }
    __syncthreads();
    piece_find_repeats(segment, piece.segment_bytes, first_seen, p, &tokens, matches);
    return tokens;
}

#define FOR_EACH_SYMBOL(s) for (int s = threadIdx.x; s < SYMBOLS; s += SEGMENT_PIECES)

static __device__ uint32_t *payload_words(const PngJob &job, int group)
{
    return (uint32_t *)(job.chunks + (size_t)group * GROUP_CHUNK_BYTES + CHUNK_HEAD_BYTES);
}

static __device__ __forceinline__ void build_code(const PngJob &job, int group)
{
    __shared__ CodeBuilder builder;
    __shared__ GroupCode code;
    __shared__ uint32_t segment_bits[GROUP_SEGMENTS], starts[GROUP_SEGMENTS + 1];
    const uint16_t *counts = job.counts + (size_t)group * GROUP_SEGMENTS * SYMBOLS;
    int segments = png_group_segments(job.rows, group);
    int warp = threadIdx.x / WARP_LANES, lane = threadIdx.x % WARP_LANES;

    FOR_EACH_SYMBOL (s) {
        uint32_t total = 0;
#pragma unroll
        for (int i = 0; i < GROUP_SEGMENTS; i++)
            total += i < segments ? __ldcg(&counts[i * SYMBOLS + s]) : 0;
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

    /* The serial header takes as long as all the rest, so it has the last warp to itself. */
    const int other_warps = SEGMENT_PIECES / WARP_LANES - 1;
    if (warp < other_warps) {
        for (int s = threadIdx.x; s < SYMBOLS; s += other_warps * WARP_LANES)
            code.codes[s] = code_of_symbol(&builder, s);
        for (int i = warp; i < segments; i += other_warps) {
            uint32_t bits = 0;
#pragma unroll
            for (int s = 0; s < SYMBOLS; s += WARP_LANES)
                bits += __ldcg(&counts[i * SYMBOLS + s + lane]) * code_symbol_bits(&builder, s + lane);
            bits = warp_total(bits, Add());
            if (lane == 0)
                segment_bits[i] = bits;
        }
    } else if (lane == 0) {
        code_write_header(&builder, group, &code);
    }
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

static __global__ __launch_bounds__(SEGMENT_PIECES, 4) void tokenise_kernel(PngJob job)
{
    __shared__ uint32_t counts[SYMBOLS];
    int group = blockIdx.x / GROUP_SEGMENTS;
    FOR_EACH_SYMBOL (s)
        counts[s] = 0;

    Piece piece(job);
    add_adler(job, piece, &job.groups[group]);
    Match *matches = job.matches + piece.index * PIECE_WORDS;
    Tokens tokens = job.tokens[piece.index] = find_tokens(job, piece, matches);
#pragma unroll
    for (int i = 0; i < PIECE_BYTES; i++)
        if (tokens.literals >> i & 1)
            atomicAdd(&counts[piece.byte(i)], 1u);
    for (; tokens.matches; tokens.matches &= tokens.matches - 1) {
        Match match = matches[lowest_one(tokens.matches)];
        atomicAdd(&counts[FIRST_LENGTH + match.length_symbol], 1u);
        atomicAdd(&counts[FIRST_DISTANCE + match.distance_symbol], 1u);
    }
    __syncthreads();
    FOR_EACH_SYMBOL (s)
        job.counts[(size_t)blockIdx.x * SYMBOLS + s] = (uint16_t)counts[s];

    if (block_arrives_last(&job.groups[group].arrivals, png_group_segments(job.rows, group)))
        build_code(job, group);
}

static __device__ __forceinline__ uint32_t piece_bits(const Piece &piece, const uint32_t *codes,
                                                      Tokens tokens, const Match *matches)
{
    uint32_t bits = 0;
#pragma unroll
    for (int i = 0; i < PIECE_BYTES; i++)
        if (tokens.literals >> i & 1)
            bits += (uint8_t)codes[piece.byte(i)];
    for (; tokens.matches; tokens.matches &= tokens.matches - 1) {
        Match match = matches[lowest_one(tokens.matches)];
        bits += (uint8_t)codes[FIRST_LENGTH + match.length_symbol] + length_extra_bits(match.length_symbol) +
                (uint8_t)codes[FIRST_DISTANCE + match.distance_symbol] +
                distance_extra_bits(match.distance_symbol);
    }
    return bits;
}

static __global__ __launch_bounds__(SEGMENT_PIECES, 4) void emit_kernel(PngJob job)
{
    /* No token spends more than MAX_CODE_BITS on a byte. */
    __shared__ uint32_t staged[SEGMENT_BYTES * MAX_CODE_BITS / 32 + HEADER_WORDS + 8], codes[SYMBOLS];
    int group = blockIdx.x / GROUP_SEGMENTS, segment = blockIdx.x % GROUP_SEGMENTS;
    const GroupCode *code = &job.groups[group].code;
    uint32_t start = job.groups[group].starts[segment], end = job.groups[group].starts[segment + 1];
    int last_word = end / 32 - start / 32;
    for (int i = threadIdx.x; i <= last_word; i += SEGMENT_PIECES)
        staged[i] = 0;
    FOR_EACH_SYMBOL (s)
        codes[s] = code_as_written(code, s);

    Piece piece(job);
    Tokens tokens = code->is_stored ? Tokens{bits_below(piece.bytes), 0} : job.tokens[piece.index];
    const Match *matches = job.matches + piece.index * PIECE_WORDS;
    __syncthreads();
    uint32_t head_bits = (segment ? 0 : code->header_bits) + (code->is_stored ? 8 * STORED_HEAD_BYTES : 0);
    uint32_t bits = piece_bits(piece, codes, tokens, matches) + (threadIdx.x ? 0 : head_bits);
    uint32_t at = start % 32 + block_scan(bits, Add()).before;

    BitWriter writer = {staged + at / 32, 0, (int)(at % 32)};
    if (threadIdx.x == 0)
        emit_segment_start(&writer, code, segment, piece.segment_bytes);
    emit_piece(&writer, codes, piece.words, tokens, matches);
    if (threadIdx.x == SEGMENT_PIECES - 1 && segment == png_group_segments(job.rows, group) - 1)
        emit_group_end(&writer, codes, blockIdx.x == gridDim.x - 1);
    atomicOr(writer.next, writer.pending);
    __syncthreads();

    uint32_t *out = payload_words(job, group) + start / 32;
    for (int i = threadIdx.x; i <= last_word; i += SEGMENT_PIECES) {
        if (i == 0 || i == last_word)
            atomicOr(&out[i], staged[i]);
        else
            out[i] = staged[i];
    }
}

PngJob cuda_png_lay_out(PngRows rows, Arena *arena)
{
    size_t segments = png_segment_count(rows), groups = png_group_count(rows);
    PngJob job = {rows};
    job.packed_mask = (uint8_t *)arena_take(arena, shape_bytes(png_packed_shape(rows)));
    job.stream = (uint8_t *)arena_take(arena, segments * SEGMENT_BYTES);
    job.tokens = (Tokens *)arena_take(arena, segments * SEGMENT_PIECES * sizeof(Tokens));
    job.matches = (Match *)arena_take(arena, segments * SEGMENT_PIECES * PIECE_WORDS * sizeof(Match));
    job.counts = (uint16_t *)arena_take(arena, segments * SYMBOLS * sizeof(uint16_t));
    job.groups = (PngGroup *)arena_take(arena, groups * sizeof(PngGroup));
    job.chunks = (uint8_t *)arena_take(arena, png_chunks_bound(rows));
    return job;
}

void cuda_png_deflate(const PngJob *job, cudaStream_t stream)
{
    launch(tokenise_kernel, png_segment_count(job->rows), SEGMENT_PIECES, 0, stream, *job);
    launch(emit_kernel, png_segment_count(job->rows), SEGMENT_PIECES, 0, stream, *job);
}
