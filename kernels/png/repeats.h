/* Matches beyond runs, for the segments that repay the search: drawings, and photographs whose channels move
 * together, as they do in grey and after JPEG has flattened the colour. A pixel is compared with the latest
 * earlier one that hashes alike, and with the latest that does so together with its successor. The latest
 * matters: a common pixel then gets a short distance. */
#ifndef KERNELS_PNG_REPEATS_H
#define KERNELS_PNG_REPEATS_H

#include <string.h>

#include "kernels/png/tokens.h"

enum {
    HASH_BITS = 11,
    LINK_BATCH = 32, /* cells that look back together, and so do not see each other: a warp's */
    LOOK_BYTES = 16, /* the stream must be readable this far past its end */
    BIT_PARTS = 4,   /* costs are in quarters of a bit */
    MATCH_BITS = 7,  /* what a match costs, beyond the logarithm of its distance */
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

/* Text and line art are sharp edges between long runs. Alpha hides the echoes, so it always gets a search. */
PIXEL_FN bool texture_has_repeats(Texture texture, PngRows rows, int segment_bytes)
{
    if (texture.literals < PIECE_BYTES)
        return false;
    bool is_drawn = texture.literals < segment_bytes * 7 / 8 && texture.sharp_words * 32 > texture.literals;
    int by_chance = texture.count_squares / texture.literals;
    bool has_echoes = texture.echoes > max_i32(by_chance * 5 / 2, texture.literals / 4);
    return is_drawn || has_echoes || rows.pixel_bytes % 2 == 0;
}

PIXEL_FN int log2_in_parts(uint32_t value)
{
    int whole = highest_one(value | 1);
    return BIT_PARTS * whole + (value * BIT_PARTS >> whole) % BIT_PARTS;
}

/* Of a literal that occurs `count` times in the segment. */
PIXEL_FN uint8_t literal_cost(uint32_t count, Texture texture)
{
    return (uint8_t)(log2_in_parts(texture.literals) - log2_in_parts(count));
}

/* A segment has a cell for every 1, 2 or 4 bytes, in which at most one pixel starts. It first holds that
 * pixel's hashes, then the earlier positions that they lead to, each plus 1. An unused cell is all 0. */
typedef union __attribute__((aligned(4))) {
    struct {
        uint32_t of_one : HASH_BITS, of_two : HASH_BITS, position_bits : 2, is_used : 1;
    } hash;
    uint16_t links[2];
    uint32_t all;
} Cell;

PIXEL_FN int cell_shift(PngRows rows)
{
    return rows.pixel_bytes / 2;
}

/* `segment` is 8-byte aligned. */
PIXEL_FN uint64_t load_eight(const uint8_t *segment, int at)
{
#ifdef __CUDA_ARCH__
    const uint64_t *pair = (const uint64_t *)segment + at / 8;
    return pair[0] >> at % 8 * 8 | pair[1] << 1 << (63 - at % 8 * 8);
#else
    uint64_t bytes;
    memcpy(&bytes, segment + at, sizeof bytes);
    return bytes;
#endif
}

/* The literals that start a pixel and have eight bytes of the segment to come. A row that begins within the
 * piece is out of step until the next, which costs only a few matches. */
PIXEL_FN uint64_t piece_match_starts(PngRows rows, int segment, int piece, uint64_t literals)
{
    int step = rows.pixel_bytes;
    uint32_t in_row = ((uint32_t)segment * SEGMENT_BYTES + piece * PIECE_BYTES) % (rows.row_bytes + 1);
    uint64_t every_step = step == 3 ? 0x9249249249249249 : UINT64_MAX / bits_below(step);
    return literals & every_step << (step + 1 - in_row % step) % step &
           bits_below(png_segment_bytes(rows, segment) - piece * PIECE_BYTES - 7);
}

PIXEL_FN uint32_t hash_of(uint64_t bytes, int count)
{
    return (uint32_t)((bytes << (64 - 8 * count)) * 0x9e3779b97f4a7c15 >> (64 - HASH_BITS));
}

PIXEL_FN void piece_hash(PngRows rows, const uint8_t *segment, int piece, uint64_t starts, Cell *cells)
{
    int shift = cell_shift(rows), unit = max_i32(rows.pixel_bytes, MIN_MATCH);
    for (int i = 0; i < PIECE_BYTES >> shift; i++)
        cells[(piece * PIECE_BYTES >> shift) + i].all = 0;
    for (; starts; starts &= starts - 1) {
        int at = piece * PIECE_BYTES + lowest_one(starts);
        uint64_t bytes = load_eight(segment, at);
        Cell cell = {{hash_of(bytes, unit), hash_of(bytes, 2 * unit), at & 3u, 1}};
        cells[at >> shift] = cell;
    }
}

/* For each hash, the latest position so far, plus 1. Starts as zeros. */
typedef struct {
    uint32_t of_one[1 << HASH_BITS], of_two[1 << HASH_BITS];
} Latest;

PIXEL_FN Cell cell_links(Cell cell, const Latest *latest)
{
    Cell linked;
    linked.all = latest->of_one[cell.hash.of_one] | latest->of_two[cell.hash.of_two] << 16;
    return linked;
}

/* What the cell puts into Latest; 0 if it is unused. */
PIXEL_FN uint32_t cell_mark(Cell cell, int index, PngRows rows)
{
    return cell.hash.is_used ? (index << cell_shift(rows) | cell.hash.position_bits) + 1 : 0;
}

PIXEL_FN int match_length(const uint8_t *segment, int at, int link, int room)
{
    int length = 0;
    for (uint64_t change = 0; link && !change && length < room;) {
        change = load_eight(segment, at + length) ^ load_eight(segment, link - 1 + length);
        length += change ? lowest_one(change) / 8 : 8;
    }
    return min_i32(length, room);
}

/* Replaces literals with matches, greedily. A match stays within the piece's own literals. */
PIXEL_FN void piece_find_repeats(PngRows rows, const uint8_t *segment, int piece, uint64_t starts,
                                 const Cell *cells, const uint8_t *costs, Tokens *tokens, Match *matches)
{
    while (starts) {
        int in_piece = lowest_one(starts), at = piece * PIECE_BYTES + in_piece;
        uint64_t blocked = ~(tokens->literals >> in_piece);
        int room = blocked ? lowest_one(blocked) : (int)PIECE_BYTES;
        Cell cell = cells[at >> cell_shift(rows)];
        int length = 0, saved = 0, best_gain = 0, best_length = 0, best_distance = 0;
        UNROLL
        for (int i = 0; i < 2; i++) {
            int reach = match_length(segment, at, cell.links[i], room), distance = at + 1 - cell.links[i];
            for (; length < reach; length++)
                saved += costs[segment[at + length]];
            int gain = saved - BIT_PARTS * (MATCH_BITS + highest_one(distance));
            if (reach == length && length >= MIN_MATCH && gain > best_gain)
                best_gain = gain, best_length = length, best_distance = distance;
        }
        if (best_length) {
            tokens_add_match(tokens, matches, in_piece, best_length, best_distance);
            tokens->literals &= ~(bits_below(best_length) << in_piece);
        }
        starts &= tokens->literals & (starts - 1);
    }
}

#endif
