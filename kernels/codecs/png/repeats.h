/* Matches beyond runs, for the segments that repay the search: drawings, and photographs whose channels move
 * together, as they do in grey and after JPEG has flattened the colour. A pixel is compared with the latest
 * earlier ones that hash alike over 4 bytes, 8 (in RGB, 3 and 6) and HASHED_BYTES. The latest matters: a
 * common pixel then gets a short distance. */
#ifndef KERNELS_CODECS_PNG_REPEATS_H
#define KERNELS_CODECS_PNG_REPEATS_H

#include <string.h>

#include "kernels/codecs/png/tokens.h"

#ifdef __CUDA_ARCH__
#define ROLLED _Pragma("unroll 1")
#else
#define ROLLED
#endif

enum {
    HASH_BITS = 11,
    LINKS = 3,
    HASHED_BYTES = 16, /* at most */
    CHAIN_LINKS = 6,   /* further places with the longest hash that a pixel is compared with */
    DRAWN_SPAN = 4,    /* pieces that a drawing's match may cover; they are one thread's work */
    FIRST_POSITION =
        SEGMENT_BYTES + 1, /* of a segment's first byte; the one before starts at 1, and 0 is none */
    LINK_BATCH = 32,       /* cells that look back together, and so do not see each other: a warp's */
    LOOK_BYTES = 16,       /* the stream must be readable this far past its end */
    BIT_PARTS = 4,         /* costs are in quarters of a bit */
    MATCH_BITS = 7,        /* what a match costs, beyond the logarithm of its distance */
};

/* What a segment's literals are made of. Its pieces add up the first three, and its symbols the last. */
typedef struct {
    int literals;
    int sharp_words;   /* with a residual beyond about +-16 */
    int echoes;        /* literals that equal the byte before */
    int count_squares; /* divided by `literals`, the echoes that chance would give */
} Texture;

PIXEL_FN Texture piece_texture(const uint32_t *words, uint64_t equal_bytes, uint64_t literals)
{
    Texture texture = {count_ones(literals), 0, count_ones(literals & equal_bytes), 0};
    UNROLL
    for (int w = 0; w < PIECE_WORDS; w++)
        texture.sharp_words += ((words[w] ^ words[w] << 1) & 0xe0e0e0e0) != 0;
    return texture;
}

/* Sharp edges between runs. */
PIXEL_FN bool texture_has_edges(Texture texture, int segment_bytes)
{
    return texture.literals >= PIECE_BYTES && texture.literals < segment_bytes * 7 / 8 &&
           texture.sharp_words * 32 > texture.literals;
}

/* Text and line art are mostly runs. Their short ones are better left inside the matches of whole letters. */
PIXEL_FN bool texture_is_drawn(Texture texture, int segment_bytes)
{
    return texture_has_edges(texture, segment_bytes) && texture.literals < segment_bytes * 5 / 8;
}

/* With fewer echoes than this, the search saves a photograph under 2%. Alpha hides them, so it counts as
 * having them. */
PIXEL_FN bool texture_has_echoes(Texture texture, PngRows rows)
{
    if (texture.literals < PIECE_BYTES)
        return false;
    int by_chance = texture.count_squares / texture.literals;
    return rows.pixel_bytes % 2 == 0 ||
           texture.echoes > max_i32(texture.literals / 3, by_chance * 3 / 2 + texture.literals * 2 / 9);
}

PIXEL_FN int log2_in_parts(uint32_t value)
{
    int whole = highest_one(value | 1);
    return BIT_PARTS * whole + (value * BIT_PARTS >> whole) % BIT_PARTS;
}

/* Of a literal that occurs `count` times in the segment. */
PIXEL_FN uint8_t literal_cost(uint32_t count, Texture texture)
{
    return (uint8_t)max_i32(log2_in_parts(texture.literals) - log2_in_parts(count), BIT_PARTS / 2);
}

