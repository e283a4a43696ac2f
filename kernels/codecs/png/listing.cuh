/* Turns a segment's tokens into its list of symbols, and counts them. */
#ifndef KERNELS_CODECS_PNG_LISTING_CUH
#define KERNELS_CODECS_PNG_LISTING_CUH

#include "kernels/codecs/png/piece.cuh"
#include "kernels/codecs/png/symbols.cuh"

/* A match's symbols take the places of its first bytes: its length and its distance, each with its extra
 * bits. A run's distance has none, and nor has the length of a match that lacks the room. */
enum { RUN_SYMBOLS = 3, MATCH_SYMBOLS = 4 };

template <int MOST>
static __device__ __forceinline__ void list_match(uint16_t *out, Match match)
{
    *out++ = FIRST_LENGTH + match.length_symbol;
    if (MOST == RUN_SYMBOLS || match.length_symbol)
        *out++ = symbol_of_bits(match.length_extra, length_extra_bits(match.length_symbol));
    *out++ = FIRST_DISTANCE + match.distance_symbol;
    if (MOST == MATCH_SYMBOLS)
        *out = symbol_of_bits(match.distance_extra, distance_extra_bits(match.distance_symbol));
}

/* Where the first token after this piece starts, counted from the piece's start; the segment's end counts as
 * one. Only for a piece that has a match. Contains a barrier, and needs another before the next call. */
static __device__ __forceinline__ int next_piece_token(const Piece &piece, Tokens tokens)
{
    __shared__ uint8_t firsts[SEGMENT_PIECES + 1];
    uint64_t starts = tokens.literals | tokens.matches | ~piece.present;
    firsts[threadIdx.x] = starts ? lowest_one(starts) : PIECE_BYTES;
    if (threadIdx.x == 0)
        firsts[SEGMENT_PIECES] = 0;
    __syncthreads();
    int at = PIECE_BYTES;
    for (int p = threadIdx.x + 1, first = PIECE_BYTES; tokens.matches && first == PIECE_BYTES; at += first)
        first = firsts[p++];
    return at;
}

/* Returns the number of vectors in `list`. `match_at` gives the match of a start and a length, which has MOST
 * symbols or fewer. Begins and ends with a barrier. */
template <int MOST, typename MatchAt>
static __device__ __forceinline__ int list_symbols(const Piece &piece, Tokens tokens, MatchAt match_at,
                                                   uint16_t *list)
{
    int next_token = next_piece_token(piece, tokens);
    /* The bytes that have a place in the list. The last match's places may overhang the piece. */
    uint64_t kept = tokens.literals, ends = tokens.literals | tokens.matches | ~piece.present;
#pragma unroll
    for (int i = 0; i < MOST; i++)
        kept |= tokens.matches << i;
    kept &= piece.present;
    int overhang = tokens.matches ? min(highest_one(tokens.matches) + MOST, next_token) - PIECE_BYTES : 0;
    int count = count_ones(kept) + max(overhang, 0), padding = count == PIECE_BYTES ? FULL_PIECE_PADDING : 0;
    Scanned<uint32_t> places = segment_scan(count + padding);

    /* Every place gets its byte, and the matches then overwrite theirs. */
    uint16_t *first = list + places.before, *last = first - 1;
#pragma unroll
    for (int i = 0; i < PIECE_BYTES; i++)
        if ((uint32_t)(kept >> i / 32 * 32) & 1u << i % 32)
            *++last = (uint16_t)piece.byte(i);
    for (uint64_t left = tokens.matches; left; left &= left - 1) {
        uint64_t through = left ^ (left - 1), later = ends & ~through;
        int at = count_ones(through) - 1, length = (later ? lowest_one(later) : next_token) - at;
        list_match<MOST>(first + count_ones(kept & through) - 1, match_at(at, length));
    }
    for (int i = 0; i < padding; i++)
        first[PIECE_BYTES + i] = NO_BITS;
    if (threadIdx.x < -places.total % VECTOR_SYMBOLS)
        list[places.total + threadIdx.x] = NO_BITS;
    __syncthreads();
    return div_up(places.total, VECTOR_SYMBOLS);
}

/* Writes the list for the next kernel, and its first SYMBOLS counts. Contains barriers, and ends with one. */
template <int MOST, typename MatchAt>
static __device__ __forceinline__ void write_symbols(const PngJob &job, const Piece &piece, Tokens tokens,
                                                     MatchAt match_at, uint4 *list, uint32_t *counts)
{
    FOR_EACH_SYMBOL (s)
        counts[s] = 0;
    int vectors = list_symbols<MOST>(piece, tokens, match_at, (uint16_t *)list);
    PngSegment *segment = &job.segments[blockIdx.x];
#pragma unroll 1
    for (int v = threadIdx.x; v < vectors; v += SEGMENT_PIECES) {
        uint4 vector = list[v];
        segment->symbols[v] = vector;
#pragma unroll
        for (int i = 0; i < VECTOR_SYMBOLS; i++)
            atomicAdd(entry_for(counts, MOST == RUN_SYMBOLS ? vector : within_table(vector), i), 1u);
    }
    segment->vectors = vectors;
    __syncthreads();
    FOR_EACH_SYMBOL (s)
        segment->counts[s] = (uint16_t)counts[s];
}

#endif
