#ifndef KERNELS_OPS_GEOMETRY_H
#define KERNELS_OPS_GEOMETRY_H

#include "kernels/core/rgba.h"
#include "kernels/program/builder.h"

/* `region` lies inside the image. Keeping all of it needs no pass. */
Status crop_append(Region region, Cursor *cursor, Error *err);

#endif
