/* Bringing what is painted onto an image into that image's colour space. No profile means sRGB. What a
 * profile cannot convert, because it is damaged or works in one direction only, keeps its values. A grey
 * profile cannot describe colour, so a grey image that is to get some is converted to sRGB instead. */
#ifndef KERNELS_OPS_PROFILE_H
#define KERNELS_OPS_PROFILE_H

#include "kernels/core/rgba.h"
#include "kernels/ops/op.h"

/* A step's colour, which is sRGB, as the cursor's image stores it. */
Status profile_colour(Cursor *cursor, const Value *colour, Rgba *stored, Error *err);

/* Converts a mark for laying on `image`. */
Status profile_match(Cursor *mark, Cursor *image, Error *err);

#endif
