/* Takes a walk over several symbols in one step, on processors that have the instructions for it.
 *
 * In a refinement scan, the next symbol's place depends on how many non-zero coefficients the last one
 * passed. So a table is indexed by the scan's next bits and by the first few bits of the walk's context. A
 * leap takes the symbols that land among those coefficients, and one more. */
#ifndef KERNELS_CODECS_JPEG_LEAPS_H
#define KERNELS_CODECS_JPEG_LEAPS_H

#include "kernels/codecs/jpeg/walk.h"

/* A photograph's leap takes 1.7 symbols. Tables four times the size take a twelfth fewer leaps, in the same
 * time. */
enum { LEAP_BITS = 9, LEAP_CONTEXT_BITS = 4 };

typedef struct {
    uint16_t landings; /* a bit for each zero that it passes or lands on, which is 1 if it lands */
    uint8_t bits;      /* of its symbols, but see refining_leap() */
    uint8_t max_ones;  /* it holds for a context with no more */
} RefiningLeap;

/* A first scan has no corrections, so its leaps can also pass a run of blocks. */
typedef struct __attribute__((aligned(8))) {
    uint16_t landings;
    uint8_t bits;
    uint8_t passed; /* coefficients, unless it ends the block */
    uint8_t blocks; /* that it ends */
} FirstLeap;

typedef union {
    RefiningLeap refining[1 << (LEAP_CONTEXT_BITS + LEAP_BITS)];
    FirstLeap first[((1 << (LEAP_CONTEXT_BITS - 1)) + 1) << LEAP_BITS]; /* a context has a single 1 */
} Leaps;

typedef struct {
    Walk walk;
    size_t bytes; /* of the scan */
    Leaps *leaps; /* NULL if it goes symbol by symbol */
} Leaper;

/* Fills `room`, if the processor can leap and the scan is long enough to repay that. */
Leaper leaper_begin(Walk walk, size_t bytes, Leaps *room);

/* Both walks are short of their stops, and go on until one reaches its own. `other` may be NULL. False on a
 * fault. */
bool leapers_run(Leaper *one, Leaper *other);

#endif
