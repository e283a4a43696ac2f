#include "kernels/codecs/heif/survey.h"

#include <ctype.h>
#include <stdlib.h>

#include "kernels/codecs/heif/av1_units.h"

enum { MAX_IMAGES = 8192, MAX_NESTING = 6 };
/* A tile costs a decoder's start however small it is. */
enum { LEAST_CHARGED_PIXELS = 256 * 256, SPARE_PIXELS = 4 << 20 };
enum { MAX_AV1_FRAMES = 4 }; /* an AVIF has up to four layers */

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
    return cancel_check(&picture->options.cancel, err);
}

/* Makes room for one more in an array that is full at each power of two. NULL if out of memory. */
static void *grow(void *array, size_t count, size_t size)
{
    return count & (count - 1) ? array : reallocarray(array, max_size(2 * count, 1), size);
}

static Status add_av1(HeifSurvey *survey, const HeifItem *item, Bytes data, const HeifGrid *grid, Error *err)
{
    const Picture *picture = survey->file.picture;
    Av1Picture *grown = grow(survey->av1_tiles, survey->av1_count, sizeof *grown);
    if (!grown)
        return picture_out_of_memory(picture, err);
    survey->av1_tiles = grown;
    grown[survey->av1_count++] = (Av1Picture){item, data, grid->width, grid->height};
    if (is_interrupted_download(data))
        return picture_incomplete(picture, err);
    int frames = av1_count_frames(data);
    return frames > MAX_AV1_FRAMES ? picture_damaged(picture, err, "an image holds %d frames", frames)
                                   : STATUS_OK;
}

static Status add_hevc(HeifSurvey *survey, Bytes config, Bytes data, const HeifGrid *grid, Error *err)
{
    const Picture *picture = survey->file.picture;
    HevcPicture *grown = grow(survey->tiles, survey->tile_count, sizeof *grown);
    if (!grown)
        return picture_out_of_memory(picture, err);
    survey->tiles = grown;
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
    return is_type(item->type, "hvc1") ? add_hevc(survey, config, data, grid, err)
                                       : add_av1(survey, item, data, grid, err);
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
    return is_coded(item) && !heif_item_find(file, item, "clap", NULL);
}

static size_t coded_count(const HeifSurvey *survey)
{
    return survey->tile_count + survey->av1_count;
}

static Status visit(HeifSurvey *survey, HeifItem *item, int depth, HeifGrid *grid, Error *err);
static Status visit_alpha(HeifSurvey *survey, const HeifItem *item, int depth, const HeifGrid *colour,
                          HeifGrid *alpha, Error *err);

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
        HeifGrid part = {0}, unused;
        if (!input)
            return picture_damaged(file->picture, err, "an image lacks some of its parts");
        /* A tile's alpha comes after all the tiles. */
        if (visit(survey, input, depth + 1, &part, err) ||
            (!(is_grid && is_coded(input)) && visit_alpha(survey, input, depth + 1, &part, &unused, err)))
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

static Status check_properties(const HeifFile *file, const HeifItem *item, Error *err)
{
    uint8_t name[4];
    store_be32(name, heif_item_unknown_property(file, item));
    if (!load_be32(name))
        return STATUS_OK;
    for (int i = 0; i < 4; i++)
        name[i] = isprint(name[i]) ? name[i] : '?';
    return picture_unsupported(file->picture, err, "an image has the unknown essential property '%.4s'",
                               (const char *)name);
}

/* `grid` comes with the size to assume if the item states none, as the alpha of early AVIF files does. */
// NOLINTNEXTLINE(misc-no-recursion): at most MAX_NESTING deep
static Status visit(HeifSurvey *survey, HeifItem *item, int depth, HeifGrid *grid, Error *err)
{
    const Picture *picture = survey->file.picture;
    if (depth > MAX_NESTING || ++survey->image_count > MAX_IMAGES)
        return picture_unsupported(picture, err, "it has over %d tiles, or images nested over %d deep",
                                   MAX_IMAGES, MAX_NESTING);
    bool has_canvas = is_type(item->type, "grid") || is_type(item->type, "iovl");
    if (!is_coded(item) && !has_canvas && !is_type(item->type, "iden"))
        return picture_unsupported(picture, err, "its image is coded with neither HEVC nor AV1");
    if (check_properties(&survey->file, item, err))
        return err->status;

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
    *grid = (HeifGrid){grid->width, grid->height, 1, 1, grid->width, grid->height, coded_count(survey)};
    if (has_canvas && read_canvas(survey, item, grid, err) != STATUS_OK)
        return err->status;
    return is_coded(item) ? visit_coded(survey, item, grid, err)
                          : visit_inputs(survey, item, depth, grid, err);
}

