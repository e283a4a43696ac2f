/* Steps that count the luma, build a table from the counts and apply it. CLAHE has a table per tile; the
 * others have one tile.
 *
 * The tables use floating point where OpenCV does. Each operation is a single IEEE one and the build
 * forbids contraction, so every back end gets the same bits. */
#ifndef KERNELS_PASSES_COLOUR_LEVELS_H
#define KERNELS_PASSES_COLOUR_LEVELS_H

#include <math.h>

#include "kernels/core/luma.h"
#include "kernels/passes/colour/levels_kind.h"
#include "kernels/program/builder.h"

enum { LEVEL_COUNT = 256, TILE_BLEND_BITS = 11, TILE_BLEND_ONE = 1 << TILE_BLEND_BITS };

typedef struct {
    LevelsKind kind;
    int tiles; /* along each side */
    int tile_width, tile_height;
    uint32_t x_step, y_step; /* 2^31 / the tile's side */
    uint32_t clip;           /* the most that one level may count */
    int slices;              /* a GPU counts each tile in this many parts */
} Levels;

/* The scratch memory holds every tile's table, then every slice's counts. */
PIXEL_FN size_t levels_table_bytes(const Levels *levels)
{
    return (size_t)levels->tiles * levels->tiles * LEVEL_COUNT;
}

PIXEL_FN size_t levels_scratch_bytes(const Levels *levels)
{
    return levels_table_bytes(levels) * (1 + levels->slices * sizeof(uint32_t));
}

/* Tiles that overhang the image see it mirrored about its last pixel, as often as it takes. */
PIXEL_FN int levels_mirror(int at, int size)
{
    if (at < size)
        return at;
    int period = max_i32(2 * size - 2, 1);
    return min_i32(at % period, period - at % period);
}

/* Here and below, upto[i] is the clipped count of levels 0 to i. The level of the pixel with that rank. */
PIXEL_FN int levels_quantile(const uint32_t *upto, uint32_t rank)
{
    int level = 0;
    for (int step = LEVEL_COUNT / 2; step; step /= 2)
        level += upto[level + step - 1] <= rank ? step : 0;
    return level;
}

/* sum_upto[i] is the sum of the pixels that upto[i] counts. */
PIXEL_FN double otsu_score(const uint32_t *upto, const uint64_t *sum_upto, int level)
{
    return otsu_split_score(upto[level], (double)sum_upto[level], upto[LEVEL_COUNT - 1],
                            (double)sum_upto[LEVEL_COUNT - 1]);
}

PIXEL_FN int levels_share(uint32_t count, uint32_t total)
{
    return min_i32((int)rintf((float)count * (255.0F / (float)total)), 255);
}

PIXEL_FN int normalize_entry(const uint32_t *upto, int level)
{
    uint32_t total = upto[LEVEL_COUNT - 1];
    int low = levels_quantile(upto, total / 100), high = levels_quantile(upto, total - 1 - total / 100);
    if (low == high)
        return level;
    return ((clamp_i32(level, low, high) - low) * 255 + (high - low) / 2) / (high - low);
}

PIXEL_FN int equalize_entry(const uint32_t *upto, int level)
{
    uint32_t total = upto[LEVEL_COUNT - 1], darkest = upto[levels_quantile(upto, 0)];
    if (darkest == total)
        return level;
    return upto[level] < darkest ? 0 : levels_share(upto[level] - darkest, total - darkest);
}

/* What clipping removed is shared out evenly, and the remainder goes to evenly spaced levels. */
PIXEL_FN int clahe_entry(const Levels *levels, const uint32_t *upto, int level)
{
    uint32_t area = (uint32_t)levels->tile_width * levels->tile_height, excess = area - upto[LEVEL_COUNT - 1];
    int remainder = excess % LEVEL_COUNT;
    int extra = remainder ? min_i32(remainder, level / (LEVEL_COUNT / remainder) + 1) : 0;
    return levels_share(upto[level] + excess / LEVEL_COUNT * (level + 1) + extra, area);
}

/* For every kind but LEVELS_OTSU. */
PIXEL_FN int levels_entry(const Levels *levels, const uint32_t *upto, int level)
{
    if (levels->kind == LEVELS_NORMALIZE)
        return normalize_entry(upto, level);
    return levels->kind == LEVELS_EQUALIZE ? equalize_entry(upto, level) : clahe_entry(levels, upto, level);
}

/* The tiles whose centres lie either side of a pixel, and the weight of the second. */
typedef struct {
    int first, second, weight;
} TilePair;

PIXEL_FN TilePair clahe_pair(const Levels *levels, int at, uint32_t step)
{
    int position = (int)((uint64_t)at * step >> (31 - TILE_BLEND_BITS)) + TILE_BLEND_ONE / 2;
    int second = position >> TILE_BLEND_BITS, last = levels->tiles - 1;
    TilePair pair = {clamp_i32(second - 1, 0, last), min_i32(second, last), position & (TILE_BLEND_ONE - 1)};
    return pair;
}

/* The sum is at most 255 * 2^22. */
PIXEL_FN int clahe_level(const Levels *levels, const uint8_t *tables, TilePair x, TilePair y, int luma)
{
    const uint8_t *above = tables + y.first * levels->tiles * LEVEL_COUNT + luma;
    const uint8_t *below = tables + y.second * levels->tiles * LEVEL_COUNT + luma;
    int left = x.first * LEVEL_COUNT, right = x.second * LEVEL_COUNT;
    int top = above[left] * (TILE_BLEND_ONE - x.weight) + above[right] * x.weight;
    int bottom = below[left] * (TILE_BLEND_ONE - x.weight) + below[right] * x.weight;
    int sum = top * (TILE_BLEND_ONE - y.weight) + bottom * y.weight;
    return (sum + (1 << (2 * TILE_BLEND_BITS - 1))) >> (2 * TILE_BLEND_BITS);
}

/* Moving every channel alike leaves Cb and Cr as they were. */
PIXEL_FN int levels_shift(int sample, int luma, int new_luma)
{
    return clamp_i32(sample + new_luma - luma, 0, 255);
}

DECLARE_KERNEL(levels);
EXTERN_C const Kernel kernel_otsu; /* the same code, with the level that it found named */

/* Only CLAHE has several `tiles` or a `clip`, its limit on contrast; 0 sets none. It and equalizing take only
 * 8 bits. */
EXTERN_C Status levels_append(Cursor *cursor, LevelsKind kind, int tiles, double clip, Error *err);

#endif
