#include "kernels/codecs/jpeg/intervals.h"

#include "kernels/codecs/jpeg/headers.h"

/* Copies the bytes before the next restart marker without their stuffing, and returns the copy's end. In a
 * scan's data every FF has a byte after it. */
static uint8_t *unstuff(Bytes *rest, uint8_t *out)
{
    const uint8_t *at = rest->data, *end = at + rest->size, *found;
    for (; (found = memchr(at, 0xff, end - at)) && !found[1]; at = found + 2)
        out = mempcpy(out, at, found + 1 - at);
    found = found ? found : end;
    *rest = (Bytes){found, end - found};
    return mempcpy(out, at, found - at);
}

static void open_interval(Intervals *intervals)
{
    intervals->at = intervals->end_bit;
    uint8_t *end = unstuff(&intervals->rest, intervals->data + intervals->at / 8);
    memset(end, 0xff, INTERVAL_SLACK_BYTES);
    intervals->end_bit = 8 * (end - intervals->data);
    intervals->end_mcu = min_size(intervals->end_mcu + intervals->restart_mcus, intervals->mcus);
}

Intervals intervals_begin(const ScriptScan *scan, size_t mcus, uint8_t *data, size_t first_byte)
{
    Intervals intervals = {data, .end_bit = 8 * first_byte, .mcus = mcus,
                           .restart_mcus = scan->restart_mcus ? (size_t)scan->restart_mcus : mcus,
                           .rest = scan->data};
    open_interval(&intervals);
    return intervals;
}

bool intervals_advance(Intervals *intervals)
{
    Bytes rest = intervals->rest;
    if (align_up(intervals->at, 8) != intervals->end_bit)
        return false;
    if (intervals->end_mcu == intervals->mcus)
        return !rest.size;
    if (!rest.size || rest.data[1] != RST0 + (intervals->end_mcu / intervals->restart_mcus - 1) % 8)
        return false;
    intervals->rest = (Bytes){rest.data + 2, rest.size - 2};
    open_interval(intervals);
    return true;
}
