/* The blocks are coded into words, which syntax.h spells out. Each plane of a unit has a place of its own.
 * There a block has a BlockHead, and then a word for each of its `eob` levels, in the order of the scan. */
#ifndef KERNELS_CODECS_AVIF_WORDS_H
#define KERNELS_CODECS_AVIF_WORDS_H

#include "kernels/codecs/avif/frame.h"
#include "kernels/codecs/avif/warp.h"

typedef int16_t Word;

enum { HEAD_WORDS = 2 };

typedef struct {
    uint32_t eob : 11, predictor : 6, tx_type : 3, segment : 2;
    uint32_t span_log2 : 2; /* of its side in cells */
    uint32_t is_opaque : 1;
    int32_t cfl_alpha : 6;
} BlockHead;

typedef union {
    BlockHead head;
    Word words[HEAD_WORDS];
} HeadWords;

PIXEL_FN BlockHead head_at(const Word *words)
{
    HeadWords both;
    both.words[0] = words[0];
    both.words[1] = words[1];
    return both.head;
}

/* Those of coeff_base and coeff_br. */
typedef struct {
    int base, br;
} Contexts;

/* A block's magnitudes up to GOLOMB_LEVEL. Zeros follow them, four to a row and then two rows. */
typedef union {
    uint8_t levels[(UNIT_SIDE + 2) * (UNIT_SIDE + 4)];
    uint32_t fours[(UNIT_SIDE + 2) * (UNIT_SIDE + 4) / 4];
} LevelMap;

WARP_FN void map_clear(LevelMap *map, int log2_side)
{
    FOR_LANES (i, ((1 << log2_side) + 2) * ((1 << log2_side) + 4) / 4)
        map->fours[i] = 0;
    warp_sync();
}

PIXEL_FN void map_put(LevelMap *map, int position, int log2_side, int magnitude)
{
    map->levels[position + 4 * (position >> log2_side)] = (uint8_t)min_i32(magnitude, GOLOMB_LEVEL);
}

/* 8.3.2, for TX_CLASS_2D. They are the same for the transposed block. */
PIXEL_FN Contexts contexts_at(const LevelMap *map, int position, int log2_side)
{
    int stride = (1 << log2_side) + 4, x = position & ((1 << log2_side) - 1), y = position >> log2_side;
    const uint8_t *at = map->levels + position + 4 * y;
    int near = at[1] + at[stride] + at[stride + 1];
    int capped = min_i32(at[1], 3) + min_i32(at[stride], 3) + min_i32(at[stride + 1], 3) + min_i32(at[2], 3) +
                 min_i32(at[2 * stride], 3);
    int base = min_i32((capped + 1) >> 1, 4) + 1 + 5 * (x + y >= 2) + 15 * (x + y >= 4);
    int br = min_i32((near + 1) >> 1, 6) + 7 * (position > 0) + 7 * ((x | y) >= 2);
    Contexts contexts = {position ? base : 0, br};
    return contexts;
}

/* The most that a unit takes in one plane. */
PIXEL_FN size_t frame_unit_words(const Frame *frame, int plane)
{
    return HEAD_WORDS * UNIT_CELLS + (UNIT_AREA >> 2 * frame_shift(frame, plane));
}

/* Where a unit's words start. A plane of `plane_count` gives the frame's end. */
PIXEL_FN size_t frame_unit_start(const Frame *frame, int plane, int column, int row)
{
    size_t start = frame->first_word;
    for (int before = 0; before < plane; before++)
        start += frame_unit_words(frame, before) * frame->unit_columns * frame->unit_rows;
    return start + frame_unit_words(frame, plane) * ((size_t)row * frame->unit_columns + column);
}

#endif
