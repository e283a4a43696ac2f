/* Plans whose images have a shape but no pixels, for tests that only look at the nodes. */
#ifndef TESTS_UNIT_PLANS_H
#define TESTS_UNIT_PLANS_H

#include "kernels/program/builder.h"

#include <stdlib.h>

/* Another image in the same program, such as a form part. */
static inline Cursor plan_beside(const Cursor *other, Shape shape)
{
    static Report no_facts[PLAN_MAX_STEPS];
    Cursor cursor = {other->program};
    cursor.facts = no_facts;
    Bytes none = {NULL, 0};
    Error err;
    if (plan_borrow(&cursor, none, shape, &err))
        abort();
    return cursor;
}

/* Starts a program for the CPU, which the caller releases. */
static inline Cursor plan_without_pixels(Program *program, Shape shape, size_t max_pixels)
{
    Cursor empty = {program};
    Error err;
    if (program_init(program, false, max_pixels, &err))
        abort();
    return plan_beside(&empty, shape);
}

#endif
