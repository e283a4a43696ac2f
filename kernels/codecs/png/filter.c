/* Chooses the cheapest PNG filter for a row, and applies it. */
#include "kernels/codecs/png/filter.h"

#include <stdlib.h>

#include "kernels/codecs/png/predict.h"
#include "kernels/cpu/vector.h"

ALWAYS_INLINE uint32_t filter_cost(int filter, const uint8_t *row, const uint8_t *above, PngRows rows)
{
    int cost = 0, back = rows.back_bytes;
    for (int i = 0; i < back; i++)
        cost += abs(row[i] - png_predict(filter, 0, above[i], 0));
    for (int i = back; i < rows.row_bytes; i++)
        cost += abs(row[i] - png_predict(filter, row[i - back], above[i], above[i - back]));
    return cost;
}

ALWAYS_INLINE void filter_apply(int filter, const uint8_t *row, const uint8_t *above, PngRows rows,
                                uint8_t *restrict out)
{
    int back = rows.back_bytes;
    for (int i = 0; i < back; i++)
        out[i] = row[i] - png_predict(filter, 0, above[i], 0);
    for (int i = back; i < rows.row_bytes; i++)
        out[i] = row[i] - png_predict(filter, row[i - back], above[i], above[i - back]);
}

ALWAYS_INLINE int choose_filter(const uint8_t *row, const uint8_t *above, PngRows rows)
{
    uint32_t costs[FILTER_COUNT];
#pragma GCC unroll 5 /* each copy sees a constant filter */
    for (int filter = 0; filter < FILTER_COUNT; filter++)
        costs[filter] = filter_cost(filter, row, above, rows);
    return png_cheapest_filter(costs);
}

VECTORISED void cpu_png_filter_row(const Image *image, PngRows rows, int y, const uint8_t *zeros,
                                   uint8_t *out)
{
    const uint8_t *row = image_row(image, y), *above = y ? row - image->stride : zeros;
    out[0] = (uint8_t)(rows.filter == FILTER_CHEAPEST ? choose_filter(row, above, rows) : rows.filter);
#pragma GCC unroll 5
    for (int filter = 0; filter < FILTER_COUNT; filter++)
        if (filter == out[0])
            filter_apply(filter, row, above, rows, out + 1);
}
