/* BMP, with every Windows and OS/2 header. Plain grey, BGR and BGRA rows are used where they lie. */
#include <stdlib.h>

#include "kernels/codecs/bmp/rle.h"
#include "kernels/codecs/format.h"
#include "kernels/codecs/metadata.h"
#include "kernels/codecs/samples.h"

enum { FILE_HEADER = 14, CORE_HEADER = 12, INFO_HEADER = 40, V5_HEADER = 124 };
enum { PLAIN = 0, RLE8 = 1, RLE4 = 2, BIT_FIELDS = 3, ALPHA_BIT_FIELDS = 6 };

typedef struct {
    uint8_t header[V5_HEADER]; /* fields that a shorter header lacks are zero */
    uint32_t header_bytes, compression, palette_count;
    int64_t width, height; /* a positive height means bottom-up */
    int bits;
    size_t pixels_at, stride;
    uint32_t masks[4]; /* RGBA */
    Palette palette;
} Bmp;

static bool is_run_length(const Bmp *bmp)
{
    return bmp->compression == RLE8 || bmp->compression == RLE4;
}

static bool has_bit_fields(const Bmp *bmp)
{
    return bmp->compression == BIT_FIELDS || bmp->compression == ALPHA_BIT_FIELDS;
}

static bool is_supported(const Bmp *bmp)
{
    int bits = bmp->bits;
    if (is_run_length(bmp))
        return bits == (bmp->compression == RLE8 ? 8 : 4);
    if (has_bit_fields(bmp))
        return bits == 16 || bits == 24 || bits == 32;
    return bmp->compression == PLAIN &&
           (bits == 1 || bits == 2 || bits == 4 || bits == 8 || bits == 16 || bits == 24 || bits == 32);
}

static void read_fields(Bmp *bmp)
{
    const uint8_t *header = bmp->header;
    bool is_core = bmp->header_bytes == CORE_HEADER;
    bmp->width = is_core ? (int32_t)load_le16(header + 4) : (int32_t)load_le32(header + 4);
    bmp->height = is_core ? (int32_t)load_le16(header + 6) : (int32_t)load_le32(header + 8);
    bmp->bits = (int)load_le16(header + (is_core ? 10 : 14));
    bmp->compression = load_le32(header + 16);
    bmp->palette_count = load_le32(header + 32);
    bmp->stride = ((size_t)bmp->width * bmp->bits + 31) / 32 * 4;
}

/* The masks follow a 40-byte header, and longer headers hold them at the same place. */
static Status read_masks(const Picture *picture, Bmp *bmp, Error *err)
{
    static const uint32_t plain_16[4] = {0x7c00, 0x3e0, 0x1f},
                          plain_32[4] = {0xff0000, 0xff00, 0xff, 0xff000000};
    if (!has_bit_fields(bmp)) {
        memcpy(bmp->masks, bmp->bits == 16 ? plain_16 : plain_32, sizeof bmp->masks);
    } else {
        size_t count = bmp->compression == ALPHA_BIT_FIELDS || bmp->header_bytes >= INFO_HEADER + 16 ? 4 : 3;
        if (!bytes_hold(picture->file, FILE_HEADER + INFO_HEADER, 4 * count))
            return picture_incomplete(picture, err);
        for (size_t c = 0; c < count; c++)
            bmp->masks[c] = load_le32(picture->file.data + FILE_HEADER + INFO_HEADER + 4 * c);
    }
    for (int c = 0; c < 4; c++)
        bmp->masks[c] &= UINT32_MAX >> (32 - bmp->bits);
    if (!(bmp->masks[0] | bmp->masks[1] | bmp->masks[2]))
        return picture_damaged(picture, err, "its colour masks are empty");
    return STATUS_OK;
}

