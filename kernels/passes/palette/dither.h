/* Turns an image into indices of the Colormap in `other`. Each pixel's error is added to the next one along a
 * Hilbert curve through a tile, so any small square keeps its mean colour. No error leaves a tile: tiles can
 * run at once, and a change to the image changes only the tiles that it touches. */
#ifndef KERNELS_PASSES_PALETTE_DITHER_H
#define KERNELS_PASSES_PALETTE_DITHER_H

#include "kernels/passes/palette/colormap.h"
#include "kernels/program/node.h"

enum { DITHER_SIDE = 8, DITHER_PIXELS = DITHER_SIDE * DITHER_SIDE, MEMO_BITS = 13 };

typedef struct {
    int index_bits; /* 1, 2, 4 or 8; `dst` has one channel of packed bytes, the first index in the high bits
                     */
    bool cuts_alpha, diffuses;
} Dither;

/* The host remembers its latest searches. Zeros are right at first, since no transparent tone is sought. */
typedef struct {
    Tone tones[1 << MEMO_BITS];
    uint8_t indices[1 << MEMO_BITS];
} DitherMemo;

/* y * DITHER_SIDE + x of each step, so the two octal digits are y and x. */
PIXEL_FN int hilbert_place(int step)
{
    return "\00\10\11\01\02\03\13\12\22\23\33\32\31\21\20\30\40\41\51\50\60\70\71\61\62\72\73\63\53\52\42\43"
           "\44\45\55\54\64\74\75\65\66\76\77\67\57\56\46\47\37\27\26\36\35\34\24\25\15\14\04\05\06\16\17\07"
               [step];
}

/* An opaque pixel stays opaque. `memo` may be NULL. */
PIXEL_FN int dither_nearest(const Colormap *map, const ToneSearch *search, DitherMemo *memo, Tone tone)
{
    uint32_t slot = tone * 0x9e3779b1 >> (32 - MEMO_BITS);
    if (memo && memo->tones[slot] == tone)
        return memo->indices[slot];
    int first = rgba_alpha(tone) == 255 && map->translucent_count < map->count ? map->translucent_count : 0;
    int index = tone_search_nearest(search, first, map->count, tone) & 255;
    if (memo)
        memo->tones[slot] = tone, memo->indices[slot] = (uint8_t)index;
    return index;
}

/* How much of an error is passed on, in sixteenths. With many colours the errors are small, and passing on
 * all of them would add more grain and bytes than it hides bands. */
PIXEL_FN int dither_share(int colour_count)
{
    return 7 + 600 / (64 + colour_count); /* 16 for 2 colours, 14 for 16, 11 for 64, and 8 for 256 */
}

/* What goes from one pixel to the next. */
typedef struct {
    int error[3];
    int index; /* -1 at first */
} Carry;

PIXEL_FN int dither_pixel(const Colormap *map, const ToneSearch *search, DitherMemo *memo, Tone tone,
                          int share, Carry *carry)
{
    Tone wanted = tone & 0xff000000;
    for (int c = 0; c < 3; c++)
        wanted |= (uint32_t)clamp_i32(rgba_channel(tone, c) + carry->error[c] * share / 16, 0, 255) << 8 * c;
    int index = dither_nearest(map, search, memo, wanted);
    /* The last index is repeated if it is nearly as good, which makes a photograph's file 4% smaller. */
    Tone best = search->tones[index], last = search->tones[carry->index < 0 ? index : carry->index];
    if (last != best && rgba_alpha(last) == rgba_alpha(best) &&
        tone_distance(wanted, last) * 8 < tone_distance(wanted, best) * 11)
        index = carry->index;
    for (int c = 0; c < 3; c++)
        carry->error[c] = rgba_channel(wanted, c) - rgba_channel(search->tones[index], c);
    return carry->index = index;
}

PIXEL_FN void dither_tile(const Image *src, const Image *dst, const Dither *dither, const Colormap *map,
                          const ToneSearch *search, DitherMemo *memo, int left, int top)
{
    int width = min_i32(DITHER_SIDE, src->shape.width - left),
        height = min_i32(DITHER_SIDE, src->shape.height - top);
    int share = dither_share(map->count), found_index = 0;
    uint8_t indices[DITHER_PIXELS] = {0};
    Carry carry = {{0}, -1};
    Rgba found = 0;
    for (int step = 0; step < DITHER_PIXELS; step++) {
        int place = hilbert_place(step), x = place % DITHER_SIDE, y = place / DITHER_SIDE;
        if (x >= width || y >= height)
            continue;
        Rgba pixel = palette_pixel(src, left + x, top + y, dither->cuts_alpha);
        if (map->is_exact || !rgba_alpha(pixel)) {
            if (pixel != found)
                found_index = colormap_find(map, found = pixel);
            indices[place] = (uint8_t)found_index;
        } else if (dither->diffuses) {
            indices[place] = (uint8_t)dither_pixel(map, search, memo, tone_of(pixel), share, &carry);
        } else {
            indices[place] = (uint8_t)dither_nearest(map, search, memo, tone_of(pixel));
        }
    }
    /* A row of the tile takes `bits` bytes. Those past the image's edge fall in the row's padding. */
    for (int y = 0, bits = dither->index_bits; y < height; y++) {
        uint64_t packed = 0;
        for (int x = 0; x < DITHER_SIDE; x++)
            packed = packed << bits | indices[y * DITHER_SIDE + x];
        for (int i = 0; i < bits; i++)
            image_row(dst, top + y)[left / DITHER_SIDE * bits + i] = (uint8_t)(packed >> 8 * (bits - 1 - i));
    }
}

DECLARE_KERNEL(dither);

#ifndef __cplusplus
void cpu_dither(const Image *src, const Image *dst, const Dither *dither, const Colormap *map);
#endif

#endif
