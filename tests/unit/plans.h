/* Plans whose images have a shape but no pixels, for tests that only look at the nodes. */
#ifndef TESTS_UNIT_PLANS_H
#define TESTS_UNIT_PLANS_H

#include "api/names.h"
#include "kernels/program/builder.h"

#include <stdlib.h>

/* Another image in the same program, such as a form part. */
static inline Cursor plan_beside(const Cursor *other, Shape shape)
{
    static Fact no_facts[PLAN_MAX_STEPS];
    Cursor cursor = {other->program};
    cursor.facts = no_facts;
    Bytes none = {NULL, 0};
    Error err;
    if (plan_borrow(&cursor, none, shape, &err))
        abort();
    return cursor;
}

/* Plans the request's shared steps, with `part` for every form part that they name. */
static inline Status plan_steps(Request *request, Cursor *cursor, const Cursor *part, Error *err)
{
    static Cursor named[REQUEST_MAX_FILES + REQUEST_MAX_NAMES];
    if (names_resolve(request, err))
        return err->status;
    named[0] = plan_branch(cursor);
    if (request->outputs[0].files_named & 1)
        *cursor = named[0];
    for (int i = 1; i <= request->part_count; i++)
        named[i] = *part;
    cursor->parts = named;
    return steps_plan(request->steps, request->step_count, cursor, err);
}

/* Starts a program for the CPU, which the caller releases. */
static inline Cursor plan_without_pixels(Program *program, Shape shape, size_t max_pixels)
{
    Cursor empty = {program};
    Error err;
    Limits limits = {max_pixels, 90e9};
    if (program_init(program, false, &limits, &err))
        abort();
    return plan_beside(&empty, shape);
}

#endif
