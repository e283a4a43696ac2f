#include "kernels/codecs/jpeg/leaps.h"

#include <string.h>

typedef struct {
    const BandCodes *codes;
    Band band;
    unsigned context;
    int context_bits;
} Filler;

/* The symbols of a leap so far. */
typedef struct {
    unsigned landings;
    int zeros, bits; /* without corrections */
    int k;           /* the next coefficient, in the context */
} Path;

static Leap leap_of(Band band, Path path, bool ends_block)
{
    /* A refinement scan's leap cannot tell when it lands on the band's last coefficient, so it may not. */
    return (Leap){path.landings, ends_block ? path.bits - !band.refines : path.bits - path.zeros + 64,
                  band.last + !band.refines};
}

static void repeat(Leap *leaps, int count, Leap leap)
{
    for (int i = 0; i < count; i++)
        leaps[i] = leap;
}

static Path land(const Filler *filler, Path path, uint32_t symbol)
{
    for (int zeros = symbol_zeros(symbol) + 1; zeros; path.k++)
        zeros -= !(filler->context >> path.k & 1);
    path.zeros += symbol_zeros(symbol) + 1;
    path.landings |= 1u << (path.zeros - 1);
    path.bits += symbol_bits(symbol);
    return path;
}

/* Fills the entries whose index starts with the path's symbols and their corrections, and has `bits` more. */
static void fill(const Filler *filler, Path path, Leap *leaps, int bits)
{
    Band band = filler->band;
    Leap so_far = path.k ? leap_of(band, path, false) : (Leap){0};
    for (int at = 0, count; at < 1 << bits; at += count) {
        uint32_t symbol = filler->codes->lookup[at << (CODE_LOOKUP_BITS - bits)];
        int code_bits = symbol_bits(symbol) - symbol_extra_bits(symbol);
        if (!symbol || code_bits > bits) {
            repeat(leaps + at, (1 << bits) - at, so_far); /* the later codes are longer still */
            return;
        }
        count = 1 << (bits - code_bits);
        if (symbol & SYMBOL_ENDS_BAND && !symbol_extra_bits(symbol)) {
            repeat(leaps + at, count,
                   leap_of(band, (Path){path.landings, .bits = path.bits + code_bits}, true));
        } else if (!(symbol & SYMBOL_IS_COEFFICIENT) || path.zeros + symbol_zeros(symbol) >= LEAP_MAX_ZEROS) {
            repeat(leaps + at, count, so_far);
        } else {
            Path next = land(filler, path, symbol);
            int rest = LEAP_BITS - next.bits - (next.k - next.zeros);
            bool ends_block = !band.refines && filler->context >> next.k & 1;
            if (ends_block || rest <= 0 || next.k + !band.refines > filler->context_bits) {
                repeat(leaps + at, count, leap_of(band, next, ends_block));
                continue;
            }
            fill(filler, next, leaps + at, rest);
            for (int done = 1 << rest; done < count; done *= 2) /* for each value of the bits in between */
                memcpy(leaps + at + done, leaps + at, done * sizeof *leaps);
        }
    }
}

void leaps_fill(Leaps *leaps, const BandCodes *codes, Band band, int context_bits)
{
    for (unsigned context = 0; context < 1u << context_bits; context++) {
        Leap *own = leaps->at + (context << LEAP_BITS);
        if (!band.refines && context == 1) /* the band is full, and the next bits are another block's */
            repeat(own, 1 << LEAP_BITS, (Leap){0});
        else if (band.refines || count_ones(context) <= 1)
            fill(&(Filler){codes, band, context, context_bits}, (Path){0}, own, LEAP_BITS);
    }
}
