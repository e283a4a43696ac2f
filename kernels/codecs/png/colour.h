/* A PNG's colour space. Its chunks rank as the standard says: cICP, iCCP, sRGB, then gAMA and cHRM. */
#ifndef KERNELS_CODECS_PNG_COLOUR_H
#define KERNELS_CODECS_PNG_COLOUR_H

#include "kernels/codecs/coded_colour.h"
#include "kernels/codecs/png/chunks.h"

/* Whether cICP names PQ, HLG or video's limited range, which no profile is made for. */
bool png_needs_conversion(const PngChunks *png);

/* For such a file: from samples of png_conversion_bits() bits, in the order G, B, R, to RGB. */
YuvConversion png_conversion(const PngChunks *png, int out_bits);

static inline int png_conversion_bits(const PngChunks *png)
{
    return max_i32(png->depth, 8);
}

/* An embedded profile has a say in whether a palette is grey, so this comes before the shape is set. */
Status png_keep_profile(Picture *picture, const PngChunks *png, Error *err);

/* A named space gets a profile that suits the channels, so this comes after. */
Status png_keep_named_space(Picture *picture, const PngChunks *png, Error *err);

#endif
