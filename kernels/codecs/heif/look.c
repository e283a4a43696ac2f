#include "kernels/codecs/heif/look.h"

#include <math.h>

#include "kernels/codecs/metadata.h"
#include "kernels/codecs/samples.h"

/* A clap property's: width, height, and the centre's offsets, each as a numerator and a denominator. */
enum { APERTURE_FIELDS = 8 };

/* One axis of a clean aperture, kept within the `size` pixels that there are. */
static void crop_span(const uint32_t length[2], const uint32_t offset[2], int size, int *first, int *last)
{
    double kept = fmin(fmax(round((double)length[0] / length[1]), 1), size);
    double start = (size - kept) / 2 + (double)(int32_t)offset[0] / offset[1];
    *first = (int)fmin(fmax(start, 0), size - kept);
    *last = *first + (int)kept - 1;
}

static void crop(HeifLook *look, const uint32_t aperture[APERTURE_FIELDS])
{
    if (!aperture[1] || !aperture[3] || !aperture[5] || !aperture[7])
        return;
    Shape stored = {look->width, look->height}, shown = orient_shape(stored, look->orientation);
    int left, right, top, bottom;
    crop_span(aperture, aperture + 4, shown.width, &left, &right);
    crop_span(aperture + 2, aperture + 6, shown.height, &top, &bottom);
    StoredAt a = orient_locate(stored, look->orientation, left, top);
    StoredAt b = orient_locate(stored, look->orientation, right, bottom);
    look->left += min_i32(a.x, b.x);
    look->top += min_i32(a.y, b.y);
    look->width = max_i32(a.x, b.x) - min_i32(a.x, b.x) + 1;
    look->height = max_i32(a.y, b.y) - min_i32(a.y, b.y) + 1;
}

static void turn_left(HeifLook *look, int quarters)
{
    static const Orientation turned[] = {
        [ORIENT_UPRIGHT] = ORIENT_TURN_LEFT,    [ORIENT_TURN_LEFT] = ORIENT_HALF_TURN,
        [ORIENT_HALF_TURN] = ORIENT_TURN_RIGHT, [ORIENT_TURN_RIGHT] = ORIENT_UPRIGHT,
        [ORIENT_FLIP_H] = ORIENT_TRANSPOSE,     [ORIENT_TRANSPOSE] = ORIENT_FLIP_V,
        [ORIENT_FLIP_V] = ORIENT_TRANSVERSE,    [ORIENT_TRANSVERSE] = ORIENT_FLIP_H};
    for (int i = 0; i < quarters % 4; i++)
        look->orientation = turned[look->orientation];
}

static void mirror(HeifLook *look, bool is_left_to_right)
{
    /* EXIF numbers each orientation next to its left-to-right mirror image: 1 and 2, 3 and 4, and so on. */
    look->orientation = (Orientation)(((look->orientation - 1) ^ 1) + 1);
    turn_left(look, is_left_to_right ? 0 : 2);
}

static void read_colour(HeifLook *look, HeifBox box)
{
    if (!is_type(box.type, "colr") || box.body.size < 11)
        return;
    const uint8_t *at = box.body.data;
    if (is_type(load_be32(at), "nclx"))
        look->codes = (ColourCodes){(int)load_be16(at + 4), (int)load_be16(at + 6), (int)load_be16(at + 8),
                                    at[10] >> 7};
    else if (is_type(load_be32(at), "prof") || is_type(load_be32(at), "rICC"))
        look->profile = bytes_from(box.body, 4);
}

/* Each applies after those before it. */
static void read_property(HeifLook *look, HeifBox box)
{
    Fields fields = {box.body};
    if (is_type(box.type, "irot")) {
        turn_left(look, (int)take_number(&fields, 1));
    } else if (is_type(box.type, "imir")) {
        mirror(look, take_number(&fields, 1) & 1);
    } else if (is_type(box.type, "clap")) {
        uint32_t aperture[APERTURE_FIELDS];
        for (int field = 0; field < APERTURE_FIELDS; field++)
            aperture[field] = (uint32_t)take_number(&fields, 4);
        crop(look, aperture);
    } else {
        read_colour(look, box);
    }
}

