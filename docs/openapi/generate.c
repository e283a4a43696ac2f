/* Prints api/openapi.json, for `make openapi`. frame.json holds what no table knows, and this adds the image
 * routes, the steps and the errors from the tables that the server itself uses. */
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "api/describe.h"
#include "api/options.h"
#include "api/reply.h"
#include "api/version.h"
#include "docs/openapi/schema.h"

/* The frame has a response named after each route. */
static const char *const summaries[ROUTE_COUNT] = {
    [ROUTE_FILTER] = "Filter or convert an image",
    [ROUTE_STATS] = "Measure each channel, and their covariance",
    [ROUTE_BLOBS] = "Find connected regions",
    [ROUTE_HOG] = "Compute HOG features",
    [ROUTE_MULTI] = "Make several results from one upload",
    [ROUTE_INFO] = "Describe a file without decoding it",
};

typedef struct {
    const char *status, *name, *description;
    const char *header; /* one that always comes with it */
} Refusal;

static const Refusal refusals[] = {
    {"400", "BadRequest", "A bad pipeline, query or form, or no image."},
    {"401", "Unauthorized", "The token is missing or wrong, or a signed link is wrong or has expired.",
     "WWW-Authenticate"},
    {"404", "NotFound", "No such preset, source or key."},
    {"408", "Timeout", "The upload did not arrive in time."},
    {"413", "TooLarge", "The body, the image or the work is over a limit."},
    {"415", "UnknownFormat", "The body is in no known image format."},
    {"422", "Unprocessable", "The image is damaged, or a step cannot apply to it."},
    {"500", "Fault", "The server's own fault."},
    {"502", "BadOrigin", "The source could not be read."},
    {"503", "Unavailable", "Full, warming up or draining: try again.", "Retry-After"},
    {"504", "OriginTimeout", "The source did not send the file in time."},
    {0},
};

static json_t *reference(const char *section, const char *name)
{
    return json_pack("{ss+++}", "$ref", "#/components/", section, "/", name);
}

/* For an operationId or a schema's name. */
static Phrase capitalised(const char *word, const char *suffix)
{
    Phrase phrase = {""};
    phrase_add(&phrase, "%c%s%s", toupper(word[0]), word + 1, suffix);
    return phrase;
}

/* `suffix` tells the route's paths apart. */
static json_t *operation(Route route, const char *method, const char *suffix)
{
    json_t *responses = json_pack("{so}", "200", reference("responses", route_names[route]));
    for (const Refusal *refusal = refusals; refusal->status; refusal++)
        json_object_set_new(responses, refusal->status, reference("responses", refusal->name));
    json_t *made =
        json_pack("{ss+ s[s] ss so}", "operationId", method, capitalised(route_names[route], suffix).text,
                  "tags", "images", "summary", summaries[route], "responses", responses);
    if (!strcmp(method, "get"))
        json_object_set_new(responses, "304", reference("responses", "Unchanged"));
    else
        json_object_set_new(made, "requestBody",
                            reference("requestBodies", route == ROUTE_MULTI ? "MultiUpload" : "Upload"));
    return made;
}

static const char *path_description(Route route, bool has_steps)
{
    if (route == ROUTE_INFO)
        return "Reads only the header, and is not held to --max-megapixels.";
    return has_steps ? "With steps in the path." : "With no steps, or those of the form field `pipeline`.";
}

static json_t *option_description(const Param *option, const char *const *formats)
{
    Param takers = {.type = PARAM_CHOICE, .choices = formats};
    return formats[0] ? json_sprintf("%s For %s.", option->help, value_allowed(&takers).text)
                      : json_string(option->help);
}

static json_t *image_path(Route route, bool has_steps)
{
    json_t *parameters = json_pack("[o*o*o]", has_steps ? reference("parameters", "Steps") : NULL,
                                   route == ROUTE_MULTI ? reference("parameters", "Results") : NULL,
                                   reference("parameters", "RequestId"));
    OptionList options = options_of_route(route);
    for (const Param *option = options.params; option->name; option++)
        json_array_append_new(
            parameters, json_pack("{ss ss so so}", "name", option->name, "in", "query", "description",
                                  option_description(option, options.formats[option - options.params].names),
                                  "schema", param_schema(option)));
    const char *suffix = has_steps ? "Steps" : "";
    json_t *get = operation(route, "get", suffix);
    json_object_set_new(get, "parameters",
                        json_pack("[oo]", reference("parameters", "Src"), reference("parameters", "Src64")));
    return json_pack("{ss so so so so}", "description", path_description(route, has_steps), "parameters",
                     parameters, "get", get, "post", operation(route, "post", suffix), "put",
                     operation(route, "put", suffix));
}

static void add_preset_paths(json_t *paths)
{
    json_object_set_new(paths, "/v1/preset/{preset}",
                        json_pack("{s[o] so so}", "parameters", reference("parameters", "Preset"), "post",
                                  operation(ROUTE_FILTER, "post", "Preset"), "put",
                                  operation(ROUTE_FILTER, "put", "Preset")));
    json_object_set_new(paths, "/v1/preset/{preset}/{file}",
                        json_pack("{s[oo] so}", "parameters", reference("parameters", "Preset"),
                                  reference("parameters", "File"), "get",
                                  operation(ROUTE_FILTER, "get", "Preset")));
}

static json_t *image_paths(void)
{
    json_t *paths = json_object();
    for (Route route = 0; route < ROUTE_COUNT; route++)
        for (int has_steps = route != ROUTE_INFO; has_steps >= 0; has_steps--) {
            Phrase path = {""};
            phrase_add(&path, "/v1/%s%s", route_names[route], has_steps ? "/{steps}" : "");
            json_object_set_new(paths, path.text, image_path(route, has_steps));
        }
    add_preset_paths(paths);
    return paths;
}