/* A segment has a cell for every 1, 2 or 4 bytes, in which at most one pixel starts. */
typedef struct __attribute__((aligned(8))) {
    uint16_t position;
    uint16_t links[LINKS]; /* first the pixel's hashes, then the earlier positions that they lead to */
} Cell;

PIXEL_FN int cell_shift(PngRows rows)
{
    return rows.pixel_bytes / 2;
}

/* `segment` is word-aligned; `at` may be negative. */
PIXEL_FN uint64_t load_eight(const uint8_t *segment, int at)
{
#ifdef __CUDA_ARCH__
    const uint32_t *words = (const uint32_t *)segment + (at >> 2);
    return (uint64_t)__funnelshift_r(words[1], words[2], 8 * at) << 32 |
           __funnelshift_r(words[0], words[1], 8 * at);
#else
    uint64_t bytes;
    memcpy(&bytes, segment + at, sizeof bytes);
    return bytes;
#endif
}

/* The literals that start a pixel and have HASHED_BYTES of the segment to come. A row that begins within the
 * piece is out of step until the next, which costs only a few matches. */
PIXEL_FN uint64_t piece_match_starts(PngRows rows, int segment, int piece, uint64_t literals)
{
    int step = rows.pixel_bytes;
    uint32_t in_row = ((uint32_t)segment * SEGMENT_BYTES + piece * PIECE_BYTES) % (rows.row_bytes + 1);
    uint64_t every_step = step == 3 ? 0x9249249249249249 : UINT64_MAX / bits_below(step);
    return literals & every_step << (step + 1 - in_row % step) % step &
           bits_below(png_segment_bytes(rows, segment) - piece * PIECE_BYTES - HASHED_BYTES + 1);
}

PIXEL_FN uint64_t scramble(uint64_t bytes)
{
    return bytes * 0x9e3779b97f4a7c15;
}

PIXEL_FN uint16_t hash_of(uint64_t bytes)
{
    return (uint16_t)(scramble(bytes) >> (64 - HASH_BITS));
}

PIXEL_FN Cell cell_at(PngRows rows, const uint8_t *segment, int at)
{
    int pixel_bits = rows.pixel_bytes == 3 ? 24 : 32;
    uint64_t near = load_eight(segment, at), all = near;
    for (int i = 8; i < HASHED_BYTES; i += 8)
        all = (scramble(all) >> 29) + scramble(all) + load_eight(segment, at + i);
    Cell cell = {(uint16_t)(FIRST_POSITION + at),
                 {hash_of(near << (64 - pixel_bits)), hash_of(near << (64 - 2 * pixel_bits)), hash_of(all)}};
    return cell;
}

/* A drawing also looks into the group's previous segment, since one holds barely a line of text. These are
 * the places to note in a piece of that one: its pixels, but for stretches of zeros. */
PIXEL_FN uint64_t earlier_piece_starts(PngRows rows, const uint8_t *segment, int index, int piece)
{
    if (index % GROUP_SEGMENTS == 0)
        return 0;
    uint64_t inked = 0;
    for (int i = 0; i < PIECE_BYTES; i += 8)
        inked |= load_eight(segment, piece * PIECE_BYTES + i - SEGMENT_BYTES) ? (uint64_t)255 << i : 0;
    return piece_match_starts(rows, index - 1, piece, inked | inked >> 8);
}

/* For each hash, the latest position so far. Starts as zeros. */
typedef struct {
    uint32_t at[LINKS][1 << HASH_BITS];
} Latest;

/* What the search of a segment reads. A GPU has the segment's own bytes in a copy, in which each piece is
 * followed by `overlap` bytes of the next, so that threads a piece apart use different banks. */
typedef struct {
    const uint8_t *segment, *copy;
    int overlap;
    const uint64_t *starts; /* see piece_match_starts() */
    const Cell *cells;
    int cell_shift;
    const uint8_t *costs; /* of each literal */
} Haystack;

PIXEL_FN uint64_t eight_of_copy(const Haystack *in, unsigned at)
{
    return load_eight(in->copy + at / PIECE_BYTES * in->overlap, (int)at);
}

