/* What the search decides for each square of 16 by 16 pixels, and symbols.h writes. */
#ifndef KERNELS_CODECS_WEBP_LOSSY_MACROBLOCK_H
#define KERNELS_CODECS_WEBP_LOSSY_MACROBLOCK_H

#include "kernels/codecs/webp/lossy/tables.h"

/* Each has a coarser quantiser than the one before. */
enum { SEGMENT_FLAT, SEGMENT_SMOOTH, SEGMENT_DETAILED, SEGMENT_BUSY, SEGMENT_COUNT };

enum { YCBCR_PLANES = 3 };

/* Blocks have 4 by 4 samples: 16 of luma, 4 of each chroma plane, and one of the luma blocks' means. */
enum { BLOCK_SIZE = 16, FIRST_CB = 16, FIRST_CR = 20, MEANS_BLOCK = 24, BLOCK_COUNT = 25 };

/* Where a block lies: its plane, that plane's side in a macroblock, and its first sample there. */
typedef struct {
    int plane, side, x, y;
} BlockPlace;

INLINE_FN BlockPlace place_of(int block)
{
    BlockPlace luma = {0, 16, block % 4 * 4, block / 4 * 4};
    BlockPlace chroma = {block / 4 - 3, 8, block % 2 * 4, block % 4 / 2 * 4};
    return block < FIRST_CB ? luma : chroma;
}

typedef struct {
    uint8_t ends[BLOCK_COUNT];     /* past each block's last level that is not 0 */
    uint8_t block_modes[FIRST_CB]; /* unless it is split, those that luma_mode stands for */
    uint8_t luma_mode, chroma_mode;
    bool is_split; /* each luma block has its own mode, and there is no block of means */
    bool is_empty; /* all levels are 0 */
    bool has_means_left, has_means_above; /* whether the nearest block of means that way has a level */
} Choices;

typedef struct __attribute__((aligned(16))) {
    union {
        uint32_t source[MEANS_BLOCK][4]; /* before the search: rows of samples, the first one lowest */
        int16_t levels[BLOCK_COUNT][BLOCK_SIZE]; /* after it: in the order of writing */
    };
    uint32_t hidden; /* a bit for each block that no one will see */
    int16_t grade;   /* of its detail */
    bool is_drawn;
    uint8_t segment;
    Choices chosen; /* zeros outside the frame */
} Macroblock;

/* The macroblocks that are coded. Those above the first row and left of the first column may be read. */
typedef struct {
    int columns, rows, stride;
    Macroblock *macroblocks;
} Frame;

INLINE_FN Macroblock *macroblock_at(const Frame *frame, int column, int row)
{
    return frame->macroblocks + (ptrdiff_t)row * frame->stride + column;
}

#endif
