/* From an image to coefficients rounded for the eye, on the host. They equal those of transform.cu. */
#ifndef KERNELS_CODECS_JPEG_TRANSFORM_H
#define KERNELS_CODECS_JPEG_TRANSFORM_H

#include "kernels/codecs/jpeg/frame.h"

enum { JPEG_MAX_MCU_BLOCKS = 6 };

/* Both row by row. */
typedef struct {
    int reciprocals[JPEG_KINDS][JPEG_BLOCK_SAMPLES];
    int zigzag_indices[JPEG_BLOCK_SAMPLES];
} JpegRounding;

JpegRounding jpeg_rounding_of(const JpegFrame *frame);

/* Writes the blocks of the MCU whose first pixel is at `left` and `top`, each row by row. */
void cpu_jpeg_transform_mcu(const JpegFrame *frame, const JpegRounding *rounding, const Image *image,
                            int left, int top, int16_t (*blocks)[JPEG_BLOCK_SAMPLES]);

#endif
