/* Finds the state in which each piece of a window begins.
 *
 * A decoder that starts at a wrong bit soon falls into step with the true one (Weissenberger and Schmidt,
 * arXiv 2111.09219). But it must also hit upon the right block of the MCU, and in 4:2:0 it can stay on a
 * wrong one for kilobytes. So no guess is followed to its end. Each piece is skimmed from a guess, then from
 * each state new to it in which a skim of its predecessor ended; a guess is dropped as soon as it joins any
 * other, right or wrong. Every skim is kept with a link to the next, and the true path is then a walk along
 * the links. */
#ifndef KERNELS_CODECS_JPEG_SKIMS_H
#define KERNELS_CODECS_JPEG_SKIMS_H

#include <assert.h>

#include "kernels/codecs/jpeg/strides.h"

enum { PIECE_SKIMS = 8 /* a photograph's piece needs 3, rarely 6 */, REPEATED = 254, NO_SKIM = 255 };

typedef struct __attribute__((aligned(4))) {
    ScanState entry;
    uint8_t blocks;
    uint8_t next; /* among the next piece's skims; NO_SKIM if that had no room; or see skim_make() */
} Skim;

typedef struct {
    uint16_t starts[WINDOW_PIECES]; /* in bytes of the window */
    uint8_t counts[WINDOW_PIECES];
    bool repeats[WINDOW_PIECES]; /* see piece_repeats() */
    Skim skims[PIECE_SKIMS][WINDOW_PIECES];
    Skim path[WINDOW_PIECES];
} Skims;

static_assert(8 * SCAN_PIECE_BYTES / 2 < UINT8_MAX, "a block takes two bits or more");

PIXEL_FN Skim skim_from(ScanState entry)
{
    Skim skim = {entry, 0, NO_SKIM};
    return skim;
}

/* The guess is the start of an MCU. */
PIXEL_FN void skims_begin(Skims *skims, int piece, int start, bool repeats)
{
    skims->repeats[piece] = repeats;
    skims->starts[piece] = (uint16_t)start;
    skims->skims[0][piece] = skim_from(0);
    skims->counts[piece] = 1;
}

PIXEL_FN int skims_find(const Skims *skims, int piece, ScanState entry)
{
    for (int i = skims->counts[piece]; i--;)
        if (skims->skims[i][piece].entry == entry)
            return i;
    return NO_SKIM;
}

PIXEL_FN PieceResult skim_piece(const JpegScan *scan, const ScanWindow *window, const Skims *skims, int piece,
                                ScanState entry, const PieceNotes *to)
{
    return pass_piece(scan, window, 8 * skims->starts[piece], 8 * skims->starts[piece + 1], entry, to);
}

/* Counts the skim's blocks, and returns the skim that follows it. Blank parts of a picture repeat a few bits,
 * in which guesses do not fall into step, so the true path must cross them alone. That is quick where a piece
 * repeats the one before and is entered in the same state: that skim is marked REPEATED, and needs no
 * decoding. */
PIXEL_FN Skim skim_make(const JpegScan *scan, const ScanWindow *window, const Skims *skims, int piece,
                        Skim *skim)
{
    Skim next = skim_from(skim->entry);
    if (skim->next != REPEATED) {
        PieceResult result = skim_piece(scan, window, skims, piece, skim->entry, NULL);
        skim->blocks = (uint8_t)result.blocks;
        next.entry = result.exit;
    }
    if (next.entry == skim->entry && skims->repeats[piece + 1])
        next.blocks = skim->blocks, next.next = REPEATED;
    return next;
}

/* Makes a piece's skim, and returns the next piece's that must now be made, or NO_SKIM. So a piece has at
 * most one to make in each turn, and the pieces of a turn can run together. */
PIXEL_FN int skims_extend(const JpegScan *scan, const ScanWindow *window, Skims *skims, int piece, int index)
{
    Skim *skim = &skims->skims[index][piece], following = skim_make(scan, window, skims, piece, skim);
    int next = skims_find(skims, piece + 1, following.entry);
    bool is_new = next == NO_SKIM && skims->counts[piece + 1] < PIECE_SKIMS;
    if (is_new) {
        next = skims->counts[piece + 1]++;
        skims->skims[next][piece + 1] = following;
    }
    skim->next = (uint8_t)next;
    return is_new && piece + 1 < END_PIECE ? next : (int)NO_SKIM;
}

/* Fills the path from `piece` on, skimming wherever a link is missing. */
PIXEL_FN void skims_walk(const JpegScan *scan, const ScanWindow *window, Skims *skims, int piece,
                         ScanState entry)
{
    for (Skim skim = skim_from(entry);; piece++) {
        int index = skims_find(skims, piece, skim.entry);
        if (index != NO_SKIM)
            skim = skims->skims[index][piece];
        for (; skim.next < PIECE_SKIMS; skim = skims->skims[skim.next][++piece])
            skims->path[piece] = skim;
        skims->path[piece] = skim;
        if (piece == END_PIECE)
            return;
        skim = skim_make(scan, window, skims, piece, &skims->path[piece]);
    }
}

#endif
