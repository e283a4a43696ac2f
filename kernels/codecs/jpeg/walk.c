#include "kernels/codecs/jpeg/walk.h"

#include "kernels/cpu/vector.h"

enum { RUN_STRIDE = 6 }; /* blocks, which covers most runs */

Walk walk_begin(Band band, const BandCodes *codes, Intervals intervals, uint32_t *marks, uint64_t *non_zero)
{
    if (!band.refines) /* so that its runs of blocks need no marking */
        memset(marks, MARK_ENDED >> 24, intervals.mcus * sizeof *marks);
    Walk walk = {band, codes, intervals, marks, non_zero};
    walk.band_mask = bits_below(band.last + 1) & ~bits_below(band.first);
    walk.band_end = (uint64_t)2 << (band.last - band.first);
    return walk;
}

/* From bit `at`, passes as many of a run of ended blocks as lie before the stop, and begins the next. */
ALWAYS_INLINE bool begin_block(Walk *walk, size_t block, size_t at, size_t run)
{
    size_t end = min_size(block + run, walk->stop);
    walk->run = block + run - end;
    /* Marking a few blocks too many is harmless, and makes the loop predictable. */
    for (walk->marks[block] = at; run && block <= end; block += RUN_STRIDE) {
        for (size_t i = block; i < block + RUN_STRIDE; i++) {
            walk->marks[i] = at | MARK_ENDED;
            at += count_ones(walk->non_zero[i] & walk->band_mask);
        }
    }
    walk->marks[end] &= ~MARK_ENDED;
    walk->intervals.at = walk->marks[end];
    walk->block = end;
    walk->context = (walk->non_zero[end] & walk->band_mask) >> walk->band.first | walk->band_end;
    return walk->intervals.at <= walk->intervals.end_bit;
}

VECTORISED bool walk_begin_stretch(Walk *walk, size_t end)
{
    walk->stop = min_size(end, walk->intervals.end_mcu);
    return begin_block(walk, walk->block, walk->intervals.at, walk->run);
}

bool walk_end_stretch(Walk *walk)
{
    return walk->stop < walk->intervals.end_mcu || (!walk->run && intervals_advance(&walk->intervals));
}

/* The context's 0 that has `zeros` others below it, as a bit; 0 if there is none. */
ALWAYS_INLINE uint64_t find_landing(uint64_t context, int zeros)
{
    uint64_t landing = (uint64_t)1 << zeros;
    for (; landing & (context | -context); context &= context - 1)
        landing <<= 1;
    return landing;
}

/* A symbol passes some zeros and lands on the next. Each non-zero coefficient on the way has a correction bit
 * after the symbol. */
ALWAYS_INLINE bool take_symbol(Walk *walk)
{
    uint64_t context = walk->context;
    uint32_t window = interval_window(walk->intervals.data, walk->intervals.at) >> 32;
    uint32_t symbol = symbol_at(walk->codes, walk->band, window);
    size_t at = walk->intervals.at + symbol_bits(symbol);
    if (symbol & SYMBOL_ENDS_BAND)
        return begin_block(walk, walk->block + 1, at + count_ones(context) - 1,
                           (1u << symbol_extra_bits(symbol)) - 1 + symbol_extra(symbol, window));
    uint64_t landing = find_landing(context, symbol_zeros(symbol));
    if (!landing || landing > context)
        return false;
    if (symbol & SYMBOL_IS_COEFFICIENT)
        walk->non_zero[walk->block] |= landing << (walk->band.last + 1 - highest_one(context));
    walk->intervals.at = at + lowest_one(landing) - symbol_zeros(symbol);
    walk->context = context >> (lowest_one(landing) + 1);
    return walk->context > 1 || begin_block(walk, walk->block + 1, walk->intervals.at, 0);
}

VECTORISED bool walk_symbol(Walk *walk)
{
    return take_symbol(walk);
}

VECTORISED bool walk_to_stop(Walk *walk)
{
    Walk own = *walk; /* which the compiler can keep in registers */
    while (own.block < own.stop)
        if (!take_symbol(&own))
            return false;
    *walk = own;
    return true;
}
