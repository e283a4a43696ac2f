/* Chooses an image's Colormap. A census finds whether the image has few enough colours to keep them all. If
 * not, swatches are taken from it and clustered by k-means, whose worst clusters split in each round until
 * there are enough. Only integers are summed, so the order of the threads cannot change the result. */
#ifndef KERNELS_PASSES_PALETTE_FIT_H
#define KERNELS_PASSES_PALETTE_FIT_H

#include "kernels/core/atomic.h"
#include "kernels/passes/palette/colormap.h"
#include "kernels/program/node.h"

enum {
    SET_BITS = 10,
    SET_SLOTS = 1 << SET_BITS,
    FIT_MAX_PATCHES = 4096,
    PATCH_SWATCHES = 4,
    ODD_SWATCH = PATCH_SWATCHES - 1,
};

typedef struct {
    int max_colours;
    bool cuts_alpha;
    int patch_side, patches_across, patch_count; /* the squares that swatches are taken from */
    int rounds;
} Fit;

/* Counts distinct colours, and stops soon after COLORMAP_MAX. A free slot is 0. */
typedef struct {
    uint32_t slots[SET_SLOTS], count;
} ColourSet;

typedef struct {
    Tone tone;
    uint32_t weight; /* under 2^8, which keeps its error and a cluster's sums under 2^32 */
} Swatch;

typedef struct {
    uint32_t sums[4], weight, translucent_weight;
    uint64_t error;
    uint64_t worst; /* the swatch with the greatest error: that above its tone */
} Cluster;

/* All but the swatches starts as zeros. */
typedef struct {
    ColourSet visible, transparent; /* the latter's colours are given an alpha of 1 */
    Cluster clusters[COLORMAP_MAX];
    Tone centres[COLORMAP_MAX];
    int centre_count;                          /* 0 counts as one centre, from which the first round starts */
    int fixed_count;                           /* the first centres, which do not move */
    uint32_t detailed_patches, marked_patches; /* of several colours; those of them that have a flat ground */
    uint32_t arrivals;
    Swatch swatches[FIT_MAX_PATCHES * PATCH_SWATCHES];
} Fitting;

PIXEL_FN uint32_t fit_scramble(uint32_t value)
{
    value *= 0x9e3779b1;
    return (value ^ value >> 15) * 0x85ebca6b;
}

PIXEL_FN void colour_set_add(ColourSet *set, Rgba colour)
{
    uint32_t slot = fit_scramble(colour) >> (32 - SET_BITS);
    for (; atomic_load_32(&set->count) <= COLORMAP_MAX; slot = (slot + 1) % SET_SLOTS) {
        uint32_t held = atomic_load_32(&set->slots[slot]);
        if (!held && !(held = atomic_fill_32(&set->slots[slot], colour)))
            atomic_add_32(&set->count, 1);
        if (!held || held == colour)
            return;
    }
}

PIXEL_FN void census_add(Fitting *fitting, Rgba colour)
{
    if (rgba_alpha(colour))
        colour_set_add(&fitting->visible, colour);
    else
        colour_set_add(&fitting->transparent, colour | 1 << 24);
}

/* How many visible colours the map has room for. One entry can stand for all transparent pixels. */
PIXEL_FN int fit_room(const Fit *fit, const Fitting *fitting)
{
    return fit->max_colours - (fitting->transparent.count > 0);
}

PIXEL_FN bool fit_is_exact(const Fit *fit, const Fitting *fitting)
{
    return (int)fitting->visible.count <= fit_room(fit, fitting);
}

/* The sum of the channels' differences. */
PIXEL_FN uint32_t rgba_spread(Rgba a, Rgba b)
{
#ifdef __CUDA_ARCH__
    return __vsadu4(a, b);
#else
    uint32_t sum = 0;
    for (int c = 0; c < 4; c++)
        sum += __builtin_abs(rgba_channel(a, c) - rgba_channel(b, c));
    return sum;
#endif
}

/* Errors show most where a patch is smooth, and a flat colour should be kept exactly. `spread` is how far the
 * odd swatch lies from the others. */
PIXEL_FN uint32_t swatch_weight(int index, uint32_t spread)
{
    return index == ODD_SWATCH ? 12 : !spread ? 148 : 16 + 256 / (8 + spread);
}

/* Counts a patch's colours, and takes its swatches. Three are drawn by lot, the first two half a patch apart.
 * The odd one is unlike those, so that a small mark gets its colour too. */
PIXEL_FN void fit_survey_patch(const Image *image, const Fit *fit, Fitting *fitting, int patch)
{
    int left = patch % fit->patches_across * fit->patch_side,
        top = patch / fit->patches_across * fit->patch_side;
    int width = min_i32(fit->patch_side, image->shape.width - left);
    int height = min_i32(fit->patch_side, image->shape.height - top);
    Rgba picks[PATCH_SWATCHES];
    for (int i = 0; i < PATCH_SWATCHES; i++) {
        uint32_t lot = fit_scramble(patch * PATCH_SWATCHES + i / 2) ^ (i % 2 ? 0x80008000 : 0);
        picks[i] = palette_pixel(image, left + (lot >> 16) * width / 65536,
                                 top + (lot & 65535) * height / 65536, fit->cuts_alpha);
    }
    uint32_t greatest_oddness = 0, odd_spread = 0;
    Rgba last = ~palette_pixel(image, left, top, fit->cuts_alpha);
    for (int y = top; y < top + height; y++) {
        for (int x = left; x < left + width; x++) {
            Rgba pixel = palette_pixel(image, x, y, fit->cuts_alpha);
            if (pixel == last)
                continue;
            census_add(fitting, last = pixel);
            uint32_t spread = rgba_spread(pixel, picks[0]);
            for (int i = 1; i < ODD_SWATCH; i++)
                spread = min_i32(spread, rgba_spread(pixel, picks[i]));
            /* The lot gives the shades along a letter's edge their turn beside its ink. */
            uint32_t oddness = rgba_alpha(pixel) ? spread * (8 + (fit_scramble(pixel + patch) >> 26)) : 0;
            if (oddness > greatest_oddness)
                greatest_oddness = oddness, odd_spread = spread, picks[ODD_SWATCH] = pixel;
        }
    }
    if (odd_spread) {
        atomic_add_32(&fitting->detailed_patches, 1);
        atomic_add_32(&fitting->marked_patches, picks[0] == picks[1]);
    }
    for (int i = 0; i < PATCH_SWATCHES; i++) {
        Swatch swatch = {tone_of(picks[i]), rgba_alpha(picks[i]) ? swatch_weight(i, odd_spread) : 0};
        fitting->swatches[patch * PATCH_SWATCHES + i] = swatch;
    }
}

