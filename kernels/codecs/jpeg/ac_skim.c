#include "kernels/codecs/jpeg/ac_skim.h"

/* A scan gives way this often, so that the one that refines it can follow closely. */
enum { TURNS = 16, MIN_TURN_BLOCKS = 256 };

static size_t next_turn_end(const Walk *walk)
{
    size_t blocks = walk->intervals.mcus;
    return min_size(walk->block + max_size(blocks / TURNS, MIN_TURN_BLOCKS), blocks);
}

/* Begins a turn, unless the scan is in the middle of one. */
static bool resume(AcSkim *scan)
{
    if (scan->turn_end)
        return true;
    scan->turn_end = next_turn_end(&scan->leaper.walk);
    return walk_begin_stretch(&scan->leaper.walk, scan->turn_end);
}

/* Takes a scan that is at its stop on to its next symbol, or else ends its turn. */
static bool pass_stops(AcSkim *scan)
{
    Walk *walk = &scan->leaper.walk;
    while (walk->block == walk->stop) {
        if (walk->block == scan->turn_end) {
            scan->turn_end = 0;
            return walk_end_stretch(walk);
        }
        if (!walk_end_stretch(walk) || !walk_begin_stretch(walk, scan->turn_end))
            return false;
    }
    return true;
}

/* Until either scan has had its turn. `other` may be NULL. */
static bool take_turn(AcSkim *one, AcSkim *other)
{
    bool is_sound = resume(one) && (!other || resume(other));
    while (is_sound && pass_stops(one) && (!other || pass_stops(other))) {
        if (!one->turn_end || (other && !other->turn_end))
            return true;
        is_sound = leapers_run(&one->leaper, other ? &other->leaper : NULL);
    }
    return false;
}

/* A refinement scan stays behind the earlier scans of its component. */
static bool is_ready(const AcSkim *scans, const AcSkim *scan)
{
    const Walk *walk = &scan->leaper.walk;
    size_t end = scan->turn_end ? scan->turn_end : next_turn_end(walk);
    for (const AcSkim *earlier = scans; walk->band.refines && earlier < scan; earlier++)
        if (earlier->leaper.walk.non_zero == walk->non_zero && earlier->leaper.walk.block < end)
            return false;
    return walk->block < end;
}

static size_t bytes_left(const AcSkim *scan)
{
    const Leaper *leaper = &scan->leaper;
    return leaper->bytes - leaper->bytes * leaper->walk.block / leaper->walk.intervals.mcus;
}

/* The longest go first, so that little is left to take alone. */
static AcSkim *choose(AcSkim *scans, int count, const AcSkim *taken)
{
    AcSkim *best = NULL;
    for (AcSkim *scan = scans; scan < scans + count; scan++)
        if (scan != taken && is_ready(scans, scan) && (!best || bytes_left(scan) > bytes_left(best)))
            best = scan;
    return best;
}

bool jpeg_ac_skim(AcSkim *scans, int count, const Cancel *cancel)
{
    Error err;
    for (AcSkim *one; (one = choose(scans, count, NULL));)
        if (cancel_check(cancel, &err) || !take_turn(one, choose(scans, count, one)))
            return false;
    return true;
}
