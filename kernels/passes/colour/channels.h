/* Reading a pixel's channels as numbers: one of them, its hue, or whether they lie in a range. */
#ifndef KERNELS_PASSES_COLOUR_CHANNELS_H
#define KERNELS_PASSES_COLOUR_CHANNELS_H

#include "kernels/core/sample.h"
#include "kernels/program/builder.h"

typedef enum { CHANNELS_PICK, CHANNELS_HSV, CHANNELS_IN_RANGE } ChannelsKind;

typedef struct {
    ChannelsKind kind;
    int picked;          /* an index into a Pixel */
    int low[3], high[3]; /* both included; a range with low > high wraps round */
} Channels;

/* 8 bits only. Hue is in units of 2 degrees, so each sixth of the circle is 30. Both quotients are rounded;
 * their operands are exact as floats, which divide faster than integers. */
PIXEL_FN Pixel pixel_to_hsv(Pixel pixel)
{
    int red = pixel.channel[0], green = pixel.channel[1], blue = pixel.channel[2];
    int value = max_i32(max_i32(red, green), blue), range = value - min_i32(min_i32(red, green), blue);
    int turn = value == red     ? 6 * range + green - blue
               : value == green ? 2 * range + blue - red
                                : 4 * range + red - green;
    int hue = (int)((float)(30 * turn) / (float)max_i32(range, 1) + 0.5F);
    pixel.channel[0] = hue < 180 ? hue : hue - 180;
    pixel.channel[1] = (int)((float)(255 * range) / (float)max_i32(value, 1) + 0.5F);
    pixel.channel[2] = value;
    return pixel;
}

PIXEL_FN bool channels_in_range(const Channels *channels, Pixel pixel)
{
    bool is_inside = true;
    for (int c = 0; c < 3; c++) {
        int level = pixel.channel[c], low = channels->low[c], high = channels->high[c];
        is_inside &= (level >= low) + (level <= high) + (low > high) >= 2;
    }
    return is_inside;
}

PIXEL_FN void channels_at(const NodeIo *io, const Channels *channels, int x, int y)
{
    Pixel pixel = pixel_load(&io->src, x, y);
    if (channels->kind == CHANNELS_HSV) {
        pixel_store(&io->dst, x, y, pixel_to_hsv(pixel));
    } else if (channels->kind == CHANNELS_IN_RANGE) {
        image_row(&io->dst, y)[x] = channels_in_range(channels, pixel) ? 255 : 0;
    } else {
        int level = 0;
        for (int c = 0; c < 4; c++) /* An index that is not a constant would put the pixel in memory. */
            level = c == channels->picked ? pixel.channel[c] : level;
        sample_store(&io->dst, x, y, level);
    }
}

DECLARE_KERNEL(channels);

/* The result is numbers, which no profile describes. */
EXTERN_C Status channels_append(Cursor *cursor, Channels channels, Shape out, Error *err);

#endif
