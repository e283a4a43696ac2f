/* PNG's row filters, in byte arithmetic that the compiler vectorises. */
#include "kernels/cpu/png.h"

#include <stdlib.h>

#include "kernels/cpu/vector.h"

ALWAYS_INLINE uint8_t distance(uint8_t a, uint8_t b)
{
    uint8_t high = a > b ? a : b, low = a > b ? b : a;
    return high - low;
}

/* The distance to the corner decides only when the corner lies between the other two, and is then the
 * difference of their distances; so it never needs a ninth bit. */
ALWAYS_INLINE uint8_t paeth(uint8_t left, uint8_t up, uint8_t corner)
{
    uint8_t to_left = distance(up, corner), to_up = distance(left, corner);
    uint8_t to_corner = distance(to_left, to_up);
    to_corner |= distance(left, up) == to_corner ? 255 : 0;
    uint8_t nearer = to_left <= to_up ? left : up, to_nearer = to_left <= to_up ? to_left : to_up;
    return to_nearer <= to_corner ? nearer : corner;
}

ALWAYS_INLINE uint8_t predict(int filter, uint8_t left, uint8_t up, uint8_t corner)
{
    switch (filter) {
    case FILTER_SUB:
        return left;
    case FILTER_UP:
        return up;
    case FILTER_AVERAGE:
        return (uint8_t)((left + up) >> 1);
    case FILTER_PAETH:
        return paeth(left, up, corner);
    default:
        return 0;
    }
}

ALWAYS_INLINE uint32_t filter_cost(int filter, const uint8_t *row, const uint8_t *above, PngRows rows)
{
    int cost = 0, back = rows.pixel_bytes;
    for (int i = 0; i < back; i++)
        cost += abs(row[i] - predict(filter, 0, above[i], 0));
    for (int i = back; i < rows.row_bytes; i++)
        cost += abs(row[i] - predict(filter, row[i - back], above[i], above[i - back]));
    return cost;
}

ALWAYS_INLINE void filter_apply(int filter, const uint8_t *row, const uint8_t *above, PngRows rows,
                                uint8_t *restrict out)
{
    int back = rows.pixel_bytes;
    for (int i = 0; i < back; i++)
        out[i] = row[i] - predict(filter, 0, above[i], 0);
    for (int i = back; i < rows.row_bytes; i++)
        out[i] = row[i] - predict(filter, row[i - back], above[i], above[i - back]);
}

VECTORISED void cpu_png_filter_row(const Image *image, PngRows rows, int y, const uint8_t *zeros,
                                   uint8_t *out)
{
    const uint8_t *row = image_row(image, y), *above = y ? row - image->stride : zeros;
    uint32_t costs[FILTER_COUNT];
#pragma GCC unroll 5 /* each copy sees a constant filter */
    for (int filter = 0; filter < FILTER_COUNT; filter++)
        costs[filter] = filter_cost(filter, row, above, rows);
    out[0] = (uint8_t)png_cheapest_filter(costs);
#pragma GCC unroll 5
    for (int filter = 0; filter < FILTER_COUNT; filter++)
        if (filter == out[0])
            filter_apply(filter, row, above, rows, out + 1);
}
