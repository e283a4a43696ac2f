#include "kernels/codecs/png/spng.h"

#include <spng.h>
#include <stdlib.h>

#include "kernels/codecs/png/colour.h"
#include "kernels/codecs/samples.h"

/* The signature, five chunks' frames, the header and a palette with alpha. */
enum { OTHER_CHUNKS_BYTES = 8 + 5 * PNG_CHUNK_OVERHEAD + PNG_HEADER_BYTES + 4 * PNG_MAX_COLOURS };

/* `conversion` is NULL for a 16-bit pixel that is kept as it is. */
static Pixel deep_pixel(const YuvConversion *conversion, int bits, const uint16_t *rgba)
{
    if (!conversion)
        return (Pixel){{rgba[0], rgba[1], rgba[2], rgba[3]}};
    int shift = 16 - bits, alpha = conversion->out_bits == 16 ? rgba[3] : sample_scale(rgba[3], UINT16_MAX);
    YuvColour colour = yuv_to_rgb(conversion, rgba[1] >> shift, rgba[2] >> shift, rgba[0] >> shift);
    return (Pixel){{colour.rgb[0], colour.rgb[1], colour.rgb[2], alpha}};
}

/* Returns SPNG_EOI after the last row, and 0 if cancelled. An interlaced pass fills in only some pixels of
 * `rgba`. */
static int read_spng_rows(spng_ctx *context, const Picture *picture, const PngChunks *png, uint16_t *rgba,
                          Error *err)
{
    Image image = picture_canvas(picture, picture->raster.shape.channels);
    Shape shape = image.shape;
    bool is_interlaced = png->is_interlaced, converts = png_needs_conversion(png);
    bool reads_16_bits = converts || shape.sample == SAMPLE_U16;
    YuvConversion conversion = png_conversion(png, shape_depth(shape));
    const Cancel *cancel = &picture->options.cancel;
    int error = spng_decode_image(context, NULL, 0, reads_16_bits ? SPNG_FMT_RGBA16 : SPNG_FMT_RGBA8,
                                  SPNG_DECODE_TRNS | SPNG_DECODE_PROGRESSIVE);
    struct spng_row_info row;
    while (!error && cancel_check(cancel, err) == STATUS_OK && !(error = spng_get_row_info(context, &row))) {
        static const uint8_t first_x[7] = {0, 4, 0, 2, 0, 1, 0}, step_x[7] = {8, 8, 4, 4, 2, 2, 1};
        int first = is_interlaced ? first_x[row.pass] : 0, step = is_interlaced ? step_x[row.pass] : 1;
        error = spng_decode_row(context, rgba, 4 * sizeof *rgba * shape.width);
        uint8_t *out = image_row(&image, (int)row.row_num);
        for (int x = first; x < shape.width; x += step)
            if (reads_16_bits)
                pixel_store(
                    &image, x, (int)row.row_num,
                    deep_pixel(converts ? &conversion : NULL, png_conversion_bits(png), rgba + 4 * x));
            else
                sample_copy_pixel(out + x * shape.channels, shape.channels, (uint8_t *)rgba + 4 * x, 4);
    }
    return error;
}

static uint8_t *append_chunk(uint8_t *chunk, const char type[4], Bytes data)
{
    if (!data.size)
        return chunk;
    memcpy(chunk + 8, data.data, data.size);
    return png_chunk_close(chunk, type, data.size);
}

/* libspng stops at the last row, and so misses a stream checksum that lies in a later IDAT chunk. It
 * gets a copy with a single one, and without the text chunks that it would inflate. */
static Status copy_essentials(const Picture *picture, const PngChunks *png, uint8_t *copy, size_t *size,
                              Error *err)
{
    uint8_t header[PNG_HEADER_BYTES] = {[8] = png->depth, png->colour_type, [12] = png->is_interlaced};
    store_be32(header, png->width);
    store_be32(header + 4, png->height);
    uint8_t *at = mempcpy(copy, PNG_SIGNATURE.data, PNG_SIGNATURE.size);
    at = append_chunk(at, "IHDR", (Bytes){header, sizeof header});
    if (png->colour_type == PNG_INDEXED)
        at = append_chunk(at, "PLTE", png->palette);
    if (png->transparency.size <= PNG_MAX_COLOURS)
        at = append_chunk(at, "tRNS", png->transparency);
    if (png_chunks_gather(picture, png, at + 8, err) != STATUS_OK)
        return err->status;
    *size = png_chunk_close(png_chunk_close(at, "IDAT", png->data_bytes), "IEND", 0) - copy;
    return STATUS_OK;
}

static Status decode_copy(const Picture *picture, Bytes copy, const PngChunks *png, Error *err)
{
    spng_ctx *context = spng_ctx_new(0);
    uint16_t *rgba = calloc(png->width, 4 * sizeof *rgba);
    int error = SPNG_EMEM;
    if (context && rgba) {
        spng_set_png_buffer(context, copy.data, copy.size);
        error = read_spng_rows(context, picture, png, rgba, err);
    }
    free(rgba);
    spng_ctx_free(context);
    if (!error)
        return err->status;
    if (error == SPNG_EOI)
        return STATUS_OK;
    if (error == SPNG_EMEM)
        return picture_out_of_memory(picture, err);
    if (error == SPNG_IO_EOF || error == SPNG_EIDAT_TOO_SHORT)
        return picture_incomplete(picture, err);
    return picture_damaged(picture, err, "%s", spng_strerror(error));
}

Status png_spng_decode(Picture *picture, const PngChunks *png, Error *err)
{
    picture->decoder = "libspng";
    uint8_t *copy = malloc(png->data_bytes + OTHER_CHUNKS_BYTES);
    if (!copy)
        return picture_out_of_memory(picture, err);
    size_t size = 0;
    Status status = copy_essentials(picture, png, copy, &size, err);
    if (status == STATUS_OK)
        status = decode_copy(picture, (Bytes){copy, size}, png, err);
    free(copy);
    return status;
}
