/* Reduces an 8-bit image to a few colours, for the formats that have a palette. */
#ifndef KERNELS_PASSES_PALETTE_QUANTISE_H
#define KERNELS_PASSES_PALETTE_QUANTISE_H

#include "kernels/passes/palette/dither.h"
#include "kernels/program/builder.h"

/* The time on one core. */
double quantise_work_ns(Shape shape);

/* The cursor's image becomes the rows of packed indices, and `*colormap` the buffer that holds their
 * Colormap. */
Status quantise_append(Cursor *cursor, int max_colours, Dither dither, BufferId *colormap, Error *err);

#endif
