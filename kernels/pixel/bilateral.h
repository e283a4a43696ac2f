#ifndef KERNELS_PIXEL_BILATERAL_H
#define KERNELS_PIXEL_BILATERAL_H

#include "kernels/image.h"

typedef struct {
    int radius;
} Bilateral;

#endif
