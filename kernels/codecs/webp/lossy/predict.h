/* VP8's predictions of a square from the decoded samples around it (RFC 6386, section 12). */
#ifndef KERNELS_CODECS_WEBP_LOSSY_PREDICT_H
#define KERNELS_CODECS_WEBP_LOSSY_PREDICT_H

#include "kernels/codecs/webp/lossy/lanes.h"

/* What a decoder takes for the samples outside the frame. */
enum { ABOVE_FRAME = 127, LEFT_OF_FRAME = 129 };

/* One plane of a macroblock as a decoder has it before filtering. Row 0 and column 0 are its neighbours'.
 * Luma has four more columns: rows 0, 4, 8 and 12 all have there what lies above and right of the macroblock.
 */
typedef struct {
    Samples at[1 + MACROBLOCK_SIDE][1 + MACROBLOCK_SIDE + 4];
} Canvas;

/* What MODE_DC predicts. `side` is 8 or 16. It leaves out an edge of the frame. */
INLINE_FN Lanes mean_of_edges(const Canvas *canvas, int side, Lanes has_above, Lanes has_left)
{
    Lanes above = all(0), left = all(0);
    for (int i = 1; i <= side; i++)
        above += canvas->at[0][i], left += canvas->at[i][0];
    Lanes sum = pick(has_above, above, left) + pick(has_left, left, above);
    return pick(has_above | has_left, (sum + side) >> (side == 8 ? 4 : 5), all(128));
}

/* One block's share of a whole plane's prediction, which in every mode is a column's value plus a row's. */
INLINE_FN void predict_whole(const Canvas *canvas, BlockPlace place, Lanes mode, Lanes mean,
                             Block *prediction)
{
    Lanes base = pick(mode == all(MODE_DC), mean, pick(mode == all(MODE_PLANE), -canvas->at[0][0], all(0)));
    Lanes columns[4], rows[4];
    UNROLL
    for (int i = 0; i < 4; i++) {
        columns[i] = base + pick((mode & (int)MODE_DOWN) != 0, canvas->at[0][1 + place.x + i], all(0));
        rows[i] = pick((mode & (int)MODE_ACROSS) != 0, canvas->at[1 + place.y + i][0], all(0));
    }
    UNROLL
    for (int i = 0; i < BLOCK_SIZE; i++)
        prediction->at[i] = clamp_sample(columns[i % 4] + rows[i / 4]);
}

/* The block mode that a whole plane's mode stands for in its neighbours' contexts. */
INLINE_FN Lanes block_mode_like(Lanes mode)
{
    return pick(mode == all(MODE_PLANE), all(BLOCK_PLANE),
                pick(mode == all(MODE_DC), all(BLOCK_DC), mode + 1));
}

/* Every mode of one block picks from these values. Its edge runs up the four samples to the left, through the
 * corner, and along the eight above. Taps 0 to 12 are the edge smoothed by 1-2-1, and 13 to 21 the means of
 * its first neighbouring pairs. */
enum { EDGE_LENGTH = 13, TAP_PAIRS = 13, TAP_LOWEST = 22, TAP_MEAN = 23, TAP_PLANE = 24, TAP_COUNT = 40 };

INLINE_FN int tap_of(int mode, int sample)
{
    static const uint8_t taps[BLOCK_MODE_COUNT][BLOCK_SIZE] = {
        {23, 23, 23, 23, 23, 23, 23, 23, 23, 23, 23, 23, 23, 23, 23, 23}, /* BLOCK_DC */
        {24, 25, 26, 27, 28, 29, 30, 31, 32, 33, 34, 35, 36, 37, 38, 39}, /* BLOCK_PLANE */
        {5, 6, 7, 8, 5, 6, 7, 8, 5, 6, 7, 8, 5, 6, 7, 8},                 /* BLOCK_DOWN */
        {3, 3, 3, 3, 2, 2, 2, 2, 1, 1, 1, 1, 0, 0, 0, 0},                 /* BLOCK_ACROSS */
        {4, 5, 6, 7, 3, 4, 5, 6, 2, 3, 4, 5, 1, 2, 3, 4},                 /* BLOCK_RIGHT_DOWN */
        {17, 18, 19, 20, 4, 5, 6, 7, 3, 17, 18, 19, 2, 4, 5, 6},          /* BLOCK_STEEP_RIGHT */
        {6, 7, 8, 9, 7, 8, 9, 10, 8, 9, 10, 11, 9, 10, 11, 12},           /* BLOCK_LEFT_DOWN */
        {18, 19, 20, 21, 6, 7, 8, 9, 19, 20, 21, 10, 7, 8, 9, 11},        /* BLOCK_STEEP_LEFT */
        {16, 4, 5, 6, 15, 3, 16, 4, 14, 2, 15, 3, 13, 1, 14, 2},          /* BLOCK_SHALLOW_DOWN */
        {15, 2, 14, 1, 14, 1, 13, 0, 13, 0, 22, 22, 22, 22, 22, 22},      /* BLOCK_SHALLOW_UP */
    };
    return taps[mode][sample];
}

INLINE_FN Lanes edge_at(const Canvas *canvas, BlockPlace place, int index)
{
    int i = clamp_i32(index, 0, EDGE_LENGTH - 1);
    return canvas->at[place.y + max_i32(4 - i, 0)][place.x + max_i32(i - 4, 0)];
}

/* Called for each `i` below BLOCK_SIZE, it fills all taps. */
INLINE_FN void make_taps(const Canvas *canvas, BlockPlace place, int i, Samples *taps)
{
    Lanes own = edge_at(canvas, place, i), next = edge_at(canvas, place, i + 1);
    if (i < EDGE_LENGTH)
        taps[i] = (edge_at(canvas, place, i - 1) + 2 * own + next + 2) >> 2;
    if (i < TAP_LOWEST - TAP_PAIRS)
        taps[TAP_PAIRS + i] = (own + next + 1) >> 1;
    taps[TAP_PLANE + i] = clamp_sample(edge_at(canvas, place, 5 + i % 4) + edge_at(canvas, place, 3 - i / 4) -
                                       edge_at(canvas, place, 4));
    if (i > 0)
        return;
    Lanes sum = all(4);
    UNROLL
    for (int j = 0; j < 4; j++)
        sum += edge_at(canvas, place, j) + edge_at(canvas, place, 5 + j);
    taps[TAP_LOWEST] = own;
    taps[TAP_MEAN] = sum >> 3;
}

#endif
