#include "api/names.h"

#include <string.h>

#include "kernels/ops/formula.h"

Status names_blame(const Name *name, Error *err)
{
    Error cause = *err;
    error_set(err, cause.status, "%s: %s", name->op, cause.detail);
    err->step = name->step;
    err->result = name->result;
    return err->status;
}

static bool is_in_sight(const Name *given, const Name *use)
{
    return (!given->result || given->result == use->result) && given->step < use->step;
}

Phrase names_before(const Request *request, const Name *use)
{
    Phrase known = {""};
    for (const Name *given = request->names; given < request->names + request->name_count; given++)
        if (is_in_sight(given, use))
            phrase_add(&known, ", %s", given->name);
    return known;
}

/* Its place in the table, or -1. */
static int find(const Request *request, const Name *use)
{
    for (int i = 0; i < request->name_count; i++)
        if (is_in_sight(&request->names[i], use) && !strcmp(request->names[i].name, use->name))
            return REQUEST_MAX_FILES + i;
    for (int i = 0; i < request->part_count; i++)
        if (!strcmp(request->parts[i].name, use->name))
            return 1 + i;
    return strcmp(use->name, "image") ? -1 : 0;
}

static Status give(Request *request, const Name *name, int *place, Error *err)
{
    if (find(request, name) >= 0 || formula_reserves(name->name))
        return error_set(err, STATUS_BAD_PIPELINE,
                         "the name '%s' is taken, by an image or by formulas; choose another", name->name);
    if (request->name_count == REQUEST_MAX_NAMES)
        return error_set(err, STATUS_BAD_PIPELINE, "a request may give %d names, and '%s' is one more",
                         REQUEST_MAX_NAMES, name->name);
    *place = REQUEST_MAX_FILES + request->name_count;
    request->names[request->name_count++] = *name;
    return STATUS_OK;
}

static Status use(Request *request, const Name *name, int *place, Error *err)
{
    if ((*place = find(request, name)) >= 0)
        return STATUS_OK;
    if (request->part_count == REQUEST_MAX_PARTS)
        return error_set(err, STATUS_BAD_PIPELINE,
                         "the steps may name at most %d different form parts and assets, and %s is one more",
                         REQUEST_MAX_PARTS, word_quote(word_of(name->name)).text);
    request->parts[request->part_count] = *name;
    *place = ++request->part_count;
    return STATUS_OK;
}

static Status resolve(Request *request, Name name, ParamType type, int *place, unsigned *files_named,
                      Error *err)
{
    if ((type == PARAM_NAME ? give : use)(request, &name, place, err))
        return names_blame(&name, err);
    *files_named |= *place < REQUEST_MAX_FILES ? 1U << *place : 0;
    if (*place && *place < REQUEST_MAX_FILES)
        request->parts[*place - 1].is_numbers |= name.is_numbers;
    return STATUS_OK;
}

static Status resolve_steps(Request *request, Step *steps, int count, int result, unsigned *files_named,
                            Error *err)
{
    for (int at = 0; at < count; at++) {
        const Op *op = steps[at].op;
        for (int i = 0; op->params && op->params[i].name; i++) {
            Value *value = &steps[at].args[i];
            ParamType type = op->params[i].type;
            Name name = {value->text, op->name, (result ? request->step_count : 0) + at + 1, result,
                         op->names_numbers};
            if (value->given && (type == PARAM_NAME || type == PARAM_PART) &&
                resolve(request, name, type, &value->part, files_named, err))
                return err->status;
            for (int n = 0; value->formulas && n < value->formulas->name_count; n++) {
                name.name = value->formulas->names[n];
                if (resolve(request, name, PARAM_PART, &value->formulas->parts[n], files_named, err))
                    return err->status;
            }
        }
    }
    return STATUS_OK;
}

Status names_resolve(Request *request, Error *err)
{
    unsigned shared = 0;
    request->part_count = request->name_count = 0;
    Status status = resolve_steps(request, request->steps, request->step_count, 0, &shared, err);
    for (int i = 0; i < request->output_count && !status; i++) {
        Output *output = &request->outputs[i];
        output->files_named = shared;
        status = resolve_steps(request, output->steps, output->step_count, i + 1, &output->files_named, err);
    }
    return status;
}