static Status read_palette(const Picture *picture, Bmp *bmp, Error *err)
{
    size_t at = FILE_HEADER + bmp->header_bytes, entry_bytes = bmp->header_bytes == CORE_HEADER ? 3 : 4;
    size_t count = 1u << bmp->bits, room = (bmp->pixels_at - at) / entry_bytes;
    if (bmp->palette_count && bmp->palette_count < count)
        count = bmp->palette_count;
    if (!room)
        return picture_damaged(picture, err, "it has no palette");
    palette_init(&bmp->palette);
    for (size_t i = 0; i < count && i < room; i++)
        for (int c = 0; c < 3; c++)
            bmp->palette.colours[i][c] = picture->file.data[at + i * entry_bytes + 2 - c];
    return STATUS_OK;
}

static Status read_headers(const Picture *picture, Bmp *bmp, Error *err)
{
    Bytes file = picture->file;
    *bmp = (Bmp){0};
    if (file.size < FILE_HEADER + 4)
        return picture_incomplete(picture, err);
    bmp->header_bytes = load_le32(file.data + FILE_HEADER);
    bmp->pixels_at = load_le32(file.data + 10);
    if (!bytes_hold(file, FILE_HEADER, bmp->header_bytes) || bmp->pixels_at > file.size)
        return picture_incomplete(picture, err);
    memcpy(bmp->header, file.data + FILE_HEADER, bmp->header_bytes);
    read_fields(bmp);
    if (bmp->width < 0)
        return picture_damaged(picture, err, "its width is negative");
    if (bmp->pixels_at < FILE_HEADER + bmp->header_bytes)
        return picture_damaged(picture, err, "its pixels would begin inside its header");
    if (!is_supported(bmp))
        return picture_unsupported(picture, err, "it has %d bits a pixel with compression method %u",
                                   bmp->bits, bmp->compression);
    return bmp->bits <= 8 ? read_palette(picture, bmp, err) : read_masks(picture, bmp, err);
}

static bool is_plain_grey(const Bmp *bmp)
{
    for (int i = 0; i < 256; i++)
        if (bmp->palette.colours[i][0] != i)
            return false;
    return bmp->compression == PLAIN;
}

static bool is_plain_colour(const Bmp *bmp)
{
    const uint32_t *masks = bmp->masks;
    bool has_red_and_blue =
        (masks[0] == 0xff0000 && masks[2] == 0xff) || (masks[0] == 0xff && masks[2] == 0xff0000);
    return has_red_and_blue && masks[1] == 0xff00 && (masks[3] == 0 || masks[3] == 0xff000000);
}

static Bytes embedded_profile(Bytes file, const Bmp *bmp)
{
    size_t at = FILE_HEADER + (size_t)load_le32(bmp->header + 112), size = load_le32(bmp->header + 116);
    bool is_embedded = memcmp(bmp->header + 56, "DEBM", 4) == 0 && bytes_hold(file, at, size);
    return is_embedded ? (Bytes){file.data + at, size} : (Bytes){0};
}

/* Of an index, or of the widest bit field. */
static int sample_bits(const Bmp *bmp)
{
    int bits = bmp->bits <= 8 ? bmp->bits : 0;
    for (int c = 0; c < 4; c++)
        bits = max_i32(bits, __builtin_popcount(bmp->masks[c]));
    return bits;
}

static Status bmp_probe(Picture *picture, Error *err)
{
    Bmp bmp;
    if (read_headers(picture, &bmp, err) != STATUS_OK ||
        metadata_keep_profile(picture, embedded_profile(picture->file, &bmp), err) != STATUS_OK)
        return err->status;
    int channels = bmp.bits <= 8 ? palette_channels(&bmp.palette, &picture->metadata) : bmp.masks[3] ? 4 : 3;
    if (picture_set_shape(picture, bmp.width, llabs(bmp.height), channels, err) != STATUS_OK)
        return err->status;
    Raster *raster = &picture->raster;
    size_t pixel_data = bmp.stride * (raster->shape.height - 1) + div_up(raster->shape.width * bmp.bits, 8);
    if (!is_run_length(&bmp) && !bytes_hold(picture->file, bmp.pixels_at, pixel_data))
        return picture_incomplete(picture, err);

    if (channels == 1 ? is_plain_grey(&bmp) : is_plain_colour(&bmp)) {
        picture_use_in_place(picture, bmp.pixels_at, bmp.stride);
        raster->pixel_bytes = bmp.bits / 8;
        raster->is_bgr = bmp.masks[2] == 0xff;
    } else {
        picture_set_work(picture, bmp.bits <= 8 ? 1.1 : 1.1 * channels);
    }
    picture->depth = sample_bits(&bmp);
    raster->orientation = bmp.height > 0 ? ORIENT_FLIP_V : ORIENT_UPRIGHT;
    metadata_set_dots_per_metre(&picture->metadata, load_le32(bmp.header + 24), load_le32(bmp.header + 28));
    return STATUS_OK;
}

