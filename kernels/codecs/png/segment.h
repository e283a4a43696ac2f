/* A segment's tokens, as the CPU's encoder keeps them between finding and writing them. */
#ifndef KERNELS_CODECS_PNG_SEGMENT_H
#define KERNELS_CODECS_PNG_SEGMENT_H

#include "kernels/codecs/png/tokens.h"

typedef struct {
    Tokens tokens[SEGMENT_PIECES];
    Match matches[SEGMENT_PIECES * PIECE_PAIRS];
    /* Where the matches start, in order. One loop over these is better predicted than a loop for each piece.
     */
    uint16_t match_starts[SEGMENT_PIECES * PIECE_PAIRS];
    int match_count;
    uint32_t counts[SYMBOLS];
} Segment;

#endif
