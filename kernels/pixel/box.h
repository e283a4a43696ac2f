#ifndef KERNELS_PIXEL_BOX_H
#define KERNELS_PIXEL_BOX_H

#include "kernels/image.h"

typedef struct {
    int size;
} Box;

#endif
