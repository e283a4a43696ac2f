/* The coefficients of one block of a progressive JPEG, from the notes that the host's skim leaves.
 *
 * A scan that refines a band cannot be entered at a guess, since its bits depend on which coefficients are
 * already non-zero. So the host notes where each block starts in each scan, and every block is then decoded
 * apart from the others. The device sees only notes whose every symbol the skim has checked. */
#ifndef KERNELS_CODECS_JPEG_BANDS_H
#define KERNELS_CODECS_JPEG_BANDS_H

#include "kernels/codecs/jpeg/samples.h"
#include "kernels/core/bits.h"

enum {
    MAX_AC_SCANS = 32, /* encoders write about ten */
    CODE_LOOKUP_BITS = 10,
};

/* A block's mark is its position in the data, in bits, with this flag if an earlier block's symbol has ended
 * its band. A scan that does not refine has nothing to say of such a block, and need not give its position.
 */
#define MARK_ENDED 0x80000000u

/* What a scan brings: coefficients `first` to `last` in zigzag order, down to bit `shift`. */
typedef struct {
    uint8_t first, last, shift;
    bool refines; /* it brings only that bit */
} Band;

/* A symbol is held as its length with the extra bits that follow its code, the zeros that it passes, the
 * number of those extra bits, and flags. Ends of bands and unsound symbols pass more zeros than a band has.
 */
enum { SYMBOL_ENDS_BAND = 1 << 23, SYMBOL_IS_COEFFICIENT = 1 << 24, ALL_ZEROS = 63 };

PIXEL_FN uint32_t symbol_of(int code_bits, int zeros, int extra_bits, uint32_t flags)
{
    return (code_bits + extra_bits) | zeros << 8 | extra_bits << 16 | flags;
}

PIXEL_FN int symbol_bits(uint32_t symbol)
{
    return symbol & 255;
}

PIXEL_FN int symbol_zeros(uint32_t symbol)
{
    return symbol >> 8 & 255;
}

PIXEL_FN int symbol_extra_bits(uint32_t symbol)
{
    return symbol >> 16 & 15;
}

/* The extra bits of the symbol at the top of `window`. */
PIXEL_FN int symbol_extra(uint32_t symbol, uint32_t window)
{
    return (int)(window >> (32 - symbol_bits(symbol))) & ((1 << symbol_extra_bits(symbol)) - 1);
}

/* Those bits as a signed number. */
PIXEL_FN int symbol_value(uint32_t symbol, uint32_t window)
{
    int extra = symbol_extra(symbol, window), size = symbol_extra_bits(symbol);
    return extra - (((2 * extra >> size) - 1) & ((1 << size) - 1));
}

/* A coefficient must fit 16 bits, or libjpeg-turbo could take it for a zero when it refines it. */
PIXEL_FN uint32_t symbol_from_byte(Band band, int code_bits, int byte)
{
    int zeros = byte >> 4, size = byte & 15;
    if (!size && band.first && zeros < 15)
        return symbol_of(code_bits, ALL_ZEROS, zeros, SYMBOL_ENDS_BAND);
    if (size > (band.refines ? 1 : 15 - band.shift))
        return symbol_of(code_bits, ALL_ZEROS, 0, 0);
    return symbol_of(code_bits, zeros, size, size ? SYMBOL_IS_COEFFICIENT : 0);
}

typedef struct {
    uint32_t lookup[1 << CODE_LOOKUP_BITS]; /* 0 where the code is longer */
    JpegTable table;
} BandCodes;

static inline void band_codes_fill(BandCodes *codes, const JpegTable *table, Band band)
{
    int at = 0;
    for (int bits = 1; bits <= CODE_LOOKUP_BITS; bits++) {
        for (int i = table->firsts[bits - 1]; i < table->firsts[bits]; i++) {
            uint32_t symbol = symbol_from_byte(band, bits, table->symbols[i]);
            for (int end = at + (1 << (CODE_LOOKUP_BITS - bits)); at < end; at++)
                codes->lookup[at] = symbol;
        }
    }
    while (at < 1 << CODE_LOOKUP_BITS)
        codes->lookup[at++] = 0;
    codes->table = *table;
}

/* The symbol at the top of `window`. */
PIXEL_FN uint32_t symbol_at(const BandCodes *codes, Band band, uint32_t window)
{
    uint32_t symbol = codes->lookup[window >> (32 - CODE_LOOKUP_BITS)];
    if (symbol)
        return symbol;
    const JpegTable *table = &codes->table;
    int top = (int)(window >> 16);
    for (int i = CODE_LOOKUP_BITS; i < 16; i++)
        if (top < table->ends[i])
            return symbol_from_byte(
                band, i + 1, table->symbols[table->firsts[i] + ((top - table->ends[i - 1]) >> (15 - i))]);
    return symbol_of(16, ALL_ZEROS, 0, 0);
}

