#include "kernels/codecs/tiff/samples.h"

#include <math.h>
#include <stdlib.h>

#include "kernels/codecs/census.h"
#include "kernels/codecs/samples.h"
#include "kernels/codecs/tiff/pieces.h"
#include "kernels/passes/colour/ramp.h"

bool tiff_samples_supported(const TiffSamples *samples)
{
    int bits = samples->bits;
    if (samples->format == SAMPLEFORMAT_IEEEFP)
        return !samples->is_index && (bits == 16 || bits == 32 || bits == 64);
    bool is_integer = samples->format == SAMPLEFORMAT_UINT || samples->format == SAMPLEFORMAT_INT ||
                      samples->format == SAMPLEFORMAT_VOID;
    return is_integer && (samples->is_index ? bits <= 8 : bits <= 16 || bits == 32);
}

/* libtiff has put whole bytes in the host's order; other depths are packed from the high bit. */
static uint32_t load_integer(const uint8_t *row, size_t i, int bits)
{
    if (bits == 8)
        return row[i];
    if (bits == 16)
        return ((const uint16_t *)row)[i];
    if (bits == 32)
        return ((const uint32_t *)row)[i] >> 16;
    return load_be32(row + i * bits / 8) << i * bits % 8 >> (32 - bits);
}

bool tiff_samples_need_measuring(const TiffSamples *samples)
{
    return samples->format == SAMPLEFORMAT_IEEEFP || samples->bits == 32;
}

static double load_real(const uint8_t *row, size_t i, const TiffSamples *samples)
{
    if (samples->format == SAMPLEFORMAT_INT)
        return ((const int32_t *)row)[i];
    if (samples->format != SAMPLEFORMAT_IEEEFP)
        return ((const uint32_t *)row)[i];
    int bits = samples->bits;
    return bits == 16   ? number_of_half(((const uint16_t *)row)[i])
           : bits == 32 ? ((const float *)row)[i]
                        : ((const double *)row)[i];
}

/* The number as the file has it, before any scaling. */
static double load_value(const uint8_t *row, size_t i, const TiffSamples *samples)
{
    if (tiff_samples_need_measuring(samples))
        return load_real(row, i, samples);
    int32_t sign = samples->format == SAMPLEFORMAT_INT ? 1 << (samples->bits - 1) : 0;
    return ((int32_t)load_integer(row, i, samples->bits) ^ sign) - sign;
}

static bool is_no_data(const TiffSamples *samples, double value)
{
    if (samples->blanks_non_numbers && !number_is_data(value))
        return true;
    return samples->has_no_data && (value == samples->no_data || (isnan(value) && isnan(samples->no_data)));
}

/* One channel of a row of a tile: the `first` sample, and then every `step`th. */
typedef struct {
    const uint8_t *row;
    int first, step, count;
    uint8_t *out;
    int out_step; /* in samples */
    SampleType out_sample;
} Run;

static void convert_integers(const TiffSamples *samples, Run run)
{
    int bits = samples->bits;
    uint32_t max = samples->is_index ? 255 : (1u << min_i32(bits, 16)) - 1;
    uint32_t sign = samples->format == SAMPLEFORMAT_INT && !samples->is_index ? max / 2 + 1 : 0;
    for (int x = 0; x < run.count; x++) {
        uint32_t value = load_integer(run.row, (size_t)x * run.step + run.first, bits) ^ sign;
        if (run.out_sample == SAMPLE_U16)
            ((uint16_t *)run.out)[x * run.out_step] = (uint16_t)((value * UINT16_MAX + max / 2) / max);
        else
            run.out[x * run.out_step] = max == 255 ? (uint8_t)value : sample_scale(value, max);
    }
}

/* Not a number gives 0, and so does no-data in a colour. */
static void convert_values(const TiffSamples *samples, Run run, Range range, bool is_alpha)
{
    int white = sample_white(run.out_sample);
    Image out = {run.out, .shape.sample = run.out_sample};
    for (int x = 0; x < run.count; x++) {
        double value = load_value(run.row, (size_t)x * run.step + run.first, samples);
        double level =
            !is_alpha && is_no_data(samples, value) ? 0 : (value - range.low) / (range.high - range.low);
        sample_store(&out, x * run.out_step, 0,
                     level >= 1  ? white
                     : level > 0 ? (int)lrint(level * white)
                                 : 0);
    }
}

/* For range=, which must round as it does for every other format and for an asset. Floats for steps keep
 * the no-data value, so that a formula can test for it. */
static void map_values(const TiffSamples *samples, Run run, Range range)
{
    Line line = line_between(range.low, range.high, run.out_sample);
    Image out = {run.out, .shape.sample = run.out_sample};
    for (int x = 0; x < run.count; x++) {
        double value = load_value(run.row, (size_t)x * run.step + run.first, samples);
        bool is_blank =
            is_no_data(samples, value) && (run.out_sample != SAMPLE_F32 || samples->blanks_non_numbers);
        line_store(&out, x * run.out_step, 0, line, is_blank ? NAN : value);
    }
}

static void count_values(const TiffSamples *samples, Run run, Census *census)
{
    for (int x = 0; x < run.count; x++) {
        double value = load_value(run.row, (size_t)x * run.step + run.first, samples);
        if (!is_no_data(samples, value))
            census_add(census, value);
    }
}

