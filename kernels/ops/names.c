/* Naming an image, and going on from one. Both only touch the table of names, and copy no pixels. */
#include "kernels/ops/op.h"

static const Param as_params[] = {
    {.name = "name",
     .type = PARAM_NAME,
     .required = true,
     .example = "before",
     .help = "A letter, and then letters, digits or _. Later steps can use it wherever they take a part."},
    {0},
};

static Status as_plan(const Value *args, Cursor *cursor, Error *err)
{
    (void)err;
    *cursor = cursor->parts[args[0].part] = plan_branch(cursor);
    return STATUS_OK;
}

static const Param from_params[] = {
    {.name = "name",
     .type = PARAM_PART,
     .required = true,
     .example = "image",
     .help = "A name that `as` gave, a form part or an asset. `image` is the upload."},
    {0},
};

static Status from_plan(const Value *args, Cursor *cursor, Error *err)
{
    (void)err;
    Cursor named = plan_branch(&cursor->parts[args[0].part]);
    named.parts = cursor->parts;
    named.facts = cursor->facts;
    named.warnings = cursor->warnings;
    *cursor = named;
    return STATUS_OK;
}

const Op ops_names[] = {
    {"as", "Name the image as it is here, and pass it on.", as_params, as_plan, .depths = DEPTHS_ALL},
    {"from", "Go on from a named image, with its profile and resolution.", from_params, from_plan,
     .depths = DEPTHS_ALL, .mixes_depths = true},
    {0},
};
