#include "kernels/codecs/png/squeeze.h"

#include <libdeflate.h>
#include <stdlib.h>
#include <zlib.h>

#include "kernels/codecs/png/chunks.h"
#include "kernels/codecs/png/deflate.h"
#include "kernels/codecs/png/filter.h"
#include "kernels/codecs/png/predict.h"

/* Two tries follow the fast encoder's. The first is Pillow's way with zlib, which bounds the size. The second
 * is libdeflate's first level that weighs matches against literals; it mostly wins, but not on noisy
 * photographs. Indices go to libdeflate both times, unfiltered and filtered. */
enum { LIBDEFLATE_LEVEL = 10, ZLIB_LEVEL = 6 };
enum { NS_PER_BYTE = 280, COMPRESSOR_BYTES = 10 << 20 };

/* The filtered rows, a row of zeros, a mask's packed rows, and the output of a try. */
static size_t memory_bytes(PngRows rows)
{
    return png_stream_bytes(rows) + rows.row_bytes + shape_bytes(png_packed_shape(rows)) +
           png_chunks_bound(rows);
}

Cost png_squeeze_cost(PngRows rows)
{
    return (Cost){NS_PER_BYTE * (double)png_stream_bytes(rows),
                  .library_bytes = memory_bytes(rows) + COMPRESSOR_BYTES};
}

/* Returns the sum of the residuals' magnitudes as signed bytes. */
static uint32_t apply_filter(int filter, const uint8_t *row, const uint8_t *above, PngRows rows, uint8_t *out)
{
    uint32_t sum = 0;
    *out++ = (uint8_t)filter;
    for (int i = 0, left = -rows.back_bytes; i < rows.row_bytes; i++, left++) {
        out[i] = row[i] - png_predict(filter, left < 0 ? 0 : row[left], above[i], left < 0 ? 0 : above[left]);
        sum += abs((int8_t)out[i]);
    }
    return sum;
}

/* The PNG standard's heuristic, over the filters that Pillow tries and in its order. */
static void filter_as_usual(const Image *image, PngRows rows, int y, const uint8_t *zeros, uint8_t *out)
{
    static const int filters[] = {FILTER_NONE, FILTER_UP, FILTER_SUB, FILTER_PAETH};
    const uint8_t *row = image_row(image, y), *above = y ? row - image->stride : zeros;
    uint32_t least = UINT32_MAX;
    int best = FILTER_NONE;
    for (int i = 0; i < 4; i++) {
        uint32_t sum = apply_filter(filters[i], row, above, rows, out);
        best = sum < least ? filters[i] : best;
        least = sum < least ? sum : least;
    }
    apply_filter(best, row, above, rows, out);
}

/* Both return the size, or 0 if the room or the memory did not suffice. */
static size_t try_zlib(Bytes rows, uint8_t *out, size_t room)
{
    z_stream stream = {
        .next_in = (Bytef *)rows.data, .avail_in = rows.size, .next_out = out, .avail_out = room};
    if (deflateInit2(&stream, ZLIB_LEVEL, Z_DEFLATED, MAX_WBITS, MAX_MEM_LEVEL, Z_FILTERED) != Z_OK)
        return 0;
    size_t size = deflate(&stream, Z_FINISH) == Z_STREAM_END ? stream.total_out : 0;
    deflateEnd(&stream);
    return size;
}

static size_t try_libdeflate(Bytes rows, uint8_t *out, size_t room)
{
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(LIBDEFLATE_LEVEL);
    size_t size = compressor ? libdeflate_zlib_compress(compressor, rows.data, rows.size, out, room) : 0;
    libdeflate_free_compressor(compressor);
    return size;
}

Status png_squeeze(const Image *image, PngRows rows, bool is_indexed, const Cancel *cancel, uint8_t *chunks,
                   size_t *size, Error *err)
{
    uint8_t *memory = calloc(memory_bytes(rows), 1);
    if (!memory)
        return error_set(err, STATUS_INTERNAL, "out of memory while writing the PNG");
    Bytes filtered = {memory, png_stream_bytes(rows)};
    uint8_t *zeros = memory + filtered.size, *packed = zeros + rows.row_bytes;
    uint8_t *tried = packed + shape_bytes(png_packed_shape(rows));
    Image source = rows.is_mask ? cpu_png_pack_mask(image, rows, packed) : *image;

    Status status = STATUS_OK;
    for (int i = 0; i < 2 && !(status = cancel_check(cancel, err)); i++) {
        bool is_usual = !i && !is_indexed;
        rows.filter = !is_indexed ? FILTER_CHEAPEST : i ? FILTER_PAETH : FILTER_NONE;
        for (int y = 0; y < rows.height; y++)
            (is_usual ? filter_as_usual : cpu_png_filter_row)(&source, rows, y, zeros,
                                                              memory + (size_t)(rows.row_bytes + 1) * y);
        size_t tried_bytes =
            (is_usual ? try_zlib : try_libdeflate)(filtered, tried, *size - PNG_CHUNK_OVERHEAD);
        memcpy(chunks + CHUNK_HEAD_BYTES, tried, tried_bytes);
        if (tried_bytes)
            *size = png_chunk_close(chunks, "IDAT", tried_bytes) - chunks;
    }
    free(memory);
    return status;
}
