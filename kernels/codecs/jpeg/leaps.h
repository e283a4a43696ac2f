/* Tables that take the skim over several symbols of an AC scan in one step.
 *
 * A symbol passes some zero coefficients and lands on the next. In a refinement scan, each non-zero
 * coefficient on the way puts a correction bit after the symbol, so the next symbol's place depends on the
 * block. A table is therefore indexed by the scan's next bits and by a context: which of the next few
 * coefficients are non-zero. In a first scan none is, and the context's only 1 stands just past the band.
 * A leap takes the symbols that land within the context, and one more. */
#ifndef KERNELS_CODECS_JPEG_LEAPS_H
#define KERNELS_CODECS_JPEG_LEAPS_H

#include "kernels/codecs/jpeg/bands.h"

/* A photograph's leap takes 1.7 symbols. Larger tables take few more, and leave the first-level cache. */
enum { LEAP_BITS = 9, LEAP_CONTEXT_BITS = 4, LEAP_MAX_ZEROS = 16 };

/* If a leap ends the block, the scan moves by `bits` and one for each 1 left in the band's context. Otherwise
 * `bits` is at least LEAP_GOES_ON, and it moves by `bits` and one for each coefficient passed, less 64. */
enum { LEAP_GOES_ON = 32 };

typedef struct {
    uint16_t landings; /* a bit for each zero that it passes or lands on, which is 1 if it lands */
    uint8_t bits;
    uint8_t limit; /* it holds unless it moves beyond this coefficient; 0 if it never does */
} Leap;

typedef struct {
    Leap at[1 << (LEAP_CONTEXT_BITS + LEAP_BITS)];
} Leaps;

/* For the contexts of the next `context_bits` coefficients, up to LEAP_CONTEXT_BITS. */
void leaps_fill(Leaps *leaps, const BandCodes *codes, Band band, int context_bits);

#endif
