#ifndef KERNELS_OPS_GEOMETRY_H
#define KERNELS_OPS_GEOMETRY_H

#include "kernels/core/rgba.h"
#include "kernels/program/builder.h"

/* `region` lies inside the image. Keeping all of it needs no pass. */
/* For Op.found: where the image's top left corner lies in the result. */
extern const char *const corner_names[NODE_MAX_FOUND];

Status crop_append(Region region, Cursor *cursor, Error *err);

#endif
