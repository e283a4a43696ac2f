/* Each symbol's place depends on the one before, so a scan is one long chain of dependent steps. Three things
 * shorten its time. A step leaps over several symbols; the end of a block, which no processor can predict,
 * takes no branch; and two scans advance in one loop, each while the other waits for its results. */
#include "kernels/codecs/jpeg/ac_skim.h"

#include <assert.h>

#include "kernels/cpu/vector.h"

enum {
    /* A scan gives way this often, so that the one that refines it can follow closely. */
    TURNS = 16,
    MIN_TURN_BLOCKS = 256,
    /* A shorter refinement scan would not repay the filling of a table for each context. */
    MIN_BYTES_FOR_CONTEXTS = 4096,
    /* With no more non-zero coefficients ahead, a leap and the next one's index fit one window. */
    LEAP_MAX_CORRECTIONS = INTERVAL_WINDOW_BITS - (LEAP_BITS + 1) - LEAP_BITS,
};
static_assert(64 - LEAP_MAX_CORRECTIONS >= LEAP_MAX_ZEROS, "a context has room for all of a leap's landings");

/* Far less often than the compiler would assume, so that it keeps the registers for the usual path. */
#define RARELY(condition) __builtin_expect_with_probability(condition, true, 0.001)

/* Before Zen 3, AMD's processors take hundreds of cycles over the instruction. */
static bool has_fast_deposit(void)
{
#ifdef __x86_64__
    return __builtin_cpu_supports("bmi2") && !__builtin_cpu_is("amdfam15h") && !__builtin_cpu_is("amdfam17h");
#else
    return false;
#endif
}

/* Spreads the bits of `pattern` over the places that are 0 in `gaps`. */
ALWAYS_INLINE uint64_t deposit(uint64_t pattern, uint64_t gaps, bool has_instruction)
{
#ifdef __x86_64__
    if (has_instruction) {
        __asm__("pdep %1, %0, %0" : "+r"(pattern) : "r"(~gaps));
        return pattern;
    }
#endif
    (void)has_instruction;
    for (uint64_t moved; (moved = pattern & (gaps | -gaps)); gaps &= gaps - 1)
        pattern += moved;
    return pattern;
}

/* 64 for 0. Every processor that deposits has this instruction too. */
ALWAYS_INLINE size_t leading_zeros(uint64_t bits, bool has_instruction)
{
#ifdef __x86_64__
    if (has_instruction) {
        __asm__("lzcnt %0, %0" : "+r"(bits));
        return bits;
    }
#endif
    (void)has_instruction;
    return bits ? 63 - highest_one(bits) : 64;
}

/* The part of a scan's state that stays in registers. */
typedef struct {
    size_t at, block, k;
    uint64_t context; /* as leaps.h has it, for the whole band from `k` on */
    size_t leap;      /* the next one's index */
} Place;

ALWAYS_INLINE uint64_t block_context(const AcSkim *scan, size_t block)
{
    return (scan->non_zero[block] & scan->band_mask) >> scan->first | scan->band_end;
}

ALWAYS_INLINE size_t leap_index(const AcSkim *scan, uint64_t context, uint64_t window)
{
    return (context & scan->context_mask) << LEAP_BITS | window >> (64 - LEAP_BITS);
}

ALWAYS_INLINE void look_ahead(const AcSkim *scan, Place *place)
{
    place->context = block_context(scan, place->block) >> (place->k - scan->first);
    place->leap = leap_index(scan, place->context, interval_window(scan->intervals.data, place->at));
}

/* Begins a block, after passing as many of a run of ended ones as lie before the stop. */
ALWAYS_INLINE void pass_run(AcSkim *scan, Place *place, size_t run)
{
    size_t end = min_size(place->block + run, scan->stop);
    scan->run = place->block + run - end;
    for (; place->block < end; place->block++) {
        scan->marks[place->block] = place->at | MARK_ENDED;
        place->at += count_ones(scan->non_zero[place->block] & scan->band_mask);
    }
    place->at = min_size(place->at, scan->intervals.end_bit + 1);
    scan->marks[end] = place->at;
}

