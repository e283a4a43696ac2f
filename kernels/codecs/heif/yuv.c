#include "kernels/codecs/heif/yuv.h"

#include <string.h>

#include "kernels/cpu/vector.h"

enum { RUN_PIXELS = 512, PLANE_ALIGN = 16 };

size_t yuv_lay_out(YuvPlanes *planes, YuvFormat format, int width, int height, uint8_t *memory)
{
    *planes = (YuvPlanes){.format = format};
    size_t bytes = 0;
    for (int plane = 0; plane < yuv_plane_count(format); plane++) {
        Shape shape = yuv_plane_shape(format, plane, width, height);
        planes->plane[plane] = image_at(memory ? memory + bytes : NULL, shape);
        bytes += align_up(shape_bytes(shape), PLANE_ALIGN);
    }
    return bytes;
}

/* Both corners round up, so regions that meet share no sample even at an odd place. */
YuvPlanes yuv_part(const YuvPlanes *planes, Region region)
{
    YuvPlanes part = *planes;
    for (int plane = 0; plane < yuv_plane_count(planes->format); plane++) {
        Shape start = yuv_plane_shape(planes->format, plane, region.x, region.y);
        Shape end = yuv_plane_shape(planes->format, plane, region.x + region.width, region.y + region.height);
        Image *image = &part.plane[plane];
        image->pixels = image_row(image, start.height) + shape_row_bytes(start);
        image->shape.width = min_i32(end.width, image->shape.width) - start.width;
        image->shape.height = min_i32(end.height, image->shape.height) - start.height;
    }
    return part;
}

ALWAYS_INLINE void load_run(const Image *plane, int x, int y, int count, uint16_t *restrict run)
{
    const uint8_t *row = image_row(plane, y);
    if (plane->shape.sample == SAMPLE_U16)
        memcpy(run, image_row_16(plane, y) + x, count * sizeof *run);
    else
        for (ptrdiff_t i = 0; i < count; i++)
            run[i] = row[x + i];
}

/* yuv_chroma_at() for `count` pixels from (x, y). Between two samples lie an odd pixel and an even one; the
 * run's two ends may belong to no such pair. */
ALWAYS_INLINE void interpolate_run(const YuvPlanes *planes, int plane, int x, int y, int count,
                                   uint16_t *restrict run)
{
    uint16_t near[RUN_PIXELS / 2 + 1], far[RUN_PIXELS / 2 + 1], *paired = run + (x % 2 == 0);
    int pairs = (x + count - 1) / 2 - x / 2;
    load_run(&planes->plane[plane], x / 2, y >> planes->format.shift_y, pairs + 1, near);
    load_run(&planes->plane[plane], x / 2, yuv_far_row(planes, y), pairs + 1, far);
    for (ptrdiff_t i = 0; i < pairs; i++) {
        int left = yuv_blend(near[i], far[i]), right = yuv_blend(near[i + 1], far[i + 1]);
        paired[2 * i] = (uint16_t)yuv_blend_across(left, right);
        paired[2 * i + 1] = (uint16_t)yuv_blend_across(right, left);
    }
    run[0] = (uint16_t)yuv_chroma_at(planes, plane, x, y);
    run[count - 1] = (uint16_t)yuv_chroma_at(planes, plane, x + count - 1, y);
}

ALWAYS_INLINE void convert_run(const YuvConversion *conversion, uint16_t runs[3][RUN_PIXELS], int count,
                               uint8_t *restrict out, int colours, int step, SampleType sample)
{
    for (ptrdiff_t i = 0; i < count; i++) {
        YuvColour colour = yuv_to_rgb(conversion, runs[0][i], runs[1][i], runs[2][i]);
        for (int c = 0; c < colours; c++)
            if (sample == SAMPLE_U16)
                ((uint16_t *)out)[i * step + c] = (uint16_t)colour.rgb[c];
            else
                out[i * step + c] = (uint8_t)colour.rgb[c];
    }
}

VECTORISED __attribute__((flatten)) static void convert(YuvConversion conversion, const YuvPlanes *planes,
                                                        int x, int y, const Image *out, int first,
                                                        int colours)
{
    uint16_t runs[3][RUN_PIXELS] = {0};
    int step = out->shape.channels;
    for (int row = 0; row < out->shape.height; row++)
        for (int done = 0; done < out->shape.width; done += RUN_PIXELS) {
            int count = min_i32(out->shape.width - done, RUN_PIXELS);
            for (int plane = 0; plane < yuv_plane_count(planes->format); plane++)
                if (plane && planes->format.shift_x)
                    interpolate_run(planes, plane, x + done, y + row, count, runs[plane]);
                else
                    load_run(&planes->plane[plane], x + done, y + row, count, runs[plane]);
            uint8_t *to = image_row(out, row) + ((done * step + first) << out->shape.sample);
            if (out->shape.sample == SAMPLE_U16)
                convert_run(&conversion, runs, count, to, colours, step, SAMPLE_U16);
            else if (!conversion.tone && colours == 3 && step == 3) /* the usual case, which vectorises */
                convert_run(&conversion, runs, count, to, 3, 3, SAMPLE_U8);
            else if (colours == 3)
                convert_run(&conversion, runs, count, to, 3, step, SAMPLE_U8);
            else
                convert_run(&conversion, runs, count, to, 1, step, SAMPLE_U8);
        }
}

void yuv_write_colour(const YuvPlanes *planes, ColourCodes codes, int x, int y, const Image *out)
{
    convert(yuv_conversion(codes, planes->format, shape_depth(out->shape)), planes, x, y, out, 0,
            out->shape.channels >= 3 ? 3 : 1);
}

void yuv_write_alpha(const YuvPlanes *planes, bool is_full_range, int x, int y, const Image *out)
{
    YuvPlanes luma = *planes;
    luma.format.chroma_bits = 0;
    YuvConversion conversion =
        yuv_conversion((ColourCodes){.is_full_range = is_full_range}, luma.format, shape_depth(out->shape));
    convert(conversion, &luma, x, y, out, out->shape.channels - 1, 1);
}