static json_t *refusal_response(const Refusal *refusal)
{
    json_t *headers = json_pack("{so}", "X-Request-Id", reference("headers", "X-Request-Id"));
    if (refusal->header)
        json_object_set_new(headers, refusal->header,
                            json_pack("{sb s{ss}}", "required", true, "schema", "type", "string"));
    return json_pack("{ss so s{s{so}}}", "description", refusal->description, "headers", headers, "content",
                     "application/problem+json", "schema", reference("schemas", "Problem"));
}

static json_t *problem_codes(void)
{
    json_t *codes = json_array();
    for (Status status = STATUS_OK + 1; status < STATUS_CANCELLED; status++)
        json_array_append_new(codes, json_string(reply_problem_kind(status).code));
    return codes;
}

/* A size may come as `width` and `height` instead. */
static void add_sides(json_t *schema, const Param *size)
{
    json_t *ways = json_pack("[{s[s]}]", "required", size->name);
    for (const char *const *side = (const char *const[]){"width", "height", NULL}; *side; side++) {
        Param param = {.name = *side,
                       .type = PARAM_INT,
                       .min = size->min,
                       .max = size->max,
                       .help = "One side, in place of WxH."};
        json_object_set_new(json_object_get(schema, "properties"), *side, param_schema(&param));
        json_array_append_new(ways, json_pack("{s[s]}", "required", *side));
    }
    if (size->required)
        json_object_set(schema, "anyOf", ways);
    json_decref(ways);
}

static json_t *step_schema(const Op *op)
{
    json_t *schema = json_pack("{ss ss s[s] s{s{ss ss}} sb}", "type", "object", "description", op->summary,
                               "required", "op", "properties", "op", "type", "string", "const", op->name,
                               "additionalProperties", false);
    for (const Param *param = op->params; param && param->name; param++) {
        json_object_set_new(json_object_get(schema, "properties"), param->name, param_schema(param));
        if (param->type == PARAM_SIZE)
            add_sides(schema, param);
        else if (param->required)
            json_array_append_new(json_object_get(schema, "required"), json_string(param->name));
    }
    return schema;
}

static void add_steps(json_t *schemas)
{
    json_t *steps = json_array(), *mapping = json_object();
    json_object_set_new(schemas, "Pipeline",
                        json_pack("{ss ss si so}", "type", "array", "description",
                                  "The steps in order, in place of steps in the path.", "maxItems",
                                  PLAN_MAX_STEPS, "items", reference("schemas", "Step")));
    for (const OpFamily *family = op_families; family->name; family++)
        for (const Op *op = family->ops; op->name; op++) {
            Phrase name = capitalised(op->name, "Step");
            json_t *step = reference("schemas", name.text);
            json_object_set_new(schemas, name.text, step_schema(op));
            json_object_set(mapping, op->name, json_object_get(step, "$ref"));
            json_array_append_new(steps, step);
        }
    json_object_set_new(schemas, "Step",
                        json_pack("{so s{ss so}}", "oneOf", steps, "discriminator", "propertyName", "op",
                                  "mapping", mapping));
}

/* The upload of /v1/multi is the common one with the field `outputs`, whose items take the route's options.
 */
static void add_outputs(json_t *bodies, json_t *schemas)
{
    json_t *upload = json_deep_copy(json_object_get(bodies, "Upload"));
    json_t *form = json_object_get(json_object_get(upload, "content"), "multipart/form-data");
    json_object_set_new(json_object_get(json_object_get(form, "schema"), "properties"), "outputs",
                        json_pack("{ss ss si so}", "type", "array", "description",
                                  "The results, in place of those that the query names.", "maxItems",
                                  REQUEST_MAX_OUTPUTS, "items", reference("schemas", "Output")));
    json_object_set_new(json_object_get(form, "encoding"), "outputs",
                        json_pack("{ss}", "contentType", "application/json"));
    json_object_set_new(bodies, "MultiUpload", upload);
    json_t *members = json_object_get(json_object_get(schemas, "Output"), "properties");
    OptionList options = options_of_route(ROUTE_MULTI);
    for (const Param *option = options.params; option->name; option++)
        json_object_set_new(members, option->name, param_schema(option));
}

int main(void)
{
    json_t *document = json_load_file("docs/openapi/frame.json", JSON_REJECT_DUPLICATES, NULL),
           *paths = image_paths();
    json_t *info, *service_paths, *responses, *schemas, *code;
    if (json_unpack(document, "{so so s{so so s{s{s{so}}}}}", "info", &info, "paths", &service_paths,
                    "components", "responses", &responses, "schemas", &schemas, "schemas", "Problem",
                    "properties", "code", &code)) {
        fputs("docs/openapi/frame.json is missing or malformed\n", stderr);
        return 1;
    }
    json_object_set_new(info, "version", json_string(FILTERD_VERSION));
    json_object_update(paths, service_paths);
    json_object_set_new(document, "paths", paths);
    for (const Refusal *refusal = refusals; refusal->status; refusal++)
        json_object_set_new(responses, refusal->name, refusal_response(refusal));
    json_object_set_new(code, "enum", problem_codes());
    add_steps(schemas);
    add_outputs(json_object_get(json_object_get(document, "components"), "requestBodies"), schemas);
    char *text = document_text(document);
    int failed = !text || fputs(text, stdout) == EOF || fflush(stdout);
    free(text);
    return failed;
}
