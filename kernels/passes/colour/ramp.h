/* Maps levels along a straight line or through a table, from any depth to any. A grey result of a
 * colour image is mapped from the luma.
 *
 * The line is in floating point, since files hold such numbers. Each operation is a single IEEE one and the
 * build forbids contraction, so every back end gets the same bits. */
#ifndef KERNELS_PASSES_COLOUR_RAMP_H
#define KERNELS_PASSES_COLOUR_RAMP_H

#include "kernels/core/sample.h"
#include "kernels/program/builder.h"

typedef struct {
    double low, slope, white;
} Line;

/* `low` becomes black and `high` white. If they are equal, everything is black. */
PIXEL_FN Line line_between(double low, double high, SampleType out)
{
    Line line = {low, high == low ? 0 : sample_white(out) / (high - low), (double)sample_white(out)};
    return line;
}

/* Rounded and clamped; NaN is black. */
PIXEL_FN int line_level(Line line, double value)
{
    double level = (value - line.low) * line.slope + 0.5;
    level = level > 0 ? level : 0;
    return (int)(level < line.white ? level : line.white);
}

/* Floats are neither rounded nor clamped. */
PIXEL_FN void line_store(const Image *image, int index, int y, Line line, double value)
{
    if (image->shape.sample == SAMPLE_F32)
        image_row_float(image, y)[index] = finite_or_zero((float)((value - line.low) * line.slope));
    else
        sample_store(image, index, y, line_level(line, value));
}

typedef struct {
    Line colour, alpha;
    bool has_table; /* in place of `colour` */
    uint32_t table; /* offset of a uint16_t for each level */
} Ramp;

PIXEL_FN int ramp_colour(const NodeIo *io, const Ramp *ramp, int level)
{
    return ramp->has_table ? ((const uint16_t *)(io->tables + ramp->table))[level]
                           : line_level(ramp->colour, level);
}

/* To or from floats, whose channels are all alike. Their luma is that of the first three, or the first. */
PIXEL_FN void ramp_float_at(const NodeIo *io, const Ramp *ramp, int x, int y)
{
    int from = io->src.shape.channels, to = io->dst.shape.channels;
    for (int c = 0; c < to; c++) {
        float number = sample_number(&io->src, x * from + c, y);
        if (from > to && from >= 3)
            number = (float)(0.299 * number + 0.587 * sample_number(&io->src, x * from + 1, y) +
                             0.114 * sample_number(&io->src, x * from + 2, y));
        line_store(&io->dst, x * to + c, y, ramp->colour, number);
    }
}

PIXEL_FN bool ramp_has_floats(const NodeIo *io)
{
    return io->src.shape.sample == SAMPLE_F32 || io->dst.shape.sample == SAMPLE_F32;
}

PIXEL_FN void ramp_at(const NodeIo *io, const Ramp *ramp, int x, int y)
{
    int from = io->src.shape.channels, to = io->dst.shape.channels;
    int colours = to - shape_has_alpha(io->dst.shape);
    for (int c = 0; c < colours; c++) {
        int level =
            from == to ? sample_load(&io->src, x * from + c, y) : pixel_luma(pixel_load(&io->src, x, y));
        sample_store(&io->dst, x * to + c, y, ramp_colour(io, ramp, level));
    }
    if (colours < to)
        sample_store(&io->dst, x * to + colours, y,
                     line_level(ramp->alpha, sample_load(&io->src, x * from + from - 1, y)));
}

DECLARE_KERNEL(ramp);

/* Alpha is only scaled to the new depth. */
PIXEL_FN Ramp ramp_between(double low, double high, SampleType in, SampleType out)
{
    Ramp ramp = {line_between(low, high, out), line_between(0, sample_white(in), out), false, 0};
    return ramp;
}

/* The result has the depth that the ramp was made for, and with `to_grey` one colour. */
EXTERN_C Status ramp_append(Cursor *cursor, Ramp ramp, bool to_grey, Error *err);

/* For a file's samples, each of whose levels stands for `unit` of its own numbers: `low` and `high` of those
 * become black and white. */
EXTERN_C Status ramp_append_range(Cursor *cursor, double unit, double low, double high, SampleType out,
                                  Error *err);

#endif
