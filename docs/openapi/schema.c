#include "docs/openapi/schema.h"

#include "api/describe.h"
#include "api/value.h"

static json_t *range_schema(const char *type, const Param *param)
{
    return json_pack("{ss so so}", "type", type, "minimum", plain_number(param->min), "maximum",
                     plain_number(param->max));
}

static json_t *choice_schema(const Param *param)
{
    return json_pack("{ss so}", "type", "string", "enum", param_choices(param));
}

static json_t *odd_schema(const Param *param)
{
    json_t *schema = range_schema("integer", param);
    json_object_set_new(schema, "not", json_pack("{si}", "multipleOf", 2));
    return schema;
}

static json_t *list_schema(json_t *item)
{
    return json_pack("{ss so si si}", "type", "array", "items", item, "minItems", 1, "maxItems", OP_MAX_LIST);
}

static json_t *type_schema(const Param *param)
{
    switch (param->type) {
    case PARAM_INT:
    case PARAM_REAL: {
        json_t *number = range_schema(param->type == PARAM_INT ? "integer" : "number", param);
        return param->choices ? json_pack("{s[oo]}", "oneOf", number, choice_schema(param)) : number;
    }
    case PARAM_ODD:
        return odd_schema(param);
    case PARAM_CHOICE:
        return choice_schema(param);
    case PARAM_SIZE:
        return json_pack("{ss ss}", "type", "string", "pattern", "^([0-9]+x[0-9]*|x[0-9]+)$");
    case PARAM_COLOR:
        return json_pack("{ss ss}", "type", "string", "pattern",
                         "^#?([0-9a-fA-F]{3,4}|[0-9a-fA-F]{6}|[0-9a-fA-F]{8})$");
    case PARAM_LIST:
        return json_pack("{s[oo]}", "oneOf", list_schema(range_schema("number", param)),
                         list_schema(list_schema(range_schema("number", param))));
    case PARAM_PART:
        return json_pack("{ss si si}", "type", "string", "minLength", 1, "maxLength", VALUE_MAX_PART_NAME);
    case PARAM_NAME:
        return json_pack("{ss ss si}", "type", "string", "pattern", "^[A-Za-z][A-Za-z0-9_]*$", "maxLength",
                         VALUE_MAX_PART_NAME);
    case PARAM_TEXT:
        return json_pack("{ss so}", "type", "string", "maxLength", plain_number(param->max));
    case PARAM_FORMULAS:
        return json_pack("{s[{ss}{ss s{ss} si si}]}", "oneOf", "type", "string", "type", "array", "items",
                         "type", "string", "minItems", 1, "maxItems", 4);
    case PARAM_TUPLE:
    case PARAM_RANGE:
    case PARAM_LAYOUT:
        return json_pack("{ss}", "type", "string");
    }
    return NULL;
}

/* A preset or an example, with the JSON type that the schema gives it. */
static json_t *typed_value(const Param *param, const char *text)
{
    Value value = {0};
    Bytes rest = word_of(text), item;
    if (param->type == PARAM_LIST) {
        json_t *list = json_array();
        for (bool more = true; more;) {
            more = word_cut(&rest, ',', &item);
            value_parse(param, item, &value);
            json_array_append_new(list, plain_number(value.number));
        }
        return list;
    }
    value_parse(param, rest, &value);
    bool is_numeric = param->type == PARAM_INT || param->type == PARAM_ODD || param->type == PARAM_REAL;
    return is_numeric && value.choice < 0 ? plain_number(value.number) : json_string(text);
}

json_t *param_schema(const Param *param)
{
    json_t *schema = type_schema(param);
    if (param->help)
        json_object_set_new(schema, "description", json_string(param->help));
    if (param->preset)
        json_object_set_new(schema, "default", typed_value(param, param->preset));
    if (param->example)
        json_object_set_new(schema, "examples", json_pack("[o]", typed_value(param, param->example)));
    return schema;
}
