/* Code for a machine with an accumulator, an operand and a stack. kernels/ops/formula.c writes it, and
 * interpreter.h runs it. */
#ifndef KERNELS_PASSES_FORMULA_INSTRUCTION_H
#define KERNELS_PASSES_FORMULA_INSTRUCTION_H

#include "kernels/core/image.h"

/* What becomes of the accumulator `a`, given the operand `b`. */
typedef enum {
    CALC_TAKE, /* b */
    CALC_ADD,
    CALC_MULTIPLY,
    CALC_MIN,
    CALC_MAX,
    CALC_EQUAL,
    CALC_UNEQUAL,
    CALC_HYPOT,
    CALC_SUBTRACT, /* From here on, the order of a and b matters. */
    CALC_DIVIDE,
    CALC_LESS,
    CALC_AT_MOST,
    CALC_POW,
    CALC_ATAN2,
    CALC_THEN, /* if(a, b, c) is (a THEN b) ELSE c */
    CALC_ELSE,
    CALC_KEEP, /* a; from here on, `b` plays no part */
    CALC_SQUARE,
    CALC_ABS,
    CALC_SQRT,
    CALC_FLOOR,
    CALC_ROUND,
    CALC_EXP,
    CALC_LOG,
    CALC_SIN,
    CALC_COS,
    CALC_END, /* `a` is this channel's result, and the next channel's code follows */
} CalcOp;

/* Added to an op whose order matters, it exchanges a and b. */
enum { CALC_REVERSED = 32 };

/* FROM_NOWHERE leaves the operand as it is. The last two are only in a parsed formula; planning makes numbers
 * of them. */
typedef enum {
    FROM_NOWHERE,
    FROM_NUMBER,
    FROM_IMAGE,
    FROM_STACK,
    FROM_COLUMN,
    FROM_ROW,
    FROM_WIDTH,
    FROM_HEIGHT
} CalcSource;

/* Its parts happen in this order: push, fetch, the op, scale, offset. The last two spare most of a formula's
 * numbers an instruction of their own. The alignment lets a GPU read one at once. */
typedef struct __attribute__((aligned(16))) {
    uint32_t op : 8, source : 4;
    uint32_t image : 4, channel : 4; /* `image` indexes the node's inputs */
    uint32_t pushes : 1, scales : 1, offsets : 1;
    float number, scale, offset;
} Instruction;

/* The deeper side of each operation is worked out first, so a stack of n needs 2^(n + 1) - 1 operations. */
enum { CALC_MAX_STACK = 8 };

typedef struct {
    uint32_t code; /* offset of the Instructions */
    int length;
    int stack_depth;
    bool is_flat; /* all samples are treated alike, so one channel's code serves for whole rows */
} Calc;

#endif
