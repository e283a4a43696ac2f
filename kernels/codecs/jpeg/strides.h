/* Passes over one piece of a window from any state, to count its blocks or to note where they start.
 *
 * Whatever the bytes, each symbol takes a bit or more and every note is checked against the image. */
#ifndef KERNELS_CODECS_JPEG_STRIDES_H
#define KERNELS_CODECS_JPEG_STRIDES_H

#include "kernels/codecs/jpeg/window.h"

/* A stride is any one symbol and then a few leaps, so that fetching bits and changing tables is paid for once
 * in several symbols. */
enum { STRIDE_LEAPS = 3 };

/* Where a decoder stands at the start of a piece: bits into it, the block of the MCU, and the coefficient. */
typedef uint16_t ScanState;

PIXEL_FN ScanState scan_state(int bits, uint32_t block_in_mcu, uint32_t coefficient)
{
    return (ScanState)(bits << 9 | block_in_mcu << 6 | coefficient);
}

/* Three DC sums of 16 bits, 20 apart, and whether a restart came first; adding them is associative. */
typedef uint64_t DcSums;
#define DC_RESTARTED ((DcSums)1 << 60)

PIXEL_FN DcSums dc_sums_add(DcSums earlier, DcSums later)
{
    return later & DC_RESTARTED ? later : (earlier + later) & (DC_RESTARTED | 0xffff0ffff0ffff);
}

PIXEL_FN int16_t dc_sum(DcSums sums, int component)
{
    return (int16_t)(sums >> 20 * component);
}

/* Where the blocks that begin in a piece are noted. */
typedef struct {
    BlockNote *notes;    /* of the whole scan */
    int first_block;     /* the number begun before */
    uint32_t first_word; /* of the window, as the notes count them */
} PieceNotes;

typedef struct {
    ScanState exit;
    int blocks; /* begun in the piece */
    /* The rest is known only after noting. */
    int blocks_before_restart;
    DcSums dc;
    bool is_irregular;
} PieceResult;

/* The first marker after bit `at` that a stride starting before `end` could reach. */
PIXEL_FN int next_mark(const ScanWindow *window, uint32_t at, uint32_t end)
{
    for (uint32_t byte = at / 8 + 1; byte <= end / 8 + MAX_STRIDE_BYTES; byte = (byte | 31) + 1) {
        uint32_t ahead = window->marks[byte / 32] >> byte % 32;
        if (ahead)
            return 8 * ((int)byte + lowest_one(ahead));
    }
    return INT32_MAX;
}

/* Adds the leaps that stay within the block and begin in `high`. */
PIXEL_FN uint32_t add_leaps(const ScanLookups *lookups, uint32_t first_entry, uint32_t high, uint32_t low,
                            uint32_t steps)
{
    UNROLL
    for (int i = 0; i < STRIDE_LEAPS; i++) {
        uint32_t sum =
            steps + lookups->entries[first_entry + (shift_in(high, low, steps) >> (32 - LEAP_BITS))];
        bool may_leap = !(steps & (STEP_ENDS_BLOCK | 32)), fits = sum < STEPS_OVERFLOW;
        steps = may_leap && fits ? sum : steps;
    }
    return steps;
}

/* The block's DC symbol is at the top of `bits`, at bit `at` of the window. */
PIXEL_FN void note_block(const JpegScan *scan, const PieceNotes *to, int at, uint32_t bits, uint32_t step,
                         int block_in_mcu, PieceResult *result)
{
    int block = to->first_block + result->blocks, component = jpeg_block_component(scan, block_in_mcu);
    uint32_t ac_at = at + (step & STEP_BITS);
    uint16_t difference = (uint16_t)symbol_value(bits, step, step_value_mask(step));
    result->dc = dc_sums_add(result->dc, (DcSums)difference << 20 * component);
    BlockNote note = {to->first_word + ac_at / 32, (uint16_t)(ac_at % 32), dc_sum(result->dc, component)};
    if (step == STEP_INVALID || block >= scan->total_blocks)
        result->is_irregular = true;
    else
        to->notes[block] = note;
}

/* A marker must follow a whole interval or the whole scan, and less than a byte of padding. */
PIXEL_FN void note_marker(const JpegScan *scan, const PieceNotes *to, bool is_after_block,
                          PieceResult *result)
{
    int blocks = to->first_block + result->blocks;
    bool is_due =
        blocks == scan->total_blocks || (scan->restart_blocks && blocks % scan->restart_blocks == 0);
    result->is_irregular |= !is_due || !is_after_block;
    result->blocks_before_restart = min_i32(result->blocks_before_restart, result->blocks);
    result->dc = DC_RESTARTED;
}

/* Takes the strides that start in bits [start, end) of the window, and notes their blocks unless `to` is
 * NULL. A stride has no branch, since a warp's threads would all go different ways. */
PIXEL_FN PieceResult pass_piece(const JpegScan *scan, const ScanWindow *window, int start, int end,
                                ScanState entry, const PieceNotes *to)
{
    PieceResult result = {0, 0, INT32_MAX, 0, false};
    const ScanLookups *lookups = &window->lookups;
    int at = start + (entry >> 9);
    uint32_t block_in_mcu = entry >> 6 & 7, steps = (entry & 63) * STEP_COEFFICIENT;
    while (at < end) {
        int mark = next_mark(window, at, end), stop = min_i32(mark, end), last_at;
        bool is_dc;
        do {
            BlockLookups block = lookups->blocks[block_in_mcu];
            const uint32_t *words = window->words + (at >> 5);
            uint32_t high = shift_in(words[0], words[1], at), low = shift_in(words[1], words[2], at);
            is_dc = !steps;
            uint32_t step = lookups->entries[(is_dc ? block.dc : block.ac) + symbol_index(high)];
            steps = add_leaps(lookups, block.leaps, high, low, steps + step % STEP_SIZE);
            last_at = at;
            at += (int)(steps & STEP_BITS);
            if (to && is_dc && at <= mark)
                note_block(scan, to, last_at, high, step, (int)block_in_mcu, &result);
            result.blocks += is_dc;
            block_in_mcu = steps & STEPS_DONE ? block.next : block_in_mcu;
            steps = steps & STEPS_DONE ? 0 : steps & ~STEP_BITS;
        } while (at < stop);
        if (at >= mark) {
            bool was_padding = at > mark && is_dc; /* padding is all ones, which no code is */
            result.blocks -= was_padding;
            if (to)
                note_marker(scan, to, was_padding ? mark - last_at < 8 : at == mark && !steps, &result);
            at = mark;
            block_in_mcu = steps = 0;
        }
    }
    result.exit = scan_state(at - end, block_in_mcu, steps / STEP_COEFFICIENT);
    return result;
}

/* `before` are the sums up to the piece's start, which count until a restart. */
PIXEL_FN void note_dc_offsets(const JpegScan *scan, int first_block, const PieceResult *piece, DcSums before,
                              int16_t *offsets)
{
    int in_mcu = first_block % scan->mcu_blocks;
    for (int i = 0; i < min_i32(piece->blocks, scan->total_blocks - first_block); i++) {
        offsets[first_block + i] =
            i < piece->blocks_before_restart ? dc_sum(before, jpeg_block_component(scan, in_mcu)) : 0;
        in_mcu = in_mcu + 1 < scan->mcu_blocks ? in_mcu + 1 : 0;
    }
}

#endif
