#include "kernels/codecs/tiff/page.h"

#include <stdlib.h>

#include "kernels/codecs/census.h"

static TiffModel choose_model(const TiffFile *file, const TiffSamples *samples, int extra_kind)
{
    TIFF *tiff = file->tiff;
    uint16_t photometric = PHOTOMETRIC_MINISBLACK;
    TIFFGetField(tiff, TIFFTAG_PHOTOMETRIC, &photometric);
    switch (photometric) {
    case PHOTOMETRIC_MINISWHITE:
        return MODEL_NEGATIVE;
    case PHOTOMETRIC_MINISBLACK:
        /* Scientific software labels any array so. */
        if (samples->count <= 2 || extra_kind != EXTRASAMPLE_UNSPECIFIED)
            return MODEL_GREY;
        return samples->count <= 4 ? MODEL_RGB : MODEL_BANDS;
    case PHOTOMETRIC_RGB:
        return samples->count >= 3 ? MODEL_RGB : MODEL_OTHER;
    case PHOTOMETRIC_PALETTE:
        return MODEL_PALETTE;
    case PHOTOMETRIC_SEPARATED:
        return samples->count >= 4 && tiff_short_tag(file, TIFFTAG_INKSET) == INKSET_CMYK ? MODEL_CMYK
                                                                                          : MODEL_OTHER;
    case PHOTOMETRIC_CIELAB:
    case PHOTOMETRIC_ICCLAB:
        return samples->count >= 3 && (samples->bits == 8 || samples->bits == 16) &&
                       samples->format != SAMPLEFORMAT_IEEEFP
                   ? MODEL_LAB
                   : MODEL_OTHER;
    case PHOTOMETRIC_YCBCR:
        if (tiff_short_tag(file, TIFFTAG_COMPRESSION) != COMPRESSION_JPEG || samples->is_planar ||
            samples->count != 3)
            return MODEL_OTHER;
        TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
        return MODEL_RGB;
    default:
        return MODEL_OTHER;
    }
}

static bool read_palette(TIFF *tiff, int bits, Palette *palette)
{
    uint16_t *maps[3];
    if (bits > 8 || !TIFFGetField(tiff, TIFFTAG_COLORMAP, &maps[0], &maps[1], &maps[2]))
        return false;
    int all_bits = 0;
    for (int i = 0; i < 3 << bits; i++)
        all_bits |= maps[i % 3][i / 3];
    /* Old writers store 8-bit entries, and many store 8 bits shifted left, so rounding would lose. */
    palette_init(palette);
    for (int i = 0; i < 3 << bits; i++)
        palette->colours[i / 3][i % 3] = (uint8_t)(maps[i % 3][i / 3] >> (all_bits > 255 ? 8 : 0));
    return true;
}

/* The value is text. libtiff knows the tag only after 4.5.0, and hands over an unknown one with its length.
 */
static void read_no_data(TIFF *tiff, TiffSamples *samples)
{
    const TIFFField *field = TIFFFindField(tiff, TIFFTAG_GDAL_NODATA, TIFF_ANY);
    if (!field || TIFFFieldDataType(field) != TIFF_ASCII)
        return;
    char number[64] = "", *text = NULL, *end;
    uint32_t length = sizeof number;
    if (TIFFFieldPassCount(field) ? TIFFGetField(tiff, TIFFTAG_GDAL_NODATA, &length, &text)
                                  : TIFFGetField(tiff, TIFFTAG_GDAL_NODATA, &text))
        snprintf(number, sizeof number, "%.*s", (int)(length & INT32_MAX), text ? text : "");
    double value = strtod(number, &end);
    samples->has_no_data = end != number;
    samples->no_data = samples->format == SAMPLEFORMAT_IEEEFP && samples->bits == 32 ? (float)value : value;
}

/* Floats have no alpha, so any four samples can be their channels. */
static bool takes_bands(const Picture *picture, int count)
{
    return picture->options.allow_bands || (picture->options.sample == SAMPLE_F32 && count <= 4);
}

