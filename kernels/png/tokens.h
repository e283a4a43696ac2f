/* Turns a piece of the filtered stream into literals and matches (RFC 1951). Runs of one byte are found with
 * bit masks everywhere; repeats are searched for only in segments that look drawn, since photographs have
 * none worth the time. In a mask, bit i stands for the piece's byte i. */
#ifndef KERNELS_PNG_TOKENS_H
#define KERNELS_PNG_TOKENS_H

#include "kernels/bits.h"
#include "kernels/png/stream.h"

enum {
    END_OF_BLOCK = 256,
    FIRST_LENGTH = 257,
    LITERAL_SYMBOLS = 286,
    FIRST_DISTANCE = 288, /* both alphabets share one table */
    DISTANCE_SYMBOLS = 28,
    SYMBOLS = 320,
    MIN_MATCH = 4, /* so at most one starts in each word, and after that word's literals */
    MAX_MATCH = 258,
    MIN_RUN = 6, /* shorter runs cost a blurred photograph more than their literals do */
    HASH_BITS = 12,
    HASH_BYTES = 6,
    NO_POSITION = 0xffff,
};

typedef struct {
    uint64_t literals;
    uint32_t matches; /* bit w: a match starts in word w */
} Tokens;

/* Symbols and extra bits, ready to be written. */
typedef struct {
    uint32_t length_symbol : 5, length_extra : 5, distance_symbol : 5, distance_extra : 17;
} Match;

PIXEL_FN int length_extra_bits(int length_symbol)
{
    return length_symbol < 8 || length_symbol == 28 ? 0 : length_symbol / 4 - 1;
}

PIXEL_FN int distance_extra_bits(int distance_symbol)
{
    return max_i32(distance_symbol / 2 - 1, 0);
}

PIXEL_FN int symbol_extra_bits(int symbol)
{
    if (symbol >= FIRST_DISTANCE)
        return distance_extra_bits(symbol - FIRST_DISTANCE);
    return symbol >= FIRST_LENGTH ? length_extra_bits(symbol - FIRST_LENGTH) : 0;
}

PIXEL_FN void tokens_add_match(Tokens *tokens, Match *matches, int at, int length, int distance)
{
    uint32_t over = length - 3, back = distance - 1;
    int length_bits = highest_one(over | 4) - 2, distance_bits = highest_one(back | 2) - 1;
    Match match = {length == MAX_MATCH ? 28 : 4 * length_bits + (over >> length_bits),
                   length == MAX_MATCH ? 0 : over & ((1 << length_bits) - 1),
                   2 * distance_bits + (back >> distance_bits), back & ((1 << distance_bits) - 1)};
    matches[at / 4] = match;
    tokens->matches |= 1 << at / 4;
}

/* The bytes that equal the one before. `before` is the preceding word. */
PIXEL_FN uint64_t piece_equal_bytes(const uint32_t *words, uint32_t before)
{
    uint32_t halves[2] = {0, 0};
    UNROLL
    for (int w = 0; w < PIECE_WORDS; w++) {
        uint32_t change = words[w] ^ (words[w] << 8 | (w ? words[w - 1] : before) >> 24);
        uint32_t same = ~(((change & 0x7f7f7f7f) + 0x7f7f7f7f) | change) & 0x80808080;
        halves[w / 8] |= same * 0x00204081 >> 28 << w % 8 * 4; /* gathers the four top bits */
    }
    return (uint64_t)halves[1] << 32 | halves[0];
}

/* The bytes in runs of at least MIN_RUN, given the equal bytes of this piece and of its neighbours. */
PIXEL_FN uint64_t piece_run_bytes(uint64_t previous, uint64_t own, uint64_t next)
{
    uint64_t starts = own, earlier_starts = previous;
    UNROLL
    for (int i = 1; i < MIN_RUN; i++) {
        starts &= own >> i | next << (64 - i);
        earlier_starts &= previous >> i | own << (64 - i);
    }
    uint64_t covered = starts;
    UNROLL
    for (int i = 1; i < MIN_RUN; i++)
        covered |= starts << i | earlier_starts >> (64 - i);
    return covered;
}

/* Where in the segment a run would begin that reaches the next piece; 0 if it began before this one. */
PIXEL_FN int piece_last_run_start(uint64_t run_bytes, int piece)
{
    return ~run_bytes ? piece * PIECE_BYTES + highest_one(~run_bytes) + 1 : 0;
}

/* Where the run that holds the piece's byte `at` ends, looking no further than one match past the piece. */
PIXEL_FN int run_end(const uint64_t *run_bytes, int piece, int at)
{
    const int reach = 2 + MAX_MATCH / PIECE_BYTES;
    uint64_t outside = ~run_bytes[piece] & ~bits_below(at);
    int ahead = 0;
    while (!outside && ++ahead < reach && piece + ahead < SEGMENT_PIECES)
        outside = ~run_bytes[piece + ahead];
    return ahead * PIECE_BYTES + (outside ? lowest_one(outside) : 0);
}