PIXEL_FN int fit_centre_count(const Fitting *fitting)
{
    return max_i32(fitting->centre_count, 1);
}

/* `nearest` comes from tone_search_nearest() among the centres. */
PIXEL_FN void cluster_add(Cluster *clusters, Swatch swatch, uint32_t nearest)
{
    Cluster *cluster = &clusters[nearest & 255];
    for (int c = 0; c < 4; c++)
        atomic_add_32(&cluster->sums[c], swatch.weight * rgba_channel(swatch.tone, c));
    atomic_add_32(&cluster->weight, swatch.weight);
    if (rgba_alpha(swatch.tone) < 255)
        atomic_add_32(&cluster->translucent_weight, swatch.weight);
    uint64_t error = (uint64_t)swatch.weight * (nearest >> 8);
    if (error) {
        atomic_add_64(&cluster->error, error);
        atomic_max_64(&cluster->worst, error << 32 | swatch.tone);
    }
}

/* How many centres the next round has, if enough clusters have an error. */
PIXEL_FN int fit_grown_count(int count, int room)
{
    return min_i32(count + max_i32(count / 2, 1), room);
}

/* Ends a round for one cluster: moves its centre to its mean and, if it is among the worst, adds another
 * at its worst swatch. Returns whether it did that. */
PIXEL_FN bool cluster_settle(const Cluster *clusters, int index, int count, int room, Fitting *fitting)
{
    const Cluster *own = &clusters[index];
    int rank = 0;
    for (int i = 0; i < count; i++)
        rank += clusters[i].error > own->error || (clusters[i].error == own->error && i < index);
    if (own->weight && index >= fitting->fixed_count) {
        Tone mean = 0;
        for (int c = 0; c < 4; c++)
            mean |= (own->sums[c] + own->weight / 2) / own->weight << 8 * c;
        /* Opaque pixels need an opaque colour, so the first centre is one even if they are few. */
        bool is_opaque = (index ? 2 : 1) * own->translucent_weight < own->weight;
        fitting->centres[index] = is_opaque ? mean | 0xff000000 : mean;
    }
    if (!own->error || count + rank >= fit_grown_count(count, room))
        return false;
    fitting->centres[count + rank] = (Tone)own->worst;
    return true;
}

/* Of the candidates for the map, which are the slots of both sets or else the centres. */
enum { FIT_CANDIDATES = 2 * SET_SLOTS };

/* Whether candidate `index` is in the map, and if so its colour. */
PIXEL_FN bool fit_candidate(const Fit *fit, const Fitting *fitting, int index, Rgba *colour)
{
    int slot = index % SET_SLOTS;
    if (index >= SET_SLOTS) {
        bool all_fit = (int)(fitting->visible.count + fitting->transparent.count) <= fit->max_colours;
        *colour = all_fit ? fitting->transparent.slots[slot] & 0xffffff : 0;
        return all_fit ? fitting->transparent.slots[slot] : !slot && fitting->transparent.count;
    }
    if (fit_is_exact(fit, fitting))
        return (*colour = fitting->visible.slots[slot]);
    if (slot >= fit_centre_count(fitting))
        return false;
    *colour = tone_colour(fitting->centres[slot]);
    return true;
}

/* Puts one of `count` colours, which may come in any order, in its place. The first also completes the map.
 */
PIXEL_FN void fit_place(const Fit *fit, const Fitting *fitting, const Rgba *colours, int count, int index,
                        Colormap *map)
{
    int rank = 0, translucent_count = 0;
    uint64_t key = colormap_key(colours[index]);
    for (int i = 0; i < count; i++) {
        rank += colormap_key(colours[i]) < key || (colours[i] == colours[index] && i < index);
        translucent_count += rgba_alpha(colours[i]) < 255;
    }
    map->colours[rank] = colours[index];
    if (index)
        return;
    map->count = count;
    map->translucent_count = translucent_count;
    map->is_exact = fit_is_exact(fit, fitting);
    map->is_drawing = 6 * fitting->marked_patches >= fitting->detailed_patches;
}

DECLARE_KERNEL(fit_palette);

#ifndef __cplusplus
Fit fit_of(Shape shape, int max_colours, bool cuts_alpha);

/* The kernel's work in two parts, for a caller on the host. The second also puts the opaque colours of
 * `kept`, which may be NULL and must have room, in the map. It returns the swatches' mean distance from the
 * map. */
void cpu_fit_survey(const Image *image, const Fit *fit, Fitting *fitting);
uint32_t cpu_fit_colormap(const Fit *fit, Fitting *fitting, const ColourSet *kept, Colormap *map);
#endif

#endif
