#include "kernels/codecs/tiff/pieces.h"

#include <webp/decode.h>

#include "kernels/codecs/jpeg/outline.h"
#include "kernels/codecs/png/surplus.h"
#include "kernels/codecs/webp/groups.h"

/* A volume's tiles lie in layers, each of one or more slices. */
static uint32_t layer_count(const TiffFile *file)
{
    size_t slices = max_size(tiff_long_tag(file, TIFFTAG_IMAGEDEPTH), 1);
    return (uint32_t)((slices - 1) / max_size(tiff_long_tag(file, TIFFTAG_TILEDEPTH), 1) + 1);
}

/* libtiff's number for the slice's nth piece. */
static uint32_t piece_index(const TiffFile *file, const Tiling *tiling, uint32_t n)
{
    if (!TIFFIsTiled(file->tiff))
        return n;
    uint32_t each_plane = (uint32_t)max_size(tiling->count / tiff_plane_count(file), 1);
    return TIFFComputeTile(file->tiff, 0, 0, file->slice, (uint16_t)(n / each_plane)) + n % each_plane;
}

Tiling tiff_tiling(const TiffFile *file)
{
    TIFF *tiff = file->tiff;
    Shape shape = file->picture->raster.shape;
    uint32_t width = shape.width, height = shape.height;
    if (TIFFIsTiled(tiff)) {
        TIFFGetField(tiff, TIFFTAG_TILEWIDTH, &width);
        TIFFGetField(tiff, TIFFTAG_TILELENGTH, &height);
        return (Tiling){width, height, TIFFNumberOfTiles(tiff) / layer_count(file), TIFFTileRowSize64(tiff),
                        TIFFTileSize64(tiff)};
    }
    TIFFGetField(tiff, TIFFTAG_ROWSPERSTRIP, &height);
    return (Tiling){width, height < (uint32_t)shape.height ? height : (uint32_t)shape.height,
                    TIFFNumberOfStrips(tiff), TIFFScanlineSize64(tiff), TIFFStripSize64(tiff)};
}

/* Tiles overhang the image, and the overhang is decoded too: up to twice each side. */
static Status check_tiling(const TiffFile *file, const Tiling *tiling, Error *err)
{
    enum { USUAL_TILE_SIDE = 1024, TILE_BYTES_ALWAYS_ALLOWED = 32 << 20 /* 2048x2048 of 16-bit RGBA */ };
    if (!tiling->bytes || !tiling->width || !tiling->height)
        return tiff_file_refuse(file, err);
    Shape shape = file->picture->raster.shape;
    int samples = tiff_short_tag(file, TIFFTAG_SAMPLESPERPIXEL),
        bits = tiff_short_tag(file, TIFFTAG_BITSPERSAMPLE);
    size_t image_bytes = shape_pixels(shape) * samples / 8 * bits, cap = tiff_file_memory_cap(file->picture);
    if (tiling->width <= 2u * max_i32(shape.width, USUAL_TILE_SIDE) &&
        tiling->height <= 2u * max_i32(shape.height, USUAL_TILE_SIDE) && tiling->bytes <= cap &&
        tiling->bytes <= max_size(TILE_BYTES_ALWAYS_ALLOWED, 4 * image_bytes) &&
        tiling->count <= 4 * cap / tiling->bytes)
        return STATUS_OK;
    return error_set(
        err, STATUS_IMAGE_TOO_LARGE,
        "the TIFF file has %u pieces of %ux%u pixels with %d samples of %d bits, which is too much "
        "to unpack; save it with smaller strips or tiles, or fewer bits",
        tiling->count, tiling->width, tiling->height, samples, bits);
}

typedef struct {
    double work_ns;
    size_t library_bytes;
    double pixels; /* by the stream's own header, where the codec works to that and not to the TIFF's */
} PieceCost;

/* LZW's time for each unpacked byte is docs/speed.md's; the others are estimates. A codec starts afresh for
 * each piece. libtiff itself holds the size in a LERC or old-style JPEG stream to the piece's. */
