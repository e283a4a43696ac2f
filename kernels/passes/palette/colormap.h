/* The colours of an indexed image, and how the nearest of them is found. */
#ifndef KERNELS_PASSES_PALETTE_COLORMAP_H
#define KERNELS_PASSES_PALETTE_COLORMAP_H

#include "kernels/core/bits.h"
#include "kernels/core/luma.h"
#include "kernels/core/rgba.h"

enum { COLORMAP_MAX = 256 };

/* In the order of colormap_key(), so transparent colours come first and opaque ones last. */
typedef struct {
    Rgba colours[COLORMAP_MAX];
    int count;
    int translucent_count; /* those with an alpha under 255 */
    bool is_exact;         /* it has every visible colour of its image */
    bool is_drawing;       /* its image's detail is mostly marks on a flat ground, unlike a photograph's */
} Colormap;

PIXEL_FN int rgba_alpha(Rgba colour)
{
    return rgba_channel(colour, RGBA_ALPHA);
}

/* By alpha and then by lightness: like pixels get near indices, whose differences compress. */
PIXEL_FN uint64_t colormap_key(Rgba colour)
{
    int luma = luma_of_rgb(rgba_channel(colour, 0), rgba_channel(colour, 1), rgba_channel(colour, 2));
    return (uint64_t)(rgba_alpha(colour) << 8 | luma) << 32 | colour;
}

/* The last index whose key is no greater, or 0. So it finds any colour that the map has, and a
 * transparent one for any other that is transparent. */
PIXEL_FN int colormap_find(const Colormap *map, Rgba colour)
{
    int index = 0;
    for (int step = COLORMAP_MAX / 2; step; step /= 2)
        index += index + step < map->count && colormap_key(map->colours[index + step]) <= colormap_key(colour)
                     ? step
                     : 0;
    return index;
}

/* A pixel as it shows on mid-grey, and its alpha. Colours are compared and averaged in this form, in which
 * those that are barely visible lie close together. */
typedef Rgba Tone;

PIXEL_FN Tone tone_of(Rgba colour)
{
    int alpha = rgba_alpha(colour);
    if (alpha == 255)
        return colour;
    Tone tone = colour & 0xff000000;
    for (int c = 0; c < 3; c++)
        tone |= (uint32_t)(rgba_channel(colour, c) * alpha + 128 * (255 - alpha) + 127) / 255 << 8 * c;
    return tone;
}

/* The tone's alpha is not 0. */
PIXEL_FN Rgba tone_colour(Tone tone)
{
    int alpha = rgba_alpha(tone);
    Rgba colour = tone & 0xff000000;
    for (int c = 0; c < 3; c++) {
        int scaled = rgba_channel(tone, c) * 255 - 128 * (255 - alpha) + alpha / 2;
        colour |= (uint32_t)clamp_i32(scaled / alpha, 0, 255) << 8 * c;
    }
    return colour;
}

/* The squared distance between two tones is v . tone_weigh(v), for their difference v. It counts each
 * channel, and lightness again. The weights sum to less than 256, so it is under 2^24. */
PIXEL_FN void tone_weigh(const int v[4], int weighted[4])
{
    int lightness = v[0] + 2 * v[1];
    weighted[0] = 4 * v[0] + lightness;
    weighted[1] = 6 * v[1] + 2 * lightness;
    weighted[2] = 3 * v[2];
    weighted[3] = 8 * v[3];
}

PIXEL_FN uint32_t tone_distance(Tone a, Tone b)
{
    int v[4], weighted[4];
    for (int c = 0; c < 4; c++)
        v[c] = rgba_channel(a, c) - rgba_channel(b, c);
    tone_weigh(v, weighted);
    return v[0] * weighted[0] + v[1] * weighted[1] + v[2] * weighted[2] + v[3] * weighted[3];
}

/* Tones to choose among. With W for tone_weigh(), the distance from p to t is p.Wp + t.Wt - 2 p.Wt, so what
 * depends on t alone is worked out once. It is kept times 256, modulo 2^32, with the index below. */
typedef struct {
    uint32_t slopes[4][COLORMAP_MAX], offsets[COLORMAP_MAX];
    Tone tones[COLORMAP_MAX];
} ToneSearch;

PIXEL_FN void tone_search_set(ToneSearch *search, int index, Tone tone)
{
    int v[4], weighted[4];
    for (int c = 0; c < 4; c++)
        v[c] = rgba_channel(tone, c);
    tone_weigh(v, weighted);
    for (int c = 0; c < 4; c++)
        search->slopes[c][index] = (uint32_t)weighted[c] << 9;
    search->offsets[index] = tone_distance(tone, 0) << 8 | index;
    search->tones[index] = tone;
}

/* Of the nearest in [first, end): its distance times 256, plus its index. */
PIXEL_FN uint32_t tone_search_nearest(const ToneSearch *search, int first, int end, Tone tone)
{
    uint32_t own = tone_distance(tone, 0) << 8, least = UINT32_MAX;
    for (int i = first; i < end; i++) {
        uint32_t key = own + search->offsets[i];
        UNROLL
        for (int c = 0; c < 4; c++)
            key -= rgba_channel(tone, c) * search->slopes[c][i];
        least = key < least ? key : least;
    }
    return least;
}

/* With `cuts_alpha`, as for a GIF, a pixel is opaque from an alpha of 128 on, and else all zeros. */
PIXEL_FN Rgba palette_pixel(const Image *image, int x, int y, bool cuts_alpha)
{
    Rgba pixel = rgba_at(image, x, y);
    return !cuts_alpha ? pixel : rgba_alpha(pixel) < 128 ? 0 : pixel | 0xff000000;
}

#endif
