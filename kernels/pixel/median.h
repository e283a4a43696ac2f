#ifndef KERNELS_PIXEL_MEDIAN_H
#define KERNELS_PIXEL_MEDIAN_H

#include "kernels/image.h"

typedef struct {
    int size;
} Median;

#endif
