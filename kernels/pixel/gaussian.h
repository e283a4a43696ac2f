#ifndef KERNELS_PIXEL_GAUSSIAN_H
#define KERNELS_PIXEL_GAUSSIAN_H

#include "kernels/image.h"

typedef struct {
    int radius;
} Gaussian;

#endif
