#include "kernels/codecs/heif/survey.h"

#include <stdlib.h>

enum { MAX_IMAGES = 8192, MAX_NESTING = 6 };
/* A tile costs a decoder's start however small it is. */
enum { LEAST_CHARGED_PIXELS = 256 * 256, SPARE_PIXELS = 4 << 20 };
enum { OBU_FRAME_HEADER = 3, OBU_FRAME = 6, MAX_AV1_FRAMES = 4 }; /* an AVIF has up to four layers */

static Status set_size(HeifSurvey *survey, HeifGrid *grid, uint64_t width, uint64_t height, Error *err)
{
    grid->width = (int)width;
    grid->height = (int)height;
    Picture trial = *survey->file.picture; /* only the limits' verdict is wanted */
    return picture_set_shape(&trial, width, height, 3, err);
}

/* Colour and alpha may each be padded to twice the pixel limit. Tiles may share bytes, as blank ones can, up
 * to a byte for each pixel that they give. */
static Status charge(HeifSurvey *survey, const HeifGrid *grid, size_t bytes, Error *err)
{
    const Picture *picture = survey->file.picture;
    survey->coded_pixels += max_size((size_t)grid->width * grid->height, LEAST_CHARGED_PIXELS);
    survey->coded_bytes += bytes;
    if (survey->coded_pixels / 4 > picture->options.max_pixels + SPARE_PIXELS / 4)
        return error_set(err, STATUS_IMAGE_TOO_LARGE,
                         "the HEIF image's tiles and layers add up to over four times the limit of %g "
                         "megapixels; send a smaller one or raise --max-megapixels",
                         (double)picture->options.max_pixels / (1 << 20));
    if (survey->coded_bytes > picture->file.size + survey->coded_pixels)
        return picture_damaged(picture, err, "its tiles use the same bytes many times over");
    return STATUS_OK;
}

/* Counts the frames among the units (AV1, 5.3): those that are never shown are decoded too. */
static Status check_av1(const Picture *picture, Bytes data, Error *err)
{
    if (!data.size || is_interrupted_download(data))
        return picture_incomplete(picture, err);
    int frames = 0;
    for (Fields units = {data}; units.rest.size;) {
        uint64_t header = take_number(&units, 1), size = 0, digit = 0x80;
        frames += (header >> 3 & 15) == OBU_FRAME_HEADER || (header >> 3 & 15) == OBU_FRAME;
        take_bytes(&units, header >> 2 & 1);
        for (int shift = 0; header & 2 && digit & 0x80 && shift < 56; shift += 7) {
            digit = take_number(&units, 1);
            size |= (digit & 0x7f) << shift;
        }
        take_bytes(&units, header & 2 ? size : units.rest.size);
    }
    return frames > MAX_AV1_FRAMES ? picture_damaged(picture, err, "an image holds %d frames", frames)
                                   : STATUS_OK;
}

static Status add_hevc(HeifSurvey *survey, Bytes config, Bytes data, const HeifGrid *grid, Error *err)
{
    const Picture *picture = survey->file.picture;
    size_t count = survey->tile_count;
    if (!(count & (count - 1))) { /* full at each power of two */
        HevcPicture *grown = reallocarray(survey->tiles, max_size(2 * count, 1), sizeof *grown);
        if (!grown)
            return picture_out_of_memory(picture, err);
        survey->tiles = grown;
    }
    HevcPicture *tile = &survey->tiles[survey->tile_count++];
    if (hevc_read(picture, config, data, tile, err) != STATUS_OK)
        return err->status;
    if (tile->width < grid->width || tile->coded_width > grid->width + HEIF_MAX_PADDING ||
        tile->height < grid->height || tile->coded_height > grid->height + HEIF_MAX_PADDING)
        return picture_damaged(picture, err, "it declares %dx%d pixels but codes %dx%d", grid->width,
                               grid->height, tile->coded_width, tile->coded_height);
    return STATUS_OK;
}

static Status visit_coded(HeifSurvey *survey, HeifItem *item, HeifGrid *grid, Error *err)
{
    Bytes data, config = {0};
    if (heif_item_find(&survey->file, item, "hvcC", &config) > 1)
        return picture_damaged(survey->file.picture, err, "an image has two hvcC properties");
    if (heif_item_data(&survey->file, item, &data, err) != STATUS_OK ||
        charge(survey, grid, config.size + data.size, err) != STATUS_OK)
        return err->status;
    size_t padded = (size_t)(grid->width + HEIF_MAX_PADDING) * (grid->height + HEIF_MAX_PADDING);
    survey->largest_pixels = max_size(survey->largest_pixels, padded);
    if (is_type(item->type, "hvc1"))
        return add_hevc(survey, config, data, grid, err);
    survey->av1_count++;
    return check_av1(survey->file.picture, data, err);
}

/* A grid or an overlay states its size in its data. */
static Status read_canvas(HeifSurvey *survey, HeifItem *item, HeifGrid *grid, Error *err)
{
    Fields fields = {0};
    if (heif_item_data(&survey->file, item, &fields.rest, err) != STATUS_OK)
        return err->status;
    int size_bytes = take_number(&fields, 2) & 1 ? 4 : 2;
    if (is_type(item->type, "grid")) {
        grid->rows = (int)take_number(&fields, 1) + 1;
        grid->columns = (int)take_number(&fields, 1) + 1;
    } else {
        take_bytes(&fields, 8); /* the background colour */
    }
    uint64_t width = take_number(&fields, size_bytes), height = take_number(&fields, size_bytes);
    return set_size(survey, grid, width, height, err);
}

static bool is_coded(const HeifItem *item)
{
    return is_type(item->type, "hvc1") || is_type(item->type, "av01");
}

