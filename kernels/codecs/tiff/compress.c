#include "kernels/codecs/tiff/compress.h"

#include <stdlib.h>
#include <string.h>
#include <tiffio.h>

enum { BUFFER_BYTES = 64 << 10, CODEC_BYTES = 1 << 20, NS_PER_BYTE = 50 };

/* libtiff writes a whole file, of which only the strip is kept. */
typedef struct {
    uint8_t *out; /* NULL outside the strip */
    size_t size, room;
    toff_t position;
} Sink;

static tmsize_t write_bytes(thandle_t handle, void *bytes, tmsize_t size)
{
    Sink *sink = handle;
    sink->position += size;
    if (!sink->out)
        return size;
    if ((size_t)size > sink->room - sink->size)
        return -1;
    memcpy(sink->out + sink->size, bytes, size);
    sink->size += size;
    return size;
}

static tmsize_t read_nothing(thandle_t handle, void *bytes, tmsize_t size)
{
    (void)handle, (void)bytes, (void)size;
    return 0;
}

static toff_t measure(thandle_t handle)
{
    return ((Sink *)handle)->position;
}

static toff_t seek(thandle_t handle, toff_t offset, int whence)
{
    return whence == SEEK_SET ? offset : measure(handle) + offset;
}

static int close_nothing(thandle_t handle)
{
    (void)handle;
    return 0;
}

bool tiff_is_bilevel(const Image *image)
{
    bool is_bilevel = image->shape.channels == 1 && image->shape.sample == SAMPLE_U8;
    for (int y = 0; is_bilevel && y < image->shape.height; y++)
        for (const uint8_t *at = image_row(image, y), *end = at + image->shape.width; at < end; at++)
            is_bilevel &= (uint8_t)(*at + 1) <= 1;
    return is_bilevel;
}

/* Deflate adds little to noise. Group 4 takes up to 9 bits for a pixel and a few bytes for a row. */
size_t tiff_compressed_bound(Shape shape)
{
    return ((size_t)shape_row_bytes(shape) * 9 / 8 + 8) * shape.height + 64;
}

/* Group 4 keeps two rows of 32-bit runs, each twice over. */
Cost tiff_compress_cost(Shape shape)
{
    return (Cost){NS_PER_BYTE * (double)shape_bytes(shape),
                  .library_bytes = CODEC_BYTES + 32 * (size_t)shape.width};
}

static bool describe(TIFF *tiff, Shape shape, uint16_t compression)
{
    bool is_fax = compression == COMPRESSION_CCITTFAX4;
    return TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, shape.width) &&
           TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, shape.height) &&
           TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, shape.height) &&
           TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, is_fax ? 1 : shape_depth(shape)) &&
           TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, shape.channels) &&
           TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG) &&
           TIFFSetField(tiff, TIFFTAG_COMPRESSION, compression) &&
           (is_fax || shape.sample == SAMPLE_F32 ||
            TIFFSetField(tiff, TIFFTAG_PREDICTOR, PREDICTOR_HORIZONTAL)) &&
           TIFFWriteBufferSetup(tiff, NULL, BUFFER_BYTES);
}

/* A copy in either case, since libtiff takes the differences in place. */
static void copy_row(const Image *image, int y, uint16_t compression, uint8_t *row)
{
    const uint8_t *pixels = image_row(image, y);
    if (compression != COMPRESSION_CCITTFAX4) {
        memcpy(row, pixels, shape_row_bytes(image->shape));
        return;
    }
    memset(row, 0, div_up(image->shape.width, 8));
    for (int x = 0; x < image->shape.width; x++)
        row[x / 8] |= (~pixels[x] & 128) >> x % 8;
}

Status tiff_compress(const Image *image, uint16_t compression, const Cancel *cancel, uint8_t *out,
                     size_t *size, Error *err)
{
    Sink sink = {.room = tiff_compressed_bound(image->shape)};
    uint8_t *row = malloc(shape_row_bytes(image->shape));
    TIFF *tiff = TIFFClientOpen("result", "wl", &sink, read_nothing, write_bytes, seek, close_nothing,
                                measure, NULL, NULL);
    bool is_sound = row && tiff && describe(tiff, image->shape, compression);
    Status status = STATUS_OK;
    sink.out = out;
    for (int y = 0; is_sound && y < image->shape.height && !(status = cancel_check(cancel, err)); y++) {
        copy_row(image, y, compression, row);
        is_sound = TIFFWriteScanline(tiff, row, y, 0) == 1;
    }
    if (!status && !(is_sound && TIFFFlushData(tiff)))
        status = error_set(err, STATUS_INTERNAL, "libtiff could not compress the result");
    *size = sink.size;
    sink.out = NULL;
    if (tiff)
        TIFFClose(tiff);
    free(row);
    return status;
}
