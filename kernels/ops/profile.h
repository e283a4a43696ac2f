/* Bringing what is painted onto an image into that image's colour space. No profile means sRGB. What a
 * profile cannot convert, because it is damaged or works in one direction only, keeps its values. */
#ifndef KERNELS_OPS_PROFILE_H
#define KERNELS_OPS_PROFILE_H

#include "kernels/core/rgba.h"
#include "kernels/ops/op.h"

/* A step's colour, which is sRGB, as the cursor's image stores it. */
Rgba profile_colour(const Cursor *cursor, const Value *colour);

/* Converts a mark for laying on `image`. */
Status profile_match(Cursor *mark, const Cursor *image, Error *err);

#endif
