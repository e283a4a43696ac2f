/* Runs a Calc. Each instruction is decoded once for CALC_LANES pixels of a row, CALC_LANE_STEP apart; the
 * file that includes this one chooses both. Every loop over lanes has a constant length and constant indices,
 * so the CPU makes vectors of them, and a GPU keeps the accumulator and the operand in registers. */
#ifndef KERNELS_PASSES_FORMULA_INTERPRETER_H
#define KERNELS_PASSES_FORMULA_INTERPRETER_H

#include "kernels/core/sample.h"
#include "kernels/passes/formula/functions.h"
#include "kernels/passes/formula/instruction.h"
#include "kernels/program/node.h"

#ifdef __CUDACC__
#define LANES_FN static __forceinline__ __device__
#else
#define LANES_FN static inline __attribute__((always_inline))
#endif
#define EACH_LANE(i) UNROLLED_ON_DEVICE for (int i = 0; (i) < CALC_LANES; (i)++)

/* The padding puts the levels of neighbouring GPU threads in different banks of shared memory. */
typedef struct __attribute__((aligned(16))) {
    float lanes[CALC_LANES], padding[4];
} StackLevel;

/* The first lane's pixel. Lanes past the row's end repeat its last pixel, and are not stored. */
typedef struct {
    int x, y, width;
} Span;

/* A flat Calc sees each image as grey, with a pixel for each sample. */
PIXEL_FN NodeIo calc_view(NodeIo io, const Calc *calc)
{
    for (int i = 0; calc->is_flat && i <= NODE_MAX_INPUTS; i++) {
        Shape *shape = i < NODE_MAX_INPUTS ? &io.in[i].shape : &io.dst.shape;
        shape->width *= shape->channels;
        shape->channels = 1;
    }
    return io;
}

LANES_FN bool span_is_plain(Span span, int channels)
{
    return channels == 1 && span.x + (CALC_LANES - 1) * CALC_LANE_STEP < span.width;
}

LANES_FN void lanes_load_as(SampleType sample, float *lanes, Image image, int channel, Span span)
{
    int channels = image.shape.channels, last = (span.width - 1 - span.x) * channels;
    image.shape.sample = sample; /* as a constant */
    image.pixels = image_row(&image, span.y) + ((span.x * channels + channel) << sample);
    if (span_is_plain(span, channels))
        EACH_LANE (i)
            lanes[i] = sample_number(&image, i * CALC_LANE_STEP, 0);
    else
        EACH_LANE (i)
            lanes[i] = sample_number(&image, min_i32(i * CALC_LANE_STEP * channels, last), 0);
}

LANES_FN void lanes_load(float *lanes, Image image, int channel, Span span)
{
    if (image.shape.sample == SAMPLE_U8)
        lanes_load_as(SAMPLE_U8, lanes, image, channel, span);
    else if (image.shape.sample == SAMPLE_U16)
        lanes_load_as(SAMPLE_U16, lanes, image, channel, span);
    else
        lanes_load_as(SAMPLE_F32, lanes, image, channel, span);
}

LANES_FN void number_store(const Image *row, int index, float number)
{
    float white = (float)sample_white(row->shape.sample);
    float level = number + number * 0; /* NaN for an infinity too */
    level = level > 0 ? level : 0;
    if (row->shape.sample == SAMPLE_F32)
        image_row_float(row, 0)[index] = finite_or_zero(number);
    else
        sample_store(row, index, 0, (int)rintf(level < white ? level : white));
}

LANES_FN void lanes_store_as(SampleType sample, const float *lanes, Image image, int channel, Span span)
{
    int channels = image.shape.channels;
    image.shape.sample = sample;
    image.pixels = image_row(&image, span.y) + ((span.x * channels + channel) << sample);
    if (span_is_plain(span, channels)) {
        EACH_LANE (i)
            number_store(&image, i * CALC_LANE_STEP, lanes[i]);
        return;
    }
    EACH_LANE (i)
        if (i * CALC_LANE_STEP < span.width - span.x)
            number_store(&image, i * CALC_LANE_STEP * channels, lanes[i]);
}

LANES_FN void lanes_store(const float *lanes, Image image, int channel, Span span)
{
    if (image.shape.sample == SAMPLE_U8)
        lanes_store_as(SAMPLE_U8, lanes, image, channel, span);
    else if (image.shape.sample == SAMPLE_U16)
        lanes_store_as(SAMPLE_U16, lanes, image, channel, span);
    else
        lanes_store_as(SAMPLE_F32, lanes, image, channel, span);
}

/* THEN hands ELSE this NaN for a false condition. No arithmetic makes it, and no image holds one. */
enum { UNCHOSEN_BITS = 0x7fc0beef };

LANES_FN float choose_then(float condition, float chosen)
{
    uint32_t bits;
    memcpy(&bits, &chosen, sizeof bits);
    bits = condition != 0 ? bits : (uint32_t)UNCHOSEN_BITS;
    memcpy(&chosen, &bits, sizeof bits);
    return chosen;
}

LANES_FN float choose_else(float chosen, float otherwise)
{
    uint32_t bits;
    memcpy(&bits, &chosen, sizeof bits);
    return bits == UNCHOSEN_BITS ? otherwise : chosen;
}

