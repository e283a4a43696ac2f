#include "kernels/passes/denoise/bilateral.h"
#include "kernels/cpu/vector.h"
#include "kernels/cpu/window.h"

#include <math.h>
#include <stdlib.h>

/* Pixels filtered side by side. A chunk may run into the slack of the window's lines, whose bytes give
 * valid distances whatever they are. */
enum { CHUNK = LINE_SLACK };

ALWAYS_INLINE void add_tap(uint32_t sums[restrict 4][CHUNK], const uint32_t *own, const uint32_t *neighbours,
                           const uint32_t *range, uint32_t space, int channels)
{
    uint8_t differences[4 * CHUNK];
    uint32_t weights[CHUNK];
    for (int i = 0; i < 4 * CHUNK; i++) {
        uint8_t a = ((const uint8_t *)own)[i], b = ((const uint8_t *)neighbours)[i];
        differences[i] = (uint8_t)((a > b ? a : b) - (a > b ? b : a));
    }
    for (int i = 0; i < CHUNK; i++)
        weights[i] =
            range[differences[4 * i] + (channels < 3 ? 0 : differences[4 * i + 1] + differences[4 * i + 2])];
    for (int i = 0; i < CHUNK; i++) {
        uint32_t weight = bilateral_weight(weights[i], space, neighbours[i], channels);
        sums[BILATERAL_TOTAL][i] += weight;
        for (int c = 0; c < colour_channels(channels); c++)
            sums[c][i] += weight * packed_channel(neighbours[i], c);
    }
}

ALWAYS_INLINE void filter_chunk(uint8_t *out, int count, Window *window, int x, int y,
                                const Bilateral *bilateral, const uint32_t *range, int channels)
{
    int radius = bilateral->radius;
    const uint32_t *own = (const uint32_t *)window_row(window, y) + x;
    uint64_t sums[4][CHUNK] = {0};
    for (int j = 0; j <= 2 * radius; j++) {
        const uint32_t *row = (const uint32_t *)window_row(window, y - radius + j) + x;
        uint32_t row_sums[4][CHUNK] = {0}, space = bilateral->space[j];
        for (int dx = -bilateral->half_width[j]; dx <= bilateral->half_width[j]; dx++)
            add_tap(row_sums, own, row + dx, range, bilateral->space[radius + dx], channels);
        for (int c = 0; c < 4; c++)
            if (c < colour_channels(channels) || c == BILATERAL_TOTAL)
                for (int i = 0; i < CHUNK; i++)
                    sums[c][i] += (uint64_t)space * row_sums[c][i];
    }
    for (int i = 0; i < count; i++)
        bilateral_finish(out + i * channels, own[i],
                         (uint64_t[]){sums[0][i], sums[1][i], sums[2][i], sums[3][i]}, channels);
}

VECTORISED static void bilateral_on_host(const NodeIo *io, const void *params)
{
    const Bilateral *bilateral = params;
    Shape shape = io->src.shape;
    uint8_t *scratch = io->scratch;
    Window window =
        window_open(&io->src, WINDOW_PACKED, 2 * bilateral->radius + 1, bilateral->radius, &scratch);
    const uint32_t *range = (const uint32_t *)(io->tables + bilateral->range_table);
    for (int y = 0; y < shape.height; y++)
        for (int x = 0; x < shape.width; x += CHUNK)
            CALL_WITH_CHANNELS(shape.channels, filter_chunk, image_row(&io->dst, y) + x * shape.channels,
                               min_i32(CHUNK, shape.width - x), &window, x, y, bilateral, range);
}

const Kernel kernel_bilateral = {"bilateral", STAGE_FILTER, bilateral_on_host,
                                 ON_DEVICE(bilateral_on_device)};

static uint32_t bell(int distance, double sigma, int bits)
{
    return (uint32_t)lround(ldexp(exp(-distance * distance / (2 * sigma * sigma)), bits));
}

Status bilateral_append(Cursor *cursor, double space, double colour, Error *err)
{
    int radius = max_i32((int)lrint(1.5 * space), 1), taps = 0; /* halves go to even, as in OpenCV */
    Bilateral bilateral = {.radius = radius};
    Node pass = {&kernel_bilateral, NODE_PARAMS(bilateral), .out = cursor->out};
    for (int k = -radius; k <= radius; k++) {
        int half_width = (int)sqrt(radius * radius - k * k);
        bilateral.space[radius + k] = (uint16_t)bell(k, space, BILATERAL_SPACE_BITS);
        bilateral.half_width[radius + k] = (uint8_t)half_width;
        taps += 2 * half_width + 1;
    }

    Status status =
        plan_add_table(cursor, BILATERAL_DISTANCES * sizeof(uint32_t), &bilateral.range_table, err);
    if (status != STATUS_OK)
        return status;
    uint32_t *range = (uint32_t *)plan_table(cursor, bilateral.range_table);
    for (int distance = 0; distance < BILATERAL_DISTANCES; distance++)
        range[distance] = bell(distance, colour, BILATERAL_RANGE_BITS);

    pass.cost.scratch_bytes = bilateral_scratch_bytes(radius, cursor->out);
    /* The CPU filters LINE_SLACK pixels of a row at a time, however few are left. */
    pass.cost.work_ns = (10.0 + taps) * (double)align_up(cursor->out.width, LINE_SLACK) * cursor->out.height;
    return plan_append(cursor, &pass, err);
}
