/* An uncompressed little-endian TIFF: the header, the page's rows as one strip, and then its directory. The
 * rows are already in the reply when this runs; libtiff would copy them again. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <tiff.h>

#include "kernels/codecs/encode.h"
#include "kernels/codecs/metadata.h"
#include "kernels/passes/layout/rows.h"

enum { HEAD_BYTES = 16, MAX_TAGS = 17, TAG_BYTES = 12, INLINE_BYTES = 4, DPI_UNIT = 100 };
/* The count, the tags and the link to a next page; then the bits per sample and two resolutions. */
enum { TABLE_BYTES = 2 + MAX_TAGS * TAG_BYTES + 4, DIRECTORY_BYTES = TABLE_BYTES + 3 * 8 };

typedef struct {
    Shape shape;
    Metadata metadata;
    FrameWriter *writer; /* if it is one of several */
} Page;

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

/* Returns where the directory ends. Its link to a next page is 0. The tags must rise. */
static size_t write_directory(uint8_t *file, size_t at, const Page *page, uint32_t rows_at)
{
    Shape shape = page->shape;
    const Metadata *metadata = &page->metadata;
    Directory directory = {file, memset(file + at, 0, TABLE_BYTES), file + at + TABLE_BYTES};
    uint16_t depth = (uint16_t)shape_depth(shape), depths[] = {depth, depth, depth, depth};
    add_long(&directory, TIFFTAG_IMAGEWIDTH, shape.width);
    add_long(&directory, TIFFTAG_IMAGELENGTH, shape.height);
    add_tag(&directory, TIFFTAG_BITSPERSAMPLE, TIFF_SHORT, shape.channels, depths,
            shape.channels * sizeof depth);
    add_short(&directory, TIFFTAG_COMPRESSION, COMPRESSION_NONE);
    add_short(&directory, TIFFTAG_PHOTOMETRIC, shape.channels < 3 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB);
    add_long(&directory, TIFFTAG_STRIPOFFSETS, rows_at);
    add_short(&directory, TIFFTAG_SAMPLESPERPIXEL, (uint16_t)shape.channels);
    add_long(&directory, TIFFTAG_ROWSPERSTRIP, shape.height);
    add_long(&directory, TIFFTAG_STRIPBYTECOUNTS, (uint32_t)rows_bytes(shape));
    if (metadata->dpi_x > 0) {
        add_resolution(&directory, TIFFTAG_XRESOLUTION, metadata->dpi_x);
        add_resolution(&directory, TIFFTAG_YRESOLUTION, metadata->dpi_y);
    }
    add_short(&directory, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    add_short(&directory, TIFFTAG_RESOLUTIONUNIT, metadata->dpi_x > 0 ? RESUNIT_INCH : RESUNIT_NONE);
    add_bytes(&directory, TIFFTAG_ARTIST, TIFF_ASCII, metadata->credit.artist);
    if (shape_has_alpha(shape))
        add_short(&directory, TIFFTAG_EXTRASAMPLES, EXTRASAMPLE_UNASSALPHA);
    add_bytes(&directory, TIFFTAG_COPYRIGHT, TIFF_ASCII, metadata->credit.copyright);
    add_bytes(&directory, TIFFTAG_ICCPROFILE, TIFF_UNDEFINED, metadata_profile_for(metadata, shape.channels));
    memcpy(directory.table, &directory.count, sizeof directory.count);
    return directory.values - file;
}

static Status write_frame(const NodeIo *io, const void *params, Error *err)
{
    (void)err;
    const Page *page = params;
    uint8_t *file = io->dst.pixels;
    size_t rows_end = HEAD_BYTES + rows_bytes(page->shape), directory_at = align_up(rows_end, 2);
    file[rows_end] = 0; /* the padding, if there is any */
    memcpy(file,
           (uint32_t[HEAD_BYTES / 4]){TIFF_LITTLEENDIAN | TIFF_VERSION_CLASSIC << 16, (uint32_t)directory_at},
           HEAD_BYTES);
    io->report->size = write_directory(file, directory_at, page, HEAD_BYTES);
    return STATUS_OK;
}

static const Kernel kernel_frame = {"tiff", STAGE_ENCODE, .after_slot = write_frame, .is_in_place = true};

static Status check_size(size_t size_bytes, Error *err)
{
    return size_bytes <= UINT32_MAX
               ? STATUS_OK
               : error_set(err, STATUS_CANNOT_APPLY,
                           "a TIFF file holds at most 4 GiB; use format=npy or format=png");
}

static Status tiff_plan(const EncodeOptions *options, Cursor *cursor, Error *err)
{
    Page page = {cursor->out, encode_metadata(options, cursor)};
    size_t tail_bytes = 1 + directory_bound(&page.metadata);
    if (check_size(HEAD_BYTES + rows_bytes(page.shape) + tail_bytes, err) ||
        rows_append(cursor, HEAD_BYTES, tail_bytes, err))
        return err->status;
    return plan_append(cursor, &(Node){&kernel_frame, NODE_PARAMS(page)}, err);
}

/* The pages so far, each laid out like a single one. */
typedef struct {
    size_t size, link_at; /* where the next directory's offset goes */
    uint8_t file[];
} Book;

static size_t page_bound(const Page *page)
{
    return HEAD_BYTES + rows_bytes(page->shape) + 1 + directory_bound(&page->metadata);
}

static Status add_page(const NodeIo *io, const void *params, Error *err)
{
    const Page *page = params;
    FrameWriter *writer = page->writer;
    Book *book = writer->state;
    if (!book && (book = writer->state = calloc(1, sizeof *book + writer->room_bytes))) {
        writer->close = free;
        *book = (Book){.link_at = 4};
        memcpy(book->file, &(uint32_t){TIFF_LITTLEENDIAN | TIFF_VERSION_CLASSIC << 16}, 4);
    }
    if (!book || page_bound(page) > writer->room_bytes - book->size)
        return error_set(err, STATUS_INTERNAL, "no memory is left for page %d of the TIFF",
                         writer->index + 1);
    size_t rows_at = book->size + HEAD_BYTES, row_bytes = shape_row_bytes(page->shape);
    for (int y = 0; y < page->shape.height; y++)
        memcpy(book->file + rows_at + row_bytes * y, image_row(&io->src, y), row_bytes);
    size_t directory_at = align_up(rows_at + rows_bytes(page->shape), 2);
    memcpy(book->file + book->link_at, &(uint32_t){(uint32_t)directory_at}, 4);
    book->size = write_directory(book->file, directory_at, page, (uint32_t)rows_at);
    book->link_at = directory_at + 2 + (size_t)TAG_BYTES * book->file[directory_at];
    writer->written = writer->index + 1;
    return writer->written < writer->count ? STATUS_OK
                                           : encode_deliver(io, (Bytes){book->file, book->size}, err);
}

static const Kernel kernel_page = {"tiff", STAGE_ENCODE, .after_slot = add_page};

static Status tiff_plan_frame(const EncodeOptions *options, Cursor *cursor, Error *err)
{
    Page page = {cursor->out, encode_metadata(options, cursor), options->writer};
    Node node = {&kernel_page, NODE_PARAMS(page),
                 .out_bytes = max_size(page_bound(&page), page.writer->room_bytes),
                 .cost.work_ns = (double)page_bound(&page)};
    return check_size(node.out_bytes, err) ? err->status : plan_append(cursor, &node, err);
}

const Encoder encoder_tiff = {
    .name = "tiff",
    .endings = {"tif", "tiff"},
    .content_type = "image/tiff",
    .options = TAKES_METADATA | TAKES_FRAMES,
    .takes_16_bits = true,
    .plan = tiff_plan,
    .plan_frame = tiff_plan_frame,
};
