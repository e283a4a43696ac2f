/* What formulas, bands and tensors add beyond the registry's steps: random formulas on images of mixed
 * depths, the deepest stack, cubes, and each kind of tensor. */
#include <string.h>

#include "kernels/codecs/encode.h"
#include "tests/twins/twins.h"

#define PICK(random, list) (list)[random_between(random, 0, sizeof(list) / sizeof *(list)-1)]

/* In a pattern, # stands for a formula. Returns the end of the text. */
static char *put_formula(char *at, Random *random, int depth, bool is_flat)
{
    static const char *const flat_operands[] = {"x", "x", "logo", "row", "width", "0", "0.37", "3", "255"};
    static const char *const operands[] = {"x",   "x.r",    "x.b", "logo.0", "logo.g",
                                           "col", "height", "-2",  "1e-3"};
    static const char *const patterns[] = {
        "(#+#)",    "(#-#)",      "(#*#)",      "(#/#)",        "(#+#)",      "(#-#)",
        "(#*#)",    "(#/#)",      "-#",         "(#<#)",        "(#>=#)",     "(#==#)",
        "(#!=#)",   "abs(#)",     "sqrt(#)",    "floor(#)",     "round(#)",   "exp(#/50)",
        "log(#)",   "sin(#)",     "cos(#)",     "min(#,#)",     "max(#,#)",   "pow(#,#/99)",
        "pow(#,2)", "hypot(#,#)", "atan2(#,#)", "clamp(#,#,#)", "if(#>#,#,#)"};
    if (!depth || !random_between(random, 0, 9))
        return stpcpy(at, is_flat ? PICK(random, flat_operands) : PICK(random, operands));
    for (const char *letter = PICK(random, patterns); *letter; letter++)
        at = *letter == '#' ? put_formula(at, random, depth - 1, is_flat) : mempcpy(at, letter, 1);
    return at;
}

/* Widths lie on either side of a warp's stretch. */
static Shape random_shape(Random *random, int channels)
{
    static const int widths[] = {1, 31, 33, 129, 341, 342, 1023, 1024, 1025, 2100};
    return (Shape){PICK(random, widths), random_between(random, 1, twins_effort(3, 40)), channels,
                   random_between(random, SAMPLE_U8, SAMPLE_F32)};
}

/* Returns whether the images had the channels that the formulas name. */
static bool check_formulas(Random *random)
{
    char steps[16384], *at = stpcpy(steps, "calc:");
    bool is_flat = random_between(random, 0, 1);
    for (int count = is_flat ? 1 : random_between(random, 1, 4); count > 0; count--)
        at = stpcpy(put_formula(stpcpy(at, "("), random, random_between(random, 1, 4), is_flat),
                    count > 1 ? ")," : ")");
    Shape shape = random_shape(random, random_between(random, 1, 4));
    Image image = twins_image(random, shape, PATTERN_NOISE);
    shape.channels = is_flat ? shape.channels : random_between(random, 1, 4);
    shape.sample = random_between(random, SAMPLE_U8, SAMPLE_F32);
    Image part = twins_image(random, shape, PATTERN_NOISE);
    return twins_compare_steps(&image, steps, &part, NULL) == STATUS_OK;
}

static char *put_balanced(char *at, int depth)
{
    if (!depth)
        return stpcpy(at, "x");
    at = put_balanced(stpcpy(at, "("), depth - 1);
    return stpcpy(put_balanced(stpcpy(at, depth % 2 ? "*" : "+"), depth - 1), ")");
}

static void check_deepest_stack(Random *random)
{
    char steps[2048];
    put_balanced(stpcpy(steps, "calc:(x/999)/calc:"), 8);
    Image image = twins_image(random, (Shape){1100, 3, 1, SAMPLE_F32}, PATTERN_NOISE);
    CHECK(!twins_compare_steps(&image, steps, NULL, NULL), "the deepest formula was refused");
}

static void check_bands(Random *random)
{
    static const int counts[] = {1, 2, 3, 4, 5, 37, IMAGE_MAX_BANDS};
    Shape shape = random_shape(random, PICK(random, counts));
    shape.width = shape.width % 150 + 1;
    Image cube = twins_image(random, shape, PATTERN_NOISE);
    Image matrix = twins_image(random, (Shape){random_between(random, 1, 4), shape.channels, 1, SAMPLE_F32},
                               PATTERN_NOISE);
    char steps[64], *at = stpcpy(steps, "bands");
    for (int i = 0; i < matrix.shape.width; i++)
        at += snprintf(at, 8, "%c%d", i ? ',' : ':', random_between(random, 0, shape.channels - 1));
    CHECK(!twins_compare_steps(&cube, steps, NULL, NULL) &&
              !twins_compare_steps(&cube, "project:logo", &matrix, NULL),
          "the bands were refused");
}

static Status encode(Cursor *cursor, const void *options, Error *err)
{
    return encoder_npy.plan(options, cursor, err);
}

static void check_tensor(Random *random)
{
    static const double means[] = {0.485, -3, 0, 0.5}, stds[] = {0.229, 1e-6, 9e4, 1};
    Image image = twins_image(random, random_shape(random, random_between(random, 1, 4)), PATTERN_NOISE);
    Raster raster = raster_of_image(image, ORIENT_UPRIGHT);
    int bits = 16 * random_between(random, 0, 2), count = bits ? image.shape.channels : 0;
    EncodeOptions options = {.is_planar = random_between(random, 0, 1),
                             .float_bits = bits,
                             .mean = {means, count},
                             .std = {stds, count}};
    CHECK(!twins_compare(&raster, encode, &options, "tensor"), "the tensor was refused");
}

int main(void)
{
    Random random = twins_start();
    int rounds = twins_effort(150, 1000), compared = 0;
    check_deepest_stack(&random);
    for (int round = 0; round < rounds; round++) {
        compared += check_formulas(&random);
        if (round % 4 == 0) {
            check_bands(&random);
            check_tensor(&random);
        }
        twins_recycle();
    }
    CHECK(2 * compared > rounds, "only %d of %d formulas suited their images", compared, rounds);
    return twins_finish();
}
