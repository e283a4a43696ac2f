/* A stretch of a sequential scan without its stuffing and markers, made from pieces of the file. */
#ifndef KERNELS_CODECS_JPEG_WINDOW_H
#define KERNELS_CODECS_JPEG_WINDOW_H

#include "kernels/codecs/jpeg/blocks.h"
#include "kernels/codecs/jpeg/headers.h"
#include "kernels/core/bits.h"

enum {
    /* Odd, so that a warp's pieces start in different banks, and few enough for a mask of the bytes. */
    SCAN_PIECE_WORDS = 15,
    SCAN_PIECE_BYTES = 4 * SCAN_PIECE_WORDS,
    WINDOW_PIECES = 256,
    /* The last pieces only hold the rest of a block that began before them. */
    END_PIECE = WINDOW_PIECES - (2 * MAX_BLOCK_BITS / 8 + SCAN_PIECE_BYTES - 1) / SCAN_PIECE_BYTES,
    WINDOW_WORDS = WINDOW_PIECES * SCAN_PIECE_WORDS,
    MAX_END_FILL_BYTES = 4096, /* where something follows the image; one thread passes them */
    MAX_STRIDE_BYTES = 7,      /* see strides.h: a leap of 20 bits may begin at bit 31 */
};

typedef struct {
    ScanLookups lookups;
    uint32_t words[WINDOW_WORDS];     /* the first bit highest */
    uint32_t marks[WINDOW_WORDS / 8]; /* a bit for each byte before which a marker stood */
} ScanWindow;

/* A piece as it lies in the file. */
typedef struct {
    uint32_t words[SCAN_PIECE_WORDS];
    uint64_t data, markers; /* a bit for each byte that is data, and for each that starts a marker */
    bool ends_scan;         /* at its first marker, as any piece of a scan without restarts does */
} StuffedPiece;

/* A bit for each byte that is FF. The product gathers the bytes' top bits at its own top. */
PIXEL_FN uint32_t ff_bytes(uint32_t word)
{
    return (((word & 0x7f7f7f7f) + 0x01010101) & word & 0x80808080) * 0x00204081 >> 28;
}

/* `words` holds the scan's data, and is padded to a whole word. */
PIXEL_FN void piece_read(const JpegScan *scan, const uint32_t *words, size_t first_word, StuffedPiece *piece)
{
    size_t first = 4 * first_word, size = scan->data.size;
    int bytes = first >= size ? 0 : size - first < SCAN_PIECE_BYTES ? (int)(size - first) : SCAN_PIECE_BYTES;
    uint64_t ffs = 0;
    UNROLL
    for (int i = 0; i < SCAN_PIECE_WORDS; i++) {
        piece->words[i] = 4 * i < bytes ? words[first_word + i] : 0;
        ffs |= (uint64_t)ff_bytes(piece->words[i]) << 4 * i;
    }
    /* What follows FF is stuffing, fill or a marker's number. */
    const uint8_t *file = (const uint8_t *)words;
    uint64_t own = bits_below(bytes) & ~(ffs << 1 | (bytes && first && file[first - 1] == 0xff));
    piece->markers = 0;
    for (uint64_t left = own & ffs; left; left &= left - 1)
        piece->markers |= file[first + lowest_one(left) + 1] ? left & -left : 0;
    piece->ends_scan = piece->markers && !scan->restart_blocks;
    if (piece->ends_scan) {
        piece->markers &= -piece->markers;
        own &= piece->markers - 1;
    }
    piece->data = own & ~piece->markers;
}

/* Whether the marker that ends the scan also ends the image. One in the data's last two bytes is known to. */
PIXEL_FN bool piece_ends_image(const JpegScan *scan, const uint32_t *words, size_t first_word,
                               const StuffedPiece *piece)
{
    const uint8_t *file = (const uint8_t *)words;
    size_t at = 4 * first_word + lowest_one(piece->markers) + 1, last = scan->data.size - 1;
    for (int fill = 0; fill < MAX_END_FILL_BYTES && at < last && file[at] == 0xff; fill++)
        at++;
    return at == last || file[at] == EOI;
}

/* Whether the piece, with all that its strides can reach, is a copy of the one before. */
PIXEL_FN bool piece_repeats(const JpegScan *scan, const uint32_t *words, size_t first_word,
                            const StuffedPiece *piece)
{
    size_t end = first_word + SCAN_PIECE_WORDS + (MAX_STRIDE_BYTES + 4) / 4;
    if (piece->data != bits_below(SCAN_PIECE_BYTES) || first_word <= SCAN_PIECE_WORDS ||
        4 * end > scan->data.size)
        return false;
    for (size_t i = first_word - 1; i < end; i++)
        if (words[i] != words[i - SCAN_PIECE_WORDS])
            return false;
    return true;
}

/* Puts the data at byte `at` of the window. */
PIXEL_FN void piece_unstuff(const StuffedPiece *piece, int at, ScanWindow *window)
{
    UNROLL
    for (int i = 0; i < SCAN_PIECE_BYTES; i++)
        if ((uint32_t)(piece->data >> (i & 32)) & 1u << i % 32)
            ((uint8_t *)window->words)[at++ ^ 3] = (uint8_t)(piece->words[i / 4] >> i % 4 * 8);
    for (uint64_t left = piece->markers; left; left &= left - 1) {
        int mark = at - count_ones(piece->data >> lowest_one(left));
#ifdef __CUDA_ARCH__
        atomicOr(&window->marks[mark / 32], 1u << mark % 32);
#else
        window->marks[mark / 32] |= 1u << mark % 32;
#endif
    }
}

#endif
