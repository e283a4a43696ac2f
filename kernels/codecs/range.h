/* The values of a file that become black and white. */
#ifndef KERNELS_CODECS_RANGE_H
#define KERNELS_CODECS_RANGE_H

typedef struct {
    double low, high;
} Range;

typedef enum {
    RANGE_OF_TYPE, /* a type's own if it has up to 16 bits and no fractions; else see census.h */
    RANGE_GIVEN,
    RANGE_AUTO, /* the file's extremes */
} RangeKind;

#endif
