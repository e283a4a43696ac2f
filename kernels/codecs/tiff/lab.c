#include "kernels/codecs/tiff/lab.h"

#include <math.h>
#include <stdlib.h>

#include "kernels/codecs/samples.h"

enum { LIGHT_STEPS = 8191 }; /* sRGB's curve is at most 12.92 steep, so a step is at most 0.4 levels */

typedef struct {
    float full_lightness, chroma_unit; /* the 16-bit samples for an L* of 100, and for an a* or b* of 1 */
    unsigned sign;                     /* the bits that make a signed a* or b* one that is offset by 128 */
    uint8_t levels[LIGHT_STEPS + 1];
} Lab;

/* An 8-bit sample arrives times 257. The photometric ICCLAB has unsigned samples, in ICC's version 2 units.
 */
static void lab_init(Lab *lab, int bits, bool is_icc)
{
    lab->full_lightness = is_icc && bits == 16 ? 65280 : 65535;
    lab->chroma_unit = bits == 8 ? 257 : 256;
    lab->sign = is_icc ? 0 : bits == 8 ? 0x8080 : 0x8000;
    for (int i = 0; i <= LIGHT_STEPS; i++) {
        double light = (double)i / LIGHT_STEPS;
        lab->levels[i] =
            (uint8_t)lrint(255 * (light < 0.0031308 ? 12.92 * light : 1.055 * pow(light, 1 / 2.4) - 0.055));
    }
}

static float undo_cube_root(float value)
{
    return value > 6.f / 29 ? value * value * value : (value - 4.f / 29) * (108.f / 841);
}

static void convert_pixel(const Lab *lab, const uint16_t *in, uint8_t *out)
{
    /* From XYZ as fractions of D50's to linear sRGB, adapted by Bradford's method. Each row sums to 1. */
    static const float to_rgb[3][3] = {
        {3.0217f, -1.6169f, -0.4048f}, {-0.9437f, 1.9161f, 0.0276f}, {0.0694f, -0.2290f, 1.1596f}};
    float y = ((float)in[0] * 100 / lab->full_lightness + 16) / 116;
    float a = (float)(in[1] ^ lab->sign) / lab->chroma_unit - 128;
    float b = (float)(in[2] ^ lab->sign) / lab->chroma_unit - 128;
    float xyz[3] = {undo_cube_root(y + a / 500), undo_cube_root(y), undo_cube_root(y - b / 200)};
    for (int c = 0; c < 3; c++) {
        float light = to_rgb[c][0] * xyz[0] + to_rgb[c][1] * xyz[1] + to_rgb[c][2] * xyz[2];
        out[c] = lab->levels[clamp_i32((int)lrintf(light * LIGHT_STEPS), 0, LIGHT_STEPS)];
    }
}

Status tiff_lab_read(TiffFile *file, const TiffSamples *samples, const Image *image, Error *err)
{
    Shape shape = image->shape;
    shape.sample = SAMPLE_U16;
    Image wide = image_at(malloc(shape_bytes(shape)), shape);
    if (!wide.pixels)
        return picture_out_of_memory(file->picture, err);
    Lab lab;
    lab_init(&lab, samples->bits, tiff_short_tag(file, TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_ICCLAB);
    Status status = tiff_samples_read(file, samples, &wide, err);
    for (int y = 0; status == STATUS_OK && y < shape.height; y++) {
        const uint16_t *in = (const uint16_t *)image_row(&wide, y);
        uint8_t *out = image_row(image, y);
        for (int x = 0; x < shape.width; x++, in += shape.channels, out += shape.channels) {
            convert_pixel(&lab, in, out);
            if (shape.channels == 4)
                out[3] = sample_scale(in[3], UINT16_MAX);
        }
        status = cancel_check(&file->picture->options.cancel, err);
    }
    free(wide.pixels);
    return status;
}
