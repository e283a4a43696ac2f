#include "kernels/codecs/metadata.h"

#include <stdlib.h>

#include "kernels/codecs/format.h"

enum { ICC_HEADER_BYTES = 128, ICC_SPACE_AT = 16, ICC_SIGNATURE_AT = 36 };
enum { MAX_DPI = 1000000 }; /* as pixels per metre this still fits PNG's 31 bits */

static bool lies_in_file(const Picture *picture, Bytes bytes)
{
    return (uintptr_t)bytes.data - (uintptr_t)picture->file.data < picture->file.size;
}

void metadata_drop(const Picture *picture, Bytes *kept)
{
    if (!lies_in_file(picture, *kept))
        free((void *)kept->data);
    *kept = (Bytes){0};
}

Status metadata_keep_profile(Picture *picture, Bytes profile, Error *err)
{
    if (profile.size < ICC_HEADER_BYTES || profile.size > PROFILE_MAX_BYTES ||
        !bytes_match(profile, ICC_SIGNATURE_AT, LITERAL("acsp")) || load_be32(profile.data) > profile.size)
        return STATUS_OK;
    bool is_ink = bytes_match(profile, ICC_SPACE_AT, LITERAL("CMYK"));
    Bytes *kept = is_ink ? &picture->ink_profile : &picture->metadata.profile;
    if (kept->size)
        return STATUS_OK;
    if (lies_in_file(picture, profile)) {
        *kept = profile;
        return STATUS_OK;
    }
    uint8_t *copy = malloc(profile.size);
    if (!copy)
        return picture_out_of_memory(picture, err);
    *kept = (Bytes){memcpy(copy, profile.data, profile.size), profile.size};
    return STATUS_OK;
}

/* Cameras fill an unused field with spaces or zeros. Inside a copyright, a NUL parts the photographer's from
 * the editor's. */
void metadata_keep_text(Bytes *kept, Bytes text)
{
    while (text.size && text.data[text.size - 1] <= ' ')
        text.size--;
    uint8_t *copy =
        text.size && text.size < CREDIT_MAX_BYTES && !kept->size ? calloc(text.size + 1, 1) : NULL;
    if (copy)
        *kept = (Bytes){memcpy(copy, text.data, text.size), text.size + 1};
}

void metadata_set_resolution(Metadata *metadata, double x, double y, int unit)
{
    double scale = unit == 2 ? 1 : unit == 3 ? 2.54 : 0;
    x *= scale;
    y *= scale;
    if (x >= 1 && x <= MAX_DPI && y >= 1 && y <= MAX_DPI) {
        metadata->dpi_x = x;
        metadata->dpi_y = y;
    }
}

void metadata_set_dots_per_metre(Metadata *metadata, uint32_t x, uint32_t y)
{
    metadata_set_resolution(metadata, x / 100.0, y / 100.0, 3);
}

void metadata_settle(Picture *picture)
{
    Metadata *metadata = &picture->metadata;
    if (picture->raster.orientation >= ORIENT_TRANSPOSE)
        *metadata = (Metadata){metadata->profile, metadata->dpi_y, metadata->dpi_x, metadata->credit};
    if (!metadata_profile_for(metadata, picture->raster.shape.channels).size)
        metadata_drop(picture, &metadata->profile);
}

Bytes metadata_profile_for(const Metadata *metadata, int channels)
{
    Bytes space = channels <= 2 ? LITERAL("GRAY") : LITERAL("RGB ");
    return channels <= 4 && bytes_match(metadata->profile, ICC_SPACE_AT, space) ? metadata->profile
                                                                                : (Bytes){0};
}
