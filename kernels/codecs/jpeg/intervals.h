/* The bits of a progressive scan on the host, one restart interval after another. */
#ifndef KERNELS_CODECS_JPEG_INTERVALS_H
#define KERNELS_CODECS_JPEG_INTERVALS_H

#include <endian.h>
#include <string.h>

#include "kernels/codecs/jpeg/script.h"

/* So many bytes of FF follow an interval. No code is all ones, so a reader that runs over the end meets a
 * fault at once. By then it has gone a symbol and 63 corrections too far at most, and loaded a window. */
enum { INTERVAL_SLACK_BYTES = 32 };

typedef struct {
    uint8_t *data;  /* receives the scan without its stuffing and markers */
    size_t at;      /* the next bit of `data` to be read */
    size_t end_bit; /* of the present interval */
    size_t end_mcu;
    size_t mcus, restart_mcus;
    Bytes rest; /* of the scan, from the next restart marker on */
} Intervals;

/* Unstuffs the first interval, from `data[first_byte]` on. */
Intervals intervals_begin(const ScriptScan *scan, size_t mcus, uint8_t *data, size_t first_byte);

/* After an interval's last MCU, goes on to the next interval, if any. False unless that MCU ended in the
 * interval's last byte, and the right marker or the scan's end follows. */
bool intervals_advance(Intervals *intervals);

enum { INTERVAL_WINDOW_BITS = 57 }; /* of a 64-bit load, at any position in its first byte */

/* The first bit is the highest. */
static inline uint64_t interval_window(const uint8_t *data, size_t at)
{
    uint64_t word;
    memcpy(&word, data + at / 8, sizeof word);
    return be64toh(word) << at % 8;
}

#endif
