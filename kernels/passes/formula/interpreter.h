/* Runs a Calc, decoding each instruction once for all lanes. */
#ifndef KERNELS_PASSES_FORMULA_INTERPRETER_H
#define KERNELS_PASSES_FORMULA_INTERPRETER_H

#include "kernels/passes/formula/instruction.h"
#include "kernels/passes/formula/lanes.h"
#include "kernels/program/node.h"

/* Each back end defines these two. */
LANES_FN void lanes_load(float *lanes, Image image, int channel, Span span);
LANES_FN void lanes_store(const float *lanes, Image image, int channel, Span span);

/* The padding puts the levels of neighbouring GPU threads in different banks of shared memory. */
typedef struct __attribute__((aligned(16))) {
    float lanes[CALC_LANES], padding[4];
} StackLevel;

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

/* Exchanging the arrays instead would have a GPU copy both at every instruction. */
#define ORDERED_CASES(op, function)                                                                          \
    CALC_CASE(op, function(a[i], b[i]));                                                                     \
    CALC_CASE((int)(op) + CALC_REVERSED, function(b[i], a[i]))
#define DIFFERENCE(a, b) ((a) - (b))
#define QUOTIENT(a, b) ((a) / (b))
#define IS_LESS(a, b) ((a) < (b) ? 1.0F : 0.0F)
#define IS_AT_MOST(a, b) ((a) <= (b) ? 1.0F : 0.0F)

/* As in numpy, min and max pass NaN on. */
LANES_FN void lanes_apply(int op, float *a, const float *b)
{
    switch (op) {
        CALC_CASE(CALC_TAKE, b[i]);
        CALC_CASE(CALC_ADD, a[i] + b[i]);
        CALC_CASE(CALC_MULTIPLY, a[i] * b[i]);
        CALC_CASE(CALC_MIN, ((a[i] < b[i]) | (a[i] != a[i])) ? a[i] : b[i]);
        CALC_CASE(CALC_MAX, ((a[i] > b[i]) | (a[i] != a[i])) ? a[i] : b[i]);
        CALC_CASE(CALC_EQUAL, a[i] == b[i] ? 1.0F : 0.0F);
        CALC_CASE(CALC_UNEQUAL, a[i] != b[i] ? 1.0F : 0.0F);
        CALC_CASE(CALC_HYPOT, formula_hypot(a[i], b[i]));
        ORDERED_CASES(CALC_SUBTRACT, DIFFERENCE);
        ORDERED_CASES(CALC_DIVIDE, QUOTIENT);
        ORDERED_CASES(CALC_LESS, IS_LESS);
        ORDERED_CASES(CALC_AT_MOST, IS_AT_MOST);
        ORDERED_CASES(CALC_POW, formula_pow);
        ORDERED_CASES(CALC_ATAN2, formula_atan2);
        ORDERED_CASES(CALC_THEN, choose_then);
        ORDERED_CASES(CALC_ELSE, choose_else);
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
        break;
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
LANES_FN void calc_span(const NodeIo *io, const Calc *calc, Span span, StackLevel *stack, int stack_step)
{
    const Instruction *next = (const Instruction *)(io->tables + calc->code);
    float accumulator[CALC_LANES] = {0}, operand[CALC_LANES] = {0};
    for (int channel = 0; channel < io->dst.shape.channels; channel++) {
        for (Instruction instruction; (instruction = *next++).op != CALC_END;) {
            if (instruction.pushes)
                lanes_copy(stack->lanes, accumulator);
            stack += (instruction.pushes - (instruction.source == FROM_STACK)) * stack_step;
            if (instruction.source != FROM_NOWHERE)
                lanes_fetch(operand, instruction, io, span, stack);
            lanes_apply(instruction.op, accumulator, operand);
            if (instruction.scales)
                EACH_LANE (i)
                    accumulator[i] *= instruction.scale;
            if (instruction.offsets)
                EACH_LANE (i)
                    accumulator[i] += instruction.offset;
        }
        lanes_store(accumulator, io->dst, channel, span);
    }
}

#endif
