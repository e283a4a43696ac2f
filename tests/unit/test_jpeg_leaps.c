/* Leaps against the walk that takes a symbol at a time, on random codes, bits and histories. Those are often
 * unsound, in ways that no encoder's file is, and both must find the same faults. */
#include "kernels/codecs/jpeg/leaps.h"
#include "tests/unit/check.h"

enum { MAX_BLOCKS = 24, ENTRIES = MAX_BLOCKS + WALK_SPARE_BLOCKS, DATA_BYTES = 600, TRIALS = 300 };

typedef struct {
    uint32_t marks[ENTRIES];
    uint64_t non_zero[ENTRIES];
    Leaper leaper;
} Route;

typedef struct {
    Band band;
    BandCodes codes;
    Leaps leaps;
    uint8_t data[DATA_BYTES + INTERVAL_SLACK_BYTES];
    Route plain, leaping;
} Scan;

/* Mostly coefficients after few zeros and ends of single bands, as in a photograph. */
static uint8_t draw_symbol(Random *random, Band band)
{
    int zeros = random_between(random, 0, random_between(random, 0, 3) ? 2 : 15);
    if (!random_between(random, 0, 3))
        return random_between(random, 0, 1) ? 0 : zeros << 4;
    return zeros << 4 | (band.refines ? 1 : random_between(random, 1, random_between(random, 1, 15)));
}

/* False if this processor cannot leap. */
static bool draw_scan(Random *random, Scan *scan)
{
    int first = random_between(random, 1, random_between(random, 0, 1) ? 2 : 63);
    int last = min_i32(first + random_between(random, 0, random_between(random, 0, 1) ? 8 : 200), 63);
    scan->band = (Band){first, last, random_between(random, 0, 1), random_between(random, 0, 1)};
    JpegTable table = {0};
    for (int i = 0, end = 0, symbols = 0; i < 16; i++) {
        int count = random_between(random, 0, min_i32((UINT16_MAX - end) >> (15 - i), 12));
        table.ends[i] = end += count << (15 - i);
        table.firsts[i] = symbols;
        while (count--)
            table.symbols[symbols++] = draw_symbol(random, scan->band);
    }
    band_codes_fill(&scan->codes, &table, scan->band);
    scan->leaping.leaper = leaper_begin((Walk){scan->band, &scan->codes}, DATA_BYTES, &scan->leaps);
    return scan->leaping.leaper.leaps;
}

static void begin_route(const Scan *scan, Intervals intervals, Route *route)
{
    route->leaper.walk = walk_begin(scan->band, &scan->codes, intervals, route->marks, route->non_zero);
    CHECK(walk_begin_stretch(&route->leaper.walk, intervals.mcus), "at the start");
}

static void begin_trial(Random *random, Scan *scan)
{
    uint8_t stuffed[DATA_BYTES];
    size_t size = random_between(random, 0, 9) ? DATA_BYTES : 4, blocks = random_between(random, 1, 4);
    for (size_t i = 0; i < size; i++)
        stuffed[i] = random_between(random, 0, 254);
    blocks = blocks < 4 ? blocks : MAX_BLOCKS;
    for (size_t i = 0; i < blocks; i++) {
        uint64_t mask = 0;
        for (int k = 1, in_16 = scan->band.refines ? random_between(random, 0, 15) : 0; k < 64; k++)
            mask |= (uint64_t)(random_between(random, 0, 15) < in_16) << k;
        scan->plain.non_zero[i] = scan->leaping.non_zero[i] = mask;
    }
    Intervals intervals = intervals_begin(&(ScriptScan){.data = {stuffed, size}}, blocks, scan->data, 0);
    begin_route(scan, intervals, &scan->plain);
    begin_route(scan, intervals, &scan->leaping);
}

/* What the end of an interval would find. */
static bool is_sound(const Walk *walk)
{
    return !walk->run && walk->intervals.at <= walk->intervals.end_bit;
}

static bool finish(Leaper *leaper)
{
    return (leaper->walk.block == leaper->walk.stop || leapers_run(leaper, NULL)) && is_sound(&leaper->walk);
}

static void check_same(const Scan *scan)
{
    const Route *plain = &scan->plain, *leaping = &scan->leaping;
    CHECK(plain->leaper.walk.intervals.at == leaping->leaper.walk.intervals.at, "the end");
    for (size_t i = 0; i < plain->leaper.walk.stop; i++) {
        bool has_no_bits = !scan->band.refines && plain->marks[i] & MARK_ENDED;
        CHECK(has_no_bits ? leaping->marks[i] & MARK_ENDED : leaping->marks[i] == plain->marks[i], "mark %zu",
              i);
        CHECK(!scan->band.shift || leaping->non_zero[i] == plain->non_zero[i], "mask %zu", i);
    }
}

int main(void)
{
    static Scan one, other;
    Random random = random_start();
    int sound = 0, total = 0;
    for (int n = 0; n < setting("CASES", 400); n++) {
        if (!draw_scan(&random, &one) || !draw_scan(&random, &other)) {
            puts("skipped: this processor cannot leap");
            return 0;
        }
        for (int trial = 0; trial < TRIALS; trial++, total++) {
            begin_trial(&random, &one);
            begin_trial(&random, &other);
            bool is_pair = trial % 2;
            bool expected = finish(&one.plain.leaper) && (!is_pair || finish(&other.plain.leaper));
            bool found = leapers_run(&one.leaping.leaper, is_pair ? &other.leaping.leaper : NULL) &&
                         finish(&one.leaping.leaper) && (!is_pair || finish(&other.leaping.leaper));
            CHECK(found == expected, "case %d, trial %d", n, trial);
            if (found)
                check_same(&one);
            if (found && is_pair)
                check_same(&other);
            sound += found;
        }
    }
    printf("%d of %d trials were sound\n", sound, total);
    CHECK(sound > total / 20 && sound < total / 2, "both outcomes must be common");
    return 0;
}