/* A burst or a collection holds further images of equal rank. */
static int count_images(const HeifFile *file)
{
    int count = 1;
    for (const HeifItem *item = file->items; item && item < file->items + file->item_count; item++)
        count += item != file->primary && !item->is_secondary &&
                 (is_type(item->type, "hvc1") || is_type(item->type, "av01") || is_type(item->type, "grid"));
    return count;
}

HeifLook heif_look(const HeifSurvey *survey, YuvFormat format, ColourCodes codes)
{
    const HeifFile *file = &survey->file;
    HeifLook look = {.width = survey->colour.width,
                     .height = survey->colour.height,
                     .orientation = ORIENT_UPRIGHT,
                     .format = format,
                     .codes = codes,
                     .has_alpha = survey->alpha.width,
                     .frames = survey->track.sample_count};
    HeifBox box;
    if (survey->reads_track) {
        for (Fields properties = {survey->track.properties}; take_box(&properties, &box);)
            read_property(&look, box);
        look.is_premultiplied = survey->track.is_premultiplied;
        return look;
    }
    /* The image's own word on its colour overrides its first tile's, and that overrides the bitstream's. */
    const HeifItem *tile = heif_item_input(file, file->primary, 0);
    for (size_t i = 0; tile && heif_item_property(file, tile, i, &box); i++)
        read_colour(&look, box);
    for (size_t i = 0; heif_item_property(file, file->primary, i, &box); i++)
        read_property(&look, box);
    look.is_premultiplied = (tile && survey->alpha.tiles_of ? tile : file->primary)->is_premultiplied;
    if (!look.frames)
        look.frames = max_i32(heif_track(find_box(file->movie, "trak")).sample_count, count_images(file));
    return look;
}

static void read_exif(HeifFile *file)
{
    Fields block = {0};
    Error ignored;
    if (!file->primary || !file->primary->exif ||
        heif_item_data(file, file->primary->exif, &block.rest, &ignored) != STATUS_OK)
        return;
    take_bytes(&block, take_number(&block, 4)); /* the offset of the TIFF header */
    metadata_read_exif(file->picture, block.rest);
}

Status heif_look_describe(const HeifLook *look, HeifFile *file, Error *err)
{
    Picture *picture = file->picture;
    if (look->format.chroma_bits && !yuv_knows_matrix(look->codes.matrix))
        return picture_unsupported(picture, err, "its colour matrix is number %d", look->codes.matrix);
    picture->depth = look->format.luma_bits;
    picture->frames = look->frames;

    Status status = picture_set_shape(picture, look->width, look->height,
                                      (look->format.chroma_bits ? 3 : 1) + look->has_alpha, err);
    if (status != STATUS_OK)
        return status;
    if (colour_is_hdr(look->codes)) /* comes out as sRGB */
        picture->warnings |= WARNING_TONE_MAPPED;
    else if (look->profile.size)
        status = metadata_keep_profile(picture, look->profile, err);
    else
        status = metadata_keep_coded_space(picture, look->codes.primaries, look->codes.transfer, err);
    if (status != STATUS_OK)
        return status;
    read_exif(file);
    picture->raster.orientation = look->orientation; /* EXIF's only repeats the container's */
    bool has_rgb_profile = metadata_profile_for(&picture->metadata, 3).size; /* under which grey is colour */
    if (has_rgb_profile && picture_set_shape(picture, look->width, look->height, 3 + look->has_alpha, err))
        return err->status;
    if (picture->depth > 8 && picture_wants_depth(picture))
        picture_set_sample(picture, SAMPLE_U16);
    picture->white = (1 << picture->depth) - 1;
    return STATUS_OK;
}

void heif_look_finish(const HeifLook *look, Picture *picture)
{
    Image canvas = picture_canvas(picture, picture->raster.shape.channels);
    if (look->has_alpha && look->is_premultiplied)
        samples_unpremultiply(&canvas);
    if (!picture->options.reader)
        samples_narrow_to_content(picture, &canvas);
}