typedef struct {
    TiffFile *file;
    const TiffSamples *samples;
    const Image *image;
    Tiling tiling;
    uint8_t *tile;
    bool is_measuring;   /* a first pass, for the census */
    bool uses_range;     /* for the colours, rather than their type's */
    bool is_range_asked; /* by the request */
    Census census;
    Range range;
} Reader;

static void note_data(const Reader *reader, const uint8_t *row, int plane, uint8_t *has_data, int width)
{
    const TiffSamples *samples = reader->samples;
    int colours = reader->image->shape.channels - samples->has_alpha;
    int step = samples->is_planar ? 1 : samples->count,
        bands = samples->is_planar ? plane < colours : colours;
    for (int x = 0; x < width; x++)
        for (int c = 0; c < bands && !has_data[x]; c++)
            has_data[x] = !is_no_data(samples, load_value(row, (size_t)x * step + c, samples));
}

static void take_run(Reader *reader, Run run, int channel)
{
    const TiffSamples *samples = reader->samples;
    bool is_alpha = samples->has_alpha && channel == run.out_step - 1 && run.out_sample != SAMPLE_F32;
    if (is_alpha ? samples->format != SAMPLEFORMAT_IEEEFP : !reader->uses_range)
        convert_integers(samples, run);
    else if (!reader->is_measuring && !is_alpha && reader->is_range_asked)
        map_values(samples, run, reader->range);
    else if (!reader->is_measuring)
        convert_values(samples, run, is_alpha ? (Range){0, 1} : reader->range, is_alpha);
    else if (!is_alpha)
        count_values(samples, run, &reader->census);
}

static void take_row(Reader *reader, const uint8_t *row, int plane, uint8_t *out, int width)
{
    const TiffSamples *samples = reader->samples;
    int channels = reader->image->shape.channels;
    SampleType sample = reader->image->shape.sample;
    if (samples->is_planar)
        take_run(reader, (Run){row, 0, 1, width, out + (plane << sample), channels, sample}, plane);
    else if (samples->count == channels && samples->bits == 8 << sample && !reader->uses_range &&
             samples->format != SAMPLEFORMAT_INT)
        memcpy(out, row, (size_t)width * channels << sample);
    else
        for (int c = 0; c < channels; c++)
            take_run(reader, (Run){row, c, samples->count, width, out + (c << sample), channels, sample}, c);
}

static bool read_tile(Reader *reader, int plane, int left, int top, Error *err)
{
    const Tiling *tiling = &reader->tiling;
    Shape shape = reader->image->shape;
    int width = min_i32((int)tiling->width, shape.width - left);
    int height = min_i32((int)tiling->height, shape.height - top);
    if (tiff_piece_read(reader->file, tiling, plane, left, top, height, reader->tile, err) != STATUS_OK)
        return false;
    uint8_t *has_data = reader->file->has_data;
    for (int y = 0; y < height; y++) {
        const uint8_t *row = reader->tile + tiling->row_bytes * y;
        take_row(reader, row, plane,
                 image_row(reader->image, top + y) + (left * shape.channels << shape.sample), width);
        if (has_data)
            note_data(reader, row, plane, has_data + (size_t)(top + y) * shape.width + left, width);
    }
    return true;
}

static bool read_tiles(Reader *reader, bool is_measuring, Error *err)
{
    Shape shape = reader->image->shape;
    reader->is_measuring = is_measuring;
    for (int plane = 0; plane < (reader->samples->is_planar ? shape.channels : 1); plane++)
        for (int top = 0; top < shape.height; top += (int)reader->tiling.height)
            for (int left = 0; left < shape.width; left += (int)reader->tiling.width)
                if (!read_tile(reader, plane, left, top, err))
                    return false;
    return true;
}

static bool find_range(Reader *reader, Error *err)
{
    Picture *picture = reader->file->picture;
    if (!read_tiles(reader, true, err))
        return false;
    bool is_float = reader->samples->format == SAMPLEFORMAT_IEEEFP;
    census_choose_range(&reader->census, is_float ? CENSUS_OF_FLOATS : CENSUS_OF_DATA, reader->image->shape,
                        picture);
    reader->range = picture->range;
    return true;
}

Status tiff_samples_read(TiffFile *file, const TiffSamples *samples, const Image *image, Error *err)
{
    Picture *picture = file->picture;
    RangeKind kind = picture->applies_range ? picture->options.range_kind : RANGE_OF_TYPE;
    Reader reader = {file,
                     samples,
                     image,
                     tiff_tiling(file),
                     .uses_range = kind != RANGE_OF_TYPE || picture->keeps_numbers ||
                                   tiff_samples_need_measuring(samples),
                     .is_range_asked = kind != RANGE_OF_TYPE,
                     .range = picture->options.range};
    reader.tile = calloc(reader.tiling.bytes + sizeof(uint32_t), 1); /* load_integer() reads whole words */
    if (!reader.tile)
        return picture_out_of_memory(file->picture, err);
    bool ok = (!reader.uses_range || kind == RANGE_GIVEN || find_range(&reader, err)) &&
              read_tiles(&reader, false, err);
    free(reader.tile);
    return ok ? STATUS_OK : err->status;
}
