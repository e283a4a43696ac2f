/* A little-endian TIFF: the header, the page's rows as one strip, and then its directory. A single page's
 * uncompressed rows are already in the reply when this runs; libtiff would copy them again. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <tiff.h>

#include "kernels/codecs/encode.h"
#include "kernels/codecs/metadata.h"
#include "kernels/codecs/tiff/compress.h"
#include "kernels/passes/layout/rows.h"

enum { HEAD_BYTES = 16, MAX_TAGS = 19, TAG_BYTES = 12, INLINE_BYTES = 4, DPI_UNIT = 100 };
/* The count, the tags and the link to a next page; then the samples' bits and formats, and two resolutions.
 */
enum { TABLE_BYTES = 2 + MAX_TAGS * TAG_BYTES + 4, DIRECTORY_BYTES = TABLE_BYTES + 4 * 8 };

typedef struct {
    Shape shape;
    Metadata metadata;
    FrameWriter *writer; /* if it is one of several */
    bool is_compressed, allows_one_bit;
} Page;

typedef struct {
    size_t at, size;
    uint16_t compression;
} Strip;

typedef struct {
    uint8_t *file, *table, *values; /* `values` is where the next one goes that a tag cannot hold */
    uint16_t count;
} Directory;

static void add_tag(Directory *directory, uint16_t tag, uint16_t type, uint32_t count, const void *value,
                    size_t size)
{
    uint8_t *at = directory->table + 2 + TAG_BYTES * directory->count++;
    at = mempcpy(mempcpy(at, (uint16_t[]){tag, type}, 4), &count, 4);
    if (size <= INLINE_BYTES) {
        memcpy(at, value, size);
        return;
    }
    memcpy(at, &(uint32_t){(uint32_t)(directory->values - directory->file)}, 4);
    directory->values = mempcpy(directory->values, value, size);
    if (size % 2) /* a value starts on an even offset */
        *directory->values++ = 0;
}

static void add_short(Directory *directory, uint16_t tag, uint16_t value)
{
    add_tag(directory, tag, TIFF_SHORT, 1, &value, sizeof value);
}

static void add_long(Directory *directory, uint16_t tag, uint32_t value)
{
    add_tag(directory, tag, TIFF_LONG, 1, &value, sizeof value);
}

static void add_bytes(Directory *directory, uint16_t tag, uint16_t type, Bytes bytes)
{
    if (bytes.size)
        add_tag(directory, tag, type, (uint32_t)bytes.size, bytes.data, bytes.size);
}

static void add_resolution(Directory *directory, uint16_t tag, double dpi)
{
    uint32_t ratio[] = {(uint32_t)fmin(round(dpi * DPI_UNIT), UINT32_MAX), DPI_UNIT};
    add_tag(directory, tag, TIFF_RATIONAL, 1, ratio, sizeof ratio);
}

static size_t directory_bound(const Metadata *metadata)
{
    return DIRECTORY_BYTES + align_up(metadata->profile.size, 2) + align_up(metadata->credit.artist.size, 2) +
           align_up(metadata->credit.copyright.size, 2);
}

/* Writes the directory that follows the strip, and its offset at `*link_at`, which then moves to its own link
 * to a next page. Returns where it ends. The tags must rise. */