PIXEL_FN int match_length(const Haystack *in, int at, int link, int room)
{
    int length = 0;
    for (uint64_t change = 0; link && !change && length < room;) {
        int there = link - FIRST_POSITION + length;
        change = eight_of_copy(in, at + length) ^
                 (there < 0 ? load_eight(in->segment, there) : eight_of_copy(in, there));
        length += change ? (int)((unsigned)lowest_one(change) / 8) : 8;
    }
    return min_i32(length, room);
}

/* Four at a time, since most matches add one pixel to the last. */
PIXEL_FN int literals_cost(const Haystack *in, int at, int end)
{
    int cost = 0;
    ROLLED
    for (; at < end; at += 4) {
        uint32_t bytes = (uint32_t)eight_of_copy(in, at);
        UNROLL
        for (int i = 0; i < 4; i++)
            cost += in->costs[bytes >> 8 * i & 255] & -(at + i < end);
    }
    return cost;
}

/* The literals in a row from `at` on, as far as a match or the span, which ends at piece `end`, can go. */
PIXEL_FN int match_room(const Tokens *tokens, int at, int end)
{
    int piece = at / PIECE_BYTES, ones = low_ones(tokens[piece].literals | bits_below(at % PIECE_BYTES));
    while (ones == PIECE_BYTES && piece + 1 < end)
        ones = low_ones(tokens[++piece].literals);
    return piece * PIECE_BYTES + ones - at;
}

/* The best match so far, and the costs of the literals up to the longest. */
typedef struct {
    int gain, length, distance;
    int longest, saved;
} Repeat;

/* Places come nearest first, so one that matches less far than an earlier cannot win. */
PIXEL_FN void repeat_try(Repeat *best, const Haystack *in, int at, int link, int room)
{
    int length = match_length(in, at, link, room), distance = FIRST_POSITION + at - link;
    if (length < max_i32(best->longest, MIN_MATCH))
        return;
    best->saved += literals_cost(in, at + best->longest, at + length);
    best->longest = length;
    int gain = best->saved - BIT_PARTS * (MATCH_BITS + highest_one(distance));
    if (gain > best->gain)
        best->gain = gain, best->length = length, best->distance = distance;
}

/* Replaces literals with matches, greedily, in the span of pieces [first, end). `tokens` and `matches` are
 * the segment's. A match stays within the span's literals. */
PIXEL_FN void span_find_repeats(const Haystack *in, int first, int end, Tokens *tokens, Match *matches)
{
    bool is_drawn = end - first > 1;
    for (int piece = first; piece < end; piece++) {
        for (uint64_t left = in->starts[piece] & tokens[piece].literals; left;
             left &= tokens[piece].literals & (left - 1)) {
            int at = piece * PIECE_BYTES + lowest_one(left), room = match_room(tokens, at, end);
            Cell cell = in->cells[at >> in->cell_shift];
            Repeat best = {0, 0, 0, 0, 0};
            if (is_drawn && at)
                repeat_try(&best, in, at, FIRST_POSITION + at - 1, room);
            UNROLL
            for (int i = 0; i < LINKS; i++)
                repeat_try(&best, in, at, cell.links[i], room);
            int link = cell.links[LINKS - 1];
            ROLLED
            for (int i = 0; is_drawn && i < CHAIN_LINKS && link >= FIRST_POSITION && best.longest < room;
                 i++) {
                link = in->cells[(link - FIRST_POSITION) >> in->cell_shift].links[LINKS - 1];
                repeat_try(&best, in, at, link, room);
            }
            if (!best.length)
                continue;
            tokens_add_match(&tokens[piece], matches + piece * PIECE_PAIRS, at % PIECE_BYTES, best.length,
                             best.distance);
            for (int p = piece, from = at % PIECE_BYTES; from + best.length > 0; p++, from -= PIECE_BYTES)
                tokens[p].literals &= ~bits_below(from + best.length) | bits_below(from);
        }
    }
}

#endif