// NOLINTNEXTLINE(misc-no-recursion): at most MAX_NESTING deep
static Status visit_tiles_alpha(HeifSurvey *survey, const HeifItem *item, int depth, const HeifGrid *colour,
                                HeifGrid *alpha, Error *err)
{
    size_t first_tile = coded_count(survey);
    for (int i = 0; i < colour->columns * colour->rows; i++) {
        const HeifItem *tile = heif_item_input(&survey->file, item, i);
        HeifGrid tile_size = {colour->tile_width, colour->tile_height}, part;
        if (!tile->alpha || !is_coded(tile))
            continue;
        if (visit_alpha(survey, tile, depth + 1, &tile_size, &part, err))
            return err->status;
        survey->is_composed |= !is_plain_tile(&survey->file, tile->alpha) || part.width != tile_size.width ||
                               part.height != tile_size.height;
        *alpha = *colour;
        alpha->first_tile = first_tile;
        alpha->tiles_of = item;
    }
    return STATUS_OK;
}

/* Leaves `alpha` as it is if the item has none. A grid's own outranks that of its tiles. */
// NOLINTNEXTLINE(misc-no-recursion): at most MAX_NESTING deep
static Status visit_alpha(HeifSurvey *survey, const HeifItem *item, int depth, const HeifGrid *colour,
                          HeifGrid *alpha, Error *err)
{
    if (is_type(item->type, "grid") && visit_tiles_alpha(survey, item, depth, colour, alpha, err))
        return err->status;
    if (!item->alpha)
        return STATUS_OK;
    HeifGrid unused;
    *alpha = *colour;
    if (visit(survey, item->alpha, depth + 1, alpha, err) ||
        visit_alpha(survey, item->alpha, depth + 1, alpha, &unused, err))
        return err->status;
    /* Alpha that no rounded scaling fits to the colour has a crop or a turn of its own. */
    int64_t skew = (int64_t)alpha->width * colour->height - (int64_t)alpha->height * colour->width;
    survey->is_composed |= llabs(skew) > max_i32(colour->width, colour->height);
    return STATUS_OK;
}

static Status visit_track(HeifSurvey *survey, const HeifTrack *track, HeifGrid *grid, Error *err)
{
    *grid = (HeifGrid){track->width, track->height, 1, 1, track->width, track->height};
    return set_size(survey, grid, track->width, track->height, err);
}

Status heif_survey(HeifSurvey *survey, Picture *picture, Error *err)
{
    *survey = (HeifSurvey){0};
    if (heif_file_open(&survey->file, picture, err) != STATUS_OK)
        return err->status;
    HeifItem *primary = survey->file.primary;
    survey->track = heif_find_av1_track(survey->file.movie, 0);
    /* The first brand says whether a file with both means to be a still. */
    survey->reads_track = survey->track.sample_count && (!primary || picture_wants_frame(picture) ||
                                                         !bytes_match(picture->file, 8, LITERAL("avif")));
    if (survey->reads_track) {
        survey->alpha_track = heif_find_av1_track(survey->file.movie, survey->track.id);
        if (visit_track(survey, &survey->track, &survey->colour, err))
            return err->status;
        return survey->alpha_track.sample_count
                   ? visit_track(survey, &survey->alpha_track, &survey->alpha, err)
                   : STATUS_OK;
    }
    if (!primary)
        return picture_unsupported(picture, err, "it is a video with no still image");
    if (visit(survey, primary, 0, &survey->colour, err) ||
        visit_alpha(survey, primary, 0, &survey->colour, &survey->alpha, err))
        return err->status;
    return survey->tile_count && survey->av1_count
               ? picture_unsupported(picture, err, "it mixes HEVC and AV1")
               : STATUS_OK;
}

void heif_survey_release(HeifSurvey *survey)
{
    heif_file_close(&survey->file);
    free(survey->tiles);
    free(survey->av1_tiles);
}
