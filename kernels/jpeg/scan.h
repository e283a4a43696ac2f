/* The headers of a JPEG that the device can decode. */
#ifndef KERNELS_JPEG_SCAN_H
#define KERNELS_JPEG_SCAN_H

#include "kernels/image.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    Shape shape; /* as stored */
    Bytes data;
} JpegScan;

/* False leaves the file to libjpeg-turbo, whether it is unusual, damaged or too small to gain.
 * `scan` borrows `file`. */
bool jpeg_scan_parse(Bytes file, JpegScan *scan);

#ifdef __cplusplus
}
#endif
#endif
