#include "kernels/codecs/census.h"

void census_offer_numbers(Picture *picture)
{
    const DecodeOptions *options = &picture->options;
    bool would_keep = options->sample == SAMPLE_F32 ||
                      (options->sample == SAMPLE_U16 && options->range_kind == RANGE_OF_TYPE);
    picture->differs_as_bands |= would_keep;
    picture->keeps_numbers = would_keep && options->allow_bands && !options->is_for_steps;
}

static bool lies_within(Range range, double low, double high)
{
    return range.low >= low && range.high <= high;
}

/* Whole numbers get a level each if there are enough, from 0 where that can be, as unsigned ones do. */
static Units units_for(const Census *census)
{
    Range range = census->extremes;
    if (!census->has_fractions && lies_within(range, 0, WHITE_16))
        return (Units){0, 1};
    double span = range.high - range.low;
    return (Units){range.low, span > (census->has_fractions ? 0 : WHITE_16) ? span / WHITE_16 : 1};
}

/* One sample of a colour picture in a hundred may be a highlight. In grey, a few spots may be all the data.
 */
static bool looks_like_picture(const Census *census, Shape shape)
{
    return census->strays <= (shape.channels == 3 || shape.channels == 4 ? census->count / 100 : 0);
}

void census_choose_range(const Census *census, CensusKind kind, Shape shape, Picture *picture)
{
    Range extremes = census->extremes;
    int white = sample_white(shape.sample);
    bool is_exact = false;
    if (picture->options.range_kind == RANGE_AUTO) {
        picture->range = extremes;
        is_exact = shape.sample == SAMPLE_F32;
    } else if (shape.sample == SAMPLE_F32) { /* Only the pixels without data were wanted. */
        is_exact = true;
    } else if (picture->keeps_numbers) {
        Units units = picture->units = units_for(census);
        picture->range = (Range){units.start, units.start + white * units.step};
        is_exact = units.step == 1;
    } else if (kind == CENSUS_OF_LEVELS && lies_within(extremes, 0, white)) {
        picture->range = (Range){0, white};
        is_exact = true;
    } else if (kind == CENSUS_OF_FLOATS && looks_like_picture(census, shape)) {
        picture->range = (Range){0, 1};
        picture->warnings |= lies_within(extremes, 0, 1) ? 0 : WARNING_CLIPPED;
    } else {
        picture->range = (Range){fmin(extremes.low, 0), fmax(extremes.high, 1)};
    }
    if (census_judges_depth(picture) && !is_exact)
        picture->warnings |= WARNING_DEPTH_REDUCED;
}

static CensusKind kind_of_array(const StoredArray *array)
{
    return number_is_float(array->layout.type) ? CENSUS_OF_FLOATS : CENSUS_OF_LEVELS;
}

bool census_judges_depth(const Picture *picture)
{
    const StoredArray *array = &picture->array;
    bool may_be_levels = number_needs_census(array->layout.type) && kind_of_array(array) == CENSUS_OF_LEVELS;
    return picture->keeps_numbers || (may_be_levels && picture->options.range_kind == RANGE_OF_TYPE);
}

static StoredArray array_of_raster(const Raster *raster)
{
    NumberType type = raster->shape.sample == SAMPLE_U16 ? NUMBER_U16 : NUMBER_U8;
    return (StoredArray){{raster->data},
                         {type, false, raster->pixel_bytes, raster->stride, number_bytes(type)},
                         .has_alpha = shape_has_alpha(raster->shape)};
}

/* Returns how many of its pixels have no data in any band. */
static int add_row(Census *total, const StoredArray *array, Shape shape, int y)
{
    Census census = *total;
    int empty_pixels = 0;
    for (int x = 0; x < shape.width; x++) {
        size_t count = census.count;
        for (int c = 0; c < shape.channels - array->has_alpha; c++)
            census_add(&census, array_number(array->numbers.data, &array->layout, x, y, c));
        empty_pixels += census.count == count;
    }
    *total = census;
    return empty_pixels;
}

Status census_take(Picture *picture, Error *err)
{
    Shape shape = picture->raster.shape;
    StoredArray array = picture->array.numbers.size ? picture->array : array_of_raster(&picture->raster);
    Census census = {0};
    size_t empty_pixels = 0;
    for (int y = 0; y < shape.height; y++) {
        if (cancel_check(&picture->options.cancel, err))
            return err->status;
        empty_pixels += add_row(&census, &array, shape, y);
    }
    if (picture->keeps_numbers)
        picture->no_data_pixels = empty_pixels;
    double unit = picture_level_unit(picture);
    census.extremes = (Range){census.extremes.low * unit, census.extremes.high * unit};
    census_choose_range(&census, kind_of_array(&array), shape, picture);
    return STATUS_OK;
}
