/* The headers of a JPEG that the device can decode: 8-bit sequential Huffman (ITU-T T.81), grey or YCbCr, in
 * one scan, with chroma at full or half resolution. */
#ifndef KERNELS_CODECS_JPEG_SCAN_H
#define KERNELS_CODECS_JPEG_SCAN_H

#include "kernels/core/image.h"

enum { JPEG_TABLES = 4 /* DC 0 and 1, then AC 0 and 1 */, JPEG_BLOCK_SAMPLES = 64 };

/* Zones of the 16-bit code space. Codes below JPEG_MIDDLE_START have at most JPEG_SHORT_BITS, and those below
 * JPEG_LONG_START at most JPEG_MIDDLE_BITS. A full table breaks this only with over 128 longer codes, nearly
 * all of the next length. */
enum { JPEG_SHORT_BITS = 10, JPEG_MIDDLE_START = 0xf000, JPEG_MIDDLE_BITS = 13, JPEG_LONG_START = 0xfe00 };

/* Codes are compared as the top of a 16-bit window. Index i is for codes of i + 1 bits. */
typedef struct {
    uint16_t ends[16];   /* the first window that needs a longer code */
    uint16_t firsts[16]; /* where the symbols of this length start */
    uint8_t symbols[256];
} JpegTable;

/* Small enough to travel as a kernel's argument. */
typedef struct {
    Shape shape; /* as stored */
    Bytes data;  /* up to an end marker; any restart markers are in order, and then that is the first */
    int luma_across, luma_down; /* blocks in an MCU: 1 or 2 */
    int mcus_across, mcus_down;
    int mcu_blocks, total_blocks;
    int restart_blocks;    /* 0 without restart markers */
    uint32_t block_tables; /* for each block of an MCU, two bits for its DC table and two for its AC table */
    uint8_t quantisers[3][JPEG_BLOCK_SAMPLES]; /* row by row */
    JpegTable tables[JPEG_TABLES];
} JpegScan;

/* The component of an MCU's block: luma comes first, then one block each of Cb and Cr. */
PIXEL_FN int jpeg_block_component(const JpegScan *scan, int block_in_mcu)
{
    return max_i32(block_in_mcu - scan->luma_across * scan->luma_down + 1, 0);
}

/* The row-by-row position of the coefficient that is `index`-th in the file, which runs along diagonals. */
PIXEL_FN int jpeg_unzigzag(int index)
{
    int along = index < 32 ? index : 63 - index, diagonal = 0;
    while (along > diagonal)
        along -= ++diagonal;
    int row = diagonal % 2 ? along : diagonal - along, position = 8 * row + diagonal - row;
    return index < 32 ? position : 63 - position;
}

#endif