/* For what no leap takes: long codes, runs of blocks, dense blocks, and faults. A fault stops the scan. */
ALWAYS_INLINE void take_symbol(AcSkim *scan, Place *place, bool deposits)
{
    uint32_t window = interval_window(scan->intervals.data, place->at) >> 32;
    size_t past = scan->band.last + 1, run = 0;
    uint32_t symbol = symbol_at(scan->codes, scan->band, window);
    if (place->k == past) {
        /* The last leap filled the band. */
    } else if (symbol & SYMBOL_ENDS_BAND) {
        place->at += symbol_bits(symbol) + (scan->band.refines ? count_ones(place->context) : 0);
        place->k = past;
        run = (1u << symbol_extra_bits(symbol)) - 1 + symbol_extra(symbol, window);
    } else {
        uint64_t landing = deposit(1ull << symbol_zeros(symbol), place->context, deposits) << place->k;
        if (!(landing & scan->band_mask)) {
            place->at = scan->intervals.end_bit + 1;
            scan->stop = 0;
            return;
        }
        scan->non_zero[place->block] |= symbol & SYMBOL_IS_COEFFICIENT ? landing : 0;
        place->at += symbol_bits(symbol) + lowest_one(landing) - place->k - symbol_zeros(symbol);
        place->k = lowest_one(landing) + 1;
    }
    if (place->k == past) {
        place->block++;
        place->k = scan->first;
        pass_run(scan, place, run);
    }
}

/* Goes on to the next block if `leap_bits` say so, and returns what to add to those. A compiler would branch.
 */
ALWAYS_INLINE size_t end_block_if_due(const AcSkim *scan, Place *place, size_t leap_bits, size_t if_ended,
                                      size_t otherwise)
{
    uint64_t context = block_context(scan, place->block + 1);
#ifdef __x86_64__
    __asm__("cmp %8, %4; cmovc %5, %0; cmovc %6, %1; cmovc %7, %2; adc $0, %3"
            : "+&r"(otherwise), "+&r"(place->k), "+&r"(place->context), "+&r"(place->block)
            : "r"(leap_bits), "r"(if_ended), "rm"(scan->first), "r"(context), "i"(LEAP_GOES_ON));
    return otherwise;
#else
    bool ends = leap_bits < LEAP_GOES_ON;
    place->k = ends ? scan->first : place->k;
    place->context = ends ? context : place->context;
    place->block += ends;
    return ends ? if_ended : otherwise;
#endif
}

ALWAYS_INLINE void step(AcSkim *scan, Place *place, bool deposits)
{
    const Leap *leap = &scan->leaps->at[place->leap];
    uint64_t landings = deposit(leap->landings, place->context, deposits);
    size_t passed_less_64 = -leading_zeros(landings, deposits);
    size_t corrections = count_ones(place->context), k = place->k + passed_less_64 + 64;
    if (RARELY(corrections > LEAP_MAX_CORRECTIONS) || RARELY((uint8_t)k > leap->limit)) {
        take_symbol(scan, place, deposits);
        look_ahead(scan, place);
        return;
    }
    size_t block = place->block, bits = leap->bits;
    scan->non_zero[block] |= landings << place->k;
    place->k = k;
    place->context >>= passed_less_64 % 64;
    bits += end_block_if_due(scan, place, bits, corrections, passed_less_64);
    /* The index is cut from the old window, so that it does not wait for a load. */
    place->leap = leap_index(scan, place->context, interval_window(scan->intervals.data, place->at) << bits);
    place->at += bits;
    scan->marks[block + 1] = place->at; /* the block's last step writes the true one */
}

/* A stretch lies within one restart interval, and ends at block `end` or before. */
ALWAYS_INLINE Place begin_stretch(AcSkim *scan, size_t end)
{
    Place place = {scan->intervals.at, scan->block, scan->k};
    scan->stop = min_size(end, scan->intervals.end_mcu);
    if (place.k == scan->first)
        pass_run(scan, &place, scan->run);
    look_ahead(scan, &place);
    return place;
}

