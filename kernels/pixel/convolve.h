#ifndef KERNELS_PIXEL_CONVOLVE_H
#define KERNELS_PIXEL_CONVOLVE_H

#include "kernels/image.h"

typedef struct {
    int size;
} Convolve;

#endif
