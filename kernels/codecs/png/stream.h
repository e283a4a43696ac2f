/* How the PNG encoders cut up an image. Both back ends follow it and write the same bytes.
 *
 * The filtered rows, each led by its filter's number, form one stream. A thread takes a piece of it, a block
 * of threads a segment, and no match crosses the end of one. A group of segments shares a Huffman code and
 * becomes one IDAT chunk that ends on a byte, so groups need nothing from each other but their lengths. */
#ifndef KERNELS_CODECS_PNG_STREAM_H
#define KERNELS_CODECS_PNG_STREAM_H

#include "kernels/passes/palette/colormap.h"

enum {
    PIECE_BYTES = 64, /* a bit of a uint64_t for each */
    PIECE_WORDS = PIECE_BYTES / 4,
    SEGMENT_PIECES = 256,
    SEGMENT_BYTES = SEGMENT_PIECES * PIECE_BYTES,
    GROUP_SEGMENTS = 16, /* one code for a whole photograph costs up to 7% more */
    GROUP_BYTES = GROUP_SEGMENTS * SEGMENT_BYTES,
    CHUNK_HEAD_BYTES = 8,
    STORED_HEAD_BYTES = 5,
    /* A group that will not compress is stored, a block for each segment. Around that: the chunk's head and
     * CRC, zlib's head and Adler-32, the closing empty block, and room for the writers' wide stores. */
    GROUP_OVERHEAD_BYTES = GROUP_SEGMENTS * STORED_HEAD_BYTES + 48,
};

enum { ADLER_MODULUS = 65521 };

enum { FILTER_NONE, FILTER_SUB, FILTER_UP, FILTER_AVERAGE, FILTER_PAETH, FILTER_COUNT, FILTER_CHEAPEST };

typedef struct {
    int row_bytes, pixel_bytes, height; /* matching takes a pixel of 6 or 8 bytes as two */
    bool is_mask;                       /* eight pixels to a byte */
    int back_bytes;                     /* from a byte to its left neighbour in the filters */
    int filter;                         /* of every row, or FILTER_CHEAPEST */
} PngRows;

PIXEL_FN PngRows png_rows_of(Shape shape, bool is_mask)
{
    int back = shape.channels << shape.sample;
    PngRows rows = {is_mask ? div_up(shape.width, 8) : shape_row_bytes(shape),
                    back > 4 ? back / 2 : back,
                    shape.height,
                    is_mask,
                    back,
                    FILTER_CHEAPEST};
    return rows;
}

/* For rows of indices into `map`, unless that is NULL. Matches find a drawing's marks again best without a
 * filter; in a photograph, neighbours are alike in lightness and so in index. */
PIXEL_FN PngRows png_rows_under(PngRows rows, const Colormap *map)
{
    if (map)
        rows.filter = map->is_drawing ? FILTER_NONE : FILTER_PAETH;
    return rows;
}

/* The image that holds a mask's packed rows. */
PIXEL_FN Shape png_packed_shape(PngRows rows)
{
    Shape shape = {rows.row_bytes, rows.is_mask ? rows.height : 0, 1};
    return shape;
}

PIXEL_FN size_t png_stream_bytes(PngRows rows)
{
    return ((size_t)rows.row_bytes + 1) * rows.height;
}

PIXEL_FN int png_segment_count(PngRows rows)
{
    return (int)((png_stream_bytes(rows) + SEGMENT_BYTES - 1) / SEGMENT_BYTES);
}

PIXEL_FN int png_segment_bytes(PngRows rows, int segment)
{
    size_t left = png_stream_bytes(rows) - (size_t)segment * SEGMENT_BYTES;
    return left < (size_t)SEGMENT_BYTES ? (int)left : (int)SEGMENT_BYTES;
}

PIXEL_FN int png_group_count(PngRows rows)
{
    return div_up(png_segment_count(rows), GROUP_SEGMENTS);
}

PIXEL_FN int png_group_segments(PngRows rows, int group)
{
    return min_i32(GROUP_SEGMENTS, png_segment_count(rows) - group * GROUP_SEGMENTS);
}

PIXEL_FN size_t png_chunks_bound(PngRows rows)
{
    return png_stream_bytes(rows) + (size_t)png_group_count(rows) * GROUP_OVERHEAD_BYTES;
}

/* `costs` holds each filter's sum of distances from its predictions; ties go to the simpler filter. */
PIXEL_FN int png_cheapest_filter(const uint32_t *costs)
{
    int best = FILTER_NONE;
    for (int filter = 1; filter < FILTER_COUNT; filter++)
        best = costs[filter] < costs[best] ? filter : best;
    return best;
}

/* Byte `index` of a mask's packed row; the bits past its end are 0. */
PIXEL_FN uint8_t png_pack_mask(const uint8_t *row, int width, int index)
{
    int packed = 0;
    for (int bit = 0; bit < min_i32(8, width - 8 * index); bit++)
        packed |= (row[8 * index + bit] & 128) >> bit;
    return (uint8_t)packed;
}

/* Adler-32, from the sum of the bytes and the sum of each times the bytes from it to the end. */
PIXEL_FN uint32_t adler_of_sums(size_t size, uint64_t sum, uint64_t weighted)
{
    return (uint32_t)((size + weighted) % ADLER_MODULUS << 16 | (1 + sum) % ADLER_MODULUS);
}

PIXEL_FN void store_big_endian(uint8_t *at, uint32_t value)
{
    for (int i = 0; i < 4; i++)
        at[i] = (uint8_t)(value >> (24 - 8 * i));
}

PIXEL_FN void png_chunk_head(uint8_t *chunk, uint32_t payload_bytes)
{
    store_big_endian(chunk, payload_bytes);
    store_big_endian(chunk + 4, 'I' << 24 | 'D' << 16 | 'A' << 8 | 'T');
}

#endif
