#ifndef KERNELS_PIXEL_CANNY_H
#define KERNELS_PIXEL_CANNY_H

#include "kernels/image.h"

typedef struct {
    int low, high;
} Canny;

#endif
