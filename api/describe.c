#include "api/describe.h"

#include <math.h>

#include "api/options.h"

__asm__(".pushsection .rodata\n.global openapi_json\nopenapi_json: .incbin \"api/openapi.json\"\n.byte "
        "0\n.popsection");

json_t *plain_number(double number)
{
    return number == floor(number) && fabs(number) < 0x1p53 ? json_integer((json_int_t)number)
                                                            : json_real(number);
}

json_t *param_choices(const Param *param)
{
    json_t *choices = param->choices ? json_array() : NULL;
    for (int i = 0; choices && param->choices[i]; i++)
        json_array_append_new(choices, json_string(param->choices[i]));
    return choices;
}

char *document_text(json_t *document)
{
    char *json = json_dumps(document, JSON_INDENT(1) | JSON_REAL_PRECISION(15)), *text = NULL;
    if (json && asprintf(&text, "%s\n", json) < 0)
        text = NULL;
    free(json);
    json_decref(document);
    return text;
}

static json_t *describe_param(const Param *param)
{
    bool has_range = value_types[param->type].has_range;
    return json_pack("{ss ss sb so* so* so* ss* ss* ss*}", "name", param->name, "type",
                     value_types[param->type].name, "required", param->required, "min",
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
