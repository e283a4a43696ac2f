/* Works out each channel of each pixel by the code of a formula. */
#ifndef KERNELS_PASSES_FORMULA_CALC_H
#define KERNELS_PASSES_FORMULA_CALC_H

#include "kernels/passes/formula/instruction.h"
#include "kernels/program/builder.h"

DECLARE_KERNEL(calc);

/* Fills in the kernel, the parameters and the cost. The node has its inputs and its shape, and `calc` all but
 * its stack's depth. */
EXTERN_C Status calc_append(Cursor *cursor, Node node, Calc calc, Error *err);

/* The same numbers as floats. */
EXTERN_C Status calc_append_floats(Cursor *cursor, Error *err);

#endif
