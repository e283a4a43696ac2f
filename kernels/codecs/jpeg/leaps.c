#include "kernels/codecs/jpeg/leaps.h"

#ifdef __x86_64__
#include <assert.h>
#include <immintrin.h>

#include "kernels/cpu/vector.h"

enum {
    MIN_SCAN_BYTES = 512, /* a shorter scan is walked sooner than a table is filled */
    LEAP_MAX_ZEROS = 16,
    /* With no more non-zero coefficients ahead, a leap and the next one's index fit one window. */
    MAX_CORRECTIONS = INTERVAL_WINDOW_BITS - (LEAP_BITS + 1) - LEAP_BITS,
    GOES_ON_BITS = 32, /* in a refinement scan, a leap with fewer `bits` ends its block */
};
static_assert(WALK_SPARE_BLOCKS > UINT8_MAX, "a leap may end a run past the last block");
static_assert(63 - MAX_CORRECTIONS >= LEAP_MAX_ZEROS, "a context has room for all of a leap's landings");

typedef struct {
    const BandCodes *codes;
    Band band;
    unsigned context;
    Leaps *leaps;
} Filler;

/* The symbols of a leap so far. */
typedef struct {
    unsigned landings;
    int zeros, bits; /* without corrections */
    int k;           /* the next coefficient, in the context */
    int blocks;      /* that it has ended */
} Path;

/* For the corrections, the loop adds to `bits` the context's ones if the block ends, and otherwise the
 * coefficients passed less 64. */
static RefiningLeap refining_leap(Path path)
{
    return (RefiningLeap){path.landings, path.bits + (path.blocks ? -1 : 64 - path.zeros),
                          path.bits ? MAX_CORRECTIONS + 1 : 0};
}

/* An empty path gives a leap that never holds. */
static void repeat(const Filler *filler, int at, int count, Path path)
{
    if (filler->band.refines) {
        for (RefiningLeap leap = refining_leap(path); count--;)
            filler->leaps->refining[at++] = leap;
    } else {
        int passed = path.bits ? path.zeros : ALL_ZEROS;
        for (FirstLeap leap = {path.landings, path.bits, path.blocks ? 0 : passed, path.blocks}; count--;)
            filler->leaps->first[at++] = leap;
    }
}

static Path land(const Filler *filler, Path path, uint32_t symbol)
{
    for (int zeros = symbol_zeros(symbol) + 1; zeros; path.k++)
        zeros -= !(filler->context >> path.k & 1);
    path.zeros += symbol_zeros(symbol) + 1;
    path.landings |= 1u << (path.zeros - 1);
    path.bits += symbol_bits(symbol);
    path.blocks = !filler->band.refines && filler->context >> path.k & 1;
    return path;
}

/* Fills the entries from `first` on. Their index has the path's symbols and corrections, and `bits` more. */
static void fill(const Filler *filler, Path path, int first, int bits)
{
    bool refines = filler->band.refines;
    size_t leap_bytes = refines ? sizeof(RefiningLeap) : sizeof(FirstLeap);
    for (int i = 0, count; i < 1 << bits; i += count) {
        uint32_t symbol = filler->codes->lookup[i << (CODE_LOOKUP_BITS - bits)];
        int code_bits = symbol_bits(symbol) - symbol_extra_bits(symbol), at = first + i;
        if (!symbol || code_bits > bits) {
            repeat(filler, at, (1 << bits) - i, path); /* the later codes are longer still */
            return;
        }
        count = 1 << (bits - code_bits);
        Path next = path;
        if (symbol & SYMBOL_ENDS_BAND && symbol_bits(symbol) <= (refines ? code_bits : bits)) {
            count >>= symbol_extra_bits(symbol);
            next.bits += symbol_bits(symbol);
            next.blocks = (1 << symbol_extra_bits(symbol)) + symbol_extra(symbol, (uint32_t)i << (32 - bits));
            next = next.blocks <= UINT8_MAX ? next : path;
        } else if (symbol & SYMBOL_IS_COEFFICIENT && path.zeros + symbol_zeros(symbol) < LEAP_MAX_ZEROS) {
            next = land(filler, path, symbol);
            int rest = LEAP_BITS - next.bits - (next.k - next.zeros);
            if (!refines && filler->context && !(filler->context >> next.k)) {
                next = path; /* it passed the band's end */
            } else if (!next.blocks && rest > 0 && next.k + !refines <= LEAP_CONTEXT_BITS) {
                fill(filler, next, at, rest);
                uint8_t *own = (uint8_t *)filler->leaps + at * leap_bytes;
                /* The same follows every value of its extra bits and corrections. */
                for (int done = 1 << rest; done < count; done *= 2)
                    memcpy(own + done * leap_bytes, own, done * leap_bytes);
                continue;
            }
        }
        repeat(filler, at, count, next);
    }
}