static bool is_plain_tile(const HeifFile *file, const HeifItem *item)
{
    return is_coded(item) && !item->alpha && !heif_item_find(file, item, "clap", NULL);
}

static Status visit(HeifSurvey *survey, HeifItem *item, int depth, HeifGrid *grid, HeifGrid *alpha,
                    Error *err);

// NOLINTNEXTLINE(misc-no-recursion): at most MAX_NESTING deep
static Status visit_inputs(HeifSurvey *survey, HeifItem *item, int depth, HeifGrid *grid, Error *err)
{
    const HeifFile *file = &survey->file;
    bool is_grid = is_type(item->type, "grid");
    size_t count = item->inputs.size ? item->inputs.size / file->id_bytes : 0;
    if (!count || (is_grid && count != (size_t)grid->columns * grid->rows))
        return picture_damaged(file->picture, err, "an image lacks some of its parts");
    for (size_t i = 0; i < count; i++) {
        HeifItem *input = heif_item_input(file, item, i);
        HeifGrid part = {0}, part_alpha;
        if (!input)
            return picture_damaged(file->picture, err, "an image lacks some of its parts");
        if (visit(survey, input, depth + 1, &part, &part_alpha, err) != STATUS_OK)
            return err->status;
        survey->is_composed |= !is_grid || !is_plain_tile(file, input);
        if (i == 0) {
            grid->tile_width = part.width;
            grid->tile_height = part.height;
        }
        if (is_grid && (part.width != grid->tile_width || part.height != grid->tile_height ||
                        part.width * grid->columns < grid->width || part.height * grid->rows < grid->height))
            return picture_damaged(file->picture, err, "its tiles differ in size or do not cover it");
    }
    return is_grid ? STATUS_OK : charge(survey, grid, 0, err);
}

/* `grid` comes with the size to assume if the item states none, as the alpha of early AVIF files does. */
// NOLINTNEXTLINE(misc-no-recursion): at most MAX_NESTING deep
static Status visit(HeifSurvey *survey, HeifItem *item, int depth, HeifGrid *grid, HeifGrid *alpha,
                    Error *err)
{
    const Picture *picture = survey->file.picture;
    if (depth > MAX_NESTING || ++survey->image_count > MAX_IMAGES)
        return picture_unsupported(picture, err, "it has over %d tiles, or images nested over %d deep",
                                   MAX_IMAGES, MAX_NESTING);
    bool has_canvas = is_type(item->type, "grid") || is_type(item->type, "iovl");
    if (!is_coded(item) && !has_canvas && !is_type(item->type, "iden"))
        return picture_unsupported(picture, err, "its image is coded with neither HEVC nor AV1");

    Bytes stated = {0};
    int statements = heif_item_find(&survey->file, item, "ispe", &stated);
    if (statements > 1 || (statements && stated.size < 12))
        return picture_damaged(picture, err, "an ispe property is malformed or repeated");
    bool is_turned = heif_item_states_turned_size(&survey->file, item);
    if (set_size(survey, grid,
                 statements ? load_be32(stated.data + (is_turned ? 8 : 4)) : (uint32_t)grid->width,
                 statements ? load_be32(stated.data + (is_turned ? 4 : 8)) : (uint32_t)grid->height,
                 err) != STATUS_OK)
        return err->status;
    *grid = (HeifGrid){grid->width, grid->height, 1, 1, grid->width, grid->height, survey->tile_count};
    if ((has_canvas && read_canvas(survey, item, grid, err) != STATUS_OK) ||
        (is_coded(item) ? visit_coded(survey, item, grid, err)
                        : visit_inputs(survey, item, depth, grid, err)) != STATUS_OK)
        return err->status;
    if (!item->alpha)
        return STATUS_OK;

    HeifGrid unused;
    *alpha = *grid;
    if (visit(survey, item->alpha, depth + 1, alpha, &unused, err) != STATUS_OK)
        return err->status;
    /* Alpha that no rounded scaling fits to the colour has a crop or a turn of its own. */
    int64_t skew = (int64_t)alpha->width * grid->height - (int64_t)alpha->height * grid->width;
    survey->is_composed |= llabs(skew) > max_i32(grid->width, grid->height);
    return STATUS_OK;
}

static Status check_av1_tracks(HeifSurvey *survey, Error *err)
{
    Fields boxes = {survey->file.movie};
    for (HeifBox box; take_box(&boxes, &box);) {
        HeifTrack track = heif_track(&survey->file, box.body);
        if (!is_type(box.type, "trak") || !track.is_av1)
            continue;
        survey->av1_count++;
        if (charge(survey, &(HeifGrid){0}, track.first_sample.size, err) != STATUS_OK ||
            check_av1(survey->file.picture, track.first_sample, err) != STATUS_OK)
            return err->status;
    }
    return STATUS_OK;
}

Status heif_survey(HeifSurvey *survey, Picture *picture, Error *err)
{
    *survey = (HeifSurvey){0};
    if (heif_file_open(&survey->file, picture, err) != STATUS_OK)
        return err->status;
    HeifItem *primary = survey->file.primary;
    if (primary && visit(survey, primary, 0, &survey->colour, &survey->alpha, err) != STATUS_OK)
        return err->status;
    if (!survey->tile_count && check_av1_tracks(survey, err) != STATUS_OK)
        return err->status;
    if (!survey->tile_count == !survey->av1_count)
        return picture_unsupported(picture, err, "%s",
                                   primary ? "it mixes HEVC and AV1" : "it is a video with no still image");
    return STATUS_OK;
}

void heif_survey_release(HeifSurvey *survey)
{
    heif_file_close(&survey->file);
    free(survey->tiles);
}
