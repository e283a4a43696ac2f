#include "kernels/codecs/samples.h"

#include <string.h>

#include "kernels/codecs/format.h"
#include "kernels/codecs/metadata.h"
#include "kernels/cpu/vector.h"

void palette_init(Palette *palette)
{
    for (int i = 0; i < 256; i++)
        memcpy(palette->colours[i], (uint8_t[]){0, 0, 0, 255}, 4);
}

static int channels_in_use(const Image *image, const Metadata *metadata)
{
    int step = image->shape.channels;
    bool may_have_alpha = shape_has_alpha(image->shape), has_alpha = false;
    bool has_colour = step >= 3 && metadata_profile_for(metadata, 3).size;
    for (int y = 0; y < image->shape.height; y++) {
        for (int x = 0; step >= 3 && !has_colour && x < image->shape.width; x++) {
            Pixel pixel = pixel_load(image, x, y);
            has_colour = pixel.channel[0] != pixel.channel[1] || pixel.channel[0] != pixel.channel[2];
        }
        for (int x = 0; may_have_alpha && !has_alpha && x < image->shape.width; x++)
            has_alpha = sample_load(image, x * step + step - 1, y) != sample_white(image->shape.sample);
    }
    return (has_colour ? 3 : 1) + has_alpha;
}

int palette_channels(const Palette *palette, const Metadata *metadata)
{
    Image entries = {(uint8_t *)palette->colours, sizeof palette->colours, {256, 1, 4}};
    return channels_in_use(&entries, metadata);
}

/* From the right, so that a row can grow where it lies. */
ALWAYS_INLINE void expand_row(const Palette *palette, const uint8_t *indices, int bits, uint8_t *out,
                              int width, int channels)
{
    for (int x = width - 1; x >= 0; x--) {
        unsigned bit = (unsigned)x * bits;
        unsigned index = indices[bit / 8] >> (8 - bits - bit % 8) & ((1u << bits) - 1);
        sample_copy_pixel(out + x * channels, channels, palette->colours[index], 4);
    }
}

void palette_expand(const Palette *palette, const uint8_t *indices, int bits, uint8_t *out, Shape shape)
{
    if (bits == 8 && shape.channels == 3)
        expand_row(palette, indices, 8, out, shape.width, 3);
    else if (shape.channels == 1)
        expand_row(palette, indices, bits, out, shape.width, 1);
    else
        expand_row(palette, indices, bits, out, shape.width, shape.channels);
}

void samples_narrow(Picture *picture, const Image *wide)
{
    Image out = picture_canvas(picture, picture->raster.shape.channels);
    int channels = out.shape.channels, step = wide->shape.channels, width = out.shape.width;
    for (int y = 0; y < out.shape.height; y++) {
        const uint8_t *from = image_row(wide, y);
        uint8_t *to = image_row(&out, y);
        if (channels != step && out.shape.sample == SAMPLE_U16)
            for (int x = 0; x < width; x++)
                pixel_store(&out, x, y, pixel_load(wide, x, y));
        else if (channels == 3 && step == 4) /* an animation's usual case, so worth its constants */
            for (int x = 0; x < width; x++)
                sample_copy_pixel(to + 3 * x, 3, from + 4 * x, 4);
        else if (channels != step)
            for (int x = 0; x < width; x++)
                sample_copy_pixel(to + x * channels, channels, from + x * step, step);
        else if (to != from)
            memmove(to, from, shape_row_bytes(out.shape));
    }
    picture->raster = raster_of_image(out, picture->raster.orientation);
}

void samples_narrow_to_content(Picture *picture, const Image *wide)
{
    picture->raster.shape.channels = channels_in_use(wide, &picture->metadata);
    samples_narrow(picture, wide);
}

VECTORISED static bool fourth_bytes_equal(const uint8_t *row, int width, uint8_t value)
{
    uint32_t expected, mask, differences = 0;
    memcpy(&expected, (uint8_t[]){0, 0, 0, value}, 4);
    memcpy(&mask, (uint8_t[]){0, 0, 0, 255}, 4);
    for (int x = 0; x < width; x++) {
        uint32_t pixel;
        memcpy(&pixel, row + 4 * x, 4);
        differences |= pixel ^ expected;
    }
    return !(differences & mask);
}

void samples_drop_unused_alpha(Raster *raster)
{
    if (raster->shape.channels != 4 || (raster->data[3] != 0 && raster->data[3] != 255))
        return;
    for (int y = 0; y < raster->shape.height; y++)
        if (!fourth_bytes_equal(raster->data + raster->stride * y, raster->shape.width, raster->data[3]))
            return;
    raster->shape.channels = 3;
}

void samples_unpremultiply(const Image *image)
{
    uint32_t white = sample_white(image->shape.sample);
    for (int y = 0; y < image->shape.height; y++) {
        for (int x = 0; x < image->shape.width; x++) {
            Pixel pixel = pixel_load(image, x, y);
            int alpha = pixel.channel[RGBA_ALPHA];
            if (alpha == 0 || alpha == (int)white)
                continue;
            for (int c = 0; c < 3; c++)
                pixel.channel[c] = (int)((min_i32(pixel.channel[c], alpha) * white + alpha / 2) / alpha);
            pixel_store(image, x, y, pixel);
        }
    }
}
