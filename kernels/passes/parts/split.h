/* Cuts a mask at its necks, by a watershed of its distances, which are seen as heights. Every pixel climbs to
 * a peak, and those that reach the same one are a hill. Then, round by round, each hill whose peak stands
 * less than `depth` above its highest saddle joins the hill beyond that; a round at least halves the number
 * of those. Where two hills still meet, the lower pixel is cleared.
 *
 * Hills are disjoint sets whose root is the highest pixel, and of equal pixels the later counts as higher. So
 * the result does not depend on the order of the calls within a stage. */
#ifndef KERNELS_PASSES_PARTS_SPLIT_H
#define KERNELS_PASSES_PARTS_SPLIT_H

#include "kernels/core/atomic.h"
#include "kernels/core/bits.h"
#include "kernels/passes/parts/distance.h"

/* Neighbours are numbered clockwise from the right, so the first four come later in reading order. */
enum { SPLIT_NEIGHBOURS = 8, SPLIT_LATER = 4 };

/* A pixel's row in the high half and its column in the low one, which keeps the reading order. */
typedef uint32_t Spot;

typedef struct {
    uint32_t peak_count, border_count;
    uint32_t rounds; /* how many have joined hills */
} SplitCounts;

typedef struct {
    float depth;
    Image heights;
    SplitCounts *counts;   /* start at 0 */
    uint64_t *saddles;     /* each root's highest, as a saddle_key(); 0 between rounds */
    uint32_t *parents;     /* for each pixel: 0 on a root, else the parent's Spot + 1 */
    Spot *peaks, *borders; /* the latter have a later neighbour on another hill */
} Hills;

/* No two peaks are neighbours, so a square of four pixels has at most one. */
PIXEL_FN size_t split_most_peaks(Shape shape)
{
    return (size_t)div_up(shape.width, 2) * div_up(shape.height, 2);
}

PIXEL_FN size_t split_scratch_bytes(Shape shape)
{
    return (sizeof(uint64_t) + sizeof(Spot)) * split_most_peaks(shape) +
           2 * sizeof(Spot) * shape_pixels(shape) + sizeof(SplitCounts);
}

PIXEL_FN Hills hills_of(const NodeIo *io, float depth)
{
    Shape shape = io->src.shape;
    Hills hills = {depth, io->src};
    hills.saddles = (uint64_t *)io->scratch;
    hills.parents = (uint32_t *)(hills.saddles + split_most_peaks(shape));
    hills.peaks = hills.parents + shape_pixels(shape);
    hills.borders = hills.peaks + split_most_peaks(shape);
    hills.counts = (SplitCounts *)(hills.borders + shape_pixels(shape));
    return hills;
}

PIXEL_FN Spot spot_at(int x, int y)
{
    return (Spot)y << 16 | (Spot)x;
}

/* One step off the image gives a column or a row that no image has. */
PIXEL_FN Spot spot_beside(Spot spot, int neighbour)
{
    int dx = (0x21000122 >> 4 * neighbour & 3) - 1, dy = (0x00012221 >> 4 * neighbour & 3) - 1;
    return spot + (Spot)(dy * 65536 + dx);
}

/* 0 for the background and outside the image. */
PIXEL_FN float spot_height(const Hills *hills, Spot spot)
{
    int x = (int)(spot & 0xffff), y = (int)(spot >> 16);
    return x < hills->heights.shape.width && y < hills->heights.shape.height
               ? image_row_float(&hills->heights, y)[x]
               : 0;
}

PIXEL_FN bool spot_is_above(const Hills *hills, Spot spot, Spot other)
{
    float height = spot_height(hills, spot), other_height = spot_height(hills, other);
    return height > other_height || (height == other_height && spot > other);
}

PIXEL_FN uint32_t *spot_parent(const Hills *hills, Spot spot)
{
    return hills->parents + (size_t)(spot >> 16) * hills->heights.shape.width + (spot & 0xffff);
}

