#include "kernels/codecs/heif/grid.h"

#include <stdlib.h>

enum { BAND_ROWS = 256 };

static void release(const HeifTile *tile)
{
    if (tile->owner)
        tile->release(tile->owner);
}

/* Tiles of alpha that the file leaves out stay opaque. */
static Status create_whole(const Picture *picture, const HeifGrid *grid, const HeifTile *first,
                           HeifTile *whole, Error *err)
{
    YuvFormat format = first->planes.format;
    uint8_t *memory = malloc(yuv_lay_out(&whole->planes, format, grid->width, grid->height, NULL));
    if (!memory)
        return picture_out_of_memory(picture, err);
    *whole = (HeifTile){.is_full_range = first->is_full_range, .owner = memory, .release = free};
    yuv_lay_out(&whole->planes, format, grid->width, grid->height, memory);
    for (int y = 0; grid->tiles_of && y < grid->height; y++)
        for (int x = 0; x < grid->width; x++)
            sample_store(whole->planes.plane, x, y, (1 << format.luma_bits) - 1);
    return STATUS_OK;
}

static Status add_tile(const Picture *picture, const HeifGrid *grid, Region region, const HeifTile *tile,
                       HeifTile *whole, Error *err)
{
    if (!whole->owner && create_whole(picture, grid, tile, whole, err))
        return err->status;
    if (memcmp(&tile->planes.format, &whole->planes.format, sizeof(YuvFormat)) != 0)
        return picture_damaged(picture, err, "its tiles differ in depth or subsampling");
    YuvPlanes part = yuv_part(&whole->planes, region);
    for (int plane = 0; plane < yuv_plane_count(part.format); plane++)
        for (int y = 0; y < part.plane[plane].shape.height; y++)
            memcpy(image_row(&part.plane[plane], y), image_row(&tile->planes.plane[plane], y),
                   shape_row_bytes(part.plane[plane].shape));
    return STATUS_OK;
}

/* A single tile is used where it lies. */
static Status read_grid(const HeifSurvey *survey, const HeifGrid *grid, HeifTileReader *read, HeifTile *whole,
                        Error *err)
{
    const Picture *picture = survey->file.picture;
    size_t next = grid->first_tile;
    if (grid->columns * grid->rows == 1)
        return read(survey, next, whole, err);
    Status status = STATUS_OK;
    for (int i = 0; !status && i < grid->columns * grid->rows; i++) {
        if (grid->tiles_of && !heif_item_input(&survey->file, grid->tiles_of, i)->alpha)
            continue;
        Region region = heif_tile_region(grid, i);
        size_t index = next++;
        if (region.x >= grid->width || region.y >= grid->height)
            continue;
        HeifTile tile = {0};
        status = read(survey, index, &tile, err);
        if (grid == &survey->alpha)
            tile.planes.format = (YuvFormat){tile.planes.format.luma_bits};
        if (!status)
            status = add_tile(picture, grid, region, &tile, whole, err);
        release(&tile);
    }
    return status || whole->owner ? status : picture_damaged(picture, err, "its alpha lies outside it");
}

static Status write_bands(const HeifSurvey *survey, const HeifLook *look, const HeifGrid *grid,
                          const HeifTile *whole, const Image *canvas, Error *err)
{
    YuvPlanes planes = yuv_part(&whole->planes, (Region){0, 0, grid->width, grid->height});
    Image band = *canvas;
    for (int y = 0; y < canvas->shape.height; y += BAND_ROWS) {
        if (cancel_check(&survey->file.picture->options.cancel, err))
            return err->status;
        band.pixels = image_row(canvas, y);
        band.shape.height = min_i32(canvas->shape.height - y, BAND_ROWS);
        if (grid == &survey->alpha)
            yuv_write_alpha(&planes, whole->is_full_range, look->left, look->top + y, &band);
        else
            yuv_write_colour(&planes, look->codes, look->left, look->top + y, &band);
    }
    return STATUS_OK;
}

/* Where alpha has another size than the colour, each pixel takes its nearest sample. */
static Status write_scaled_alpha(const HeifSurvey *survey, const HeifLook *look, const HeifTile *whole,
                                 const Image *canvas, Error *err)
{
    const HeifGrid *alpha = &survey->alpha, *colour = &survey->colour;
    Shape shape = {alpha->width, alpha->height, 1, canvas->shape.sample};
    Image plane = image_at(malloc(shape_bytes(shape)), shape);
    if (!plane.pixels)
        return picture_out_of_memory(survey->file.picture, err);
    Status status = write_bands(survey, &(HeifLook){0}, alpha, whole, &plane, err);
    for (int y = 0, step = canvas->shape.channels; y < look->height && status == STATUS_OK; y++) {
        int from_y = (int)((int64_t)(look->top + y) * alpha->height / colour->height);
        for (int x = 0; x < look->width; x++)
            sample_store(
                canvas, x * step + step - 1, y,
                sample_load(&plane, (int)((int64_t)(look->left + x) * alpha->width / colour->width), from_y));
    }
    free(plane.pixels);
    return status;
}

static Status write_layer(const HeifSurvey *survey, const HeifLook *look, const HeifGrid *grid,
                          const HeifTile *whole, Error *err)
{
    const Picture *picture = survey->file.picture;
    Image canvas = picture_canvas(picture, picture->raster.shape.channels);
    return grid->width == survey->colour.width && grid->height == survey->colour.height
               ? write_bands(survey, look, grid, whole, &canvas, err)
               : write_scaled_alpha(survey, look, whole, &canvas, err);
}

static Status decode_layer(const HeifSurvey *survey, const HeifLook *look, const HeifGrid *grid,
                           HeifTileReader *read, Error *err)
{
    HeifTile whole = {0};
    Status status = read_grid(survey, grid, read, &whole, err);
    if (!status)
        status = write_layer(survey, look, grid, &whole, err);
    release(&whole);
    return status;
}

Status heif_grid_decode(const HeifSurvey *survey, const HeifLook *look, HeifTileReader *read, Error *err)
{
    if (decode_layer(survey, look, &survey->colour, read, err) ||
        (look->has_alpha && decode_layer(survey, look, &survey->alpha, read, err)))
        return err->status;
    heif_look_finish(look, survey->file.picture);
    return STATUS_OK;
}

Status heif_frame_write(const HeifSurvey *survey, const HeifLook *look, const HeifTile *colour,
                        const HeifTile *alpha, Error *err)
{
    if (write_layer(survey, look, &survey->colour, colour, err) ||
        (look->has_alpha && write_layer(survey, look, &survey->alpha, alpha, err)))
        return err->status;
    heif_look_finish(look, survey->file.picture);
    return STATUS_OK;
}

size_t heif_grid_bytes(const HeifSurvey *survey, YuvFormat format)
{
    const HeifGrid *colour = &survey->colour, *alpha = &survey->alpha;
    size_t joined = colour->columns * colour->rows > 1
                        ? yuv_lay_out(&(YuvPlanes){0}, format, colour->width, colour->height, NULL)
                        : 0;
    return max_size(joined, 2 * sizeof(uint16_t) * alpha->width * alpha->height); /* joined, and converted */
}
