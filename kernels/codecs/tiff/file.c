#include "kernels/codecs/tiff/file.h"

#include <stdio.h>
#include <stdlib.h>

#include "kernels/codecs/tiff/chain.h"

enum { SPARE_BYTES = 16 << 20 };

static tmsize_t read_bytes(thandle_t handle, void *out, tmsize_t wanted)
{
    TiffFile *file = handle;
    Bytes rest = bytes_from(file->picture->file, file->position + file->shift_bytes);
    size_t size = rest.size < (size_t)wanted ? rest.size : (size_t)wanted;
    file->ran_out |= size < (size_t)wanted;
    memcpy(out, rest.data, size);
    if (!file->is_open)
        tiff_hide_long_tags(file->picture->file, file->directory, file->position, out, size);
    file->position += size;
    return (tmsize_t)size;
}

static toff_t seek(thandle_t handle, toff_t offset, int whence)
{
    TiffFile *file = handle;
    toff_t origin = whence == SEEK_CUR ? file->position : whence == SEEK_END ? file->picture->file.size : 0;
    return file->position = origin + offset;
}

static toff_t measure(thandle_t handle)
{
    return ((TiffFile *)handle)->picture->file.size;
}

static tmsize_t refuse_write(thandle_t handle, void *bytes, tmsize_t size)
{
    (void)handle, (void)bytes, (void)size;
    return -1;
}

static int close_nothing(thandle_t handle)
{
    (void)handle;
    return 0;
}

static void note_loss(TiffFile *file, const char *text)
{
    if (!file->complaint[0])
        snprintf(file->complaint, sizeof file->complaint, "%s", text);
    /* The fax decoder may report one line several times. */
    const char *where = strstr(text, " at line ");
    if (!where)
        return;
    unsigned long line = strtoul(where + strlen(" at line "), NULL, 10);
    file->fax.has_recovered |= file->fax.bad_lines && line > file->fax.last_line + 1;
    file->fax.bad_lines += !file->fax.bad_lines || line != file->fax.last_line;
    file->fax.last_line = line;
    file->fax.ends_early |= strstr(text, "Premature EOF") != NULL;
}

__attribute__((format(printf, 4, 0))) static int on_error(TIFF *tiff, void *user, const char *module,
                                                          const char *format, va_list args)
{
    (void)tiff, (void)module;
    TiffFile *file = user;
    char text[sizeof file->complaint];
    vsnprintf(text, sizeof text, format, args);
    note_loss(file, text);
    return true;
}

/* libtiff opens a file without these, and takes a palette image that has lost its colours for grey. */
static bool tells_of_lost_tag(const char *warning)
{
    static const char *const tags[] = {
        "\"ColorMap\"",    "\"JPEGTables\"", "\"ExtraSamples\"",        "\"XResolution\"",
        "\"YResolution\"", "\"WhitePoint\"", "\"ReferenceBlackWhite\"", "\"YCbCrCoefficients\""};
    for (size_t i = 0; i < sizeof tags / sizeof tags[0]; i++)
        if (strstr(warning, "IO error") && strstr(warning, tags[i]))
            return true;
    return false;
}

/* The fax and JPEG decoders only warn when they make pixels up, and a warning has no code but its text. */
__attribute__((format(printf, 4, 0))) static int on_warning(TIFF *tiff, void *user, const char *module,
                                                            const char *format, va_list args)
{
    static const char *const losses[] = {"Premature",      "premature",           "Line length mismatch",
                                         "Corrupt JPEG",   "Improper JPEG strip", "lack of data",
                                         "Not enough data"};
    (void)tiff, (void)module;
    TiffFile *file = user;
    char text[sizeof file->complaint];
    vsnprintf(text, sizeof text, format, args);
    file->lacks_needed_tag |= tells_of_lost_tag(text);
    file->has_untagged_extra |= strstr(text, "ExtraSamples doesn't match") != NULL;
    for (size_t i = 0; i < sizeof losses / sizeof losses[0]; i++)
        if (strstr(text, losses[i]))
            note_loss(file, text);
    return true;
}

/* A single strip of 16-bit RGBA at the pixel limit, or of anything that fits the upload. */
size_t tiff_file_memory_cap(const Picture *picture)
{
    return max_size(8 * picture->options.max_pixels, picture->file.size) + SPARE_BYTES;
}

/* Until the probe has set a shape only tags are read, which lie in the file; libtiff widens some to 8 bytes.
 */
static size_t allocation_cap(const Picture *picture)
{
    return picture->raster.shape.width ? tiff_file_memory_cap(picture) : 8 * picture->file.size + SPARE_BYTES;
}

Status tiff_file_open(TiffFile *file, Picture *picture, Error *err)
{
    *file = (TiffFile){.picture = picture};
    if (cancel_check(&picture->options.cancel, err) || tiff_find_page(picture, &file->directory, err))
        return err->status;
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    if (!options)
        return picture_out_of_memory(picture, err);
    TIFFOpenOptionsSetMaxSingleMemAlloc(options, (tmsize_t)allocation_cap(picture));
    TIFFOpenOptionsSetErrorHandlerExtR(options, on_error, file);
    TIFFOpenOptionsSetWarningHandlerExtR(options, on_warning, file);
    bool is_later = picture->options.page && picture->frames > 1;
    /* Nothing is mapped, and with "h" the first directory is not read. */
    file->tiff = TIFFClientOpenExt("upload", is_later ? "rmh" : "rm", file, read_bytes, refuse_write, seek,
                                   close_nothing, measure, NULL, NULL, options);
    TIFFOpenOptionsFree(options);
    if (!file->tiff)
        return tiff_file_refuse(file, err);
    if (is_later && !TIFFSetSubDirectory(file->tiff, file->directory)) {
        TIFFClose(file->tiff);
        return tiff_file_refuse(file, err);
    }
    if (file->lacks_needed_tag) {
        TIFFClose(file->tiff);
        return picture_incomplete(picture, err);
    }
    /* Any other broken tag that libtiff could do without loses nothing. */
    file->is_open = true;
    file->ran_out = false;
    file->complaint[0] = '\0';
    return STATUS_OK;
}

uint16_t tiff_short_tag(const TiffFile *file, uint32_t tag)
{
    uint16_t value = 0;
    TIFFGetFieldDefaulted(file->tiff, tag, &value);
    return value;
}

uint32_t tiff_long_tag(const TiffFile *file, uint32_t tag)
{
    uint32_t value = 0;
    TIFFGetFieldDefaulted(file->tiff, tag, &value);
    return value;
}

int tiff_plane_count(const TiffFile *file)
{
    bool is_planar = tiff_short_tag(file, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
    return is_planar ? tiff_short_tag(file, TIFFTAG_SAMPLESPERPIXEL) : 1;
}

Status tiff_file_refuse(const TiffFile *file, Error *err)
{
    if (file->ran_out)
        return picture_incomplete(file->picture, err);
    return picture_damaged(file->picture, err, "%s",
                           file->complaint[0] ? file->complaint : "libtiff cannot read it");
}
