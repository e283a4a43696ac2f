/* Stacks that keep many images under one directory: volumes with an ImageDepth, and the runs of bare images
 * that ImageJ (past 4 GB), MetaMorph and tifffile's `truncate` write. */
#ifndef KERNELS_CODECS_TIFF_STACK_H
#define KERNELS_CODECS_TIFF_STACK_H

#include "kernels/codecs/tiff/file.h"

/* Counts a stack's images as the picture's frames, and sets the open file to the one that the options ask
 * for. Refuses a page past the end, stack or not. */
Status tiff_stack_seek(TiffFile *file, Error *err);

#endif
