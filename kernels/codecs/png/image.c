/* Images that are not interlaced and keep their depth are inflated by libdeflate and unfiltered where they
 * land. The rest, and streams that go on after the last row, go to libspng. */
#include "kernels/codecs/png/image.h"

#include <libdeflate.h>
#include <stdlib.h>

#include "kernels/codecs/png/colour.h"
#include "kernels/codecs/png/palette.h"
#include "kernels/codecs/png/spng.h"
#include "kernels/codecs/png/surplus.h"
#include "kernels/codecs/png/unfilter.h"
#include "kernels/passes/layout/swap.h"

enum { DEFLATE_MAX_RATIO = 1032 }; /* a match of 258 bytes in two bits */

/* The buffer holds the pixels; the filtered rows, which overlap them but start a band later; and the
 * joined data chunks, if there are several and the limit leaves room for them. */
typedef struct {
    int row_bytes;
    size_t filtered_at, filtered_bytes, joined_at, end;
} Layout;

static bool has_several_pieces(const PngChunks *png)
{
    return png->data_bytes > png->first_data.size;
}

static Layout plan_buffer(const Picture *picture, const PngChunks *png)
{
    Shape shape = picture->raster.shape;
    Layout layout = {.row_bytes = div_up(shape.width * png->samples * png->depth, 8)};
    layout.filtered_bytes = (size_t)(layout.row_bytes + 1) * shape.height;
    layout.joined_at = shape_stride(shape) * (shape.height + PNG_BAND_ROWS) + shape.height;
    layout.filtered_at = layout.joined_at - layout.filtered_bytes;
    bool has_room =
        layout.joined_at + png->data_bytes <= picture_max_buffer_bytes(picture->options.max_pixels);
    layout.end = layout.joined_at + (has_several_pieces(png) && has_room ? png->data_bytes : 0);
    return layout;
}

static int count_channels(const PngChunks *png, const Metadata *metadata)
{
    if (png->colour_type != PNG_INDEXED)
        return png->samples + png_has_colour_key(png);
    Palette palette;
    png_build_palette(png, &palette);
    return palette_channels(&palette, metadata);
}

static bool suits_libdeflate(const Picture *picture, const PngChunks *png)
{
    return png->depth <= shape_depth(picture->raster.shape) && !png->is_interlaced &&
           !png_needs_conversion(png) && (png_uses_palette(png) || !png_has_colour_key(png));
}

/* Without `size` the stream must fill `out` exactly. */
static enum libdeflate_result inflate_zlib(Bytes in, uint8_t *out, size_t capacity, size_t *size)
{
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    if (!inflater)
        return LIBDEFLATE_BAD_DATA;
    enum libdeflate_result result =
        libdeflate_zlib_decompress(inflater, in.data, in.size, out, capacity, size);
    libdeflate_free_decompressor(inflater);
    return result;
}

/* libspng takes about twice as long as libdeflate. It gets a copy of the stream, also when a stream turns out
 * to have surplus data, and holds a few rows of up to 8 bytes a pixel. */
static void estimate_cost(Picture *picture, const PngChunks *png)
{
    enum { INFLATER_BYTES = 64 << 10, ROW_BYTES_PER_PIXEL = 32 };
    double pixel_bytes = max_i32(png->samples * png->depth / 8, picture->raster.shape.channels);
    picture_set_work(picture, pixel_bytes * (suits_libdeflate(picture, png) ? 3.6 : 7));
    picture->work_ns += deflate_surplus_ns(png->data_bytes, plan_buffer(picture, png).filtered_bytes);
    picture->library_bytes = png->data_bytes + INFLATER_BYTES + (size_t)ROW_BYTES_PER_PIXEL * png->width;
}

Status png_image_describe(Picture *picture, const PngChunks *png, Error *err)
{
    if (picture_set_shape(picture, png->width, png->height, count_channels(png, &picture->metadata), err))
        return err->status;
    if (shape_pixels(picture->raster.shape) * png->samples * png->depth / 8 / DEFLATE_MAX_RATIO >
        png->data_bytes)
        return picture_incomplete(picture, err);
    if (png->depth == 16 && picture_wants_depth(picture))
        picture_set_sample(picture, SAMPLE_U16);
    if (suits_libdeflate(picture, png))
        picture->buffer_bytes = plan_buffer(picture, png).end;
    estimate_cost(picture, png);
    return STATUS_OK;
}

static Status unpack_rows(Picture *picture, const PngChunks *png, const Layout *layout, const Image *image,
                          Error *err)
{
    FilteredRows rows = {image->pixels + layout->filtered_at,
                         image->pixels,
                         image->stride,
                         layout->row_bytes,
                         image->shape.height,
                         png->samples << image->shape.sample};
    if (cancel_check(&picture->options.cancel, err) != STATUS_OK)
        return err->status;
    if (!png_filters_are_known(&rows))
        return picture_damaged(picture, err, "a row has an unknown filter type");
    png_unfilter(&rows);
    if (png->depth == 16)
        swap_in_place(image);
    if (png_uses_palette(png)) {
        Palette palette;
        png_build_palette(png, &palette);
        for (int y = 0; y < image->shape.height; y++)
            palette_expand(&palette, image_row(image, y), png->depth, image_row(image, y), image->shape);
    }
    return STATUS_OK;
}

/* `joined` is NULL when there is one data chunk. */
static Status inflate_rows(Picture *picture, const PngChunks *png, const Layout *layout, uint8_t *joined,
                           Error *err)
{
    if (png_chunks_gather(picture, png, joined, err) != STATUS_OK)
        return err->status;
    Image image = picture_canvas(picture, picture->raster.shape.channels);
    Bytes stream = joined ? (Bytes){joined, png->data_bytes} : png->first_data;
    uint8_t *rows = image.pixels + layout->filtered_at;
    switch (inflate_zlib(stream, rows, layout->filtered_bytes, NULL)) {
    case LIBDEFLATE_SUCCESS:
        return unpack_rows(picture, png, layout, &image, err);
    case LIBDEFLATE_INSUFFICIENT_SPACE:
        return png_spng_decode(picture, png, err);
    case LIBDEFLATE_SHORT_OUTPUT:
        return picture_incomplete(picture, err);
    default:
        return picture_damaged(picture, err, "its compressed pixels break off or fail their checksum");
    }
}

Status png_image_decode(Picture *picture, const PngChunks *png, Error *err)
{
    if (!suits_libdeflate(picture, png))
        return png_spng_decode(picture, png, err);
    Layout layout = plan_buffer(picture, png);
    if (!has_several_pieces(png))
        return inflate_rows(picture, png, &layout, NULL, err);
    if (layout.end > layout.joined_at)
        return inflate_rows(picture, png, &layout, (uint8_t *)picture->raster.data + layout.joined_at, err);

    uint8_t *joined = malloc(png->data_bytes);
    if (!joined)
        return picture_out_of_memory(picture, err);
    Status status = inflate_rows(picture, png, &layout, joined, err);
    free(joined);
    return status;
}