/* Refinement needs pdep, over which AMD's processors before Zen 3 take hundreds of cycles. */
static bool can_leap(Band band)
{
    bool has_slow_pdep = __builtin_cpu_is("amdfam15h") || __builtin_cpu_is("amdfam17h");
    return __builtin_cpu_supports("bmi2") && !(band.refines && has_slow_pdep);
}

Leaper leaper_begin(Walk walk, size_t bytes, Leaps *room)
{
    if (bytes < MIN_SCAN_BYTES || !can_leap(walk.band))
        return (Leaper){walk, bytes, NULL};
    for (unsigned context = 0; context < 1 << LEAP_CONTEXT_BITS; context++)
        if (walk.band.refines || count_ones(context) <= 1)
            fill(&(Filler){walk.codes, walk.band, context, room}, (Path){0}, context << LEAP_BITS, LEAP_BITS);
    return (Leaper){walk, bytes, room};
}

#define WITH_BMI2 __attribute__((target("bmi,bmi2,lzcnt,popcnt,movbe")))
#define RARELY(condition) __builtin_expect_with_probability(condition, true, 0.001)

/* The loop is compiled for each pair of these. No later scan asks what a last refinement made non-zero. */
typedef enum { NO_SCAN, FIRST_SCAN, REFINEMENT, LAST_REFINEMENT } Kind;

/* What a loop reads of a walk. Arrays are indexed from the stop backwards. */
typedef struct {
    const Leaps *leaps;
    const uint8_t *data;
    uint32_t *marks;
    uint64_t *non_zero;
    uint64_t band_mask, band_end;
    size_t past_less_63; /* plus a context's leading zeros, this is the coefficient at which it starts */
} Track;

/* What it changes, which stays in registers. */
typedef struct {
    size_t at;
    ptrdiff_t block;
    uint64_t context, window;
} Place;

ALWAYS_INLINE Track track_of(const Leaper *leaper)
{
    const Walk *walk = &leaper->walk;
    return (Track){.leaps = leaper->leaps,
                   .data = walk->intervals.data,
                   .marks = walk->marks + walk->stop,
                   .non_zero = walk->non_zero + walk->stop,
                   .band_mask = walk->band_mask,
                   .band_end = walk->band_end,
                   .past_less_63 = walk->band.last - 62};
}

ALWAYS_INLINE Place place_of(const Walk *walk)
{
    size_t at = walk->intervals.at;
    return (Place){at, (ptrdiff_t)(walk->block - walk->stop), walk->context,
                   interval_window(walk->intervals.data, at)};
}

/* A first scan's run may have taken the place past the stop. */
ALWAYS_INLINE void move_walk(Walk *walk, Place place)
{
    walk->intervals.at = place.at;
    walk->block = walk->stop + (place.block < 0 ? place.block : 0);
    walk->run += place.block > 0 ? place.block : 0;
    walk->context = place.context;
}

ALWAYS_INLINE size_t leap_index(const Place *place)
{
    return place->context % (1 << LEAP_CONTEXT_BITS) << LEAP_BITS | place->window >> (64 - LEAP_BITS);
}

WITH_BMI2 ALWAYS_INLINE void note_landings(const Track *track, const Place *place, uint64_t landings)
{
    track->non_zero[place->block] |= landings << (_lzcnt_u64(place->context) + track->past_less_63);
}

/* The new window is cut from the old one, so that the next leap does not wait for a load. */
ALWAYS_INLINE void pass_bits(const Track *track, Place *place, size_t bits)
{
    place->window = interval_window(track->data, place->at) << bits;
    place->at += bits;
}

/* These two return false, with nothing changed, if the leap does not hold. One that comes upon the band's end
 * unawares does not, as it may have read the next block's symbols for its own.
 *
 * No processor can predict where a block ends. So the step to the next block is made by conditional moves, in
 * assembly because compilers turn them into branches. */
WITH_BMI2 ALWAYS_INLINE bool leap_in_first_scan(const Track *track, Place *place)
{
    const FirstLeap *leap = &track->leaps->first[leap_index(place)];
    uint64_t context = place->context >> leap->passed;
    size_t blocks = leap->blocks;
    if (RARELY(context <= 1))
        return false;
    note_landings(track, place, leap->landings);
    pass_bits(track, place, leap->bits);
    uint32_t mark = place->at;
    /* if (blocks) context = band_end; else mark = the present block's own. */
    __asm__("test %2, %2; cmovnz %3, %0; cmovz %4, %1"
            : "+&r"(context), "+&r"(mark)
            : "r"(blocks), "rm"(track->band_end), "m"(track->marks[place->block]));
    place->context = context;
    place->block += blocks;
    track->marks[place->block] = mark; /* those of a run start as MARK_ENDED */
    return true;
}

