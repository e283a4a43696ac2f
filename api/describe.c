/* /v1/ops: the tables of operations and of /v1/filter's options as JSON. */
#include "api/describe.h"

#include "api/options.h"
#include "api/param_json.h"
#include "api/value.h"

static const char *const type_names[] = {
    [PARAM_INT] = "int",           [PARAM_ODD] = "odd",   [PARAM_REAL] = "real",
    [PARAM_CHOICE] = "choice",     [PARAM_SIZE] = "size", [PARAM_COLOR] = "color",
    [PARAM_LIST] = "list",         [PARAM_PART] = "part", [PARAM_RANGE] = "range",
    [PARAM_LAYOUT] = "layout",     [PARAM_NAME] = "name", [PARAM_TUPLE] = "tuple",
    [PARAM_FORMULAS] = "formulas", [PARAM_TEXT] = "text",

};

static json_t *describe_param(const Param *param)
{
    bool has_range = param->type != PARAM_CHOICE && param->type != PARAM_FORMULAS &&
                     param->type != PARAM_COLOR && !param_is_text(param);
    return json_pack("{ss ss sb so* so* so* ss* ss* ss*}", "name", param->name, "type",
                     type_names[param->type], "required", param->required, "min",
                     has_range ? plain_number(param->min) : NULL, "max",
                     has_range ? plain_number(param->max) : NULL, "choices", param_choices(param), "default",
                     param->preset, "example", param->example, "help", param->help);
}

static json_t *describe_op(const OpFamily *family, const Op *op)
{
    json_t *params = json_array();
    for (const Param *param = op->params; param && param->name; param++)
        json_array_append_new(params, describe_param(param));
    json_t *depths = json_array();
    for (int sample = SAMPLE_U8; sample <= (int)op->depths; sample++)
        json_array_append_new(depths, json_integer(8 << sample));
    return json_pack("{ss ss ss so so}", "name", op->name, "family", family->name, "summary", op->summary,
                     "depths", depths, "params", params);
}

static json_t *describe_options(void)
{
    json_t *options = json_array();
    OptionList list = options_of_route(ROUTE_FILTER);
    for (int i = 0; list.params[i].name; i++) {
        json_t *option = describe_param(&list.params[i]);
        if (list.formats[i].names[0])
            json_object_set_new(option, "formats", param_choices(&(Param){.choices = list.formats[i].names}));
        json_array_append_new(options, option);
    }
    return options;
}

char *describe_ops(void)
{
    json_t *ops = json_array();
    for (const OpFamily *family = op_families; family->name; family++)
        for (const Op *op = family->ops; op->name; op++)
            json_array_append_new(ops, describe_op(family, op));
    return document_text(json_pack("{so so}", "ops", ops, "options", describe_options()));
}
