/* Fills in one step from its name and arguments, whichever syntax they came in. */
#ifndef API_STEP_READER_H
#define API_STEP_READER_H

#include "api/request.h"

typedef struct {
    Request *request;
    Step *step;
    const Param *open_list; /* the list that a positional argument would extend */
    bool size_by_sides;     /* the size came as width= or height=, so the other side may follow */
} StepReader;

/* NULL if there is no such operation. */
const Op *step_find_op(Bytes name);

/* Each of these can leave an error, which step_end() then completes. */
Status step_begin(StepReader *reader, Request *request, Bytes name, Error *err);
Status step_add_positional(StepReader *reader, Bytes text, Error *err);
Status step_add_named(StepReader *reader, Bytes name, Bytes text, Error *err);

/* Whether step_add_named() knows the name. */
bool step_takes(const StepReader *reader, Bytes name);

/* Given STATUS_OK, applies the presets, checks the step and adds it to the request. Any failure, the given
 * one included, sets err->step and puts the step's name before the detail. */
Status step_end(StepReader *reader, Status status, Error *err);

#endif
