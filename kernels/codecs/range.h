/* The values of a file that become black and white. */
#ifndef KERNELS_CODECS_RANGE_H
#define KERNELS_CODECS_RANGE_H

#include <math.h>

#include "kernels/core/raster.h"
#include "kernels/passes/layout/array.h"

typedef struct {
    double low, high;
} Range;

typedef enum {
    RANGE_OF_TYPE, /* an integer type's own; for other types 0 to 1, widened to the file's extremes */
    RANGE_GIVEN,
    RANGE_AUTO, /* the file's extremes */
} RangeKind;

/* What a search for the extremes starts from. If it meets no number, everything comes out black. */
static inline Range range_start(RangeKind kind)
{
    Range none = {HUGE_VAL, -HUGE_VAL}, unit = {0, 1};
    return kind == RANGE_AUTO ? none : unit;
}

/* Infinities, and the near-infinite values that stand for "no data" in maps without the tag, do not count. */
static inline void range_widen(Range *range, double value)
{
    if (!(fabs(value) < 1e30))
        return;
    range->low = value < range->low ? value : range->low;
    range->high = value > range->high ? value : range->high;
}

/* These widen `range` to every colour sample. */
Range range_of_array(Range range, const uint8_t *data, ArrayLayout layout, Shape shape);
Range range_of_raster(Range range, const Raster *raster);

#endif
