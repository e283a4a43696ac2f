#include "kernels/passes/edge/gradient.h"
#include "kernels/cpu/each.h"
#include "kernels/cpu/vector.h"
#include "kernels/cpu/window.h"

/* In 16-bit lanes throughout. */
ALWAYS_INLINE uint16_t capped_square(const int8_t kernel[3][3], uint8_t *const rows[3], int x)
{
    int16_t sum = 0;
    for (int j = 0; j < 3; j++)
        for (int i = 0; i < 3; i++)
            sum = (int16_t)(sum + kernel[j][i] * rows[j][x + i - 1]);
    int16_t size = (int16_t)(sum < 0 ? -sum : sum);
    size = (int16_t)(size < 255 ? size : 255);
    return (uint16_t)(size * size);
}

VECTORISED static void gradient_row(uint8_t *restrict out, uint8_t *const rows[3], int width,
                                    Gradient gradient)
{
    for (int x = 0; x < width; x++) {
        uint16_t first = capped_square(gradient.first, rows, x), room = GRADIENT_MAX_SQUARE - first;
        uint16_t second = capped_square(gradient.second, rows, x);
        out[x] = gradient_root((uint16_t)(first + (second < room ? second : room)));
    }
}

static void gradient_on_host(const NodeIo *io, const void *params)
{
    const Gradient *gradient = params;
    if (io->src.shape.sample == SAMPLE_U16) {
        FOR_EACH_PIXEL(gradient_16_at, Gradient, io, gradient);
        return;
    }
    Shape grey = {io->src.shape.width, io->src.shape.height, 1};
    size_t pitch = line_bytes(grey, 1, 1);
    uint8_t *out = io->scratch, *rows[3] = {out + pitch + 1, out + 2 * pitch + 1, out + 3 * pitch + 1};
    for (int y = -2; y < grey.height; y++) {
        uint8_t *newest = rows[0];
        rows[0] = rows[1], rows[1] = rows[2], rows[2] = newest;
        line_of_luma(newest, &io->src, y + 1);
        line_repeat_edges(newest, grey.width, 1, 1);
        if (y >= 0) {
            gradient_row(out, rows, grey.width, *gradient);
            line_store_grey(&io->dst, &io->src, y, out);
        }
    }
}

const Kernel kernel_gradient = {"gradient", STAGE_FILTER, gradient_on_host, ON_DEVICE(gradient_on_device)};

Status gradient_append(Cursor *cursor, const Gradient *gradient, Error *err)
{
    Node pass = {&kernel_gradient, NODE_PARAMS(*gradient), .out = shape_with_colours(cursor->out, 1)};
    pass.cost.scratch_bytes = gradient_scratch_bytes(cursor->out);
    pass.cost.work_ns = (cursor->out.sample == SAMPLE_U16 ? 20 : 2) * window_pixels(cursor->out, 1);
    return plan_append(cursor, &pass, err);
}
