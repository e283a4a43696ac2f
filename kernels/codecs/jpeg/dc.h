/* Decodes the DC scans of a progressive JPEG; a value costs little more to work out than to pass over. */
#ifndef KERNELS_CODECS_JPEG_DC_H
#define KERNELS_CODECS_JPEG_DC_H

#include "kernels/codecs/jpeg/script.h"

/* `values` are in the order of jpeg_block_index(). `scratch` has room for the scan and INTERVAL_SLACK_BYTES.
 * False if the scan is unsound. */
bool jpeg_dc_read(const JpegScan *frame, const ScriptScan *scan, int16_t *values, uint8_t *scratch);

#endif
