/* Every operation on both back ends and at each of its depths, with arguments drawn from its parameter table.
 * OP=name runs one alone. */
#include <math.h>
#include <stdarg.h>
#include <string.h>

#include "api/request_path.h"
#include "api/step_reader.h"
#include "api/words.h"
#include "tests/twins/twins.h"
#include "tests/unit/plans.h"

enum { ATTEMPTS = 200, NO_PARAM = -1, ALL_LEAST = -2 };

static SampleType sample; /* of the images being drawn */

typedef struct {
    char text[16384];
    size_t size;
} Path;

__attribute__((format(printf, 2, 3))) static void path_add(Path *path, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    path->size += vsnprintf(path->text + path->size, sizeof path->text - path->size, format, args);
    va_end(args);
    CHECK(path->size < sizeof path->text, "the path is too long");
}

static int choice_count(const Param *param)
{
    int count = 0;
    while (param->choices && param->choices[count])
        count++;
    return count;
}

/* A parameter's special values are its choices, then the two ends of its range. */
static int special_count(const Param *param)
{
    return choice_count(param) + (param->min < param->max ? 2 : 0);
}

/* Mostly small, since those make the most varied pictures; at most 400 either way. */
static double random_number(Random *random, const Param *param)
{
    double low = fmax(param->min, 0), share = pow(random_between(random, 0, 1000) / 1000.0, 3);
    double number = low + (fmin(param->max, 400) - low) * share;
    return -number >= param->min && random_between(random, 0, 3) == 0 ? -number : number;
}

/* A list that is no square has as many numbers as its example, each drawn near the example's. */
static bool add_list_like_example(Path *path, Random *random, const Param *param, const double *end)
{
    int count = 1;
    for (const char *at = param->example; *at; at++)
        count += *at == ',';
    if (fmod(sqrt(count), 1) == 0)
        return false;
    char *at = (char *)param->example;
    int unit =
        sample == SAMPLE_U16 && param->min == 0 ? 256 : 1; /* Levels grow with the depth; places do not. */
    for (int i = 0, chosen = random_between(random, 0, count - 1); i < count; i++, at++) {
        double number = strtod(at, &at) * unit + random_between(random, -200, 200) / 4.0;
        path_add(path, "%s%g", i ? "," : "", end && i == chosen ? *end : fmax(param->min, number));
    }
    return true;
}

static void add_list(Path *path, Random *random, const Param *param, const double *end)
{
    if (add_list_like_example(path, random, param, end))
        return;
    int side = 2 * random_between(random, 0, 7) + 1, chosen = random_between(random, 0, side * side - 1);
    for (int i = 0; i < side * side; i++)
        path_add(path, "%s%g", i ? "," : "",
                 end && i == chosen ? *end : fmax(param->min, random_between(random, -4, 9)));
}

/* `special` is an index below special_count(), or negative for a random value. */
static void add_value(Path *path, Random *random, const Param *param, int special)
{
    int choices = choice_count(param);
    if (special < 0 && choices && (param->type == PARAM_CHOICE || random_between(random, 0, 1)))
        special = random_between(random, 0, choices - 1);
    if (special >= 0 && special < choices) {
        path_add(path, "%s", param->choices[special]);
        return;
    }
    double number = special < 0 ? random_number(random, param) : special == choices ? param->min : param->max;
    static const char *const colours[] = {"fff", "0000", "8884", "20c060", "f0306080"};
    switch (param->type) {
    case PARAM_INT:
    case PARAM_ODD:
        path_add(path, "%d", (int)number | (param->type == PARAM_ODD));
        break;
    case PARAM_REAL:
        path_add(path, "%.9g", choices && sample != SAMPLE_F32 ? floor(number) : number); /* a level */
        break;
    case PARAM_SIZE: {
        int sides[2] = {(int)number, (int)random_number(random, param)}, first = random_between(random, 0, 1);
        path_add(path, "%dx%d", sides[first], sides[1 - first]);
        break;
    }
    case PARAM_COLOR:
        path_add(path, "%s", colours[random_between(random, 0, 4)]);
        break;
    case PARAM_LIST:
        add_list(path, random, param, special < 0 ? NULL : &number);
        break;
    case PARAM_NAME:
        path_add(path, "kept%zu", (size_t)path->size);
        break;
    case PARAM_TEXT:
        path_add(path, "%s", param->preset ? param->preset : param->example);
        break;
    case PARAM_FORMULAS: /* test_formulas.c draws them at random */
        path_add(path, "%s", param->example);
        break;
    case PARAM_TUPLE: /* only options have these three types */
    case PARAM_RANGE:
    case PARAM_LAYOUT:
    case PARAM_PART:
    case PARAM_CHOICE:
        path_add(path, "logo");
        break;
    }
}