ALWAYS_INLINE bool end_stretch(AcSkim *scan, Place place, size_t run)
{
    scan->intervals.at = place.at;
    scan->block = place.block;
    scan->k = place.k;
    scan->run = run;
    if (place.block < scan->intervals.end_mcu)
        return place.at <= scan->intervals.end_bit;
    return !run && intervals_advance(&scan->intervals);
}

/* Until either scan stops. It works on copies, which the compiler knows that no store to an array changes. */
ALWAYS_INLINE bool skim_stretch(AcSkim *one, size_t end, AcSkim *other, size_t other_end, bool deposits)
{
    AcSkim a = *one;
    Place in_a = begin_stretch(&a, end);
    if (other) {
        AcSkim b = *other;
        Place in_b = begin_stretch(&b, other_end);
        while (!RARELY(in_a.block >= a.stop)) {
            step(&a, &in_a, deposits);
            if (RARELY(in_b.block >= b.stop))
                break;
            step(&b, &in_b, deposits);
        }
        if (!end_stretch(other, in_b, b.run))
            return false;
    }
    while (!other && in_a.block < a.stop)
        step(&a, &in_a, deposits);
    return end_stretch(one, in_a, a.run);
}

static size_t turn_end(const AcSkim *scan)
{
    size_t blocks = scan->intervals.mcus;
    return min_size(scan->block + max_size(blocks / TURNS, MIN_TURN_BLOCKS), blocks);
}

/* Until either scan has had its turn. `other` may be NULL. */
VECTORISED static bool take_turn(AcSkim *one, AcSkim *other)
{
    size_t end = turn_end(one), other_end = other ? turn_end(other) : 0;
    bool is_sound = true;
    while (is_sound && one->block < end && (!other || other->block < other_end))
        is_sound = has_fast_deposit() ? skim_stretch(one, end, other, other_end, true)
                                      : skim_stretch(one, end, other, other_end, false);
    return is_sound;
}

/* A refinement scan stays behind the earlier scans of its component. */
static bool is_ready(const AcSkim *scans, const AcSkim *scan)
{
    for (const AcSkim *earlier = scans; scan->band.refines && earlier < scan; earlier++)
        if (earlier->non_zero == scan->non_zero && earlier->block < turn_end(scan))
            return false;
    return scan->block < scan->intervals.mcus;
}

static size_t bytes_left(const AcSkim *scan)
{
    return scan->bytes - scan->bytes * scan->block / scan->intervals.mcus;
}

/* The longest go first, so that few steps are left to take alone. */
static AcSkim *choose(AcSkim *scans, int count, const AcSkim *taken)
{
    AcSkim *best = NULL;
    for (AcSkim *scan = scans; scan < scans + count; scan++)
        if (scan != taken && is_ready(scans, scan) && (!best || bytes_left(scan) > bytes_left(best)))
            best = scan;
    return best;
}

static void prepare(AcSkim *scan)
{
    Band band = scan->band;
    int context_bits = band.refines && scan->bytes < MIN_BYTES_FOR_CONTEXTS ? 0 : LEAP_CONTEXT_BITS;
    leaps_fill(scan->leaps, scan->codes, band, context_bits);
    scan->context_mask = bits_below(context_bits);
    scan->band_mask = bits_below(band.last + 1) & ~bits_below(band.first);
    scan->band_end = (uint64_t)!band.refines << (band.last + 1 - band.first);
    scan->k = scan->first = band.first;
}

bool ac_skim(AcSkim *scans, int count, const Cancel *cancel)
{
    for (int i = 0; i < count; i++)
        prepare(&scans[i]);
    Error err;
    for (AcSkim *one; (one = choose(scans, count, NULL));)
        if (cancel_check(cancel, &err) || !take_turn(one, choose(scans, count, one)))
            return false;
    return true;
}