static void read_layout(const TiffFile *file, TiffPage *page)
{
    TIFF *tiff = file->tiff;
    *page =
        (TiffPage){{tiff_short_tag(file, TIFFTAG_BITSPERSAMPLE), tiff_short_tag(file, TIFFTAG_SAMPLEFORMAT),
                    tiff_short_tag(file, TIFFTAG_SAMPLESPERPIXEL),
                    tiff_short_tag(file, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE}};
    uint16_t extra_count = 0, *extras = NULL;
    TIFFGetField(tiff, TIFFTAG_EXTRASAMPLES, &extra_count, &extras);
    int extra_kind = extra_count ? extras[0] : EXTRASAMPLE_UNSPECIFIED;
    page->model = choose_model(file, &page->samples, extra_kind);
    page->samples.is_index = page->model == MODEL_PALETTE;
    if (page->model == MODEL_LAB) /* the photometric says which samples are signed */
        page->samples.format = SAMPLEFORMAT_UINT;
    read_no_data(tiff, &page->samples);

    int colours = page->model == MODEL_CMYK                                                            ? 4
                  : page->model == MODEL_RGB || page->model == MODEL_LAB || page->model == MODEL_OTHER ? 3
                                                                                                       : 1;
    /* OpenCV writes RGBA without saying that the fourth sample is alpha. */
    bool is_bare_rgba = file->has_untagged_extra && page->model == MODEL_RGB && page->samples.count == 4;
    page->samples.has_alpha =
        page->samples.count > colours && (extra_kind != EXTRASAMPLE_UNSPECIFIED || is_bare_rgba);
    page->is_premultiplied = page->samples.has_alpha && extra_kind == EXTRASAMPLE_ASSOCALPHA;
    page->channels = min_i32(colours, 3) + page->samples.has_alpha;
    if (takes_bands(file->picture, page->samples.count) && page->samples.count > page->channels &&
        (page->samples.bits == 8 || picture_wants_depth(file->picture)) &&
        (page->model == MODEL_GREY || page->model == MODEL_RGB))
        page->model = MODEL_BANDS;
    if (page->model == MODEL_BANDS)
        page->channels = page->samples.count;
    if (tiff_page_holds_levels(page) &&
        (page->samples.format == SAMPLEFORMAT_INT || tiff_samples_need_measuring(&page->samples)))
        census_offer_numbers(file->picture);
    if (file->picture->keeps_numbers) { /* Every sample is then a number like the others. */
        page->model = MODEL_BANDS;
        page->channels = page->samples.count;
        page->samples.has_alpha = false;
        page->samples.blanks_non_numbers = page->samples.format == SAMPLEFORMAT_IEEEFP;
    }
    page->samples_used = page->model == MODEL_BANDS ? page->channels : colours + page->samples.has_alpha;
}

/* The first page of such a file is only a preview. */
static bool is_camera_raw(const TiffFile *file)
{
    uint32_t page_kind = 0;
    uint16_t child_count = 0;
    void *children, *version;
    TIFFGetField(file->tiff, TIFFTAG_SUBFILETYPE, &page_kind);
    TIFFGetField(file->tiff, TIFFTAG_SUBIFD, &child_count, &children);
    return (page_kind & FILETYPE_REDUCEDIMAGE && child_count) ||
           TIFFGetField(file->tiff, TIFFTAG_DNGVERSION, &version) ||
           bytes_match(file->picture->file, 8, LITERAL("CR\2"));
}

Status tiff_page_read(const TiffFile *file, TiffPage *page, Error *err)
{
    const Picture *picture = file->picture;
    read_layout(file, page);
    if (is_camera_raw(file))
        return picture_unsupported(picture, err, "it is a camera raw file");
    int compression = tiff_short_tag(file, TIFFTAG_COMPRESSION);
    if (!TIFFIsCODECConfigured(compression))
        return picture_unsupported(picture, err, "libtiff has no decoder for compression %d", compression);
    char reason[1024];
    if (page->model == MODEL_OTHER)
        return TIFFRGBAImageOK(file->tiff, reason) ? STATUS_OK
                                                   : picture_unsupported(picture, err, "%s", reason);
    if (!tiff_samples_supported(&page->samples))
        return picture_unsupported(picture, err, "it has %d-bit samples of format %d", page->samples.bits,
                                   page->samples.format);
    if (page->samples.has_alpha && page->model == MODEL_PALETTE && page->samples.bits != 8)
        return picture_unsupported(picture, err, "it has alpha beside a palette of under 8 bits");
    if (page->model == MODEL_BANDS &&
        (!takes_bands(picture, page->channels) || page->channels > IMAGE_MAX_BANDS))
        return error_set(err, STATUS_CANNOT_APPLY,
                         "the TIFF image has %d bands, and steps work on at most 4; bands or project as the "
                         "first step, and /v1/stats with no step, take up to %d",
                         page->channels, IMAGE_MAX_BANDS);
    if (page->model == MODEL_PALETTE) {
        if (!read_palette(file->tiff, page->samples.bits, &page->palette))
            return picture_damaged(picture, err, "it has no palette");
        page->channels = palette_channels(&page->palette, &picture->metadata) + page->samples.has_alpha;
    }
    return STATUS_OK;
}
