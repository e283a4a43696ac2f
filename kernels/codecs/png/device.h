/* PNG in, on a GPU. The host only verifies and joins the IDAT chunks; inflate_job.h describes the rest. */
#ifndef KERNELS_CODECS_PNG_DEVICE_H
#define KERNELS_CODECS_PNG_DEVICE_H

#include "kernels/codecs/codec.h"
#include "kernels/program/builder.h"

Status png_plan_on_device(Picture *picture, Cursor *cursor, Error *err);

/* The same for any image, however small. */
Status png_plan_any_size(Picture *picture, Cursor *cursor, Error *err);

#endif
