#include "api/step_reader.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

#include "api/base64url.h"
#include "kernels/ops/formula.h"

const Op *step_find_op(Bytes name)
{
    for (const OpFamily *family = op_families; family->name; family++)
        for (const Op *op = family->ops; op->name; op++)
            if (word_is(name, op->name))
                return op;
    return NULL;
}

static Status refuse_name(Bytes name, Error *err)
{
    Guess guess = {name};
    for (const OpFamily *family = op_families; family->name; family++)
        for (const Op *op = family->ops; op->name; op++)
            guess_consider(&guess, op->name);
    return error_set(err, STATUS_BAD_PIPELINE, "unknown step %s%s; GET /v1/ops lists the steps",
                     word_quote(name).text, guess_phrase(&guess).text);
}

Status step_begin(StepReader *reader, Request *request, Bytes name, Error *err)
{
    *reader = (StepReader){.request = request};
    const Op *op = step_find_op(name);
    if (!op)
        return refuse_name(name, err);
    if (request->step_count == PLAN_MAX_STEPS)
        return error_set(err, STATUS_BAD_PIPELINE,
                         "a pipeline holds at most %d steps; send %s and the rest in a second request",
                         PLAN_MAX_STEPS, op->name);
    reader->step = &request->steps[request->step_count];
    *reader->step = (Step){.op = op};
    return STATUS_OK;
}

static Value *value_of(const StepReader *reader, const Param *param)
{
    return &reader->step->args[param - reader->step->op->params];
}

static Status append_to_list(StepReader *reader, const Param *param, Value *value, Error *err)
{
    if (value->list_count == OP_MAX_LIST)
        return error_set(err, STATUS_BAD_PIPELINE, "%s holds at most %d numbers", param->name, OP_MAX_LIST);
    if (!value->list && !(value->list = malloc(OP_MAX_LIST * sizeof *value->list)))
        return error_set(err, STATUS_BUSY, "no memory is free for %s", param->name);
    value->list[value->list_count++] = value->number;
    reader->open_list = param;
    return STATUS_OK;
}

static Status append_formulas(StepReader *reader, const Param *param, Value *value, Bytes text, Error *err)
{
    if (!value->formulas && !(value->formulas = calloc(1, sizeof *value->formulas)))
        return error_set(err, STATUS_BUSY, "no memory is free for %s", param->name);
    reader->open_list = param;
    return formulas_add(value->formulas, text, err);
}

static Status set_exactly(StepReader *reader, const Param *param, Bytes text, Error *err)
{
    Value *value = value_of(reader, param);
    if (!value_parse(param, text, value))
        return value_refuse(param, text, STATUS_BAD_PIPELINE, err);
    if (param->type == PARAM_LIST)
        return append_to_list(reader, param, value, err);
    if (param->type == PARAM_FORMULAS)
        return append_formulas(reader, param, value, text, err);
    if (param_is_text(param) && !(value->text = strndup((const char *)text.data, text.size)))
        return error_set(err, STATUS_BUSY, "no memory is free for %s", param->name);
    return STATUS_OK;
}

/* Drops a first parenthesis and the last, if the one closes the other. */
static Bytes unwrap(Bytes text)
{
    size_t end = 0, depth = 0;
    if (!text.size || text.data[0] != '(')
        return text;
    do
        depth += (text.data[end] == '(') - (text.data[end] == ')');
    while (++end < text.size && depth);
    return end == text.size && !depth ? (Bytes){text.data + 1, text.size - 2} : text;
}

static Status set_item(StepReader *reader, const Param *param, Bytes text, Error *err)
{
    text = word_trim(text);
    return set_exactly(reader, param, param->type == PARAM_TEXT ? unwrap(text) : text, err);
}

/* A preset or a JSON string may hold a whole list, commas included. */
static Status set_value(StepReader *reader, const Param *param, Bytes text, Error *err)
{
    Status status = STATUS_OK;
    Bytes item = text;
    for (bool more = true; more && !status;) {
        more = param->type == PARAM_LIST && word_cut(&text, ',', &item);
        status = set_item(reader, param, item, err);
    }
    return status;
}

Status step_add_positional(StepReader *reader, Bytes text, Error *err)
{
    const Param *params = reader->step->op->params;
    if (reader->open_list)
        return set_item(reader, reader->open_list, text, err);
    for (const Param *param = params; param && param->name; param++) {
        if (!value_of(reader, param)->given)
            return set_item(reader, param, text, err);
        if (param->type == PARAM_LIST)
            return error_set(
                err, STATUS_BAD_PIPELINE,
                "%s needs a name: the numbers of %s stand together, and the rest of %s go by name",
                word_quote(text).text, param->name, params_names(params).text);
    }
    return error_set(err, STATUS_BAD_PIPELINE, "%s is one argument too many: it takes %s",
                     word_quote(text).text, params ? params_names(params).text : "none");
}

