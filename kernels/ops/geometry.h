#ifndef KERNELS_OPS_GEOMETRY_H
#define KERNELS_OPS_GEOMETRY_H

#include "kernels/passes/geometry/warp.h"
#include "kernels/program/builder.h"

/* `region` lies inside the image. Keeping all of it needs no pass. */
Status crop_append(Region region, Cursor *cursor, Error *err);

Status remap_append(Remap remap, Shape out, Cursor *cursor, Error *err);

Status warp_append(Warp warp, Shape out, Cursor *cursor, Error *err);

/* Turns the image clockwise about its centre, which becomes that of `out`. */
Status turn_append(double radians, Rgba outside, Shape out, Cursor *cursor, Error *err);

#endif
