/* Progressive JPEG in, on a GPU: the host skims before it borrows a slot, and the device decodes. */
#ifndef KERNELS_CODECS_JPEG_PROGRESSIVE_H
#define KERNELS_CODECS_JPEG_PROGRESSIVE_H

#include "kernels/codecs/jpeg/notes.h"
#include "kernels/core/raster.h"
#include "kernels/program/builder.h"

/* `work_ns` is libjpeg-turbo's time for the file. */
EXTERN_C Status jpeg_plan_progression(const JpegProgression *progression, Orientation orientation,
                                      double work_ns, Cursor *cursor, Error *err);

#endif
