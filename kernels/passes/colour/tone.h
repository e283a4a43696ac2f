/* Curves that map each pixel's levels by themselves: stages of a point pass at 8 bits, and a ramp at 16. */
#ifndef KERNELS_PASSES_COLOUR_TONE_H
#define KERNELS_PASSES_COLOUR_TONE_H

#include "kernels/program/builder.h"

typedef enum {
    TONE_INVERT,
    TONE_GREY,      /* the luma */
    TONE_THRESHOLD, /* an 8-bit mask: white where the luma is above `amount`, which is at most the image's
                       white */
    TONE_BRIGHTNESS,
    TONE_GAMMA,
    TONE_CONTRAST, /* this and the next take only 8 bits */
    TONE_POSTERIZE,
} Tone;

/* `amount` is the step's argument, if it has one. */
Status tone_append(Cursor *cursor, Tone tone, double amount, Error *err);

#endif
