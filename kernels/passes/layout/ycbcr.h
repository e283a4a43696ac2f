/* Splits an image into the planes that WebP's and AVIF's encoders start from: BT.601 luma and chroma, and
 * alpha.
 *
 * Halved chroma is taken from the mean colour of a square of four, which repeats the edge pixel. The mean is
 * weighted by alpha, and taken over samples raised to the power 0.8. The constants and the rounding make the
 * limited-range planes equal those that libwebp makes of RGB. */
#ifndef KERNELS_PASSES_LAYOUT_YCBCR_H
#define KERNELS_PASSES_LAYOUT_YCBCR_H

#include "kernels/core/rgba.h"
#include "kernels/program/builder.h"

enum { PLANE_Y, PLANE_CB, PLANE_CR, PLANE_ALPHA, PLANE_COUNT };
enum { POWER_BITS = 12, POWER_STEP_BITS = 7, POWER_STEPS = 1 << (POWER_BITS - POWER_STEP_BITS) };

typedef struct {
    uint16_t raised[256];              /* POWER_BITS each */
    uint16_t lowered[POWER_STEPS + 1]; /* back to a sample, to be interpolated */
} PowerTables;

typedef enum { CHROMA_NONE, CHROMA_HALVED, CHROMA_FULL } Chroma;

/* Where the planes lie in their buffer. One that is absent has a stride of 0. */
typedef struct {
    size_t offsets[PLANE_COUNT];
    int strides[PLANE_COUNT];
} PlaneLayout;

typedef struct {
    PlaneLayout planes;
    Chroma chroma;
    int32_t weights[3][3]; /* of red, green and blue in each plane, with 16 fraction bits */
    int black;
    uint32_t tables;
} Ycbcr;

PIXEL_FN void ycbcr_put(const NodeIo *io, const Ycbcr *ycbcr, int plane, int x, int y, int value)
{
    io->dst.pixels[ycbcr->planes.offsets[plane] + (size_t)ycbcr->planes.strides[plane] * y + x] =
        (uint8_t)value;
}

/* `rgb` has two fraction bits. The weights of either sign sum to at most 2^15, so the sum is not negative. */
PIXEL_FN void ycbcr_put_chroma(const NodeIo *io, const Ycbcr *ycbcr, int x, int y, const int *rgb)
{
    for (int plane = PLANE_CB; plane <= PLANE_CR; plane++) {
        const int32_t *weights = ycbcr->weights[plane];
        int sum = weights[0] * rgb[0] + weights[1] * rgb[1] + weights[2] * rgb[2] + (128 << 18) + (1 << 17);
        ycbcr_put(io, ycbcr, plane, x, y, min_i32(sum >> 18, 255));
    }
}

/* One channel's mean, with two fraction bits. The weighted sum times the reciprocal is at most
 * 4095 * 2^19 < 2^31. */
PIXEL_FN int ycbcr_mean(const PowerTables *tables, const Rgba *square, int channel, uint32_t alpha)
{
    bool is_weighted = alpha != 0 && alpha != 4 * 255;
    uint32_t sum = 0, step = 4 << POWER_STEP_BITS;
    for (int i = 0; i < 4; i++)
        sum += tables->raised[rgba_channel(square[i], channel)] *
               (is_weighted ? rgba_channel(square[i], RGBA_ALPHA) : 1);
    if (is_weighted)
        sum = sum * ((1 << 19) / alpha) >> 17;
    const uint16_t *ends = tables->lowered + sum / step;
    return (int)(ends[0] * (step - sum % step) + ends[1] * (sum % step) + step / 8) >> POWER_STEP_BITS;
}

/* A square that passes the edge writes the edge pixel again. */
PIXEL_FN void ycbcr_at(const NodeIo *io, const Ycbcr *ycbcr, int column, int row)
{
    Rgba square[4];
    uint32_t alpha = 0;
    for (int i = 0; i < 4; i++) {
        int x = min_i32(2 * column + i % 2, io->src.shape.width - 1);
        int y = min_i32(2 * row + i / 2, io->src.shape.height - 1);
        square[i] = rgba_at(&io->src, x, y);
        alpha += rgba_channel(square[i], RGBA_ALPHA);
        int luma = 1 << 15, rgb[3];
        for (int c = 0; c < 3; c++) {
            luma += ycbcr->weights[PLANE_Y][c] * rgba_channel(square[i], c);
            rgb[c] = 4 * rgba_channel(square[i], c);
        }
        ycbcr_put(io, ycbcr, PLANE_Y, x, y, ycbcr->black + (luma >> 16));
        if (ycbcr->planes.strides[PLANE_ALPHA])
            ycbcr_put(io, ycbcr, PLANE_ALPHA, x, y, rgba_channel(square[i], RGBA_ALPHA));
        if (ycbcr->chroma == CHROMA_FULL)
            ycbcr_put_chroma(io, ycbcr, x, y, rgb);
    }
    if (ycbcr->chroma != CHROMA_HALVED)
        return;
    int mean[3];
    for (int c = 0; c < 3; c++)
        mean[c] = ycbcr_mean((const PowerTables *)(io->tables + ycbcr->tables), square, c, alpha);
    ycbcr_put_chroma(io, ycbcr, column, row, mean);
}

DECLARE_KERNEL(ycbcr);

/* The plan's buffer becomes the planes. Limited range has luma from 16 to 235. */
EXTERN_C Status ycbcr_append(Cursor *cursor, Chroma chroma, bool is_full_range, PlaneLayout *planes,
                             Error *err);

#endif
