#include "kernels/codecs/png/device.h"

#include "kernels/codecs/png/colour.h"
#include "kernels/codecs/png/inflate_job.h"
#include "kernels/codecs/png/palette.h"
#include "kernels/passes/layout/unpack.h"

#ifdef FILTERD_CUDA
/* Of the decoded image. The host decodes a smaller one in less time than the device's launches take. */
enum { MIN_DEVICE_BYTES = 128 << 10 };

/* Deflate, with no dictionary. */
static bool is_plain_zlib(const uint8_t *stream)
{
    return (load_be16(stream) & 0x8f20) == 0x0800 && load_be16(stream) % 31 == 0;
}

typedef struct {
    const Picture *picture;
    PngChunks png;
} Join;

/* Whatever is odd is left to the host's decoder, which gives the verdict. */
static Status join_chunks(const NodeIo *io, const void *params, Error *err)
{
    const Join *join = params;
    io->report->has_fact =
        png_chunks_gather(join->picture, &join->png, io->dst.pixels, err) || !is_plain_zlib(io->dst.pixels);
    return STATUS_OK;
}

static const Kernel kernel_join = {"join", STAGE_DECODE, .before_slot = join_chunks};
const Kernel kernel_png_decode = {"cuda-png", STAGE_DECODE, NULL, png_decode_on_device};

/* Interlacing, HDR and a colour key that is not read as a palette are left to libspng. */
static bool suits_device(const PngChunks *png, int row_bytes)
{
    return !png->is_interlaced && !png_needs_conversion(png) &&
           (!png->transparency.size || png_uses_palette(png)) &&
           png->data_bytes > ZLIB_HEAD_BYTES + ZLIB_ADLER_BYTES &&
           max_size(png->data_bytes, ((size_t)row_bytes + 1) * png->height) <= PNG_DEVICE_MAX_BYTES;
}

Status png_plan_any_size(Picture *picture, Cursor *cursor, Error *err)
{
    PngChunks png;
    if (png_chunks_read(picture, &png, err))
        return err->status;
    Shape shape = picture->raster.shape;
    DeviceRows rows = {png.data_bytes, div_up(shape.width * png.samples * png.depth, 8),
                       shape.height,   png.depth,
                       png.samples,    png_uses_palette(&png)};
    rows.kept = shape.sample;
    if (!suits_device(&png, rows.row_bytes))
        return STATUS_OK;
    Arena scratch = {0};
    inflate_lay_out(&rows, &scratch);
    if (rows.has_palette) {
        Palette palette;
        png_build_palette(&png, &palette);
        memcpy(rows.palette, palette.colours, sizeof rows.palette);
    }

    picture->decoder = kernel_png_decode.name;
    Join chunks = {picture, png};
    Node join = {&kernel_join, NODE_PARAMS(chunks), .out_bytes = png.data_bytes,
                 .cost.work_ns = 0.2 * (double)png.data_bytes};
    Node decode = {&kernel_png_decode, NODE_PARAMS(rows), .out = shape,
                   .cost = {picture->work_ns, scratch.used}};
    if (plan_append(cursor, &join, err) || plan_append(cursor, &decode, err))
        return err->status;
    Raster stored = raster_of_image(image_at(NULL, shape), picture->raster.orientation);
    Node turn = {&kernel_unpack, NODE_PARAMS(stored), .out = raster_upright_shape(&stored)};
    return raster_is_plain(&stored) ? STATUS_OK : plan_append(cursor, &turn, err);
}

Status png_plan_on_device(Picture *picture, Cursor *cursor, Error *err)
{
    return shape_bytes(picture->raster.shape) < MIN_DEVICE_BYTES ? STATUS_OK
                                                                 : png_plan_any_size(picture, cursor, err);
}
#endif