static PieceCost piece_cost(int compression, const Tiling *tiling, Bytes stream)
{
    enum { JBIG_HEADER_BYTES = 20 };
    double bytes = (double)tiling->bytes;
    switch (compression) {
    case COMPRESSION_NONE:
        return (PieceCost){200 + 0.3 * bytes};
    case COMPRESSION_JPEG: {
        JpegOutline outline = jpeg_outline(stream);
        if (!outline.keeps_coefficients) /* only the rows that are needed are decoded */
            outline.samples = tiling->bytes;
        return (PieceCost){10e3 + jpeg_work_ns(&outline), jpeg_library_bytes(&outline),
                           outline.keeps_coefficients ? (double)shape_pixels(outline.shape) : 0};
    }
    case COMPRESSION_WEBP: {
        int width = 0, height = 0;
        WebPGetInfo(stream.data, stream.size, &width, &height);
        return (PieceCost){20e3 + 7 * bytes, 3 * tiling->bytes, (double)width * height};
    }
    case COMPRESSION_JBIG: { /* planes, width and height */
        const uint8_t *at = stream.data;
        return (PieceCost){
            20e3 + 100 * bytes, 2 * tiling->bytes,
            stream.size < JBIG_HEADER_BYTES ? 0 : (double)at[2] * load_be32(at + 4) * load_be32(at + 8)};
    }
    case COMPRESSION_DEFLATE:
    case COMPRESSION_ADOBE_DEFLATE:
        return (PieceCost){2e3 + 4 * bytes + deflate_surplus_ns(stream.size, tiling->bytes)};
    case COMPRESSION_LZMA:
    case COMPRESSION_ZSTD:
    case COMPRESSION_LERC:
    case COMPRESSION_PIXARLOG:
        return (PieceCost){20e3 + 10 * bytes, 3 * tiling->bytes};
    default:
        return (PieceCost){2e3 + 4 * bytes};
    }
}

/* Writers let blank tiles share their bytes, and those compress well. Sharing more than that would let a
 * small file hold any amount of work. */
static size_t readable_bytes(const TiffFile *file, const Tiling *tiling, int compression)
{
    enum { BLANK_RATIO = 16, SPARE_BYTES = 1 << 20 };
    size_t unpacked = tiling->bytes * tiling->count;
    return file->picture->file.size + SPARE_BYTES +
           unpacked / (compression == COMPRESSION_NONE ? 1 : BLANK_RATIO);
}

Status tiff_pieces_check(const TiffFile *file, Error *err)
{
    enum { CODEC_STATE_BYTES = 1 << 20, INDEX_BYTES_PER_PIECE = 16, PIECES_PER_CHECK = 256 };
    Picture *picture = file->picture;
    Tiling tiling = tiff_tiling(file);
    if (check_tiling(file, &tiling, err) != STATUS_OK)
        return err->status;
    int compression = tiff_short_tag(file, TIFFTAG_COMPRESSION);
    size_t readable = readable_bytes(file, &tiling, compression), read = 0, most_bytes = 0;
    for (uint32_t n = 0; n < tiling.count; n++) {
        if (n % PIECES_PER_CHECK == 0 && cancel_check(&picture->options.cancel, err))
            return err->status;
        uint32_t i = piece_index(file, &tiling, n);
        uint64_t offset = TIFFGetStrileOffset(file->tiff, i) + file->shift_bytes;
        uint64_t size = TIFFGetStrileByteCount(file->tiff, i);
        if (file->shift_bytes) /* a count may take in the whole stack */
            size = min_size(size, tiling.bytes);
        if (!size || !bytes_hold(picture->file, offset, size))
            return picture_incomplete(picture, err);
        read += size;
        if (read > readable)
            return error_set(
                err, STATUS_TOO_MUCH_WORK,
                "the TIFF file's strips or tiles share their bytes, and add up to more than %zu in "
                "a file of %zu; export it again",
                readable, picture->file.size);
        Bytes stream = {picture->file.data + offset, size};
        PieceCost cost = piece_cost(compression, &tiling, stream);
        /* A stream may be padded to whole blocks, or a last strip to the height of the others. */
        if (cost.pixels > (tiling.width + 32.0) * (2.0 * tiling.height + 32))
            return picture_damaged(picture, err, "a strip or tile of %ux%u holds an image of %.0f pixels",
                                   tiling.width, tiling.height, cost.pixels);
        Cost groups = {0};
        if (compression == COMPRESSION_WEBP && webp_add_groups_cost(picture, stream, &groups, err))
            return err->status;
        picture->work_ns += cost.work_ns + groups.work_ns;
        most_bytes = max_size(most_bytes, size + cost.library_bytes + groups.library_bytes);
    }
    picture->library_bytes =
        tiling.bytes + most_bytes +
        (size_t)INDEX_BYTES_PER_PIECE * tiling.count * (TIFFIsTiled(file->tiff) ? layer_count(file) : 1) +
        CODEC_STATE_BYTES;
    return STATUS_OK;
}

