#ifndef KERNELS_OPS_COMPOSE_H
#define KERNELS_OPS_COMPOSE_H

#include "kernels/core/rgba.h"
#include "kernels/program/builder.h"

/* A margin shrinks to leave a pixel or two. */
Region region_within_margin(Shape image, int margin);

/* Zeroed if none of it lies in the image. */
Region region_clipped(Region region, Shape image);

/* Lays `mark`, which has the region's size, over the image. `region` lies inside the image. */
Status overlay_append(Cursor *mark, Region region, double opacity, Cursor *cursor, Error *err);

#endif
