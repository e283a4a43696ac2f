/* A HEIC's or AVIF's planes of luma and chroma, and their way to RGB on either back end.
 *
 * Halved chroma is interpolated as browsers do it, through libyuv: each sample lies at the centre of its
 * pixels, and a pixel takes 3/4 of the nearest and 1/4 of the next, down and then across. */
#ifndef KERNELS_CODECS_HEIF_YUV_H
#define KERNELS_CODECS_HEIF_YUV_H

#include "kernels/codecs/coded_colour.h"
#include "kernels/core/sample.h"

/* Y, Cb and Cr, of one channel each. Grey has only the first. */
typedef struct {
    Image plane[3];
    YuvFormat format;
} YuvPlanes;

PIXEL_FN int yuv_plane_count(YuvFormat format)
{
    return format.chroma_bits ? 3 : 1;
}

/* The samples of a plane that cover this many pixels from the corner. */
PIXEL_FN Shape yuv_plane_shape(YuvFormat format, int plane, int width, int height)
{
    Shape shape = {div_up(width, plane ? 1 << format.shift_x : 1),
                   div_up(height, plane ? 1 << format.shift_y : 1), 1,
                   (plane ? format.chroma_bits : format.luma_bits) > 8 ? SAMPLE_U16 : SAMPLE_U8};
    return shape;
}

/* The next nearest row of a chroma plane. */
PIXEL_FN int yuv_far_row(const YuvPlanes *planes, int y)
{
    if (!planes->format.shift_y)
        return y;
    return clamp_i32(y / 2 + (y % 2 ? 1 : -1), 0, planes->plane[1].shape.height - 1);
}

/* With two more fraction bits. */
PIXEL_FN int yuv_blend(int near, int far)
{
    return 3 * near + far;
}

/* From two columns that have been blended downwards. */
PIXEL_FN int yuv_blend_across(int near, int far)
{
    return (yuv_blend(near, far) + 8) >> 4;
}

/* Cb or Cr at a pixel, if it is halved across. The first and the last column take only their nearest. */
PIXEL_FN int yuv_chroma_at(const YuvPlanes *planes, int plane, int x, int y)
{
    const Image *chroma = &planes->plane[plane];
    int near_y = y >> planes->format.shift_y, far_y = yuv_far_row(planes, y), near_x = x / 2;
    int far_x = x == 0 || x == planes->plane[0].shape.width - 1 ? near_x : near_x + (x % 2 ? 1 : -1);
    return yuv_blend_across(
        yuv_blend(sample_load(chroma, near_x, near_y), sample_load(chroma, near_x, far_y)),
        yuv_blend(sample_load(chroma, far_x, near_y), sample_load(chroma, far_x, far_y)));
}

/* Lays out planes of this size at `memory`, which may be NULL, and returns the bytes that they take. */
size_t yuv_lay_out(YuvPlanes *planes, YuvFormat format, int width, int height, uint8_t *memory);

/* The part of the planes that covers a region, which is cut to their size. */
YuvPlanes yuv_part(const YuvPlanes *planes, Region region);

/* These fill the colour channels, or the last channel, of an image whose corner is at (x, y) in the
 * planes. */
void yuv_write_colour(const YuvPlanes *planes, ColourCodes codes, int x, int y, const Image *out);
void yuv_write_alpha(const YuvPlanes *planes, bool is_full_range, int x, int y, const Image *out);

#endif
