/* JPEG in, on a GPU. */
#ifndef KERNELS_CODECS_JPEG_DEVICE_H
#define KERNELS_CODECS_JPEG_DEVICE_H

#include "kernels/codecs/codec.h"
#include "kernels/codecs/jpeg/scan.h"
#include "kernels/program/builder.h"

EXTERN_C Status jpeg_plan_on_device(Picture *picture, Cursor *cursor, Error *err);

/* The same for any scan, however small. */
EXTERN_C Status jpeg_plan_scan(const JpegScan *scan, Orientation orientation, double work_ns, Cursor *cursor,
                               Error *err);

#endif