/* Parameter number `pinned` takes a special value; the others are random or left out. With ALL_LEAST, each
 * whole number is its least. */
static void add_step(Path *path, Random *random, const Op *op, int pinned, int special)
{
    path_add(path, "/%s", op->name);
    char separator = ':';
    for (int i = 0; op->params && op->params[i].name; i++) {
        const Param *param = &op->params[i];
        if (i != pinned && !param->required && random_between(random, 0, 3) == 0)
            continue;
        path_add(path, "%c", separator);
        if (param->type != PARAM_LIST)
            path_add(path, "%s=", param->name);
        bool is_least = pinned == ALL_LEAST && (param->type == PARAM_INT || param->type == PARAM_SIZE);
        add_value(path, random, param, i == pinned ? special : is_least ? choice_count(param) : -1);
        separator = ',';
    }
}

/* Sides on either side of the kernels' vector, warp and tile sizes. */
static Shape random_shape(Random *random, int channels)
{
    static const int sides[] = {1, 1, 2, 3, 5, 15, 16, 17, 31, 33, 64, 65, 127, 129, 257, 513, 1031};
    int last = sizeof sides / sizeof *sides - 1;
    for (;;) {
        Shape shape = {sides[random_between(random, 0, last)], sides[random_between(random, 0, last)],
                       channels, sample};
        if (random_between(random, 0, 1))
            shape = (Shape){random_between(random, 1, shape.width + 40),
                            random_between(random, 1, shape.height + 40), channels, sample};
        if (shape_pixels(shape) <= (size_t)twins_effort(12000, 300000))
            return shape;
    }
}

/* Whether the steps are accepted, and quick enough for a test. */
static bool is_runnable(const Path *path, Shape shape, Shape part)
{
    static Request request;
    Program program;
    Error err;
    request_init(&request, ROUTE_FILTER);
    Cursor cursor = plan_without_pixels(&program, shape, twins_effort(70000, 2000000)),
           mark = plan_beside(&cursor, part);
    bool ok = request_parse_path(&request, word_of(path->text), &err) == STATUS_OK &&
              plan_steps(&request, &cursor, &mark, &err) == STATUS_OK &&
              program.work_ns < 1e6 * twins_effort(10, 100);
    program_release(&program);
    request_release(&request);
    return ok;
}

/* What follows a survey cannot be planned ahead, and so may yet be refused. */
static bool goes_on_after_survey(const Path *path)
{
    for (const char *at = path->text, *next; (next = strchr(at + 1, '/')); at = next) {
        const Op *op = step_find_op((Bytes){(const uint8_t *)at + 1, strcspn(at + 1, ":/")});
        if (op && op->survey)
            return true;
    }
    return false;
}

static int surveys_followed, surveys_refused;

static bool try_path(Random *random, const Path *path, Shape shape)
{
    Shape part_shape = random_shape(random, random_between(random, 1, 4));
    if (!is_runnable(path, shape, part_shape)) /* Arithmetic needs a part of the image's size. */
        part_shape = (Shape){shape.width, shape.height, part_shape.channels, sample};
    if (!is_runnable(path, shape, part_shape))
        return false;
    Image image = twins_image(random, shape, random_between(random, 0, PATTERN_COUNT - 1));
    Image part = twins_image(random, part_shape, random_between(random, 0, 3) ? PATTERN_NOISE : PATTERN_MASK);
    Status status = twins_compare_steps(&image, path->text, strstr(path->text, "logo") ? &part : NULL, NULL);
    bool may_be_refused = goes_on_after_survey(path);
    CHECK(status == STATUS_OK || may_be_refused, "%s was planned once and then refused", path->text);
    surveys_followed += may_be_refused && status == STATUS_OK;
    surveys_refused += status != STATUS_OK;
    twins_recycle();
    return status == STATUS_OK;
}