#define CALC_CASE(op, result)                                                                                \
    case op:                                                                                                 \
        EACH_LANE (i)                                                                                        \
            a[i] = (result);                                                                                 \
        break

/* With a `step` of 0, one operand serves all lanes. As in numpy, min and max pass NaN on. */
LANES_FN void lanes_combine(CalcOp op, float *a, const float *b, int step)
{
    switch (op) {
        CALC_CASE(CALC_ADD, a[i] + b[i * step]);
        CALC_CASE(CALC_MULTIPLY, a[i] * b[i * step]);
        CALC_CASE(CALC_MIN, (a[i] < b[i * step]) | (a[i] != a[i]) ? a[i] : b[i * step]);
        CALC_CASE(CALC_MAX, (a[i] > b[i * step]) | (a[i] != a[i]) ? a[i] : b[i * step]);
        CALC_CASE(CALC_EQUAL, a[i] == b[i * step] ? 1.0F : 0.0F);
        CALC_CASE(CALC_UNEQUAL, a[i] != b[i * step] ? 1.0F : 0.0F);
        CALC_CASE(CALC_HYPOT, formula_hypot(a[i], b[i * step]));
        CALC_CASE(CALC_SUBTRACT, a[i] - b[i * step]);
        CALC_CASE(CALC_DIVIDE, a[i] / b[i * step]);
        CALC_CASE(CALC_LESS, a[i] < b[i * step] ? 1.0F : 0.0F);
        CALC_CASE(CALC_AT_MOST, a[i] <= b[i * step] ? 1.0F : 0.0F);
        CALC_CASE(CALC_POW, formula_pow(a[i], b[i * step]));
        CALC_CASE(CALC_ATAN2, formula_atan2(a[i], b[i * step]));
        CALC_CASE(CALC_THEN, choose_then(a[i], b[i * step]));
        CALC_CASE(CALC_ELSE, choose_else(a[i], b[i * step]));
    default:
        __builtin_unreachable();
    }
}

LANES_FN void lanes_apply(CalcOp op, float *a)
{
    switch (op) {
        CALC_CASE(CALC_NEGATE, -a[i]);
        CALC_CASE(CALC_SQUARE, a[i] * a[i]);
        CALC_CASE(CALC_ABS, fabsf(a[i]));
        CALC_CASE(CALC_SQRT, sqrtf(a[i]));
        CALC_CASE(CALC_FLOOR, floorf(a[i]));
        CALC_CASE(CALC_ROUND, rintf(a[i]));
        CALC_CASE(CALC_EXP, formula_exp(a[i]));
        CALC_CASE(CALC_LOG, formula_log(a[i]));
        CALC_CASE(CALC_SIN, formula_sin(a[i]));
        CALC_CASE(CALC_COS, formula_cos(a[i]));
    default:
        __builtin_unreachable();
    }
}

LANES_FN void lanes_copy(float *to, const float *from)
{
    EACH_LANE (i)
        to[i] = from[i];
}

LANES_FN void lanes_fetch(float *lanes, Instruction instruction, const NodeIo *io, Span span,
                          const StackLevel *top)
{
    if (instruction.source == FROM_IMAGE)
        lanes_load(lanes, io->in[instruction.image], instruction.channel, span);
    else if (instruction.source == FROM_STACK)
        lanes_copy(lanes, top->lanes);
    else if (instruction.source == FROM_COLUMN)
        EACH_LANE (i)
            lanes[i] = (float)span.x + (float)(i * CALC_LANE_STEP);
    else
        EACH_LANE (i)
            lanes[i] = instruction.source == FROM_ROW ? (float)span.y : instruction.number;
}

/* The levels of `stack` lie `stack_step` apart. */
LANES_FN void calc_span(const NodeIo *io, const Calc *calc, int x, int y, StackLevel *stack, int stack_step)
{
    const Instruction *next = (const Instruction *)(io->tables + calc->code);
    Span span = {x, y, io->dst.shape.width};
    float accumulator[CALC_LANES] = {0}, operand[CALC_LANES];
    for (int channel = 0; channel < io->dst.shape.channels; channel++) {
        for (Instruction instruction; (instruction = *next++).op != CALC_END;) {
            CalcOp op = (CalcOp)instruction.op;
            if (instruction.source == FROM_NUMBER && !instruction.swaps && op != CALC_TAKE) {
                lanes_combine(op, accumulator, &instruction.number, 0);
                continue;
            }
            if (instruction.source == FROM_NOWHERE) {
                lanes_apply(op, accumulator);
                continue;
            }
            if (instruction.pushes)
                lanes_copy(stack->lanes, accumulator);
            stack += (instruction.pushes - (instruction.source == FROM_STACK)) * stack_step;
            if (instruction.swaps || op == CALC_TAKE) {
                lanes_copy(operand, accumulator);
                lanes_fetch(accumulator, instruction, io, span, stack);
            } else {
                lanes_fetch(operand, instruction, io, span, stack);
            }
            if (op != CALC_TAKE)
                lanes_combine(op, accumulator, operand, 1);
        }
        lanes_store(accumulator, io->dst, channel, span);
    }
}

#endif
