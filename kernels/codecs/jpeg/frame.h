/* What a JPEG result's headers state, and the order of its blocks that follows from it. */
#ifndef KERNELS_CODECS_JPEG_FRAME_H
#define KERNELS_CODECS_JPEG_FRAME_H

#include "kernels/codecs/codec.h"
#include "kernels/codecs/jpeg/scan.h"

#ifdef __cplusplus
extern "C" {
#endif

#define JPEG_EXIF_TAG LITERAL("Exif\0\0")

enum { JPEG_KINDS = 2 }; /* luma and chroma each have their own tables */

typedef struct {
    int width, height;
    int components; /* 1 or 3 */
    int luma_side;  /* luma blocks along each side of an MCU: 2 for 4:2:0, else 1 */
    uint8_t quantisers[JPEG_KINDS][JPEG_BLOCK_SAMPLES]; /* in the file's zigzag order */
    bool rounds_for_eye; /* see forward.h; else it rounds as libjpeg-turbo does */
} JpegFrame;

/* `shape` has no alpha. `quality` is 1 to 100, on libjpeg-turbo's scale. Tables for the eye are scaled to
 * look about the same at each. */
JpegFrame jpeg_frame_of(Shape shape, int quality, bool halves_chroma, bool is_for_eye);

typedef struct {
    uint8_t unit; /* 1 for the inch; 0 gives only a ratio */
    uint16_t x, y;
} JpegDensity;

JpegDensity jpeg_density_of(const Metadata *metadata);

/* Writes the file up to its Huffman tables, which takes jpeg_head_bytes(). */
void jpeg_head_write(const JpegFrame *frame, const Metadata *metadata, uint8_t *out);
size_t jpeg_head_bytes(const JpegFrame *frame, const Metadata *metadata);

PIXEL_FN int jpeg_frame_kinds(const JpegFrame *frame)
{
    return frame->components == 1 ? 1 : JPEG_KINDS;
}

/* An MCU has its luma blocks row by row, then one block each of Cb and Cr. */
PIXEL_FN int jpeg_mcu_luma_blocks(const JpegFrame *frame)
{
    return frame->luma_side * frame->luma_side;
}

PIXEL_FN int jpeg_mcu_blocks(const JpegFrame *frame)
{
    return jpeg_mcu_luma_blocks(frame) + frame->components - 1;
}

PIXEL_FN int jpeg_frame_blocks(const JpegFrame *frame)
{
    int mcu_side = 8 * frame->luma_side;
    return div_up(frame->width, mcu_side) * div_up(frame->height, mcu_side) * jpeg_mcu_blocks(frame);
}

#ifdef __cplusplus
}
#endif
#endif