enum {
    UNWRITTEN = 0xa7
}; /* fills a fax's rows beforehand, as libtiff may leave the last ones out in silence */

static bool is_unwritten(const uint8_t *row, size_t size)
{
    return row[0] == UNWRITTEN && memcmp(row, row + 1, size - 1) == 0;
}

/* A fault on the wire spoils a line, and may swallow the code that ends it, so that the data ends early. A
 * cut spoils only the last lines, so an early end is forgiven only after a fault that was followed by good
 * lines. */
static Status forgive_bad_lines(TiffFile *file, const Tiling *tiling, int rows, bool has_failed, uint8_t *out,
                                Error *err)
{
    enum { BAD_LINES_ALWAYS_ALLOWED = 2, ROWS_PER_BAD_LINE = 10 };
    int missing = 0;
    for (uint8_t *row; missing < rows; missing++) {
        row = out + tiling->row_bytes * (rows - 1 - missing);
        if (!is_unwritten(row, tiling->row_bytes))
            break;
        memset(row, 0, tiling->row_bytes);
    }
    if ((has_failed || missing || file->fax.ends_early) && !file->fax.has_recovered)
        return tiff_file_refuse(file, err);
    Picture *picture = file->picture;
    file->forgiven_lines += file->fax.bad_lines + missing;
    if (file->forgiven_lines >
        max_i32(BAD_LINES_ALWAYS_ALLOWED, picture->raster.shape.height / ROWS_PER_BAD_LINE))
        return picture_damaged(picture, err, "more than one in %d of its fax lines is bad or missing",
                               ROWS_PER_BAD_LINE);
    picture->warnings |= WARNING_REPAIRED;
    file->complaint[0] = '\0';
    return STATUS_OK;
}

Status tiff_piece_read(TiffFile *file, const Tiling *tiling, int plane, int left, int top, int rows,
                       uint8_t *out, Error *err)
{
    TIFF *tiff = file->tiff;
    if (cancel_check(&file->picture->options.cancel, err) != STATUS_OK)
        return err->status;
    int compression = tiff_short_tag(file, TIFFTAG_COMPRESSION);
    bool is_fax = compression == COMPRESSION_CCITTFAX3 || compression == COMPRESSION_CCITTFAX4 ||
                  compression == COMPRESSION_CCITTRLE;
    if (is_fax)
        memset(out, UNWRITTEN, tiling->bytes);
    file->fax = (FaxFaults){0};
    tmsize_t size = TIFFIsTiled(tiff)
                        ? TIFFReadTile(tiff, out, left, top, file->slice, plane)
                        : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, top, plane), out, -1);
    bool has_failed = size <= 0 || (size_t)size < rows * tiling->row_bytes;
    if (is_fax && file->fax.bad_lines && !file->ran_out)
        return forgive_bad_lines(file, tiling, rows, has_failed, out, err);
    return has_failed || file->complaint[0] ? tiff_file_refuse(file, err) : STATUS_OK;
}
