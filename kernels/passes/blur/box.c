#include "kernels/passes/blur/box.h"
#include "kernels/cpu/vector.h"
#include "kernels/cpu/window.h"
#include "kernels/passes/blur/separable_16.h"

#include <string.h>

ALWAYS_INLINE void add_pixels(uint32_t *restrict columns, const uint8_t *row, uint32_t times, size_t width,
                              int channels)
{
    for (size_t x = 0; x < width; x++)
        for (int c = 0; c < channels; c++)
            columns[x * channels + c] += times * box_sample(row + x * channels, c, channels);
}

ALWAYS_INLINE void add_row(uint32_t *columns, const Image *image, int y, int times)
{
    Shape shape = image->shape;
    if (shape_has_alpha(shape))
        CALL_WITH_CHANNELS(shape.channels, add_pixels, columns, clamped_row(image, y), times, shape.width);
    else
        add_pixels(columns, clamped_row(image, y), times, shape_row_bytes(shape), 1);
}

ALWAYS_INLINE void slide_along(uint32_t *restrict sums, const uint32_t *columns, ptrdiff_t width,
                               ptrdiff_t radius, int channels)
{
    uint32_t running[4] = {0};
    for (ptrdiff_t x = -radius - 1; x < radius; x++)
        for (int c = 0; c < channels; c++)
            running[c] += columns[x * channels + c];
    for (ptrdiff_t x = 0; x < width; x++)
        for (int c = 0; c < channels; c++) {
            running[c] += columns[(x + radius) * channels + c] - columns[(x - radius - 1) * channels + c];
            sums[x * channels + c] = running[c];
        }
}

ALWAYS_INLINE void average_pixels(uint8_t *restrict out, const uint8_t *own, const uint32_t *sums,
                                  size_t width, const Box *box, int channels)
{
    for (size_t i = 0; i < width * channels; i += channels)
        for (int c = 0; c < channels; c++)
            out[i + c] = box_average(box, sums + i, own + i, c, channels);
}

ALWAYS_INLINE void finish_row(uint8_t *restrict out, const uint8_t *own, const uint32_t *sums, Shape shape,
                              Box box)
{
    if (box.thresholds)
        for (int x = 0; x < shape.width; x++)
            out[x] = box_threshold(&box, sums[x], own[x]);
    else if (shape_has_alpha(shape))
        CALL_WITH_CHANNELS(shape.channels, average_pixels, out, own, sums, shape.width, &box);
    else
        average_pixels(out, own, sums, shape_row_bytes(shape), &box, 1);
}

static Image luma_image(const Image *src, uint8_t *memory)
{
    if (src->shape.channels == 1)
        return *src;
    Image luma = image_at(memory, (Shape){src->shape.width, src->shape.height, 1});
    for (int y = 0; y < luma.shape.height; y++)
        line_of_luma(image_row(&luma, y), src, y);
    return luma;
}

VECTORISED static void box_on_host(const NodeIo *io, const void *params)
{
    const Box *box = params;
    int radius = box->radius;
    size_t pitch = line_bytes(io->src.shape, radius + 1, sizeof(uint32_t));
    Image src = box->thresholds ? luma_image(&io->src, io->scratch + 3 * pitch) : io->src;
    Shape shape = src.shape;
    uint32_t *columns = (uint32_t *)memset(io->scratch, 0, pitch) + (radius + 1) * shape.channels;
    uint32_t *sums = (uint32_t *)(io->scratch + pitch);
    uint8_t *mask = io->scratch + 2 * pitch;

    add_row(columns, &src, 0, radius + 1);
    for (int y = 0; y < radius; y++)
        add_row(columns, &src, y, 1);
    for (int y = 0; y < shape.height; y++) {
        add_row(columns, &src, y + radius, 1);
        add_row(columns, &src, y - radius - 1, -1);
        line_repeat_edges(columns, shape.width, shape.channels * sizeof *columns, radius + 1);
        CALL_WITH_CHANNELS(shape.channels, slide_along, sums, columns, shape.width, radius);
        finish_row(box->thresholds ? mask : image_row(&io->dst, y), image_row(&src, y), sums, shape, *box);
        if (box->thresholds)
            line_store_grey(&io->dst, &io->src, y, mask);
    }
}

const Kernel kernel_box = {"box", STAGE_FILTER, box_on_host, ON_DEVICE(box_on_device)};

Status box_append(Cursor *cursor, int size, Error *err)
{
    Shape shape = cursor->out;
    if (shape.sample != SAMPLE_U8)
        return separable_16_append(cursor, (Separable){size / 2}, INFINITY, err);
    Box box = box_of_size(size);
    Cost cost = {(shape_has_alpha(shape) ? 3 : 1) * shape.channels * window_pixels(shape, box.radius),
                 box_scratch_bytes(&box, shape)};
    return plan_append(cursor, &(Node){&kernel_box, NODE_PARAMS(box), .out = shape, .cost = cost}, err);
}

Status box_append_threshold(Cursor *cursor, int size, int margin, Error *err)
{
    Box box = box_of_size(size);
    box.thresholds = true;
    box.margin = margin;
    Node pass = {&kernel_box, NODE_PARAMS(box), .out = shape_with_colours(cursor->out, 1),
                 .cost = {2 * window_pixels(cursor->out, box.radius), box_scratch_bytes(&box, cursor->out)}};
    return plan_append(cursor, &pass, err);
}
