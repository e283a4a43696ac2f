/* The encoder whose bytes the symbol decoder of section 8.2 reads. */
#ifndef KERNELS_CODECS_AVIF_RANGE_CODER_H
#define KERNELS_CODECS_AVIF_RANGE_CODER_H

#include "kernels/codecs/avif/cdfs.h"
#include "kernels/codecs/bytes.h"
#include "kernels/cpu/vector.h"

enum { WINDOW_BITS = 15, EC_PROB_SHIFT = 6, EC_MIN_PROB = 4 };

/* It does not check for room. A symbol takes at most 15 bits. */
typedef struct {
    uint64_t low; /* the interval's start: `bits` that have not been written, and a carry above them */
    uint32_t range;
    int bits;
    uint8_t *next;
} RangeCoder;

static inline RangeCoder range_coder_at(uint8_t *bytes)
{
    return (RangeCoder){0, CDF_ONE, WINDOW_BITS, bytes};
}

/* Returns the top `count` bits, after adding their carry to the bytes before. The interval lies below 1, so a
 * carry ends within the tile. */
ALWAYS_INLINE uint32_t range_take(RangeCoder *coder, int count)
{
    coder->bits -= count;
    uint64_t top = coder->low >> coder->bits;
    coder->low -= top << coder->bits;
    if (top >> count)
        for (uint8_t *byte = coder->next - 1; !++*byte;)
            byte--;
    return (uint32_t)top;
}

/* Narrows the interval to a symbol's, given as `prev` and `cur` of 8.2.6. */
ALWAYS_INLINE void range_narrow(RangeCoder *coder, uint32_t prev, uint32_t cur)
{
    int shift = __builtin_clz(prev - cur) - 16;
    coder->low = (coder->low + coder->range - prev) << shift;
    coder->range = (prev - cur) << shift;
    coder->bits += shift;
    if (__builtin_expect(coder->bits >= 48, false)) {
        store_be32(coder->next, range_take(coder, 32));
        coder->next += 4;
    }
}

/* The part of the range that lies past a CDF's entry, with `later` symbols after it. */
ALWAYS_INLINE uint32_t range_past(const RangeCoder *coder, uint32_t entry, int later)
{
    return ((coder->range >> 8) * ((CDF_ONE - entry) >> EC_PROB_SHIFT) >> 1) + EC_MIN_PROB * later;
}

/* A bit whose chance of being 0 is fixed, in CDF_ONE. */
ALWAYS_INLINE void range_put_bit(RangeCoder *coder, int zero_chance, bool bit)
{
    uint32_t middle = range_past(coder, zero_chance, 1), is_set = -(uint32_t)bit;
    range_narrow(coder, coder->range + ((middle - coder->range) & is_set), middle & ~is_set);
}

ALWAYS_INLINE void range_put_literal(RangeCoder *coder, uint32_t value, int bits)
{
    while (bits--)
        range_put_bit(coder, CDF_ONE / 2, value >> bits & 1);
}

typedef uint16_t Chances __attribute__((vector_size(16)));
typedef int16_t Changes __attribute__((vector_size(16)));

/* Each entry moves by (target - entry) >> rate, where a target of 2^rate - 1 rounds a fall as 8.2.6 does. It
 * takes eight entries at a time, so up to six past the CDF's end are read, and written back as they are. */
ALWAYS_INLINE void range_put(RangeCoder *coder, uint16_t *cdf, int symbols, int symbol)
{
    int last = symbols - 1, count = cdf[last], rate = 4 + (symbols > 3) + count / 16;
    range_narrow(coder, symbol ? range_past(coder, cdf[symbol - 1], symbols - symbol) : coder->range,
                 symbol < last ? range_past(coder, cdf[symbol], last - symbol) : 0);
    for (int first = 0; first < last; first += 8) {
        Changes index = (Changes){0, 1, 2, 3, 4, 5, 6, 7} + (int16_t)first;
        Chances entries, falls = (Chances)(index < (int16_t)symbol);
        memcpy(&entries, cdf + first, sizeof entries);
        Chances targets = (falls & (uint16_t)((1 << rate) - 1)) | (~falls & (uint16_t)CDF_ONE);
        entries += (Chances)((Changes)(targets - entries) >> rate & (index < (int16_t)last));
        memcpy(cdf + first, &entries, sizeof entries);
    }
    cdf[last] = (uint16_t)(count + (count < 32));
}

/* Nearly all symbols have four values, so their CDFs get a form that needs no branch. Entries 0 to 4 are the
 * chances that a symbol is at least 0 to 4, and the next is the count of uses. */
typedef Chances QuickCdf;
enum { QUICK_COUNT = 5 };

static inline QuickCdf quick_cdf(const uint16_t *cdf)
{
    return (QuickCdf){CDF_ONE, CDF_ONE - cdf[0], CDF_ONE - cdf[1], CDF_ONE - cdf[2]};
}

/* For each symbol. The count's target adds 1 until it is 32. */
#define QUICK_TARGETS(floor, count)                                                                          \
    {                                                                                                        \
        {CDF_ONE, floor, floor, floor, 0, count}, {CDF_ONE, CDF_ONE, floor, floor, 0, count},                \
            {CDF_ONE, CDF_ONE, CDF_ONE, floor, 0, count}, {CDF_ONE, CDF_ONE, CDF_ONE, CDF_ONE, 0, count},    \
    }

ALWAYS_INLINE void range_put_quick(RangeCoder *coder, QuickCdf *cdf, size_t symbol)
{
    static const QuickCdf targets[3][4] = {QUICK_TARGETS(31, 47), QUICK_TARGETS(63, 96),
                                           QUICK_TARGETS(127, 32)};
    static const uint32_t first_mask[4] = {255},
                          least_shares[5] = {0, 3 * EC_MIN_PROB, 2 * EC_MIN_PROB, EC_MIN_PROB};
    uint32_t coarse = coder->range >> 8;
    uint32_t prev = (coarse * ((*cdf)[symbol] >> EC_PROB_SHIFT) >> 1) +
                    (least_shares[symbol] + (coder->range & first_mask[symbol]));
    range_narrow(coder, prev,
                 (coarse * ((*cdf)[symbol + 1] >> EC_PROB_SHIFT) >> 1) + least_shares[symbol + 1]);
    size_t age = (*cdf)[QUICK_COUNT] / 16;
    if (__builtin_expect(age == 2, true)) /* the next use of this CDF need not wait for the count */
        *cdf += (QuickCdf)((Changes)(targets[2][symbol] - *cdf) >> 7);
    else
        *cdf += (QuickCdf)((Changes)(targets[age][symbol] - *cdf) >> (5 + age));
}

/* Ends on a value in the interval whose window is a 1 and then zeros (8.2.4). Returns the end of the bytes.
 */
static inline uint8_t *range_finish(RangeCoder *coder)
{
    const uint64_t trailing = 1 << (WINDOW_BITS - 1);
    coder->low = ((coder->low + trailing - 1) & -trailing) | trailing;
    while (coder->bits >= WINDOW_BITS) {
        uint8_t byte = (uint8_t)range_take(coder, 8);
        *coder->next++ = byte;
    }
    return coder->next;
}

#endif
