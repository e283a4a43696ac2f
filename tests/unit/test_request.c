/* The values that paths, queries and JSON leave in a Request, and what the tables must hold to. */
#include <string.h>

#include "api/names.h"
#include "api/options.h"
#include "api/outputs.h"
#include "api/request_json.h"
#include "api/request_path.h"
#include "tests/unit/check.h"

static Request request;
static Error err;

/* From a copy of just its size, so that the sanitizer sees a read past the end. */
static Status parse_bytes(Bytes text, bool is_json)
{
    request_release(&request);
    request_init(&request, ROUTE_FILTER);
    uint8_t *copy = memcpy(malloc(max_size(text.size, 1)), text.data, text.size);
    Status status =
        (is_json ? request_parse_json : request_parse_path)(&request, (Bytes){copy, text.size}, &err);
    free(copy);
    return status;
}

static void accepts(const char *text)
{
    CHECK(!parse_bytes(word_of(text), text[0] == '['), "%s: %s", text, err.detail);
}

static const Value *argument(int step, const char *name)
{
    const Param *params = request.steps[step].op->params, *param = params_find(params, word_of(name));
    CHECK(param, "no parameter %s", name);
    return &request.steps[step].args[param - params];
}

static void test_values(void)
{
    accepts("/Sharpen:1.5e0/crop:w=7,1,2,3/threshold:OTSU/threshold:9/");
    CHECK(request.step_count == 4, "%d steps", request.step_count);
    CHECK(argument(0, "sigma")->number == 1.5 && argument(0, "amount")->number == 1, "a preset");
    CHECK(argument(1, "y")->number == 2 && argument(1, "w")->number == 7 && argument(1, "h")->number == 3,
          "positions fill the gaps");
    CHECK(argument(2, "level")->choice == 0 && argument(3, "level")->choice == -1, "a word or a number");

    accepts("resize:x48/resize:width=5,height=6/flatten:#1aF/pad:9X9,color=01020304");
    CHECK(argument(0, "size")->width == 0 && argument(0, "size")->height == 48, "one side");
    CHECK(argument(1, "size")->width == 5 && argument(1, "size")->height == 6, "sides by name");
    CHECK(!memcmp(argument(2, "color")->color, "\x11\xaa\xff\xff", 4), "a short colour");
    CHECK(!memcmp(argument(3, "color")->color, "\1\2\3\4", 4), "a long colour");

    accepts("[{\"op\": \"blur\", \"sigma\": 0.30000000000000004}]");
    CHECK(argument(0, "sigma")->number == 0.1 + 0.2, "every digit survives");
}

static void test_lists_and_parts(void)
{
    accepts("conv:1,2,3,4,5,6,7,8,9/conv:9,8,7,6,5,4,3,2,-1,offset=4");
    for (int step = 0; step < 2; step++) {
        const Value *list = &request.steps[step].args[0];
        CHECK(list->list_count == 9 && list->list[8] == (step ? -1 : 9), "the list of step %d", step);
    }
    accepts("overlay:a/overlay:A/overlay:a");
    CHECK(!names_resolve(&request, &err) && request.part_count == 2 && !strcmp(request.parts[1].name, "A"),
          "%d parts", request.part_count);
    CHECK(argument(1, "part")->part == 2 && argument(2, "part")->part == 1, "parts are shared by name");
    accepts("overlay:a(1,b=2/3)/overlay:c(/invert");
    CHECK(request.step_count == 3 && !strcmp(argument(0, "part")->text, "a(1,b=2/3)") &&
              !strcmp(argument(1, "part")->text, "c("),
          "only parentheses that close hold an argument together");
}

static Value option(Option which)
{
    return option_value(&request, request.outputs, which);
}

static void test_options(void)
{
    accepts("");
    CHECK(option(OPTION_FORMAT).choice == 0 && option(OPTION_QUALITY).number == 85 &&
              !option(OPTION_DEPTH).given,
          "the defaults");
    CHECK(!outputs_parse_argument(&request, word_of("quality"), word_of("7"), &err), "%s", err.detail);
    CHECK(options_check(&request, &err) == STATUS_BAD_REQUEST, "quality alone would do nothing");
    CHECK(!outputs_parse_argument(&request, word_of("Format"), word_of("JPG"), &err), "%s", err.detail);
    CHECK(!options_check(&request, &err) && option(OPTION_FORMAT).choice == 1 &&
              option(OPTION_QUALITY).number == 7,
          "JPEG");
    CHECK(outputs_parse_argument(&request, word_of("depth"), (Bytes){0}, &err), "a bare key");
    request_init(&request, ROUTE_BLOBS);
    CHECK(option(OPTION_MIN_AREA).number == 1 && option(OPTION_LIMIT).number == 1000,
          "the defaults of blobs");
}

/* The example in a "missing" error must work, and every name must be one that the parser can match. */
static void test_table(const Op *op)
{
    Phrase step = {""};
    phrase_add(&step, "%s", op->name);
    for (const Param *param = op->params; param && param->name; param++) {
        CHECK(param - op->params < OP_MAX_PARAMS && params_find(op->params, word_of(param->name)) == param,
              "%s: %s", op->name, param->name);
        CHECK(!param->required || param->example, "%s: %s has no example", op->name, param->name);
        if (param->required)
            phrase_add(&step, "%c%s", strchr(step.text, ':') ? ',' : ':', param->example);
    }
    accepts(step.text);
    CHECK(request.steps[0].op == op, "%s is listed twice", op->name);
}

static void test_damaged_text(Random *random, const char *sound)
{
    static const char stray[] = "/:,=x.-e0[]{}\"#\xff\xe2 ";
    for (int round = 0; round < 20000; round++) {
        uint8_t text[256];
        int size = (int)strlen(sound);
        memcpy(text, sound, size + 1);
        for (int edits = random_between(random, 1, 3); edits; edits--)
            text[random_between(random, 0, size - 1)] = stray[random_between(random, 0, sizeof stray - 1)];
        Status status =
            parse_bytes((Bytes){text, round % 4 ? size : random_between(random, 0, size)}, sound[0] == '[');
        CHECK(!status || (status == STATUS_BAD_PIPELINE && strlen(err.detail) < sizeof err.detail - 1), "%s",
              text);
    }
}

int main(void)
{
    test_values();
    test_lists_and_parts();
    test_options();
    for (const OpFamily *family = op_families; family->name; family++)
        for (const Op *op = family->ops; op->name; op++)
            test_table(op);
    Random random = random_start();
    test_damaged_text(&random, "conv:1,2,1,2,4,2,1,2,1,divisor=4/pad:9x9,color=fff/overlay:a,at=se/blur:2");
    test_damaged_text(
        &random,
        "[{\"op\":\"conv\",\"kernel\":[[1,2,1],[0,0,0],[1,2,1]]},{\"op\":\"fit\",\"width\":9,\"height\":9}]");
    request_release(&request);
    return 0;
}
