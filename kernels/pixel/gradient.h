#ifndef KERNELS_PIXEL_GRADIENT_H
#define KERNELS_PIXEL_GRADIENT_H

#include "kernels/image.h"

typedef struct {
    int kind;
} Gradient;

#endif
