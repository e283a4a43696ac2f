/* One AV1 frame as it is planned: the colour of a picture, or its alpha.
 *
 * A frame is divided into units of 32x32 pixels, a unit into square blocks of 8 to 32, and a block has one
 * transform in each plane. A cell is the place of the smallest block. No block crosses the frame's edge,
 * which AV1 rounds up to whole cells. */
#ifndef KERNELS_CODECS_AVIF_FRAME_H
#define KERNELS_CODECS_AVIF_FRAME_H

#include "kernels/codecs/avif/symbols.h"

enum {
    CELL_LOG2 = 3,
    UNIT_LOG2 = 5,
    CELL_SIDE = 1 << CELL_LOG2,
    UNIT_SIDE = 1 << UNIT_LOG2,
    UNIT_AREA = UNIT_SIDE * UNIT_SIDE,
    UNIT_SPAN = UNIT_SIDE / CELL_SIDE, /* in cells */
    UNIT_CELLS = UNIT_SPAN * UNIT_SPAN,
    SUPERBLOCK_SPAN = 2 * UNIT_SPAN,
};

/* A block's segment gives it one of these quantisers. */
enum { SEGMENTS = 4 };

/* Tiles along one axis (5.9.15). */
typedef struct {
    int min_log2, log2, max_log2; /* TileColsLog2 or TileRowsLog2, and its bounds */
    int units;                    /* the length of each but the last */
    int count;
} Tiling;

/* The decoder's filters, which no prediction reads. Zeroed, they are off. */
typedef struct {
    int level[PLANE_TYPES];           /* of deblocking */
    int cdef_primary, cdef_secondary; /* in all planes; the second only beside the first */
} LoopFilters;

typedef struct {
    int width, height;
    int plane_count;
    int subsampling; /* 1 for 4:2:0 */
    bool is_alpha, is_thorough;
    int cell_columns, cell_rows, unit_columns, unit_rows;
    Tiling across, down;

    int base_q_idx, segment_q_idx[SEGMENTS];
    bool has_matrices;
    int dc_delta[MAX_PLANES], ac_delta[MAX_PLANES];
    LoopFilters filters;

    uint32_t model, cdfs;    /* their places among the program's tables */
    size_t first_word;       /* of its coded blocks */
    size_t first_coded_tile; /* its byte in the output of a GPU, after all words; 0 without a GPU */
} Frame;

PIXEL_FN int frame_shift(const Frame *frame, int plane)
{
    return plane ? frame->subsampling : 0;
}

PIXEL_FN int frame_tiles(const Frame *frame)
{
    return frame->across.count * frame->down.count;
}

/* A cell's place in the coding order of its superblock or unit, and back. */
PIXEL_FN int cell_order(int x, int y)
{
    return (x & 1) | (y & 1) << 1 | (x & 2) << 1 | (y & 2) << 2 | (x & 4) << 2 | (y & 4) << 3;
}

PIXEL_FN int cell_x_of(int order)
{
    return (order & 1) | (order >> 1 & 2) | (order >> 2 & 4);
}

PIXEL_FN int cell_y_of(int order)
{
    return cell_x_of(order >> 1);
}

#endif
