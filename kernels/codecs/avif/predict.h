/* Intra prediction, bit for bit as in section 7.11.2, for square blocks inside the frame. */
#ifndef KERNELS_CODECS_AVIF_PREDICT_H
#define KERNELS_CODECS_AVIF_PREDICT_H

#include "kernels/codecs/avif/frame.h"
#include "kernels/codecs/avif/transform.h"

enum { EDGE_ABOVE, EDGE_LEFT };

/* An edge's sample i lies at EDGE_START + i. The flattest direction reads 2.5 sides along it. */
enum { EDGE_START = 2, EDGE_LENGTH = EDGE_START + 5 * UNIT_SIDE / 2 + 2 };

typedef struct {
    uint8_t plain[2][EDGE_LENGTH];    /* AboveRow and LeftCol, from -1 to twice the side */
    uint8_t filtered[2][EDGE_LENGTH]; /* for the direction in hand */
} Edges;

typedef struct {
    uint8_t angle;
    uint16_t dx, dy;
} Direction;

// clang-format off
/* pAngle, and what 7.11.2.4 takes from Dr_Intra_Derivative for it. */
WARP_TABLE Direction directions[DIRECTIONS] = {
    {36, 90}, {39, 80}, {42, 71}, {45, 64}, {48, 57}, {51, 51}, {54, 45},
    {58, 40}, {61, 35}, {64, 31}, {67, 27}, {70, 23}, {73, 19}, {76, 15},
    {81, 11}, {84, 7}, {87, 3}, {90}, {93, 3, 1023}, {96, 7, 547}, {99, 11, 372},
    {104, 15, 273}, {107, 19, 215}, {110, 23, 178}, {113, 27, 151}, {116, 31, 132}, {119, 35, 116}, {122, 40, 102},
    {126, 45, 90}, {129, 51, 80}, {132, 57, 71}, {135, 64, 64}, {138, 71, 57}, {141, 80, 51}, {144, 90, 45},
    {148, 102, 40}, {151, 116, 35}, {154, 132, 31}, {157, 151, 27}, {160, 178, 23}, {163, 215, 19}, {166, 273, 15},
    {171, 372, 11}, {174, 547, 7}, {177, 1023, 3}, {180}, {183, 0, 3}, {186, 0, 7}, {189, 0, 11},
    {194, 0, 15}, {197, 0, 19}, {200, 0, 23}, {203, 0, 27}, {206, 0, 31}, {209, 0, 35}, {212, 0, 40},
};

/* Sm_Weights_Tx_4x4 to Sm_Weights_Tx_32x32, each at the index of its side. */
WARP_TABLE uint8_t smooth_weights[2 * UNIT_SIDE] = {
    0, 0, 0, 0, 255, 149, 85, 64, 255, 197, 146, 105, 73, 50, 37, 32,
    255, 225, 196, 170, 145, 123, 102, 84, 68, 54, 43, 33, 26, 20, 17, 16,
    255, 240, 225, 210, 196, 182, 169, 157, 145, 133, 122, 111, 101, 92, 83, 74,
    66, 59, 52, 45, 39, 34, 29, 25, 21, 17, 14, 12, 10, 9, 8, 8,
};
// clang-format on

WARP_FN int abs_i32(int value)
{
    return value < 0 ? -value : value;
}

WARP_FN uint8_t clip1(int value)
{
    return (uint8_t)clamp_i32(value, 0, 255);
}

/* 7.11.2.9, for a direction `d` degrees from the edge's normal. */
WARP_FN int edge_strength(int d, bool is_beside_smooth, int n)
{
    if (n <= 3 && is_beside_smooth)
        return n == 2 ? (d >= 40) + (d >= 64) : (d >= 20) + (d >= 48);
    if (n <= 3)
        return d >= (n == 2 ? 56 : 40);
    return n == 5 || is_beside_smooth ? 3 : 1 + (d >= 4) + (d >= 32);
}

/* 7.11.2.10 to 7.11.2.12, for the `count` samples that the direction reads; the last is repeated up to
 * `reach`. Returns 1 if it has doubled them. An edge that is missing from the frame is flat, and so stays as
 * it is. */
WARP_FN int filter_edge(Edges *edges, int which, int corner, int d, bool is_beside_smooth, int count,
                        int reach, int n)
{
    const uint8_t *from = edges->plain[which] + EDGE_START;
    uint8_t *to = edges->filtered[which] + EDGE_START;
    if (d < 40 && n + is_beside_smooth <= 3) {
        FOR_LANES (at, count + 1) {
            int i = at - 1, last = count - 1;
            int sum = 9 * (from[i] + from[min_i32(i + 1, last)]) - from[max_i32(i - 1, -1)] -
                      from[min_i32(i + 2, last)];
            to[2 * i] = from[i];
            to[2 * i + 1] = clip1(round2(sum, 4));
        }
        return 1;
    }
    int strength = edge_strength(d, is_beside_smooth, n);
    int outer = strength == 3 ? 2 : 0, inner = digit_of(0x4540, strength), middle = 16 - 2 * (outer + inner);
    FOR_LANES (at, reach + 1) {
        int i = min_i32(at - 1, count - 1), sum = 0;
        WARP_UNROLL
        for (int tap = -2; tap <= 2; tap++)
            sum += (tap == 0  ? middle
                    : tap & 1 ? inner
                              : outer) *
                   (i + tap < 0 ? corner : from[min_i32(i + tap, count - 1)]);
        to[at - 1] = (uint8_t)(i < 0 ? corner : round2(sum, 4));
    }
    return 0;
}

/* `place` has 6 fraction bits. */
WARP_FN uint8_t along_edge(const uint8_t *edge, int place)
{
    int base = place >> 6, shift = place >> 1 & 31;
    return (uint8_t)round2(edge[base] * (32 - shift) + edge[base + 1] * shift, 5);
}

