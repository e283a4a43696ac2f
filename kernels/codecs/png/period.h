/* Generated patterns, such as ramps, stripes and checkerboards, repeat with a short period. A few of a
 * segment's literals vote for one; bytes that equal those a period before then make runs, as equal neighbours
 * do. */
#ifndef KERNELS_CODECS_PNG_PERIOD_H
#define KERNELS_CODECS_PNG_PERIOD_H

#include "kernels/codecs/png/repeats.h"

enum {
    MIN_PERIOD = 2,
    PERIODS = 2 * SEGMENT_PIECES,
    PERIOD_VOTERS = 3, /* of which two must agree */
};

/* Voters are spread evenly among the segment's literals. */
PIXEL_FN bool piece_has_voter(int voter, uint64_t literals, int literals_before, Texture texture)
{
    int rank = (2 * voter + 1) * texture.literals / (2 * PERIOD_VOTERS) - literals_before;
    return rank >= 0 && rank < count_ones(literals);
}

/* Leaves the voter a piece's worth of the segment to compare. */
PIXEL_FN int voter_place(int piece, uint64_t literals, int segment_bytes)
{
    return min_i32(piece * PIECE_BYTES + lowest_one(literals), segment_bytes - PIECE_BYTES);
}

PIXEL_FN bool votes_for(const uint8_t *segment, int at, int period)
{
    int same = 0;
    while (period <= at && same < PIECE_BYTES &&
           load_eight(segment, at + same) == load_eight(segment, at + same - period))
        same += 8;
    return same == PIECE_BYTES;
}

/* The greatest ballot wins: most votes, then the shortest period. 0 has too few. */
PIXEL_FN int period_ballot(const uint8_t *segment, const int *voters, int period)
{
    int votes = votes_for(segment, voters[0], period) + votes_for(segment, voters[1], period);
    votes += votes && votes_for(segment, voters[2], period);
    return votes < 2 ? 0 : votes * PERIODS + (PERIODS - 1 - (period - MIN_PERIOD));
}

PIXEL_FN int period_of_ballot(int ballot)
{
    return MIN_PERIOD + PERIODS - 1 - ballot % PERIODS;
}

/* The bytes that equal those a period before, within the group. */
PIXEL_FN uint64_t piece_periodic_bytes(PngRows rows, const uint8_t *segment, int index, int piece, int period)
{
    uint64_t equal = 0;
    for (int i = 0, at = piece * PIECE_BYTES; i < PIECE_BYTES; i += 8, at += 8) {
        if (at < period && index % GROUP_SEGMENTS == 0)
            continue;
        uint64_t change = load_eight(segment, at) ^ load_eight(segment, at - period);
        equal |= (uint64_t)zero_byte_bits((uint32_t)change, (uint32_t)(change >> 32)) << i;
    }
    return equal & bits_below(png_segment_bytes(rows, index) - piece * PIECE_BYTES);
}

/* `explained` counts the literals that lie in the period's long runs. */
PIXEL_FN bool texture_is_periodic(Texture texture, int explained)
{
    return 4 * explained >= 3 * texture.literals;
}

#endif
