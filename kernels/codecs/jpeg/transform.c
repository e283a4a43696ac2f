#include "kernels/codecs/jpeg/transform.h"

#include <string.h>

#include "kernels/codecs/jpeg/forward.h"
#include "kernels/cpu/vector.h"

enum { MAX_SIDE = 16 };

typedef int Plane[MAX_SIDE][MAX_SIDE];

JpegRounding jpeg_rounding_of(const JpegFrame *frame)
{
    JpegRounding rounding;
    for (int i = 0; i < JPEG_BLOCK_SAMPLES; i++) {
        int at = jpeg_unzigzag(i);
        rounding.zigzag_indices[at] = i;
        for (int kind = 0; kind < JPEG_KINDS; kind++)
            rounding.reciprocals[kind][at] = quantiser_reciprocal(frame, kind, i);
    }
    return rounding;
}

/* The last row and column repeat beyond the edges. */
ALWAYS_INLINE void read_mcu(const Image *image, int left, int top, int side, Plane *planes)
{
    int channels = image->shape.channels, width = min_i32(MAX_SIDE, image->shape.width - left);
    for (int y = 0; y < side; y++) {
        const uint8_t *row = image_row(image, min_i32(top + y, image->shape.height - 1)) + left * channels;
        uint8_t padded[3 * MAX_SIDE];
        for (int i = 0; width < MAX_SIDE && i < MAX_SIDE * channels; i++)
            padded[i] = i < width * channels ? row[i] : padded[i - channels];
        row = width < MAX_SIDE ? padded : row;
        for (int x = 0; channels == 1 && x < MAX_SIDE; x++)
            planes[0][y][x] = row[x];
        for (int x = 0; channels == 3 && x < MAX_SIDE; x++) {
            int ycbcr[3];
            rgb_to_ycbcr((int[]){row[3 * x], row[3 * x + 1], row[3 * x + 2]}, ycbcr);
            for (int c = 0; c < 3; c++)
                planes[c][y][x] = ycbcr[c];
        }
    }
}

/* Into the plane's own corner. Below the image, the last of the halved rows repeats. */
ALWAYS_INLINE void halve(Plane plane, int image_rows)
{
    int halved[8][8];
    for (int y = 0; y < 8; y++) {
        const int *upper = plane[2 * min_i32(y, (image_rows - 1) / 2)], *lower = upper + MAX_SIDE;
        for (int x = 0; x < 8; x++)
            halved[y][x] =
                downsample_square(upper[2 * x] + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1], x);
    }
    for (int y = 0; y < 8; y++)
        memcpy(plane[y], halved[y], sizeof halved[y]);
}

ALWAYS_INLINE void transform_block(Plane plane, int left, int top, const JpegRounding *rounding, int kind,
                                   int16_t *out)
{
    const int *reciprocals = rounding->reciprocals[kind];
    int block[JPEG_BLOCK_SAMPLES], sizes[JPEG_BLOCK_SAMPLES], activity = 0;
    for (int y = 0; y < 8; y++)
        for (int x = 0; x < 8; x++)
            // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): read_mcu() has filled it
            block[8 * y + x] = plane[top + y][left + x] - 128;
    fdct_block(block);
    for (int i = 0; i < JPEG_BLOCK_SAMPLES; i++)
        activity += sizes[i] = coefficient_size(block[i], reciprocals[i]);
    int zone = dead_zone_of_block(kind ? 0 : activity - sizes[0]);
    for (int i = 0; i < JPEG_BLOCK_SAMPLES; i++) {
        int kept = is_in_dead_zone(sizes[i], zone, rounding->zigzag_indices[i]) ? 0 : block[i];
        out[i] = (int16_t)quantise(kept, reciprocals[i]);
    }
    out[0] = (int16_t)quantise(block[0], reciprocals[0]);
}

__attribute__((flatten)) VECTORISED void cpu_jpeg_transform_mcu(const JpegFrame *frame,
                                                                const JpegRounding *rounding,
                                                                const Image *image, int left, int top,
                                                                int16_t (*blocks)[JPEG_BLOCK_SAMPLES])
{
    Plane planes[3];
    read_mcu(image, left, top, 8 * frame->luma_side, planes);
    for (int i = 0; i < jpeg_mcu_luma_blocks(frame); i++, blocks++) {
        int x = i % 2 * 8, y = i / 2 * 8;
        if (!i || (left + x < frame->width && top + y < frame->height)) {
            transform_block(planes[0], x, y, rounding, 0, *blocks);
        } else { /* wholly outside the image, so it only repeats the DC */
            memset(*blocks, 0, sizeof *blocks);
            blocks[0][0] = blocks[-1][0];
        }
    }
    for (int c = 1; c < frame->components; c++, blocks++) {
        if (frame->luma_side == 2)
            halve(planes[c], frame->height - top);
        transform_block(planes[c], 0, 0, rounding, 1, *blocks);
    }
}