/* Draws arguments, and a size unless `is_dot`, until they suit each other. A random rectangle
 * seldom lies inside a dot. */
static bool try_op(Random *random, const Op *op, int channels, bool is_dot, int pinned, int special)
{
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        Path path = {.size = 0};
        add_step(&path, random, op, is_dot && attempt >= ATTEMPTS / 2 ? ALL_LEAST : pinned, special);
        if (try_path(random, &path,
                     is_dot ? (Shape){1, 1, channels, sample} : random_shape(random, channels)))
            return true;
    }
    return false;
}

/* Only a coordinate or a size far beyond a test's images may go untried. */
static bool is_out_of_reach(const Param *param, int special)
{
    int end = special - choice_count(param);
    return end >= 0 && (param->type == PARAM_INT || param->type == PARAM_SIZE) &&
           fabs(end ? param->max : param->min) >= IMAGE_MAX_SIDE - 1;
}

static bool needs_another_depth(const Op *op, int special)
{
    if (strcmp(op->name, "threshold") == 0) /* otsu, and then the two ends of the floats */
        return (sample == SAMPLE_F32) == (special == 0);
    return sample == SAMPLE_U16 && strcmp(op->name, "median") == 0 && special == 1;
}

static int extremes_run, extremes_skipped;

static void check_op(Random *random, const Op *op)
{
    for (int channels = 1; channels <= 4; channels++) {
        CHECK(try_op(random, op, channels, true, NO_PARAM, 0), "%s never ran on one pixel of %d channels",
              op->name, channels);
        for (int round = twins_effort(3, 12); round > 0; round--)
            CHECK(try_op(random, op, channels, false, NO_PARAM, 0), "%s never ran on %d channels", op->name,
                  channels);
    }
    for (int i = 0; op->params && op->params[i].name; i++) {
        for (int special = 0; special < special_count(&op->params[i]); special++) {
            bool has_run = false;
            for (int n = 0, first = random_between(random, 0, 3); n < (has_run ? twins_effort(1, 4) : 4); n++)
                has_run |= try_op(random, op, (first + n) % 4 + 1, false, i, special);
            CHECK(has_run || needs_another_depth(op, special) || is_out_of_reach(&op->params[i], special),
                  "%s: special value %d of %s never ran", op->name, special, op->params[i].name);
            extremes_run += has_run;
            extremes_skipped += !has_run;
        }
    }
}

static void check_chains(Random *random, const Op *const *ops, int op_count)
{
    for (int left = twins_effort(100, 600) >> sample; left > 0;) {
        Path path = {.size = 0};
        for (int steps = random_between(random, 2, 6); steps > 0; steps--)
            add_step(&path, random, ops[random_between(random, 0, op_count - 1)], NO_PARAM, 0);
        left -= try_path(random, &path, random_shape(random, random_between(random, 1, 4)));
    }
}

static void check_depth(Random *random, const char *only)
{
    const Op *ops[256] = {0};
    int op_count = 0;
    for (const OpFamily *family = op_families; family->name; family++) {
        for (const Op *op = family->ops; op->name; op++) {
            /* test_formulas.c has the steps that take bands, and test_parts.c pictures that align takes. */
            bool is_elsewhere = op->takes_bands || strcmp(op->name, "align") == 0;
            if (sample > (SampleType)op->depths || is_elsewhere || (only && strcmp(only, op->name) != 0))
                continue;
            check_op(random, op);
            ops[op_count++] = op;
        }
    }
    CHECK(op_count > 0 || only, "the registry is empty");
    if (!only)
        check_chains(random, ops, op_count);
}

int main(void)
{
    Random random = twins_start();
    for (sample = SAMPLE_U8; sample <= SAMPLE_F32; sample++)
        check_depth(&random, getenv("OP"));
    printf("%d extremes ran, %d were skipped\n", extremes_run, extremes_skipped);
    CHECK(extremes_run > 10 * extremes_skipped || getenv("OP"), "too many extremes were skipped");
    printf("%d chains went on after a survey, %d were refused there\n", surveys_followed, surveys_refused);
    CHECK(2 * surveys_followed > surveys_refused || getenv("OP"), "too few chains went on after a survey");
    return twins_finish();
}
