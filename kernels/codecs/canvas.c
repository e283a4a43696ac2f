#include "kernels/codecs/canvas.h"

#include <stdlib.h>

void canvas_outline_frame(CanvasOutline *outline, CanvasFrame frame, bool is_opaque)
{
    Region region = frame.region;
    bool hides_canvas = is_opaque && !region.x && !region.y && region.width >= outline->width &&
                        region.height >= outline->height;
    outline->has_alpha |= !outline->is_covered && !hides_canvas;
    outline->restores |= frame.disposal == DISPOSAL_RESTORE;
    if (frame.disposal != DISPOSAL_RESTORE)
        outline->is_covered = frame.disposal == DISPOSAL_KEEP;
}

Status canvas_open(Canvas *canvas, const Picture *picture, int channels, Error *err)
{
    *canvas = (Canvas){picture_canvas(picture, channels)};
    size_t bytes = shape_bytes(canvas->image.shape);
    if (picture->options.reader && !(canvas->image.pixels = canvas->own_pixels = malloc(bytes)))
        return picture_out_of_memory(picture, err);
    memset(canvas->image.pixels, 0, bytes);
    return STATUS_OK;
}

void canvas_close(Canvas *canvas)
{
    free(canvas->own_pixels);
    free(canvas->covered);
}

size_t canvas_library_bytes(const CanvasOutline *outline, const Picture *picture, int channels)
{
    return shape_bytes(picture_canvas(picture, channels).shape) *
           (outline->restores + (picture->options.reader != NULL));
}

/* Copies the last frame's region from one canvas to another, or with no `from` clears it. */
static void copy_region(const Canvas *canvas, uint8_t *to, const uint8_t *from)
{
    Region region = canvas->last.region;
    Shape shape = canvas->image.shape;
    size_t pixel_bytes = shape_row_bytes(shape) / shape.width;
    int width = min_i32(region.width, shape.width - region.x);
    for (int y = region.y; width > 0 && y < min_i32(region.y + region.height, shape.height); y++) {
        size_t at = canvas->image.stride * y + pixel_bytes * region.x;
        if (from)
            memcpy(to + at, from + at, pixel_bytes * width);
        else
            memset(to + at, 0, pixel_bytes * width);
    }
}

Status canvas_begin_frame(Canvas *canvas, const Picture *picture, CanvasFrame frame, Error *err)
{
    Disposal disposal = canvas->last.disposal;
    if (disposal != DISPOSAL_KEEP)
        copy_region(canvas, canvas->image.pixels, disposal == DISPOSAL_RESTORE ? canvas->covered : NULL);
    canvas->last = frame;
    if (frame.disposal == DISPOSAL_RESTORE) {
        if (!canvas->covered && !(canvas->covered = malloc(shape_bytes(canvas->image.shape))))
            return picture_out_of_memory(picture, err);
        copy_region(canvas, canvas->covered, canvas->image.pixels);
    }
    return STATUS_OK;
}
