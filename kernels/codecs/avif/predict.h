/* Intra prediction, bit for bit as in section 7.11.2, for square blocks inside the frame. */
#ifndef KERNELS_CODECS_AVIF_PREDICT_H
#define KERNELS_CODECS_AVIF_PREDICT_H

#include <stdalign.h>

#include "kernels/codecs/avif/frame.h"
#include "kernels/codecs/avif/transform.h"

enum { EDGE_ABOVE, EDGE_LEFT };

/* An edge's sample i lies at EDGE_START + i. The flattest direction reads 2.5 sides along it. */
enum { EDGE_START = 4, EDGE_LENGTH = EDGE_START + 5 * UNIT_SIDE / 2 + 4 };

typedef struct {
    alignas(4) uint8_t plain[2][EDGE_LENGTH]; /* AboveRow and LeftCol, from -1 to twice the side */
    uint8_t filtered[2][EDGE_LENGTH];         /* for the direction in hand */
    uint8_t modes[2];                         /* of the neighbours */
} Edges;

/* A sample's line meets the row above dx 64ths to the left for each row that it rises, or else the left
 * column dy 64ths higher for each column that it crosses. With a dx of FAR it never meets the row. */
typedef struct {
    alignas(8) int16_t angle;
    int16_t dx, dy;
} Direction;

enum { FAR = 64 * 2 * UNIT_SIDE };

// clang-format off
/* pAngle, and what 7.11.2.4 takes from Dr_Intra_Derivative for it. */
WARP_TABLE Direction directions[DIRECTIONS] = {
    {36, -90}, {39, -80}, {42, -71}, {45, -64}, {48, -57}, {51, -51}, {54, -45},
    {58, -40}, {61, -35}, {64, -31}, {67, -27}, {70, -23}, {73, -19}, {76, -15},
    {81, -11}, {84, -7}, {87, -3}, {90}, {93, 3, 1023}, {96, 7, 547}, {99, 11, 372},
    {104, 15, 273}, {107, 19, 215}, {110, 23, 178}, {113, 27, 151}, {116, 31, 132}, {119, 35, 116}, {122, 40, 102},
    {126, 45, 90}, {129, 51, 80}, {132, 57, 71}, {135, 64, 64}, {138, 71, 57}, {141, 80, 51}, {144, 90, 45},
    {148, 102, 40}, {151, 116, 35}, {154, 132, 31}, {157, 151, 27}, {160, 178, 23}, {163, 215, 19}, {166, 273, 15},
    {171, 372, 11}, {174, 547, 7}, {177, 1023, 3}, {180, FAR}, {183, FAR, -3}, {186, FAR, -7}, {189, FAR, -11},
    {194, FAR, -15}, {197, FAR, -19}, {200, FAR, -23}, {203, FAR, -27}, {206, FAR, -31}, {209, FAR, -35}, {212, FAR, -40},
};

/* Sm_Weights_Tx_4x4 to Sm_Weights_Tx_32x32, each at the index of its side. */
alignas(4) WARP_TABLE uint8_t smooth_weights[2 * UNIT_SIDE] = {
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
    return !d ? 0 : n == 5 || is_beside_smooth ? 3 : 1 + (d >= 4) + (d >= 32);
}

/* 7.11.2.10 */
WARP_FN bool is_doubled(int d, bool is_beside_smooth, int n)
{
    return d && d < 40 && n + is_beside_smooth <= 3;
}

/* 7.11.2.11 */
WARP_FN void double_edge(const uint8_t *__restrict__ from, uint8_t *__restrict__ to, int count)
{
    FOR_LANES (at, count + 1) {
        int i = at - 1, last = count - 1;
        int sum = 9 * (from[i] + from[min_i32(i + 1, last)]) - from[max_i32(i - 1, -1)] -
                  from[min_i32(i + 2, last)];
        to[2 * i] = from[i];
        to[2 * i + 1] = clip1(round2(sum, 4));
    }
}

/* 7.11.2.12, for the `count` samples that the direction reads; the last is repeated up to `reach`. An edge
 * that is missing from the frame is flat, and so stays as it is. */
WARP_FN void filter_edge(const uint8_t *__restrict__ from, uint8_t *__restrict__ to, int corner, int strength,
                         int count, int reach)
{
    int outer = strength == 3 ? 2 : 0, inner = 0x4540 >> 4 * strength & 15, middle = 16 - 2 * (outer + inner);
    FOR_LANES (at, reach) {
        int last = count - 1, i = min_i32(at, last);
        int sum = outer * ((i < 2 ? corner : from[i - 2]) + from[min_i32(i + 2, last)]) +
                  inner * ((i < 1 ? corner : from[i - 1]) + from[min_i32(i + 1, last)]) + middle * from[i];
        to[at] = (uint8_t)round2(sum, 4);
    }
    FOR_COLUMNS (lane, 1)
        to[-1] = (uint8_t)corner;
}