PIXEL_FN uint64_t *peak_saddle(const Hills *hills, Spot peak)
{
    return hills->saddles + (size_t)(peak >> 17) * div_up(hills->heights.shape.width, 2) +
           (peak & 0xffff) / 2;
}

/* The neighbour up the steepest slope, or the spot itself on a peak. */
PIXEL_FN Spot spot_uphill(const Hills *hills, Spot spot)
{
    Spot best = spot;
    float height = spot_height(hills, spot), steepest = -1;
    UNROLL
    for (int i = 0; i < SPLIT_NEIGHBOURS; i++) {
        Spot next = spot_beside(spot, i);
        float slope = (spot_height(hills, next) - height) * (i % 2 ? 0.70710678F : 1);
        if (slope > steepest && (i < SPLIT_LATER ? slope >= 0 : slope > 0)) {
            steepest = slope;
            best = next;
        }
    }
    return best;
}

/* Halves the path that it walks. Calls may race, since each only ever stores an ancestor. */
PIXEL_FN Spot hill_root(const Hills *hills, Spot spot)
{
    for (;;) {
        uint32_t parent = atomic_load_32(spot_parent(hills, spot));
        if (!parent)
            return spot;
        uint32_t grandparent = atomic_load_32(spot_parent(hills, parent - 1));
        if (!grandparent)
            return parent - 1;
        *spot_parent(hills, spot) = grandparent;
        spot = grandparent - 1;
    }
}

PIXEL_FN void hills_unite(const Hills *hills, Spot one, Spot other)
{
    while ((one = hill_root(hills, one)) != (other = hill_root(hills, other))) {
        bool is_above = spot_is_above(hills, one, other);
        if (!atomic_fill_32(spot_parent(hills, is_above ? other : one), (is_above ? one : other) + 1))
            return;
    }
}

PIXEL_FN bool spot_is_on_another_hill(const Hills *hills, Spot spot, Spot root)
{
    return spot_height(hills, spot) > 0 && hill_root(hills, spot) != root;
}

PIXEL_FN void spots_add(Spot *spots, uint32_t *count, Spot spot)
{
#ifdef __CUDA_ARCH__
    spots[atomicAdd(count, 1U)] = spot;
#else
    spots[(*count)++] = spot;
#endif
}

/* The stages follow, in the order in which they run. */

PIXEL_FN void split_climb_at(const NodeIo *io, const Hills *hills, int x, int y)
{
    (void)io;
    Spot spot = spot_at(x, y);
    if (spot_height(hills, spot) == 0)
        return;
    Spot uphill = spot_uphill(hills, spot);
    *spot_parent(hills, spot) = uphill == spot ? 0 : uphill + 1;
    if (uphill == spot) {
        *peak_saddle(hills, spot) = 0;
        spots_add(hills->peaks, &hills->counts->peak_count, spot);
    }
}

PIXEL_FN void split_list_border_at(const NodeIo *io, const Hills *hills, int x, int y)
{
    (void)io;
    Spot spot = spot_at(x, y);
    if (spot_height(hills, spot) == 0)
        return;
    Spot root = hill_root(hills, spot);
    bool is_border = false;
    for (int i = 0; i < SPLIT_LATER; i++)
        is_border |= spot_is_on_another_hill(hills, spot_beside(spot, i), root);
    if (is_border)
        spots_add(hills->borders, &hills->counts->border_count, spot);
}

/* Two neighbours on different hills make a saddle as high as the lower. Keys sort as heights do. A height is
 * at least 1 and below 2^17, so its bits less those of 0.5 fit in the 30 that are left for them. */
typedef union {
    float height;
    uint32_t bits;
} HeightBits;

PIXEL_FN uint64_t saddle_key(float height, Spot spot, int neighbour)
{
    HeightBits given = {height}, half = {0.5F};
    return (uint64_t)(given.bits - half.bits) << 34 | (uint64_t)neighbour << 32 | spot;
}

