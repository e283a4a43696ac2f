#include "kernels/codecs/format.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

enum { CAUSE_BYTES = 256 };

Status picture_set_shape(Picture *picture, uint64_t width, uint64_t height, int channels, Error *err)
{
    if (width == 0 || height == 0)
        return picture_damaged(picture, err, "its header gives a size of %" PRIu64 "x%" PRIu64, width,
                               height);
    if (width > IMAGE_MAX_SIDE || height > IMAGE_MAX_SIDE)
        return error_set(err, STATUS_IMAGE_TOO_LARGE,
                         "the %s image is %" PRIu64 "x%" PRIu64
                         ", and no side may exceed %d pixels; scale it down or cut it into pieces",
                         picture->codec->name, width, height, IMAGE_MAX_SIDE);

    Shape shape = {(int)width, (int)height, channels};
    size_t pixels = (shape_pixels(shape) * max_i32(channels, 4) + 3) / 4;
    if (pixels > picture->options.max_pixels)
        return error_set(
            err, STATUS_IMAGE_TOO_LARGE,
            "the %s image is %dx%d, which is %.1f megapixels%s, and the limit is %g; send a smaller "
            "one or raise --max-megapixels",
            picture->codec->name, shape.width, shape.height, (double)pixels / (1 << 20),
            channels > 4 ? " at four bands to a pixel" : "", (double)picture->options.max_pixels / (1 << 20));

    picture->raster.shape = shape;
    picture_set_sample(picture, SAMPLE_U8);
    return STATUS_OK;
}

void picture_set_sample(Picture *picture, SampleType sample)
{
    Shape shape = picture->raster.shape;
    shape.sample = sample;
    picture->raster = raster_of_image(image_at(NULL, shape), picture->raster.orientation);
    picture->buffer_bytes = shape_bytes(shape);
}

void picture_set_work(Picture *picture, double ns_per_pixel)
{
    picture->work_ns = ns_per_pixel * (double)shape_pixels(picture->raster.shape);
}

void picture_widen(Picture *picture)
{
    picture->buffer_bytes = shape_bytes(picture_canvas(picture, 4).shape);
}

Image picture_canvas(const Picture *picture, int channels)
{
    Shape shape = picture->raster.shape;
    shape.channels = channels;
    return image_at((uint8_t *)picture->raster.data, shape);
}

void picture_use_in_place(Picture *picture, size_t offset, size_t stride)
{
    picture->raster.data = picture->file.data + offset;
    picture->raster.stride = stride;
    picture->buffer_bytes = 0;
}

Status picture_check_page(const Picture *picture, Error *err)
{
    int page = picture->options.page + 1;
    if (page > picture->frames)
        return error_set(err, STATUS_CANNOT_APPLY, "there is no page %d: the %s file has %d", page,
                         picture->codec->name, picture->frames);
    if (page > 1 && picture->codec->paging == PAGING_NONE)
        return error_set(err, STATUS_CANNOT_APPLY,
                         "only the first of this %s file's %d frames can be read; page is for TIFF and for "
                         "animated GIF, PNG, WebP and AVIF",
                         picture->codec->name, picture->frames);
    return STATUS_OK;
}

Status picture_incomplete(const Picture *picture, Error *err)
{
    return error_set(
        err, STATUS_DAMAGED_IMAGE,
        "the %s file is incomplete: its %zu bytes end before all of the pixels; check that it was "
        "saved and uploaded whole",
        picture->codec->name, picture->file.size);
}

Status picture_out_of_memory(const Picture *picture, Error *err)
{
    return error_set(err, STATUS_INTERNAL, "out of memory while reading the %s file", picture->codec->name);
}

Status picture_damaged(const Picture *picture, Error *err, const char *format, ...)
{
    char cause[CAUSE_BYTES];
    va_list args;
    va_start(args, format);
    // NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): a false alarm when several files are checked
    vsnprintf(cause, sizeof cause, format, args);
    va_end(args);
    return error_set(
        err, STATUS_DAMAGED_IMAGE,
        "the %s file is damaged or incomplete: %s; export it again, and send its bytes unchanged",
        picture->codec->name, cause);
}

Status picture_unsupported(const Picture *picture, Error *err, const char *format, ...)
{
    char cause[CAUSE_BYTES];
    va_list args;
    va_start(args, format);
    // NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): a false alarm when several files are checked
    vsnprintf(cause, sizeof cause, format, args);
    va_end(args);
    return error_set(err, STATUS_UNKNOWN_FORMAT,
                     "this kind of %s file is not supported: %s; convert it to PNG or an ordinary JPEG",
                     picture->codec->name, cause);
}