/* An AC scan, and the offsets of its parts of the notes. */
typedef struct {
    Band band;
    int component;
    uint32_t codes_at; /* BandCodes */
    uint32_t marks_at; /* 32 bits for each block, row by row */
} AcScan;

/* Small enough to travel as a kernel's argument. */
typedef struct {
    Bytes file;
    JpegScan frame; /* its geometry and quantisers */
    int scan_count;
    AcScan scans[MAX_AC_SCANS];
    size_t dc_at;      /* the finished DC values, 16 bits each, in the order of jpeg_block_index() */
    size_t data_at;    /* every AC scan's bytes, without stuffing and markers */
    size_t note_bytes; /* what the device reads */
    size_t skim_bytes; /* the same, and what only the skim needs */
} JpegProgression;

/* The blocks of a component that hold part of the picture, which are all that a scan of it alone has. */
PIXEL_FN Shape jpeg_coded_blocks(const JpegScan *frame, int component)
{
    Shape blocks = {component ? frame->mcus_across : div_up(frame->shape.width, 8),
                    component ? frame->mcus_down : div_up(frame->shape.height, 8), 1};
    return blocks;
}

/* The 32 bits from bit `at` on. */
PIXEL_FN uint32_t band_window(const uint8_t *data, uint32_t at)
{
    const uint8_t *bytes = data + at / 8;
    uint32_t word = (uint32_t)bytes[0] << 24 | bytes[1] << 16 | bytes[2] << 8 | bytes[3];
    return word << at % 8 | bytes[4] >> (8 - at % 8);
}

typedef struct {
    int16_t *values;
    uint64_t non_zero; /* a bit for each of them */
} BandBlock;

/* Gives each coefficient in `which` its next bit, and returns the position after those bits. */
PIXEL_FN uint32_t band_correct(const BandBlock *block, uint64_t which, int step, const uint8_t *data,
                               uint32_t at)
{
    for (; which; which &= which - 1, at++) {
        int16_t *value = &block->values[lowest_one(which)];
        if (data[at / 8] << at % 8 & 128)
            *value = (int16_t)(*value + (*value < 0 ? -step : step));
    }
    return at;
}

/* In a band's first scan nothing is non-zero yet, so the same steps serve. Each turn shrinks `ahead`. */
PIXEL_FN void band_decode(BandBlock *block, Band band, const BandCodes *codes, const uint8_t *data,
                          uint32_t at, bool has_symbols)
{
    uint64_t ahead = bits_below(band.last + 1) & ~bits_below(band.first);
    int step = 1 << band.shift;
    while (has_symbols && ahead) {
        uint32_t window = band_window(data, at), symbol = symbol_at(codes, band, window);
        at += symbol_bits(symbol);
        uint64_t zeros = symbol & SYMBOL_ENDS_BAND ? 0 : ahead & ~block->non_zero;
        if (!band.refines)
            zeros &= zeros << symbol_zeros(symbol);
        for (int left = band.refines ? symbol_zeros(symbol) : 0; left && zeros; left--)
            zeros &= zeros - 1;
        if (!zeros)
            break;
        uint64_t passed = zeros ^ (zeros - 1);
        at = band_correct(block, block->non_zero & ahead & passed, step, data, at);
        ahead &= ~passed;
        if (symbol & SYMBOL_IS_COEFFICIENT) {
            block->values[lowest_one(zeros)] = (int16_t)(symbol_value(symbol, window) * step);
            block->non_zero |= zeros & passed;
        }
    }
    band_correct(block, block->non_zero & ahead, step, data, at);
}

/* `values` are in zigzag order, and start as zeros. A block that only pads its MCU stays empty. */
PIXEL_FN void bands_decode_block(const JpegProgression *file, const uint8_t *notes, int component, int x,
                                 int y, int16_t *values)
{
    Shape blocks = jpeg_coded_blocks(&file->frame, component);
    if (x >= blocks.width || y >= blocks.height)
        return;
    values[0] = ((const int16_t *)(notes + file->dc_at))[jpeg_block_index(&file->frame, component, x, y)];
    BandBlock block = {values, 0};
    int index = y * blocks.width + x;
    for (int i = 0; i < file->scan_count; i++) {
        AcScan scan = file->scans[i];
        if (scan.component != component)
            continue;
        uint32_t mark = ((const uint32_t *)(notes + scan.marks_at))[index];
        band_decode(&block, scan.band, (const BandCodes *)(notes + scan.codes_at), notes + file->data_at,
                    mark & ~MARK_ENDED, !(mark & MARK_ENDED));
    }
}

#endif