PIXEL_FN float saddle_height(const Hills *hills, Spot spot, Spot next)
{
    return spot_height(hills, spot_is_above(hills, spot, next) ? next : spot);
}

/* A round is this for each border pixel, and then split_join() for each peak. */
PIXEL_FN void split_offer_saddles(const Hills *hills, Spot spot)
{
    Spot root = hill_root(hills, spot);
    for (int i = 0; i < SPLIT_LATER; i++) {
        Spot next = spot_beside(spot, i);
        if (!spot_is_on_another_hill(hills, next, root))
            continue;
        uint64_t key = saddle_key(saddle_height(hills, spot, next), spot, i);
        atomic_max_64(peak_saddle(hills, root), key);
        atomic_max_64(peak_saddle(hills, hill_root(hills, next)), key);
    }
}

PIXEL_FN void split_join(const Hills *hills, Spot peak, uint32_t round)
{
    volatile uint64_t *saddle = peak_saddle(hills, peak);
    uint64_t key = *saddle;
    if (!key)
        return;
    *saddle = 0;
    Spot spot = (Spot)key, next = spot_beside(spot, (int)(key >> 32 & 3));
    if (spot_height(hills, peak) - saddle_height(hills, spot, next) < hills->depth) {
        hills_unite(hills, spot, next);
        hills->counts->rounds = round + 1;
    }
}

PIXEL_FN bool split_needs_round(const Hills *hills, uint32_t round)
{
    return atomic_load_32(&hills->counts->rounds) >= round;
}

/* `other` is the mask, which is white although its heights are 0 if it has no black pixel. */
PIXEL_FN void split_cut_at(const NodeIo *io, const Hills *hills, int x, int y)
{
    Spot spot = spot_at(x, y);
    bool is_kept = !pixel_is_black(&io->other, x, y);
    if (spot_height(hills, spot) > 0) {
        Spot root = hill_root(hills, spot);
        UNROLL
        for (int i = 0; i < SPLIT_NEIGHBOURS; i++) {
            Spot next = spot_beside(spot, i);
            is_kept &= !(spot_is_above(hills, next, spot) && hill_root(hills, next) != root);
        }
    }
    image_row(&io->dst, y)[x] = is_kept ? 255 : 0;
}

PIXEL_FN bool spot_is_kept(const NodeIo *io, const Hills *hills, Spot spot)
{
    return spot_height(hills, spot) > 0 && image_row(&io->dst, (int)(spot >> 16))[spot & 0xffff];
}

/* A cut can leave crumbs, which would count as objects. The last three stages make a set of each piece that
 * is left, and clear those whose highest pixel is no peak. */
PIXEL_FN void split_climb_again_at(const NodeIo *io, const Hills *hills, int x, int y)
{
    Spot spot = spot_at(x, y);
    if (!spot_is_kept(io, hills, spot))
        return;
    Spot uphill = spot_uphill(hills, spot);
    *spot_parent(hills, spot) = uphill != spot && spot_is_kept(io, hills, uphill) ? uphill + 1 : 0;
}

PIXEL_FN void split_connect_at(const NodeIo *io, const Hills *hills, int x, int y)
{
    Spot spot = spot_at(x, y);
    if (!spot_is_kept(io, hills, spot))
        return;
    for (int i = 0; i < SPLIT_LATER; i++)
        if (spot_is_kept(io, hills, spot_beside(spot, i)))
            hills_unite(hills, spot, spot_beside(spot, i));
}

PIXEL_FN void split_sweep_at(const NodeIo *io, const Hills *hills, int x, int y)
{
    if (!spot_is_kept(io, hills, spot_at(x, y)))
        return;
    Spot root = hill_root(hills, spot_at(x, y));
    if (spot_uphill(hills, root) != root)
        image_row(&io->dst, y)[x] = 0;
}

DECLARE_KERNEL(split);

/* `depth` is above 0. The result is a mask. */
EXTERN_C Status split_append(Cursor *cursor, float depth, Error *err);

#endif
