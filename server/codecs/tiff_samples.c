#include "server/codecs/tiff_samples.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    int x, y;
} Corner;

/* A strip is a tile as wide as the image. */
typedef struct {
    uint32_t width, height;
    size_t row_bytes, bytes;
} Tiling;

static Tiling read_tiling(TIFF *tiff, Shape shape)
{
    Tiling tiling = {shape.width, shape.height};
    if (TIFFIsTiled(tiff)) {
        TIFFGetField(tiff, TIFFTAG_TILEWIDTH, &tiling.width);
        TIFFGetField(tiff, TIFFTAG_TILELENGTH, &tiling.height);
        return (Tiling){tiling.width, tiling.height, TIFFTileRowSize64(tiff), TIFFTileSize64(tiff)};
    }
    TIFFGetField(tiff, TIFFTAG_ROWSPERSTRIP, &tiling.height);
    uint32_t rows = tiling.height < (uint32_t)shape.height ? tiling.height : (uint32_t)shape.height;
    return (Tiling){tiling.width, rows, TIFFScanlineSize64(tiff), TIFFStripSize64(tiff)};
}

bool tiff_samples_supported(const TiffSamples *samples)
{
    int bits = samples->bits;
    if (samples->format == SAMPLEFORMAT_IEEEFP)
        return !samples->is_index && (bits == 32 || bits == 64);
    bool is_integer = samples->format == SAMPLEFORMAT_UINT || samples->format == SAMPLEFORMAT_INT ||
                      samples->format == SAMPLEFORMAT_VOID;
    return is_integer && (samples->is_index ? bits <= 8 : bits <= 16 || bits == 32);
}

Status tiff_samples_check(const TiffFile *file, const TiffSamples *samples, Error *err)
{
    enum { USUAL_TILE_SIDE = 1024 };
    const Picture *picture = file->picture;
    Shape shape = picture->raster.shape;
    Tiling tiling = read_tiling(file->tiff, shape);
    if (!tiling.bytes || !tiling.width || !tiling.height)
        return tiff_file_refuse(file, err);
    /* Tiles overhang the image, and the overhang is decoded too. */
    size_t cap = tiff_file_memory_cap(picture);
    uint32_t count = TIFFIsTiled(file->tiff) ? TIFFNumberOfTiles(file->tiff) : TIFFNumberOfStrips(file->tiff);
    if (tiling.width > 2u * max_i32(shape.width, USUAL_TILE_SIDE) ||
        tiling.height > 2u * max_i32(shape.height, USUAL_TILE_SIDE) || tiling.bytes > cap ||
        tiling.bytes * count > 4 * cap)
        return error_set(
            err, STATUS_IMAGE_TOO_LARGE,
            "the TIFF file has %u pieces of %ux%u pixels with %d samples of %d bits, which is too much "
            "to unpack; save it with smaller strips or tiles, or fewer bits",
            count, tiling.width, tiling.height, samples->count, samples->bits);
    for (uint32_t i = 0; i < count; i++) {
        uint64_t size = TIFFGetStrileByteCount(file->tiff, i);
        if (!size || !bytes_hold(picture->file, TIFFGetStrileOffset(file->tiff, i), size))
            return picture_incomplete(picture, err);
    }
    return STATUS_OK;
}

/* libtiff has put whole bytes in the host's order; other depths are packed from the high bit. */
static uint32_t load_integer(const uint8_t *row, size_t i, int bits)
{
    if (bits == 8)
        return row[i];
    if (bits == 16)
        return ((const uint16_t *)row)[i];
    if (bits == 32)
        return ((const uint32_t *)row)[i] >> 16;
    return load_be32(row + i * bits / 8) << i * bits % 8 >> (32 - bits);
}

/* The sample as a fraction of the type's range; that of a floating-point type is 0 to 1. */
static float load_level(const TiffSamples *samples, const uint8_t *row, size_t i)
{
    if (samples->format == SAMPLEFORMAT_IEEEFP) {
        double value = samples->bits == 32 ? ((const float *)row)[i] : ((const double *)row)[i];
        return value > 0 ? (float)fmin(value, 1) : 0;
    }
    uint32_t max = (1u << min_i32(samples->bits, 16)) - 1;
    uint32_t sign = samples->format == SAMPLEFORMAT_INT ? max / 2 + 1 : 0;
    return (float)(load_integer(row, i, samples->bits) ^ sign) / (float)max;
}

/* One sample of each of `width` pixels: the `first`, and then every `step`th. */
static void convert_run(const TiffSamples *samples, const uint8_t *row, int first, int step, uint8_t *out,
                        int out_step, int width)
{
    bool is_exact = samples->is_index || (samples->bits == 8 && samples->format != SAMPLEFORMAT_INT);
    for (int x = 0; x < width; x++) {
        size_t i = (size_t)x * step + first;
        out[x * out_step] = is_exact ? (uint8_t)load_integer(row, i, samples->bits)
                                     : (uint8_t)(int)(load_level(samples, row, i) * 255 + 0.5f);
    }
}

static void convert_tile(const TiffSamples *samples, const Tiling *tiling, const uint8_t *tile, int plane,
                         const Image *image, Corner corner)
{
    int channels = image->shape.channels;
    int width = min_i32((int)tiling->width, image->shape.width - corner.x);
    int height = min_i32((int)tiling->height, image->shape.height - corner.y);
    bool is_plain = !samples->is_planar && samples->count == channels && samples->bits == 8 &&
                    samples->format != SAMPLEFORMAT_INT;
    for (int y = 0; y < height; y++) {
        const uint8_t *row = tile + tiling->row_bytes * y;
        uint8_t *out = image_row(image, corner.y + y) + corner.x * channels;
        if (is_plain)
            memcpy(out, row, (size_t)width * channels);
        else if (samples->is_planar)
            convert_run(samples, row, 0, 1, out + plane, channels, width);
        else
            for (int c = 0; c < channels; c++)
                convert_run(samples, row, c, samples->count, out + c, channels, width);
    }
}

static bool read_tile(TiffFile *file, const Tiling *tiling, uint8_t *tile, int plane, Shape shape,
                      Corner corner)
{
    TIFF *tiff = file->tiff;
    tmsize_t size = TIFFIsTiled(tiff)
                        ? TIFFReadTile(tiff, tile, corner.x, corner.y, 0, plane)
                        : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, corner.y, plane), tile, -1);
    size_t rows = min_i32((int)tiling->height, shape.height - corner.y);
    return size > 0 && (size_t)size >= rows * tiling->row_bytes && !file->complaint[0];
}

Status tiff_samples_read(TiffFile *file, const TiffSamples *samples, const Image *image, Error *err)
{
    Shape shape = image->shape;
    Tiling tiling = read_tiling(file->tiff, shape);
    uint8_t *tile = calloc(tiling.bytes + sizeof(uint32_t), 1); /* load_integer() reads whole words */
    if (!tile)
        return picture_out_of_memory(file->picture, err);
    bool ok = true;
    for (int plane = 0; ok && plane < (samples->is_planar ? shape.channels : 1); plane++) {
        for (Corner at = {0, 0}; ok && at.y < shape.height; at.y += (int)tiling.height) {
            for (at.x = 0; ok && at.x < shape.width; at.x += (int)tiling.width) {
                ok = read_tile(file, &tiling, tile, plane, shape, at);
                if (ok)
                    convert_tile(samples, &tiling, tile, plane, image, at);
            }
        }
    }
    free(tile);
    return ok ? STATUS_OK : tiff_file_refuse(file, err);
}