static size_t write_directory(uint8_t *file, const Page *page, Strip strip, size_t *link_at)
{
    Shape shape = page->shape;
    const Metadata *metadata = &page->metadata;
    size_t at = align_up(strip.at + strip.size, 2);
    file[strip.at + strip.size] = 0; /* the padding, if there is any */
    Directory directory = {file, memset(file + at, 0, TABLE_BYTES), file + at + TABLE_BYTES};
    bool is_fax = strip.compression == COMPRESSION_CCITTFAX4;
    uint16_t depth = is_fax ? 1 : (uint16_t)shape_depth(shape), depths[] = {depth, depth, depth, depth};
    uint16_t grey = is_fax ? PHOTOMETRIC_MINISWHITE : PHOTOMETRIC_MINISBLACK;
    add_long(&directory, TIFFTAG_IMAGEWIDTH, shape.width);
    add_long(&directory, TIFFTAG_IMAGELENGTH, shape.height);
    add_tag(&directory, TIFFTAG_BITSPERSAMPLE, TIFF_SHORT, shape.channels, depths,
            shape.channels * sizeof depth);
    add_short(&directory, TIFFTAG_COMPRESSION, strip.compression);
    add_short(&directory, TIFFTAG_PHOTOMETRIC, shape.channels < 3 ? grey : PHOTOMETRIC_RGB);
    add_long(&directory, TIFFTAG_STRIPOFFSETS, (uint32_t)strip.at);
    add_short(&directory, TIFFTAG_SAMPLESPERPIXEL, (uint16_t)shape.channels);
    add_long(&directory, TIFFTAG_ROWSPERSTRIP, shape.height);
    add_long(&directory, TIFFTAG_STRIPBYTECOUNTS, (uint32_t)strip.size);
    if (metadata->dpi_x > 0) {
        add_resolution(&directory, TIFFTAG_XRESOLUTION, metadata->dpi_x);
        add_resolution(&directory, TIFFTAG_YRESOLUTION, metadata->dpi_y);
    }
    add_short(&directory, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    add_short(&directory, TIFFTAG_RESOLUTIONUNIT, metadata->dpi_x > 0 ? RESUNIT_INCH : RESUNIT_NONE);
    add_bytes(&directory, TIFFTAG_ARTIST, TIFF_ASCII, metadata->credit.artist);
    if (strip.compression == COMPRESSION_ADOBE_DEFLATE && shape.sample != SAMPLE_F32)
        add_short(&directory, TIFFTAG_PREDICTOR, PREDICTOR_HORIZONTAL);
    if (shape.channels % 2 == 0)
        add_short(&directory, TIFFTAG_EXTRASAMPLES,
                  shape_has_alpha(shape) ? EXTRASAMPLE_UNASSALPHA : EXTRASAMPLE_UNSPECIFIED);
    if (shape.sample == SAMPLE_F32)
        add_tag(
            &directory, TIFFTAG_SAMPLEFORMAT, TIFF_SHORT, shape.channels,
            (uint16_t[]){SAMPLEFORMAT_IEEEFP, SAMPLEFORMAT_IEEEFP, SAMPLEFORMAT_IEEEFP, SAMPLEFORMAT_IEEEFP},
            shape.channels * sizeof(uint16_t));
    add_bytes(&directory, TIFFTAG_COPYRIGHT, TIFF_ASCII, metadata->credit.copyright);
    add_bytes(&directory, TIFFTAG_ICCPROFILE, TIFF_UNDEFINED, metadata_profile_for(metadata, shape.channels));
    memcpy(directory.table, &directory.count, sizeof directory.count);
    memcpy(file + *link_at, &(uint32_t){(uint32_t)at}, 4);
    *link_at = at + 2 + (size_t)TAG_BYTES * directory.count;
    return directory.values - file;
}

/* The pages so far. */
typedef struct {
    uint8_t *file;
    size_t size, link_at; /* where the next directory's offset goes */
} Book;

static Book open_book(uint8_t *file)
{
    memcpy(file, (uint32_t[HEAD_BYTES / 4]){TIFF_LITTLEENDIAN | TIFF_VERSION_CLASSIC << 16}, HEAD_BYTES);
    return (Book){file, HEAD_BYTES, 4};
}

/* With the file's header. */
static size_t page_bound(const Page *page)
{
    size_t strip_bytes = page->is_compressed ? tiff_compressed_bound(page->shape) : rows_bytes(page->shape);
    return HEAD_BYTES + strip_bytes + 1 + directory_bound(&page->metadata);
}

static Status write_page(const NodeIo *io, const Page *page, Book *book, Error *err)
{
    Strip strip = {book->size, rows_bytes(page->shape), COMPRESSION_NONE};
    uint8_t *at = book->file + strip.at;
    if (page->is_compressed) {
        bool is_fax = page->allows_one_bit && tiff_is_bilevel(&io->src);
        strip.compression = is_fax ? COMPRESSION_CCITTFAX4 : COMPRESSION_ADOBE_DEFLATE;
        if (tiff_compress(&io->src, strip.compression, io->cancel, at, &strip.size, err))
            return err->status;
    } else {
        for (int y = 0; y < page->shape.height; y++)
            at = mempcpy(at, image_row(&io->src, y), shape_row_bytes(page->shape));
    }
    book->size = write_directory(book->file, page, strip, &book->link_at);
    return STATUS_OK;
}

static Status frame_rows(const NodeIo *io, const void *params, Error *err)
{
    (void)err;
    const Page *page = params;
    Book book = open_book(io->dst.pixels);
    Strip strip = {book.size, rows_bytes(page->shape), COMPRESSION_NONE};
    io->report->size = write_directory(book.file, page, strip, &book.link_at);
    return STATUS_OK;
}

static Status write_only_page(const NodeIo *io, const void *params, Error *err)
{
    Book book = open_book(io->dst.pixels);
    Status status = write_page(io, params, &book, err);
    io->report->size = book.size;
    return status;
}

static Status add_page(const NodeIo *io, const void *params, Error *err)
{
    const Page *page = params;
    FrameWriter *writer = page->writer;
    Book *book = writer->state;
    if (!book && (book = writer->state = malloc(sizeof *book + writer->room_bytes))) {
        writer->close = free;
        *book = open_book((uint8_t *)(book + 1));
    }
    if (!book || page_bound(page) - HEAD_BYTES > writer->room_bytes - book->size)
        return error_set(err, STATUS_INTERNAL, "no memory is left for page %d of the TIFF",
                         writer->index + 1);
    if (write_page(io, page, book, err))
        return err->status;
    writer->written = writer->index + 1;
    return writer->written < writer->count ? STATUS_OK
                                           : encode_deliver(io, (Bytes){book->file, book->size}, err);
}

static const Kernel kernel_frame = {"tiff", STAGE_ENCODE, .after_slot = frame_rows, .is_in_place = true};
static const Kernel kernel_only_page = {"tiff", STAGE_ENCODE, .after_slot = write_only_page};
static const Kernel kernel_page = {"tiff", STAGE_ENCODE, .after_slot = add_page};

static Status tiff_plan(const EncodeOptions *options, Cursor *cursor, Error *err)
{
    Page page = {cursor->out, encode_metadata(options, cursor), options->writer,
                 options->effort == EFFORT_BEST, options->allows_one_bit};
    size_t bound = page_bound(&page), room = page.writer ? max_size(bound, page.writer->room_bytes) : bound;
    if (room > UINT32_MAX)
        return error_set(err, STATUS_CANNOT_APPLY,
                         "a TIFF file holds at most 4 GiB; use format=npy or format=png");
    if (page.writer || page.is_compressed) {
        Node node = {page.writer ? &kernel_page : &kernel_only_page, NODE_PARAMS(page), .out_bytes = room,
                     .cost = page.is_compressed ? tiff_compress_cost(page.shape) : (Cost){(double)bound}};
        return plan_append(cursor, &node, err);
    }
    if (rows_append(cursor, HEAD_BYTES, bound - HEAD_BYTES - rows_bytes(page.shape), err))
        return err->status;
    return plan_append(cursor, &(Node){&kernel_frame, NODE_PARAMS(page)}, err);
}

const Encoder encoder_tiff = {
    .name = "tiff",
    .endings = {"tif", "tiff"},
    .content_type = "image/tiff",
    .options = TAKES_EFFORT | TAKES_METADATA | TAKES_FRAMES,
    .deepest = SAMPLE_F32,
    .plan = tiff_plan,
    .plan_frame = tiff_plan,
};
