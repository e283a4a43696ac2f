/* A page of a TIFF, through libtiff. */
#include <endian.h>
#include <stdlib.h>

#include "kernels/codecs/metadata.h"
#include "kernels/codecs/tiff/chain.h"
#include "kernels/codecs/tiff/lab.h"
#include "kernels/codecs/tiff/page.h"
#include "kernels/codecs/tiff/pieces.h"
#include "kernels/codecs/tiff/stack.h"

static bool leaves_out_no_data(const Picture *picture, const TiffPage *page)
{
    bool has_no_data = page->samples.has_no_data || page->samples.blanks_non_numbers;
    return picture->options.allow_bands && !picture->options.is_for_steps && has_no_data &&
           page->model != MODEL_OTHER;
}

/* Inks and indices become colours in the picture's buffer, which has no room for their alpha until then. */
static bool has_alpha_apart(const TiffPage *page)
{
    return page->samples.has_alpha && (page->model == MODEL_CMYK || page->model == MODEL_PALETTE);
}

static Shape stored_shape(const Picture *picture, const TiffPage *page)
{
    Shape shape = picture->raster.shape;
    shape.channels = page->samples_used;
    return shape;
}

/* What converting the samples adds to the cost of reading the pieces; the times are estimates. */
static void add_conversion_cost(Picture *picture, const TiffPage *page)
{
    Shape shape = picture->raster.shape;
    if (tiff_samples_need_measuring(&page->samples) || picture->keeps_numbers ||
        picture->options.range_kind == RANGE_AUTO)
        picture->work_ns *= 2;
    double pixel_ns = page->samples.bits == 8 && !picture->applies_range ? 0 : 3.0 * shape.channels;
    if (page->model == MODEL_CMYK || page->model == MODEL_LAB || page->model == MODEL_OTHER)
        pixel_ns += 25;
    picture->work_ns += pixel_ns * (double)shape_pixels(shape);
    if (page->model == MODEL_LAB)
        picture->library_bytes += 2 * shape_bytes(shape);
    if (has_alpha_apart(page))
        picture->library_bytes += shape_bytes(stored_shape(picture, page));
    if (leaves_out_no_data(picture, page))
        picture->library_bytes += shape_pixels(shape);
}

static void keep_text(const TiffFile *file, uint32_t tag, Bytes *kept)
{
    const char *text;
    if (TIFFGetField(file->tiff, tag, &text))
        metadata_keep_text(kept, (Bytes){(const uint8_t *)text, strlen(text)});
}

static Status read_headers(TiffFile *file, Error *err)
{
    TIFF *tiff = file->tiff;
    Picture *picture = file->picture;
    uint32_t width = tiff_long_tag(file, TIFFTAG_IMAGEWIDTH),
             height = tiff_long_tag(file, TIFFTAG_IMAGELENGTH);
    TiffTag profile = tiff_find_tag(picture->file, file->directory, TIFFTAG_ICCPROFILE);
    if (profile.bytes.size < profile.count)
        return picture_incomplete(picture, err);
    TiffPage page;
    if (metadata_keep_profile(picture, profile.bytes, err) != STATUS_OK ||
        tiff_page_read(file, &page, err) != STATUS_OK ||
        picture_set_shape(picture, width, height, page.channels, err) != STATUS_OK)
        return err->status;
    if (page.model == MODEL_CMYK || page.model == MODEL_OTHER)
        picture_widen(picture);
    picture->applies_range = tiff_page_holds_levels(&page) && picture_wants_depth(picture);
    picture->has_other_numbers = page.samples.format != SAMPLEFORMAT_UINT || page.samples.has_no_data ||
                                 (page.samples.bits != 8 && page.samples.bits != 16) ||
                                 page.model == MODEL_NEGATIVE || page.is_premultiplied;
    if (picture->applies_range)
        picture_set_sample(picture, picture->options.sample);

    int orientation = tiff_short_tag(file, TIFFTAG_ORIENTATION);
    picture->raster.orientation = (Orientation)clamp_i32(orientation, ORIENT_UPRIGHT, ORIENT_TURN_LEFT);
    float dpi_x = 0, dpi_y = 0;
    TIFFGetField(tiff, TIFFTAG_XRESOLUTION, &dpi_x);
    TIFFGetField(tiff, TIFFTAG_YRESOLUTION, &dpi_y);
    metadata_set_resolution(&picture->metadata, dpi_x, dpi_y, tiff_short_tag(file, TIFFTAG_RESOLUTIONUNIT));
    keep_text(file, TIFFTAG_ARTIST, &picture->metadata.credit.artist);
    keep_text(file, TIFFTAG_COPYRIGHT, &picture->metadata.credit.copyright);
    picture->depth = page.samples.bits;
    picture->warnings |= page.samples_used < page.samples.count ? WARNING_BANDS_DROPPED : 0;
    picture->differs_as_bands |= page.samples.has_no_data || page.samples.count > page.channels;
    if (tiff_pieces_check(file, err) != STATUS_OK)
        return err->status;
    add_conversion_cost(picture, &page);
    /* A TIFF file is itself an EXIF block. */
    return page.model == MODEL_RGB ? metadata_keep_exif_space(picture, picture->file, err) : STATUS_OK;
}

