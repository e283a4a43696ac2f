#ifndef KERNELS_PIXEL_MORPHOLOGY_H
#define KERNELS_PIXEL_MORPHOLOGY_H

#include "kernels/image.h"

typedef struct {
    int size;
} Morphology;

#endif