/* Fills `filtered` for each edge that the angle reads. */
WARP_FN void prepare_edges(Edges *edges, int angle, bool is_beside_smooth, int n)
{
    const uint8_t *above = edges->plain[EDGE_ABOVE] + EDGE_START,
                  *left = edges->plain[EDGE_LEFT] + EDGE_START;
    bool reads_both = angle > 90 && angle < 180;
    int corner = reads_both && n >= 4 ? round2(5 * (*above + *left) + 6 * above[-1], 4) /* 7.11.2.7 */
                                      : above[-1];
    int count = (angle < 90 || angle > 180 ? 2 : 1) << n, reach = angle < 58 ? (5 << n) / 2 + 1 : count;
    WARP_ROLLED
    for (int which = angle >= 180; which <= (angle > 90); which++) {
        const uint8_t *from = edges->plain[which] + EDGE_START;
        uint8_t *to = edges->filtered[which] + EDGE_START;
        int d = abs_i32(angle - 90 * (1 + which));
        if (is_doubled(d, is_beside_smooth, n))
            double_edge(from, to, count);
        else
            filter_edge(from, to, corner, edge_strength(d, is_beside_smooth, n), count, reach);
    }
}

/* 7.11.2.4, whose three zones differ only in their Direction. A place on an edge has 6 fraction bits. */
WARP_FN void predict_slanted(const uint8_t *filtered, Direction direction, bool is_beside_smooth,
                             uint8_t *out, int n)
{
    int above_scale = 1 + is_doubled(abs_i32(direction.angle - 90), is_beside_smooth, n);
    int left_scale = 1 + is_doubled(abs_i32(direction.angle - 180), is_beside_smooth, n);
    FOR_SAMPLES (i, x, y, n) {
        int on_above = 64 * x - (y + 1) * direction.dx, on_left = 64 * y - (x + 1) * direction.dy;
        int place = on_above >= -64 ? on_above * above_scale : on_left * left_scale + 64 * EDGE_LENGTH;
        const uint8_t *at = filtered + EDGE_START + (place >> 6);
        PUT(out, i, at[0] + round2((at[1] - at[0]) * (place & 62), 6));
    }
}

/* 7.11.2.6. SMOOTH_V_PRED and SMOOTH_H_PRED count one of SMOOTH_PRED's two blends twice. */
WARP_FN void predict_smooth(const uint8_t *above, const uint8_t *left, int predictor, uint8_t *out, int n)
{
    const uint8_t *weights = smooth_weights + (1 << n);
    int bottom = left[(1 << n) - 1], right = above[(1 << n) - 1];
    int down = predictor == PREDICT_SMOOTH ? 1 : predictor == PREDICT_SMOOTH_V ? 2 : 0, across = 2 - down;
    FOR_SAMPLES (i, x, y, n) {
        int sum = 256 * (down * bottom + across * right) + down * weights[y] * (GET(above, x) - bottom) +
                  across * (left[y] - right) * GET(weights, x);
        PUT(out, i, round2(sum, 9));
    }
}

/* 7.11.2.2 */
WARP_FN uint8_t paeth(int above, int left, int corner)
{
    int p_left = abs_i32(above - corner), p_top = abs_i32(left - corner),
        p_corner = abs_i32(above + left - 2 * corner);
    return (uint8_t)(p_left <= min_i32(p_top, p_corner) ? left : p_top <= p_corner ? above : corner);
}

/* For any predictor but CfL. `is_beside_smooth` is the filter type of 7.11.2.8. */
WARP_FN void predict_from_edges(Edges *edges, int predictor, int dc, bool is_beside_smooth, uint8_t *out,
                                int n)
{
    const uint8_t *above = edges->plain[EDGE_ABOVE] + EDGE_START,
                  *left = edges->plain[EDGE_LEFT] + EDGE_START;
    Direction direction = {0};
    if (predictor < DIRECTIONS) {
        direction = directions[predictor];
        prepare_edges(edges, direction.angle, is_beside_smooth, n);
    }
    warp_sync();
    if (predictor < DIRECTIONS) {
        predict_slanted((const uint8_t *)edges->filtered, direction, is_beside_smooth, out, n);
    } else if (predictor == PREDICT_DC) {
        FOR_FOURS (i, 1 << 2 * n)
            PUT(out, i, dc);
    } else if (predictor == PREDICT_PAETH) {
        int corner = above[-1];
        FOR_SAMPLES (i, x, y, n)
            PUT(out, i, paeth(GET(above, x), left[y], corner));
    } else {
        predict_smooth(above, left, predictor, out, n);
    }
}

/* 7.11.2.5 */
WARP_FN int predict_dc(const Edges *edges, bool has_above, bool has_left, int n)
{
    int sum = 0;
    FOR_COLUMNS (i, 1 << n)
        sum += has_above * edges->plain[EDGE_ABOVE][EDGE_START + i] +
               has_left * edges->plain[EDGE_LEFT][EDGE_START + i];
    sum = team_sum(sum);
    return has_above || has_left ? round2(sum, n + (has_above && has_left)) : 128;
}

/* 7.11.5. `luma` has 3 fraction bits, and its mean is taken away. */
WARP_FN uint8_t predict_from_luma(int dc, int alpha, int luma)
{
    int scaled = alpha * luma;
    return clip1(dc + ((scaled + 32 - (scaled < 0)) >> 6));
}

#endif
