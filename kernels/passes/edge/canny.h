/* Canny's edge detector with OpenCV's rules: Sobel gradients, on colour that of the strongest channel;
 * ridges of the squared magnitude; and every 8-connected ridge that holds a strong pixel. */
#ifndef KERNELS_PASSES_EDGE_CANNY_H
#define KERNELS_PASSES_EDGE_CANNY_H

#include "kernels/core/window.h"
#include "kernels/program/builder.h"

typedef struct {
    int low_square, high_square;
} Canny;

enum { CANNY_NONE, CANNY_WEAK, CANNY_STRONG };
enum { CANNY_ACROSS, CANNY_DOWN, CANNY_FALLING, CANNY_RISING, CANNY_DIRECTION_BITS = 2 };

/* The squared magnitude above the nearest of four directions; 0 stands for a pixel off the image. */
PIXEL_FN int canny_slope(int dx, int dy)
{
    enum { TAN_22_5 = 13573, BITS = 15 };
    int across = dx < 0 ? -dx : dx, down = (dy < 0 ? -dy : dy) << BITS;
    int flat = across * TAN_22_5, steep = flat + (across << (BITS + 1));
    int diagonal = (dx ^ dy) < 0 ? CANNY_RISING : CANNY_FALLING;
    int direction = down < flat ? CANNY_ACROSS : down > steep ? CANNY_DOWN : diagonal;
    return (dx * dx + dy * dy) << CANNY_DIRECTION_BITS | direction;
}

PIXEL_FN int canny_square(int slope)
{
    return slope >> CANNY_DIRECTION_BITS;
}

/* Of the sample that `above`, `level` and `below` point at in three rows, with neighbours `step` apart. */
PIXEL_FN int canny_slope_at(const uint8_t *above, const uint8_t *level, const uint8_t *below, int step)
{
    int falling = below[step] - above[-step], rising = above[step] - below[-step];
    return canny_slope(falling + rising + 2 * (level[step] - level[-step]),
                       falling - rising + 2 * (below[0] - above[0]));
}

/* The earlier channel wins a tie. */
PIXEL_FN int canny_steeper(int earlier, int later)
{
    return canny_square(later) > canny_square(earlier) ? later : earlier;
}

/* A plateau along a row or a column keeps its first pixel; a diagonal one keeps none. */
PIXEL_FN uint8_t canny_classify(const Canny *canny, const int *above, const int *level, const int *below)
{
    int square = canny_square(level[0]), direction = level[0] & ((1 << CANNY_DIRECTION_BITS) - 1);
    int across = max_i32(canny_square(level[-1]), canny_square(level[1]) - 1);
    int down = max_i32(canny_square(above[0]), canny_square(below[0]) - 1);
    int falling = canny_square(max_i32(above[-1], below[1])),
        rising = canny_square(max_i32(above[1], below[-1]));
    int straight = direction == CANNY_ACROSS ? across : down,
        diagonal = direction == CANNY_RISING ? rising : falling;
    int rival = max_i32(direction < CANNY_FALLING ? straight : diagonal, canny->low_square);
    return square <= rival ? CANNY_NONE : square > canny->high_square ? CANNY_STRONG : CANNY_WEAK;
}

/* A class for every pixel inside a frame of one, and a 32-bit stack entry or label for each. */
PIXEL_FN size_t canny_map_bytes(Shape shape)
{
    return align_up((size_t)(shape.width + 2) * (shape.height + 2), 64);
}

PIXEL_FN size_t canny_scratch_bytes(Shape shape)
{
    return canny_map_bytes(shape) * (1 + sizeof(uint32_t)) + window_bytes(shape, 3, 1, 1) +
           4 * line_bytes(shape, 1, sizeof(int));
}

DECLARE_KERNEL(canny);

/* 8 bits only. */
EXTERN_C Status canny_append(Cursor *cursor, Canny canny, Error *err);

#endif
