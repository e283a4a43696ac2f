#include "kernels/passes/blur/convolve.h"
#include "kernels/cpu/vector.h"
#include "kernels/cpu/window.h"

#include <string.h>

static void sum_taps(uint32_t *sums, Window *window, int y, const Convolve *convolve)
{
    const uint16_t *lines[CONVOLVE_MAX_SIZE * CONVOLVE_MAX_SIZE];
    uint32_t weights[CONVOLVE_MAX_SIZE * CONVOLVE_MAX_SIZE];
    Shape shape = window->image->shape;
    int count = 0, radius = convolve->size / 2;
    const int16_t *weight = convolve->weight;
    for (int dy = -radius; dy <= radius; dy++) {
        const uint16_t *row = window_row(window, y + dy);
        for (int dx = -radius; dx <= radius; dx++, weight++) {
            lines[count] = row + dx * shape.channels;
            weights[count] = (uint32_t)*weight;
            count += *weight != 0;
        }
    }
    lines_sum(sums, lines, weights, count, shape_row_bytes(shape));
}

ALWAYS_INLINE void keep_alpha(uint8_t *restrict out, const uint8_t *own, Shape shape)
{
    if (shape_has_alpha(shape))
        for (int i = shape.channels - 1; i < shape_row_bytes(shape); i += shape.channels)
            out[i] = own[i];
}

VECTORISED static void finish_row(uint8_t *restrict out, const uint8_t *own, const uint32_t *sums,
                                  Shape shape, const Convolve *convolve)
{
    int length = shape_row_bytes(shape);
    if (convolve->weights_by_alpha) {
        for (int i = 0; i < length; i += shape.channels)
            CALL_WITH_CHANNELS(shape.channels, convolve_finish_weighted, out + i, own + i, sums + i);
        return;
    }
    for (int i = 0; i < length; i++)
        out[i] = convolve_finish(CONVOLVE_ZERO + sums[i], convolve->scale, convolve->bias);
    keep_alpha(out, own, shape);
}

VECTORISED static void fine_row(const NodeIo *io, uint64_t *restrict sums, Window *window, int y,
                                const Convolve *convolve)
{
    Shape shape = io->src.shape;
    int length = shape_row_bytes(shape), radius = convolve->size / 2;
    const uint64_t *weight = (const uint64_t *)(io->tables + convolve->fine_table);
    memset(sums, 0, length * sizeof *sums);
    for (int dy = -radius; dy <= radius; dy++) {
        const uint16_t *row = window_row(window, y + dy);
        for (int dx = -radius; dx <= radius; dx++, weight++)
            for (int i = 0; i < length; i++)
                sums[i] += *weight * row[i + dx * shape.channels];
    }
    uint8_t *out = image_row(&io->dst, y);
    for (int i = 0; i < length; i++)
        out[i] = convolve_finish_fine(sums[i], convolve->bias);
    keep_alpha(out, image_row(&io->src, y), shape);
}

static void convolve_on_host(const NodeIo *io, const void *params)
{
    const Convolve *convolve = params;
    Shape shape = io->src.shape;
    uint8_t *scratch = io->scratch;
    void *sums = scratch_take(&scratch, line_bytes(shape, 0, sizeof(uint64_t)));
    Window window = window_open(&io->src, convolve->weights_by_alpha ? WINDOW_WEIGHTED : WINDOW_WORDS,
                                convolve->size, convolve->size / 2, &scratch);
    for (int y = 0; y < shape.height; y++) {
        if (convolve->is_fine) {
            fine_row(io, sums, &window, y, convolve);
        } else {
            sum_taps(sums, &window, y, convolve);
            finish_row(image_row(&io->dst, y), image_row(&io->src, y), sums, shape, convolve);
        }
    }
}

const Kernel kernel_convolve = {"convolve", STAGE_FILTER, convolve_on_host, ON_DEVICE(convolve_on_device)};