/* One channel of an image with bit fields. Fields over 12 bits lose their low bits before scaling. */
static void unpack_field(const Bmp *bmp, const uint8_t *pixels, int channel, const Image *image)
{
    enum { TABLE_BITS = 12 };
    uint32_t mask = bmp->masks[channel];
    int shift = mask ? max_i32(__builtin_ctz(mask), 32 - __builtin_clz(mask) - TABLE_BITS) : 0;
    uint8_t levels[1 << TABLE_BITS] = {0};
    for (uint32_t value = 1; value <= mask >> shift; value++)
        levels[value] = sample_scale(value, mask >> shift);

    int bytes = bmp->bits / 8, width = image->shape.width, channels = image->shape.channels;
    for (int y = 0; y < image->shape.height; y++) {
        const uint8_t *in = pixels + bmp->stride * y;
        uint8_t *out = image_row(image, y) + channel;
        for (int x = 0; x < width; x++, in += bytes) {
            uint32_t pixel = bytes == 4 ? load_le32(in) : load_le16(in) | (bytes == 3 ? in[2] << 16 : 0);
            out[x * channels] = levels[(pixel & mask) >> shift];
        }
    }
}

static Status unpack(Picture *picture, Error *err)
{
    Bmp bmp;
    if (read_headers(picture, &bmp, err) != STATUS_OK)
        return err->status;
    Bytes pixels = bytes_from(picture->file, bmp.pixels_at);
    Image image = picture_canvas(picture, picture->raster.shape.channels);
    if (bmp.bits > 8) {
        for (int c = 0; c < image.shape.channels; c++) {
            if (cancel_check(&picture->options.cancel, err) != STATUS_OK)
                return err->status;
            unpack_field(&bmp, pixels.data, c, &image);
        }
        return STATUS_OK;
    }
    bool is_packed = is_run_length(&bmp);
    if (is_packed && !bmp_rle_unpack(pixels, bmp.bits, &image))
        return picture_incomplete(picture, err);
    for (int y = 0; y < image.shape.height; y++) {
        uint8_t *row = image_row(&image, y);
        const uint8_t *indices = is_packed ? row : pixels.data + bmp.stride * y;
        palette_expand(&bmp.palette, indices, is_packed ? 8 : bmp.bits, row, image.shape);
    }
    return STATUS_OK;
}

static Status bmp_decode(Picture *picture, Error *err)
{
    if (picture->buffer_bytes && unpack(picture, err) != STATUS_OK)
        return err->status;
    samples_drop_unused_alpha(&picture->raster);
    return STATUS_OK;
}

/* Text can begin with BM too, so the header's size is part of the signature. */
static bool bmp_matches(Bytes file)
{
    if (!bytes_match(file, 0, LITERAL("BM")))
        return false;
    if (file.size < FILE_HEADER + 4)
        return memchr(file.data, 0, file.size) != NULL;
    uint32_t header_bytes = load_le32(file.data + FILE_HEADER);
    return header_bytes == CORE_HEADER || (header_bytes >= 16 && header_bytes <= V5_HEADER);
}

const Codec codec_bmp = {
    "BMP", "bmp", "bmp", bmp_matches, bmp_probe, bmp_decode, .has_no_orientation_tag = true};
