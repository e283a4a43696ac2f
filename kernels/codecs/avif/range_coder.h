/* The encoder whose bytes the symbol decoder of section 8.2 reads. They are one long fraction, to which each
 * interval adds the part of the range that lies before it. The fraction is summed in digits of 32 bits, which
 * keep their carries until they are written. So pieces of a tile can be summed apart. */
#ifndef KERNELS_CODECS_AVIF_RANGE_CODER_H
#define KERNELS_CODECS_AVIF_RANGE_CODER_H

#include "kernels/codecs/avif/tokens.h"

enum { WINDOW_BITS = 15, DIGIT_BITS = 32 };

typedef struct {
    uint32_t range;    /* CDF_ONE or more, and less than twice that */
    uint32_t position; /* of the range's lowest bit in the fraction */
    uint64_t digit;    /* what has been added to the digit at `position`; below 2^48 */
} RangeCoder;

PIXEL_FN RangeCoder range_start(void)
{
    RangeCoder coder = {CDF_ONE, WINDOW_BITS - 1, 0};
    return coder;
}

PIXEL_FN void range_add(RangeCoder *coder, uint32_t amount)
{
    coder->digit += (uint64_t)amount * ((uint32_t)1 << (DIGIT_BITS - 1) >> coder->position % DIGIT_BITS);
}

/* Narrows the range to an interval, which moves it on by at most WINDOW_BITS. Returns true if that ends a
 * digit, which the caller must then take and clear. The names are those of 8.2.6. */
PIXEL_FN bool range_put(RangeCoder *coder, Token interval)
{
    uint32_t from = interval >> FROM_SHIFT, past = interval % (1 << FROM_SHIFT) >> PAST_SHIFT;
    uint32_t least = interval % (1 << PAST_SHIFT), coarse = coder->range >> 8,
             cur = (coarse * past >> 1) + least;
    uint32_t prev = min_i32((int)coder->range, (int)((coarse * from >> 1) + least + EC_MIN_PROB));
    uint32_t shift = leading_zeros_32(prev - cur) - 16, position = coder->position;
    range_add(coder, coder->range - prev);
    coder->range = (prev - cur) << shift;
    coder->position += shift;
    return (position ^ coder->position) & DIGIT_BITS;
}

#endif
