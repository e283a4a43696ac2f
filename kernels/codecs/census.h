/* Choosing black and white from the numbers that a file turns out to hold. */
#ifndef KERNELS_CODECS_CENSUS_H
#define KERNELS_CODECS_CENSUS_H

#include "kernels/codecs/codec.h"

/* Start it zeroed. */
typedef struct {
    Range extremes;
    size_t count, strays; /* the latter lie too far outside 0 to 1 to be a filter's overshoot */
    bool has_fractions;
} Census;

static inline void census_add(Census *census, double value)
{
    if (!number_is_data(value))
        return;
    Range *range = &census->extremes;
    range->low = census->count && range->low < value ? range->low : value;
    range->high = census->count && range->high > value ? range->high : value;
    census->count++;
    census->strays += value < -0.25 || value > 1.25;
    census->has_fractions = census->has_fractions || value != trunc(value);
}

/* What numbers are taken for, when neither their type nor the request gives black and white. */
typedef enum {
    CENSUS_OF_DATA,   /* 0 to 1, widened to the extremes */
    CENSUS_OF_FLOATS, /* a picture from 0 to 1 if they look like one, else data */
    CENSUS_OF_LEVELS, /* levels as they stand if they all fit, else data */
} CensusKind;

/* For the probe of signed, floating-point or wide samples: sets `keeps_numbers` if the request measures them.
 */
void census_offer_numbers(Picture *picture);

/* Sets the picture's `range` and `units` for an image of this shape, and warns of what that range loses. */
void census_choose_range(const Census *census, CensusKind kind, Shape shape, Picture *picture);

/* The same for the picture's array or decoded raster, which it goes through. */
Status census_take(Picture *picture, Error *err);

/* Whether only a census can tell if the picture's depth is reduced. */
bool census_judges_depth(const Picture *picture);

#endif