/* Cuts runs into matches of MAX_MATCH from their starts. `run_bytes` covers the segment, and `entering_start`
 * is the greatest piece_last_run_start() of the pieces before this one. */
PIXEL_FN Tokens piece_find_runs(const uint64_t *run_bytes, int piece, int entering_start, int piece_bytes,
                                Match *matches)
{
    Tokens tokens = {bits_below(piece_bytes), 0};
    for (uint64_t left = run_bytes[piece]; left;) {
        int at = lowest_one(left), end = run_end(run_bytes, piece, at);
        int start = at ? at : entering_start - piece * PIECE_BYTES;
        left &= ~bits_below(end);
        int remainder = (end - start) % MAX_MATCH;
        end -= remainder < MIN_MATCH ? remainder : 0;
        tokens.literals &= ~bits_below(end) | bits_below(at);
        int cut = start + div_up(at - start, MAX_MATCH) * MAX_MATCH;
        if (cut < min_i32(end, PIECE_BYTES))
            tokens_add_match(&tokens, matches, cut, min_i32(end - cut, MAX_MATCH), 1);
    }
    return tokens;
}

/* What a segment is made of; summed over its pieces. */
typedef struct {
    int literals;
    int sharp_words; /* with a residual beyond about +-16 */
    int rough_bytes; /* unlike both neighbours, which never happens to grey stored as RGB */
} Texture;

PIXEL_FN Texture piece_texture(const uint32_t *words, uint64_t equal_bytes, uint64_t literals)
{
    Texture texture = {count_ones(literals), 0, count_ones(literals & ~equal_bytes & ~equal_bytes >> 1)};
    UNROLL
    for (int w = 0; w < PIECE_WORDS; w++)
        texture.sharp_words += ((words[w] ^ words[w] << 1) & 0xe0e0e0e0) != 0;
    return texture;
}

/* Text and line art are sharp edges between long runs. Grey stored as RGB repeats too: it has few triples. */
PIXEL_FN bool texture_has_repeats(Texture texture, int segment_bytes)
{
    bool is_drawn = texture.literals < segment_bytes * 7 / 8 && texture.sharp_words * 32 > texture.literals;
    bool is_grey = texture.rough_bytes * 128 < texture.literals;
    return texture.literals >= 64 && (is_drawn || is_grey);
}

/* Where a match may start: at a literal with HASH_BYTES of the segment still to come. */
PIXEL_FN uint64_t piece_hashed_bytes(uint64_t literals, int piece, int segment_bytes)
{
    return literals & bits_below(segment_bytes - piece * PIECE_BYTES - HASH_BYTES + 1);
}

PIXEL_FN int hash_bytes(const uint8_t *at)
{
    uint32_t low = at[0] | at[1] << 8 | at[2] << 16 | (uint32_t)at[3] << 24, high = at[4] | at[5] << 8;
    return (int)((low * 0x9e3779b1 + high * 0x85ebca6b) >> (32 - HASH_BITS));
}

/* Roughly what a residual costs as a literal. */
PIXEL_FN int literal_bits_estimate(uint8_t residual)
{
    int size = min_i32(residual, 256 - residual);
    return size ? 4 + highest_one(size) : 2;
}

/* Replaces literals with matches, greedily. `first_seen` gives each hash's first position in the segment,
 * which unlike its latest can be found in parallel. A match stays within the piece's own literals. */
PIXEL_FN void piece_find_repeats(const uint8_t *segment, int segment_bytes, const uint32_t *first_seen,
                                 int piece, Tokens *tokens, Match *matches)
{
    const int match_bits_estimate = 20;
    int base = piece * PIECE_BYTES;
    for (uint64_t left = piece_hashed_bytes(tokens->literals, piece, segment_bytes); left;) {
        int at = lowest_one(left);
        const uint8_t *here = segment + base + at, *there = segment + first_seen[hash_bytes(here)];
        uint64_t blocked = ~(tokens->literals >> at);
        int room = there == here ? 0 : blocked ? lowest_one(blocked) : (int)PIECE_BYTES;
        int length = 0, saved_bits = 0;
        while (length < room && here[length] == there[length])
            saved_bits += literal_bits_estimate(here[length++]);
        if (length >= MIN_MATCH && saved_bits > match_bits_estimate) {
            tokens_add_match(tokens, matches, at, length, (int)(here - there));
            tokens->literals &= ~(bits_below(length) << at);
        }
        left &= tokens->literals & ~bits_below(at + 1);
    }
}

#endif