static Status refuse_repeat(const char *name, Error *err)
{
    return error_set(err, STATUS_BAD_PIPELINE, "%s is given twice; keep one", name);
}

/* The size that `name` is a side of, or NULL. */
static const Param *size_with_side(const Op *op, Bytes name)
{
    if (word_is(name, "width") || word_is(name, "height"))
        for (const Param *param = op->params; param && param->name; param++)
            if (param->type == PARAM_SIZE)
                return param;
    return NULL;
}

static Status set_side(StepReader *reader, const Param *size, bool is_width, Bytes text, Error *err)
{
    Param param = {
        .name = is_width ? "width" : "height", .type = PARAM_INT, .min = size->min, .max = size->max};
    Value *value = value_of(reader, size), parsed = {0};
    int *side = is_width ? &value->width : &value->height;
    if (value->given && !reader->size_by_sides)
        return refuse_repeat(size->name, err);
    if (*side)
        return refuse_repeat(param.name, err);
    if (!value_parse(&param, word_trim(text), &parsed))
        return value_refuse(&param, text, STATUS_BAD_PIPELINE, err);
    *side = (int)parsed.number;
    value->given = reader->size_by_sides = true;
    return STATUS_OK;
}

/* The text that `name` gives in base64url, or NULL. */
static const Param *text_in_base64(const Op *op, Bytes name)
{
    if (name.size < 2 || memcmp(name.data + name.size - 2, "64", 2) != 0)
        return NULL;
    const Param *param = params_find(op->params, (Bytes){name.data, name.size - 2});
    return param && param->type == PARAM_TEXT ? param : NULL;
}

static Status set_from_base64(StepReader *reader, const Param *param, Bytes digits, Error *err)
{
    if (value_of(reader, param)->given)
        return refuse_repeat(param->name, err);
    g_autofree uint8_t *decoded = g_try_malloc(digits.size + 1);
    if (!decoded)
        return error_set(err, STATUS_BUSY, "no memory is free for %s", param->name);
    Bytes text = {decoded};
    if (base64url_decode(word_trim(digits), decoded, digits.size, &text.size))
        return set_exactly(reader, param, text, err);
    return error_set(err, STATUS_BAD_PIPELINE, "%s64 must be base64url, with - and _ for + and /, not %s",
                     param->name, word_quote(digits).text);
}

bool step_takes(const StepReader *reader, Bytes name)
{
    return params_find(reader->step->op->params, name) || size_with_side(reader->step->op, name) ||
           text_in_base64(reader->step->op, name);
}

Status step_add_named(StepReader *reader, Bytes name, Bytes text, Error *err)
{
    const Op *op = reader->step->op;
    const Param *param = params_find(op->params, name), *size = size_with_side(op, name);
    reader->open_list = NULL;
    if (param)
        return value_of(reader, param)->given ? refuse_repeat(param->name, err)
                                              : set_value(reader, param, text, err);
    if (size)
        return set_side(reader, size, word_is(name, "width"), text, err);
    if (text_in_base64(op, name))
        return set_from_base64(reader, text_in_base64(op, name), text, err);
    Guess guess = params_guess(op->params, name);
    return error_set(err, STATUS_BAD_PIPELINE, "unknown argument %s%s: it takes %s", word_quote(name).text,
                     guess_phrase(&guess).text, op->params ? params_names(op->params).text : "none");
}

static Status refuse_missing(const Op *op, const Param *missing, Error *err)
{
    Phrase usage = {""};
    for (const Param *param = op->params; param->name; param++)
        if (param->required && param->example)
            phrase_add(&usage, "%s%s", usage.text[0] ? "," : "", param->example);
    return error_set(err, STATUS_BAD_PIPELINE, "%s is missing: give %s, as in %s:%s", missing->name,
                     value_allowed(missing).text, op->name, usage.text);
}

static Status complete(StepReader *reader, Error *err)
{
    const Op *op = reader->step->op;
    for (const Param *param = op->params; param && param->name; param++) {
        if (value_of(reader, param)->given)
            continue;
        if (param->required)
            return refuse_missing(op, param, err);
        if (param->preset && set_value(reader, param, word_of(param->preset), err))
            return err->status;
    }
    return op->check ? op->check(reader->step->args, err) : STATUS_OK;
}

Status step_end(StepReader *reader, Status status, Error *err)
{
    if (!status)
        status = complete(reader, err);
    if (!status) {
        reader->request->step_count++;
        return STATUS_OK;
    }
    int number = reader->request->step_count + 1;
    Error cause = *err;
    if (reader->step)
        error_set(err, status, "%s: %s", reader->step->op->name, cause.detail);
    else
        error_set(err, status, "step %d: %s", number, cause.detail);
    err->step = number;
    return status;
}
