/* The formulas of one `calc` step, parsed into instructions that planning has yet to fit to the images. */
#ifndef KERNELS_OPS_FORMULA_H
#define KERNELS_OPS_FORMULA_H

#include "kernels/core/error.h"
#include "kernels/passes/formula/instruction.h"

enum { FORMULA_MAX_OPERATIONS = 256, FORMULA_MAX_LEVELS = 32, FORMULA_MAX_IMAGES = 8, FORMULA_MAX_NAME = 64 };

/* `if` and `clamp` each become two operations of two operands, and each formula has one operand more. */
enum { FORMULA_MAX_TERMS = 4 * FORMULA_MAX_OPERATIONS + 4 };

/* Each of those operations takes one instruction, and the first of the two may need a CALC_TAKE as well. */
enum { FORMULA_MAX_INSTRUCTIONS = 3 * FORMULA_MAX_OPERATIONS + 4 };

/* A parsed instruction's `channel` is a number from 0 to 3, or one of these. */
enum { PICK_RED = 4, PICK_ALPHA = PICK_RED + 3, PICK_BARE };

/* Start it zeroed. */
typedef struct Formulas {
    int count, ends[4]; /* of each formula's instructions */
    int operations;
    bool names_x;
    int name_count; /* An instruction's `image` is 0 for x, and counts these from 1. */
    char names[FORMULA_MAX_IMAGES][FORMULA_MAX_NAME + 1];
    int parts[FORMULA_MAX_IMAGES]; /* their indices into Cursor.parts, once the request's names are resolved
                                    */
    Instruction code[FORMULA_MAX_INSTRUCTIONS];
} Formulas;

/* Adds a formula, or several with commas between them. */
Status formulas_add(Formulas *formulas, Bytes text, Error *err);

/* Whether the word has a meaning of its own in a formula, so that no image can have it for a name. */
bool formula_reserves(const char *word);

#endif
