#include "kernels/passes/edge/canny.h"
#include "kernels/core/weighted.h"
#include "kernels/cpu/vector.h"
#include "kernels/cpu/window.h"

#include <string.h>

enum { CANNY_EDGE = 255 }; /* a strong pixel, or one joined to it, that the flood has reached */

ALWAYS_INLINE void keep_steepest(int *restrict slopes, const int *samples, size_t width, int channels)
{
    for (size_t x = 0; x < width; x++) {
        int slope = samples[x * channels];
        for (int c = 1; c < colour_channels(channels); c++)
            slope = canny_steeper(slope, samples[x * channels + c]);
        slopes[x] = slope;
    }
}

VECTORISED static void find_slopes(int *slopes, int *restrict samples, Window *window, int y)
{
    Shape shape = window->image->shape;
    const uint8_t *above = window_row(window, y - 1), *level = window_row(window, y);
    const uint8_t *below = window_row(window, y + 1);
    for (int i = 0; i < shape_row_bytes(shape); i++)
        samples[i] = canny_slope_at(above + i, level + i, below + i, shape.channels);
    CALL_WITH_CHANNELS(shape.channels, keep_steepest, slopes, samples, shape.width);
}

VECTORISED static void classify_row(uint8_t *restrict classes, int *const slopes[3], int width, Canny canny)
{
    for (int x = 0; x < width; x++)
        classes[x] = canny_classify(&canny, slopes[0] + x, slopes[1] + x, slopes[2] + x);
}

static void classify(const Image *classes, const Image *src, const Canny *canny, uint8_t *scratch)
{
    Shape shape = src->shape;
    size_t pitch = line_bytes(shape, 1, sizeof(int));
    Window window = window_open(src, WINDOW_BYTES, 3, 1, &scratch);
    int *samples = scratch_take(&scratch, pitch), *slopes[3];
    for (int j = 0; j < 3; j++)
        slopes[j] = (int *)memset(scratch_take(&scratch, pitch), 0, pitch) + 1;
    for (int y = 0; y <= shape.height; y++) {
        int *newest = slopes[0];
        slopes[0] = slopes[1], slopes[1] = slopes[2], slopes[2] = newest;
        if (y < shape.height)
            find_slopes(newest, samples, &window, y);
        else
            memset(newest, 0, shape.width * sizeof *newest);
        if (y > 0)
            classify_row(image_row(classes, y - 1), slopes, shape.width, *canny);
    }
}

/* A pixel is marked as it is pushed, so the stack never holds more than all of them. */
static void flood(uint8_t *map, ptrdiff_t pitch, uint32_t start, uint32_t *stack)
{
    const ptrdiff_t steps[8] = {-pitch - 1, -pitch, -pitch + 1, -1, 1, pitch - 1, pitch, pitch + 1};
    size_t depth = 0;
    map[start] = CANNY_EDGE;
    stack[depth++] = start;
    while (depth) {
        uint32_t at = stack[--depth];
        for (int i = 0; i < 8; i++) {
            uint8_t *next = map + at + steps[i];
            if (*next == CANNY_WEAK || *next == CANNY_STRONG) {
                *next = CANNY_EDGE;
                stack[depth++] = (uint32_t)(next - map);
            }
        }
    }
}

static void canny_on_host(const NodeIo *io, const void *params)
{
    const Canny *canny = params;
    Shape shape = io->src.shape;
    size_t map_bytes = canny_map_bytes(shape), pitch = shape.width + 2;
    uint8_t *scratch = io->scratch, *map = memset(scratch_take(&scratch, map_bytes), CANNY_NONE, map_bytes);
    uint32_t *stack = scratch_take(&scratch, map_bytes * sizeof *stack);
    Image classes = {map + pitch + 1, pitch, {shape.width, shape.height, 1}};
    classify(&classes, &io->src, canny, scratch);

    for (uint8_t *at = map; (at = memchr(at, CANNY_STRONG, map + map_bytes - at));)
        flood(map, (ptrdiff_t)pitch, (uint32_t)(at - map), stack);
    for (int y = 0; y < shape.height; y++) {
        uint8_t *row = image_row(&classes, y);
        for (int x = 0; x < shape.width; x++)
            row[x] = row[x] == CANNY_EDGE ? 255 : 0;
        line_store_grey(&io->dst, &io->src, y, row);
    }
}

const Kernel kernel_canny = {"canny", STAGE_FILTER, canny_on_host, ON_DEVICE(canny_on_device)};

Status canny_append(Cursor *cursor, Canny canny, Error *err)
{
    Shape in = cursor->out;
    Cost cost = {(6 + in.channels) * window_pixels(in, 1), canny_scratch_bytes(in)};
    return plan_append(
        cursor, &(Node){&kernel_canny, NODE_PARAMS(canny), .out = shape_with_colours(in, 1), .cost = cost},
        err);
}
