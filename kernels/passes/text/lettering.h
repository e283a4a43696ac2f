/* Shaping, wrapping and drawing words with Pango. It happens on the host before the slot, like a decode, so
 * both back ends lay the same pixels over the image. Thread-safe. */
#ifndef KERNELS_PASSES_TEXT_LETTERING_H
#define KERNELS_PASSES_TEXT_LETTERING_H

#include "kernels/core/rgba.h"
#include "kernels/program/node.h"

enum { LETTERING_MAX_CHARACTERS = 2000, LETTERING_TILE_SIDE = 1024 };

typedef struct {
    const char *words; /* valid UTF-8; borrowed, like the font */
    const char *font;
    double size;       /* pixels to the em */
    int width;         /* at which lines wrap */
    bool fills_width;  /* lines are aligned within `width`, and else within the longest */
    int align;         /* 0, 1 or 2 halves of a line's spare width lie to its left */
    uint8_t colour[3]; /* of the glyphs that have none of their own */
    int left, top;     /* the block's corner in the node's output */
} Lettering;

typedef struct {
    int width, height; /* of the block of lines */
    Region ink;        /* holds all that is drawn; from the block's corner */
    bool has_colour;   /* some glyphs, such as emoji, bring their own */
    bool lacks_glyphs; /* no installed font has some characters, which are drawn as boxes */
} LetteringExtent;

/* Refuses a family that is not installed. Words for a weight or a slant may follow it, as in "serif bold". */
Status lettering_check_font(const char *font, Error *err);

LetteringExtent lettering_measure(const Lettering *lettering);

/* Has no input. Writes grey and alpha, or RGBA, one square tile after another. */
extern const Kernel kernel_lettering;

#endif
