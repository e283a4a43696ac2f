#include "kernels/codecs/tiff/stack.h"

#include <stdlib.h>

#include "kernels/codecs/tiff/chain.h"

enum { TAG_METAMORPH_PLANES = 33629, DESCRIPTION_BYTES = 1024 };

/* The image's size if its strips are uncompressed and lie end to end, else 0. */
static uint64_t bare_image_bytes(const TiffFile *file)
{
    TIFF *tiff = file->tiff;
    if (TIFFIsTiled(tiff) || tiff_short_tag(file, TIFFTAG_COMPRESSION) != COMPRESSION_NONE)
        return 0;
    uint64_t start = TIFFGetStrileOffset(tiff, 0), size = 0;
    for (uint32_t i = 0; i < TIFFNumberOfStrips(tiff); size += TIFFGetStrileByteCount(tiff, i++))
        if (TIFFGetStrileOffset(tiff, i) != start + size)
            return 0;
    /* The last strip's byte count may take in the whole stack. */
    double rows = (double)tiff_long_tag(file, TIFFTAG_IMAGELENGTH) * tiff_plane_count(file);
    size = (uint64_t)fmin((double)size, rows * (double)TIFFScanlineSize64(tiff));
    return size <= file->picture->file.size ? size : 0;
}

/* What the description says, or a MetaMorph tag that has a value for each. */
static double images_claimed(const TiffFile *file)
{
    Bytes description = tiff_find_tag(file->picture->file, file->directory, TIFFTAG_IMAGEDESCRIPTION).bytes;
    char text[DESCRIPTION_BYTES] = "", *at;
    if (description.size)
        memcpy(text, description.data, min_size(description.size, sizeof text - 1));
    if (bytes_match(description, 0, LITERAL("ImageJ=")) && (at = strstr(text, "\nimages=")))
        return strtod(at + strlen("\nimages="), NULL);
    if (!strstr(text, "\"truncated\": true") || !(at = strstr(text, "\"shape\": [")))
        return (double)tiff_find_tag(file->picture->file, file->directory, TAG_METAMORPH_PLANES).count;
    double samples = 1;
    for (at = strchr(at, '['); *at == '[' || *at == ',';)
        samples *= strtod(at + 1, &at);
    return samples / tiff_long_tag(file, TIFFTAG_IMAGEWIDTH) / tiff_long_tag(file, TIFFTAG_IMAGELENGTH) /
           tiff_short_tag(file, TIFFTAG_SAMPLESPERPIXEL);
}

/* An editor may keep a stack's description on one image saved from it. No second image then follows the
 * first. */
static double count_bare_images(const TiffFile *file)
{
    double claimed = images_claimed(file);
    uint64_t start = TIFFGetStrileOffset(file->tiff, 0),
             two_bytes = claimed >= 2 ? 2 * bare_image_bytes(file) : 0;
    bool has_second = two_bytes && bytes_hold(file->picture->file, start, two_bytes) &&
                      (file->directory < start || file->directory >= start + two_bytes);
    return has_second ? claimed : 1;
}

static Status refuse_volume(const TiffFile *file, Error *err)
{
    return picture_unsupported(
        file->picture, err,
        "it is a volumetric stack (ImageDepth) whose slices cannot be read apart; save them as pages");
}

Status tiff_stack_seek(TiffFile *file, Error *err)
{
    Picture *picture = file->picture;
    int page = picture->options.page, directories = picture->frames;
    uint32_t depth = tiff_long_tag(file, TIFFTAG_IMAGEDEPTH);
    double images = depth > 1 ? depth : directories == 1 ? count_bare_images(file) : 1;
    picture->frames = (int)fmin(directories * images, MAX_COUNTED_FRAMES);
    if (picture_check_page(picture, err))
        return err->status;
    if (images < 2)
        return STATUS_OK;
    bool is_tiled = TIFFIsTiled(file->tiff);
    uint64_t image_bytes = bare_image_bytes(file);
    /* A volume has all its slices of one plane before those of the next. */
    if (depth > 1 && !is_tiled && tiff_plane_count(file) > 1)
        return refuse_volume(file, err);
    /* libtiff unpacks only a tile's first slice, and knows only the first slice's strips. */
    bool can_seek =
        directories == 1 && (is_tiled ? tiff_long_tag(file, TIFFTAG_TILEDEPTH) == 1 : image_bytes > 0);
    if ((page || picture->options.reader) && !can_seek)
        return refuse_volume(file, err);
    file->slice = is_tiled ? page : 0;
    file->shift_bytes = page * image_bytes;
    return STATUS_OK;
}
