/* format=auto: the format that suits an image and its reader, and the quality that looks alike in each. */
#ifndef KERNELS_CODECS_AUTO_FORMAT_H
#define KERNELS_CODECS_AUTO_FORMAT_H

#include "kernels/core/image.h"

typedef struct Cursor Cursor;
typedef struct Encoder Encoder;

enum { AUTO_MAX_FORMATS = 2 };

/* Formats that only some browsers read, the preferred one first. NULL ends the list. */
typedef struct {
    const Encoder *encoders[AUTO_MAX_FORMATS + 1];
} AutoFormats;

/* One of the AUTO_MAX_FORMATS that may be listed. */
const Encoder *auto_format_candidate(int index);

/* The first of `accepted` that can hold the image, else JPEG, or PNG where JPEG would lose more than detail.
 */
const Encoder *auto_format_of_still(const AutoFormats *accepted, const Cursor *image, bool is_lossless);

const Encoder *auto_format_of_animation(const AutoFormats *accepted);

/* The encoder's quality that looks like a JPEG of `jpeg_quality`. */
int auto_format_quality(const Encoder *encoder, int jpeg_quality);

#endif