/* One strip or row of tiles at a time. Asking for the file's own orientation leaves the rows as stored. */
static Status read_rgba_words(TiffFile *file, uint32_t *words, Error *err)
{
    Shape shape = file->picture->raster.shape;
    char reason[1024];
    TIFFRGBAImage reader;
    if (!TIFFRGBAImageBegin(&reader, file->tiff, true, reason))
        return picture_damaged(file->picture, err, "%s", reason);
    reader.req_orientation = file->picture->raster.orientation;
    Status status = STATUS_OK;
    for (int y = 0, band = (int)tiff_tiling(file).height; status == STATUS_OK && y < shape.height;
         y += band) {
        reader.row_offset = y;
        bool ok = TIFFRGBAImageGet(&reader, words + (size_t)y * shape.width, shape.width,
                                   min_i32(band, shape.height - y));
        status = ok && !file->complaint[0] ? cancel_check(&file->picture->options.cancel, err)
                                           : tiff_file_refuse(file, err);
    }
    TIFFRGBAImageEnd(&reader);
    return status;
}

static Status read_through_rgba(TiffFile *file, Error *err)
{
    Picture *picture = file->picture;
    Shape shape = picture->raster.shape;
    uint32_t *words = (uint32_t *)picture_canvas(picture, 4).pixels;
    memset(words, 0, picture->buffer_bytes);
    if (read_rgba_words(file, words, err) != STATUS_OK)
        return err->status;
    for (size_t i = 0; i < shape_pixels(shape); i++)
        words[i] = htole32(words[i]);
    picture->raster.stride = 4 * (size_t)shape.width;
    picture->raster.pixel_bytes = 4;
    if (shape.channels == 4)
        samples_unpremultiply(&(Image){(uint8_t *)words, picture->raster.stride, shape});
    return STATUS_OK;
}

static void invert_grey(const Image *image)
{
    int channels = image->shape.channels, white = sample_white(image->shape.sample);
    for (int y = 0; y < image->shape.height; y++)
        for (int x = 0; x < image->shape.width; x++)
            sample_store(image, x * channels, y, white - sample_load(image, x * channels, y));
}

/* From the inks or indices at the start of each of the buffer's rows. */
static void make_colours(Picture *picture, const TiffPage *page, const Image *image)
{
    if (page->model == MODEL_CMYK)
        samples_from_cmyk(picture, false);
    for (int y = 0; page->model == MODEL_PALETTE && y < image->shape.height; y++)
        palette_expand(&page->palette, image_row(image, y), 8, image_row(image, y), image->shape);
}

/* Inks may be premultiplied, as colours may. */
static void copy_without_alpha(const TiffPage *page, const Image *stored, const Image *image)
{
    int count = stored->shape.channels - 1;
    for (int y = 0; y < image->shape.height; y++) {
        const uint8_t *in = image_row(stored, y);
        uint8_t *out = image_row(image, y);
        for (int x = 0; x < image->shape.width; x++, in += count + 1) {
            int white = page->is_premultiplied && page->model == MODEL_CMYK && in[count] ? in[count] : 255;
            for (int c = 0; c < count; c++)
                *out++ = white == 255 ? in[c] : sample_scale(min_i32(in[c], white), white);
        }
    }
}