WITH_BMI2 ALWAYS_INLINE bool leap_in_refinement(const Track *track, Place *place, bool is_last)
{
    const RefiningLeap *leap = &track->leaps->refining[leap_index(place)];
    size_t ones = _mm_popcnt_u64(place->context), bits = leap->bits;
    if (RARELY((uint8_t)ones > leap->max_ones))
        return false;
    uint64_t landings = _pdep_u64(leap->landings, ~place->context);
    size_t more_bits = -_lzcnt_u64(landings); /* the coefficients passed, less 64 */
    uint64_t context = place->context >> more_bits % 64;
    if (RARELY(context <= 1))
        return false;
    if (!is_last)
        note_landings(track, place, landings);
    uint64_t next_context = _pext_u64(track->non_zero[place->block + 1], track->band_mask) | track->band_end;
    uint32_t *next_mark = &track->marks[place->block + 1];
    /* if (bits < GOES_ON_BITS) context = next_context, more_bits = ones, block++. */
    __asm__("cmp %6, %3; cmovc %4, %0; cmovc %5, %2; adc $0, %1"
            : "+&r"(context), "+&r"(place->block), "+&r"(more_bits)
            : "r"(bits), "r"(next_context), "r"(ones), "i"(GOES_ON_BITS));
    place->context = context;
    pass_bits(track, place, bits + more_bits);
    *next_mark = place->at; /* the block's last leap writes the true one */
    return true;
}

/* Whether the walk can go on. */
WITH_BMI2 ALWAYS_INLINE bool step(Walk *walk, const Track *track, Place *place, Kind kind, bool *is_sound)
{
    if (kind == FIRST_SCAN ? !leap_in_first_scan(track, place)
                           : !leap_in_refinement(track, place, kind == LAST_REFINEMENT)) {
        move_walk(walk, *place);
        if (!walk_symbol(walk))
            return *is_sound = false;
        *place = place_of(walk);
    }
    return !RARELY(place->block >= 0);
}

/* Each leap's place depends on the one before. So two walks step in turn, each while the other waits. */
WITH_BMI2 ALWAYS_INLINE bool run_both(Leaper *one, Kind kind, Leaper *other, Kind other_kind)
{
    Track tracks[] = {track_of(one), track_of(other)};
    __asm__("" : "+m"(tracks)); /* leaves the registers to the places */
    Place a = place_of(&one->walk), b = place_of(&other->walk);
    bool is_sound = true;
    while (step(&one->walk, &tracks[0], &a, kind, &is_sound) &&
           (!other_kind || step(&other->walk, &tracks[1], &b, other_kind, &is_sound)))
        continue;
    move_walk(&one->walk, a);
    if (other_kind)
        move_walk(&other->walk, b);
    return is_sound;
}

static Kind kind_of(const Leaper *leaper)
{
    if (!leaper || !leaper->leaps)
        return NO_SCAN;
    Band band = leaper->walk.band;
    return !band.refines ? FIRST_SCAN : band.shift ? REFINEMENT : LAST_REFINEMENT;
}

WITH_BMI2 ALWAYS_INLINE bool run_with(Leaper *one, Kind kind, Leaper *other)
{
    switch (kind_of(other)) {
    case NO_SCAN:
        return run_both(one, kind, one, NO_SCAN);
    case FIRST_SCAN:
        return run_both(one, kind, other, FIRST_SCAN);
    case REFINEMENT:
        return run_both(one, kind, other, REFINEMENT);
    default:
        return run_both(one, kind, other, LAST_REFINEMENT);
    }
}

WITH_BMI2 static bool run(Leaper *one, Leaper *other)
{
    switch (kind_of(one)) {
    case FIRST_SCAN:
        return run_with(one, FIRST_SCAN, other);
    case REFINEMENT:
        return run_with(one, REFINEMENT, other);
    default:
        return run_with(one, LAST_REFINEMENT, other);
    }
}

bool leapers_run(Leaper *one, Leaper *other)
{
    return one->leaps ? run(one, other) : walk_to_stop(&one->walk);
}
#else
Leaper leaper_begin(Walk walk, size_t bytes, Leaps *room)
{
    (void)room;
    return (Leaper){walk, bytes, NULL};
}

bool leapers_run(Leaper *one, Leaper *other)
{
    (void)other;
    return walk_to_stop(&one->walk);
}
#endif