/* 7.11.2.4, for any angle but 90 and 180. */
WARP_FN void predict_slanted(Edges *edges, Direction direction, bool is_beside_smooth, uint8_t *out, int n)
{
    const uint8_t *above = edges->filtered[EDGE_ABOVE] + EDGE_START,
                  *left = edges->filtered[EDGE_LEFT] + EDGE_START;
    int side = 1 << n, angle = direction.angle, dx = direction.dx, dy = direction.dy;
    int corner = edges->plain[EDGE_ABOVE][EDGE_START - 1];
    if (angle < 90) {
        int up = filter_edge(edges, EDGE_ABOVE, corner, 90 - angle, is_beside_smooth, 2 * side,
                             5 * side / 2 + 1, n);
        FOR_SAMPLES (x, y, n)
            out[(y << n) + x] =
                up ? along_edge(above + 2 * x, 2 * (y + 1) * dx) : along_edge(above + x, (y + 1) * dx);
    } else if (angle > 180) {
        int up = filter_edge(edges, EDGE_LEFT, corner, angle - 180, is_beside_smooth, 2 * side, 2 * side, n);
        FOR_SAMPLES (y, x, n)
            out[(y << n) + x] =
                up ? along_edge(left + 2 * y, 2 * (x + 1) * dy) : along_edge(left + y, (x + 1) * dy);
    } else {
        if (n >= 4) /* 7.11.2.7 */
            corner = round2(5 * (edges->plain[EDGE_ABOVE][EDGE_START] + edges->plain[EDGE_LEFT][EDGE_START]) +
                                6 * corner,
                            4);
        int above_scale =
            1 + filter_edge(edges, EDGE_ABOVE, corner, angle - 90, is_beside_smooth, side, side + 1, n);
        int left_scale =
            1 + filter_edge(edges, EDGE_LEFT, corner, 180 - angle, is_beside_smooth, side, side + 1, n);
        FOR_SAMPLES (x, y, n) {
            int on_above = 64 * x - (y + 1) * dx, on_left = 64 * y - (x + 1) * dy;
            out[(y << n) + x] =
                along_edge(above, on_above >= -64 ? on_above * above_scale
                                                  : on_left * left_scale + 64 * (int)(left - above));
        }
    }
}

/* 7.11.2.6. SMOOTH_V_PRED and SMOOTH_H_PRED count one of SMOOTH_PRED's two blends twice. */
WARP_FN void predict_smooth(const uint8_t *above, const uint8_t *left, int predictor, uint8_t *out, int n)
{
    const uint8_t *weights = smooth_weights + (1 << n);
    int bottom = left[(1 << n) - 1], right = above[(1 << n) - 1];
    int down = predictor == PREDICT_SMOOTH ? 1 : predictor == PREDICT_SMOOTH_V ? 2 : 0;
    FOR_SAMPLES (x, y, n) {
        int vertical = 256 * bottom + weights[y] * (above[x] - bottom);
        int horizontal = 256 * right + weights[x] * (left[y] - right);
        out[(y << n) + x] = (uint8_t)round2(down * vertical + (2 - down) * horizontal, 9);
    }
}

/* 7.11.2.2 */
WARP_FN uint8_t paeth(int above, int left, int corner)
{
    int p_left = abs_i32(above - corner), p_top = abs_i32(left - corner),
        p_corner = abs_i32(above + left - 2 * corner);
    return (uint8_t)(p_left <= min_i32(p_top, p_corner) ? left : p_top <= p_corner ? above : corner);
}

WARP_FN void predict_sized(Edges *edges, int predictor, bool is_beside_smooth, uint8_t *out, int n)
{
    const uint8_t *above = edges->plain[EDGE_ABOVE] + EDGE_START,
                  *left = edges->plain[EDGE_LEFT] + EDGE_START;
    if (predictor == PREDICT_DOWN) {
        FOR_SAMPLES (x, y, n)
            out[(y << n) + x] = above[x];
    } else if (predictor == PREDICT_ACROSS) {
        FOR_SAMPLES (x, y, n)
            out[(y << n) + x] = left[y];
    } else if (predictor < DIRECTIONS) {
        predict_slanted(edges, directions[predictor], is_beside_smooth, out, n);
    } else if (predictor == PREDICT_PAETH) {
        int corner = above[-1];
        FOR_SAMPLES (x, y, n)
            out[(y << n) + x] = paeth(above[x], left[y], corner);
    } else {
        predict_smooth(above, left, predictor, out, n);
    }
}

/* For any predictor but DC and CfL. `is_beside_smooth` is the filter type of 7.11.2.8. */
WARP_ROUTINE void predict_from_edges(Edges *edges, int predictor, bool is_beside_smooth, uint8_t *out,
                                     int log2_side)
{
    WITH_HELPFUL_SIDE(log2_side, predict_sized, edges, predictor, is_beside_smooth, out);
}

/* 7.11.2.5 */
WARP_FN int predict_dc(const Edges *edges, bool has_above, bool has_left, int n)
{
    int sum = 0;
    FOR_LANES (i, 1 << n)
        sum += has_above * edges->plain[EDGE_ABOVE][EDGE_START + i] +
               has_left * edges->plain[EDGE_LEFT][EDGE_START + i];
    return has_above || has_left ? round2(warp_sum(sum), n + (has_above && has_left)) : 128;
}

/* 7.11.5. `luma` has 3 fraction bits, and its mean is taken away. */
WARP_FN uint8_t predict_from_luma(int dc, int alpha, int luma)
{
    int scaled = alpha * luma;
    return clip1(dc + ((scaled + 32 - (scaled < 0)) >> 6));
}

#endif