static Status read_with_alpha_apart(TiffFile *file, const TiffPage *page, const Image *image, Error *err)
{
    Shape shape = stored_shape(file->picture, page);
    Image stored = image_at(malloc(shape_bytes(shape)), shape);
    if (!stored.pixels)
        return picture_out_of_memory(file->picture, err);
    Status status = tiff_samples_read(file, &page->samples, &stored, err);
    if (status == STATUS_OK) {
        copy_without_alpha(page, &stored, image);
        make_colours(file->picture, page, image);
        for (int y = 0, channels = image->shape.channels; y < shape.height; y++)
            for (int x = 1; x <= shape.width; x++)
                image_row(image, y)[x * channels - 1] = image_row(&stored, y)[x * shape.channels - 1];
    }
    free(stored.pixels);
    return status;
}

static Status read_colours(TiffFile *file, const TiffPage *page, Error *err)
{
    Picture *picture = file->picture;
    if (page->model == MODEL_OTHER)
        return read_through_rgba(file, err);

    Image image = picture_canvas(picture, page->model == MODEL_CMYK ? 4 : picture->raster.shape.channels);
    if (page->model == MODEL_LAB)
        return tiff_lab_read(file, &page->samples, &image, err);
    if (has_alpha_apart(page))
        return read_with_alpha_apart(file, page, &image, err);
    Image stored = {image.pixels, image.stride, stored_shape(picture, page)};
    if (tiff_samples_read(file, &page->samples, &stored, err) != STATUS_OK)
        return err->status;
    if (image.shape.sample == SAMPLE_F32) /* the file's own numbers */
        return STATUS_OK;
    if (page->is_premultiplied && page->model != MODEL_BANDS)
        samples_unpremultiply(&image);
    if (page->model == MODEL_NEGATIVE)
        invert_grey(&image);
    make_colours(picture, page, &image);
    return STATUS_OK;
}

static void clear_no_data(Picture *picture, const uint8_t *has_data)
{
    const Raster *raster = &picture->raster;
    for (int y = 0; y < raster->shape.height; y++) {
        uint8_t *pixel = (uint8_t *)raster->data + raster->stride * y;
        for (int x = 0; x < raster->shape.width; x++, pixel += raster->pixel_bytes) {
            if (*has_data++)
                continue;
            memset(pixel, 0, raster->pixel_bytes);
            picture->no_data_pixels++;
        }
    }
}

static Status read_pixels(TiffFile *file, Error *err)
{
    Picture *picture = file->picture;
    TiffPage page;
    if (tiff_page_read(file, &page, err) != STATUS_OK)
        return err->status;
    if (!leaves_out_no_data(picture, &page))
        return read_colours(file, &page, err);
    file->has_data = calloc(shape_pixels(picture->raster.shape), 1);
    if (!file->has_data)
        return picture_out_of_memory(picture, err);
    Status status = read_colours(file, &page, err);
    picture->no_data_pixels = 0;
    if (status == STATUS_OK)
        clear_no_data(picture, file->has_data);
    free(file->has_data);
    return status;
}

static Status with_file(Picture *picture, Status (*work)(TiffFile *, Error *), Error *err)
{
    TiffFile file;
    if (tiff_file_open(&file, picture, err) != STATUS_OK)
        return err->status;
    Status status = tiff_stack_seek(&file, err) ? err->status : work(&file, err);
    TIFFClose(file.tiff);
    return status;
}

static Status tiff_probe(Picture *picture, Error *err)
{
    return with_file(picture, read_headers, err);
}

static Status tiff_decode(Picture *picture, Error *err)
{
    return with_file(picture, read_pixels, err);
}

/* Classic and BigTIFF, in either byte order. */
static bool tiff_matches(Bytes file)
{
    return bytes_match(file, 0, LITERAL("II*\0")) || bytes_match(file, 0, LITERAL("MM\0*")) ||
           bytes_match(file, 0, LITERAL("II+\0")) || bytes_match(file, 0, LITERAL("MM\0+"));
}

const Codec codec_tiff = {
    "TIFF", "tiff", "libtiff", tiff_matches, tiff_probe, tiff_decode, .paging = PAGING_APART};
