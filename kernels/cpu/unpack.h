#ifndef KERNELS_CPU_UNPACK_H
#define KERNELS_CPU_UNPACK_H

#include "kernels/raster.h"

/* `dst` has the raster's upright shape. */
void cpu_unpack(const Raster *raster, const Image *dst);

#endif
