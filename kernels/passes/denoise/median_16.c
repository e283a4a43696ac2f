#include "kernels/passes/denoise/median_16.h"

#include "kernels/core/sample.h"
#include "kernels/cpu/vector.h"
#include "kernels/cpu/window.h"

#define NETWORK_SAMPLE uint16_t
#include "kernels/passes/denoise/median_network_7.h"

ALWAYS_INLINE void two_rows(uint16_t *restrict upper, uint16_t *restrict lower, Window *window, Shape shape,
                            int y, int size)
{
    ptrdiff_t channels = shape.channels, length = shape.width * channels;
    const uint16_t *lines[MEDIAN_16_MAX_SIZE + 1];
    for (int j = 0; j <= size; j++)
        lines[j] = (const uint16_t *)window_row(window, y - size / 2 + j) - size / 2 * channels;
#pragma GCC ivdep
    for (ptrdiff_t x = 0; x < length; x++) {
        WideRow rows[MEDIAN_16_MAX_SIZE + 1];
        Lanes medians[2];
        NETWORK_UNROLL
        for (int j = 0; j <= size; j++) {
            NETWORK_UNROLL
            for (int i = 0; i < size; i++)
                rows[j].at[i] = lines[j][x + i * channels];
        }
        network_two_medians(medians, rows, size);
        upper[x] = medians[0];
        lower[x] = medians[1];
    }
}

VECTORISED static void median_16_on_host(const NodeIo *io, const void *params)
{
    int size = *(const int *)params;
    Shape shape = io->src.shape;
    Image bytes = {io->src.pixels, io->src.stride, unpack_as_bytes(shape)};
    uint8_t *spare_row = io->scratch;
    Window window = window_open(&bytes, WINDOW_BYTES, size + 1, size / 2, &spare_row);
    for (int y = 0; y < shape.height; y += 2) {
        uint16_t *upper = image_row_16(&io->dst, y);
        uint16_t *lower = y + 1 < shape.height ? image_row_16(&io->dst, y + 1) : (uint16_t *)spare_row;
        if (size == 3)
            two_rows(upper, lower, &window, shape, y, 3);
        else if (size == 5)
            two_rows(upper, lower, &window, shape, y, 5);
        else
            two_rows(upper, lower, &window, shape, y, 7);
    }
}

const Kernel kernel_median_16 = {"median-16", STAGE_FILTER, median_16_on_host,
                                 ON_DEVICE(median_16_on_device)};
