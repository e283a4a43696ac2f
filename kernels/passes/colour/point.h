/* Steps that look at one pixel at a time, run as stages of one pass. Each stage rounds to 8 bits, so
 * sharing a pass changes no pixel. */
#ifndef KERNELS_PASSES_COLOUR_POINT_H
#define KERNELS_PASSES_COLOUR_POINT_H

#include "kernels/core/rgba.h"
#include "kernels/program/builder.h"

enum { POINT_MAX_STAGES = 8, MATRIX_BITS = 12, MATRIX_HALF = 1 << (MATRIX_BITS - 1) };

typedef enum {
    POINT_TABLE,
    POINT_INVERT,
    POINT_THRESHOLD, /* of grey */
    POINT_LUMA,
    POINT_MATRIX,
    POINT_FLATTEN,
} PointKind;

typedef struct {
    PointKind kind;
    int colours; /* after this stage: 1 or 3 */
    union {
        uint32_t table; /* offset of 256 bytes */
        int level;
        int16_t matrix[3][3];
        Rgba background;
    };
} PointStage;

typedef struct {
    int stage_count;
    PointStage stages[POINT_MAX_STAGES];
} Point;

/* Weights lie within +-8, so the sum stays within +-2^25. */
PIXEL_FN int matrix_sample(const int16_t weights[3], int red, int green, int blue)
{
    int sum = MATRIX_HALF + weights[0] * red + weights[1] * green + weights[2] * blue;
    return clamp_i32(sum, 0, 255 << MATRIX_BITS) >> MATRIX_BITS;
}

PIXEL_FN uint8_t flatten_sample(uint8_t sample, uint8_t alpha, uint8_t background)
{
    return (uint8_t)((uint16_t)(sample * alpha + background * (255 - alpha) + 127) / 255);
}

DECLARE_KERNEL(point);

/* Joins the pass before it, if that is a point pass too. */
EXTERN_C Status point_append(Cursor *cursor, PointStage stage, Error *err);

/* Maps each colour channel; neighbouring tables become one. */
EXTERN_C Status point_append_table(Cursor *cursor, const uint8_t table[256], Error *err);

#endif
