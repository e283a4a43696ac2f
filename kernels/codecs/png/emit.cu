/* Packs each segment's bits in shared memory, and writes them to their place in the group's chunk. */
#include "kernels/codecs/png/emit.h"
#include "kernels/codecs/png/piece.cuh"

/* `codes` comes from code_as_written(). Literals go in pairs, which halves the writer's work. */
EMIT_FN void emit_piece(BitWriter *writer, const uint32_t *codes, const uint32_t *words, Tokens tokens,
                        const Match *matches)
{
    UNROLL
    for (int pair = 0; pair < PIECE_PAIRS; pair++) {
        uint32_t present = (uint32_t)(tokens.literals >> 2 * pair), bytes = words[pair / 2] >> pair % 2 * 16;
        uint32_t first = codes[bytes & 255] & -(present & 1);
        uint32_t second = codes[bytes >> 8 & 255] & -(present >> 1 & 1);
        emit_symbol(writer, first, second >> 8, second & 255);
        if (tokens.matches >> pair & 1)
            emit_match(writer, codes, matches[pair]);
    }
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
    Tokens tokens = code->is_stored ? tokens_of_literals(piece.bytes) : job.tokens[piece.index];
    const Match *matches = job.matches + piece.index * PIECE_PAIRS;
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

void cuda_png_emit(const PngJob *job, Stream *stream)
{
    launch(emit_kernel, png_segment_count(job->rows), SEGMENT_PIECES, 0, stream, *job);
}
