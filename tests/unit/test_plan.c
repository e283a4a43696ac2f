/* Planning: fusion, limits, and the promises that resampling windows make to the back ends. */
#include <string.h>

#include "api/request_path.h"
#include "api/words.h"
#include "kernels/passes/blur/convolve.h"
#include "kernels/passes/colour/point.h"
#include "kernels/passes/resize/resample.h"
#include "kernels/passes/resize/resample_avx2.h"
#include "tests/unit/check.h"
#include "tests/unit/plans.h"

enum { MAX_PIXELS = 64 << 20 };
enum { FIRST_PASS = 3 }; /* after the tables and the input */
static Program program;
static Cursor cursor;
static Error err;

static Status plan_path(const char *path, Shape shape)
{
    static Request request;
    request_init(&request, ROUTE_FILTER);
    CHECK(request_parse_path(&request, word_of(path), &err) == STATUS_OK, "%s", err.detail);
    program_release(&program);
    cursor = plan_without_pixels(&program, shape, MAX_PIXELS);
    Status status = steps_plan(request.steps, request.step_count, &cursor, &err);
    request_release(&request);
    return status;
}

static int pass_count(void)
{
    return program.count - FIRST_PASS;
}

static const Node *pass_at(int index)
{
    return &program.entries[FIRST_PASS + index].node;
}

static void check_fusion(void)
{
    Shape rgba = {9, 9, 4};
    CHECK(plan_path("flip:h/gamma:2/contrast:2/sepia/flatten/threshold:9", rgba) == STATUS_OK, "%s",
          err.detail);
    CHECK(pass_count() == 2 && program.entries[cursor.image].step == 2, "%d passes", pass_count());
    CHECK(((const Point *)pass_at(1)->params)->stage_count == 5 && cursor.is_mask,
          "two tables make one stage");
    CHECK(plan_path("resize:9x/fit:20x20/crop:0,0,9,9/pad:9x9/rotate:360/srgb", rgba) == STATUS_OK, "%s",
          err.detail);
    CHECK(pass_count() == 0, "steps with nothing to do made %d passes", pass_count());
}

static void check_limits(void)
{
    Shape largest = {8192, 8192, 3};
    static const char *const ordinary[] = {"blur:200", "median:3/sobel/threshold:otsu/close:5",
                                           "median:15/sharpen:2", "gray/clahe:2/adaptive:51,15",
                                           "bilateral:3,30/fit:2000x2000"};
    for (size_t i = 0; i < sizeof ordinary / sizeof *ordinary; i++)
        CHECK(plan_path(ordinary[i], largest) == STATUS_OK, "%s", err.detail);

    char absurd[PLAN_MAX_STEPS * 16], *end = absurd;
    for (int i = 0; i < PLAN_MAX_STEPS; i++)
        end = stpcpy(end, "/median:31");
    CHECK(plan_path(absurd, largest) == STATUS_TOO_MUCH_WORK, "%.0f ns were accepted", program.work_ns);
    CHECK(err.step > 0 && strstr(err.detail, "median: ") && strstr(err.detail, "limit is 90"), "%s",
          err.detail);
    CHECK(plan_path("invert/resize:65535x", (Shape){1, 65535, 1}) == STATUS_IMAGE_TOO_LARGE && err.step == 2,
          "%s", err.detail);

    CHECK(plan_path("resize:65535x1000", (Shape){1000, 65535, 4}) == STATUS_OK, "%s", err.detail);
    for (int i = 0; i < pass_count(); i++)
        CHECK(pass_at(i)->cost.scratch_bytes < 12 * shape_pixels(cursor.out), "%zu bytes",
              pass_at(i)->cost.scratch_bytes);
}

static double work_of(const char *path, Shape shape)
{
    CHECK(plan_path(path, shape) == STATUS_OK, "%s", err.detail);
    return program.work_ns;
}

static void check_work_on_thin_images(void)
{
    Shape column = {1, 16384, 1}, chunk = {LINE_SLACK, 16384, 1}, row = {16384, 1, 1}, square = {128, 128, 1};
    CHECK(work_of("bilateral:16,50", column) == work_of("bilateral:16,50", chunk), "a chunk has one price");
    static const char *const wide[] = {"box:255", "adaptive:255,2", "close:255", "median:31", "blur:200"};
    for (size_t i = 0; i < sizeof wide / sizeof *wide; i++) {
        double ordinary = work_of(wide[i], square);
        CHECK(work_of(wide[i], column) > 8 * ordinary && work_of(wide[i], row) > 8 * ordinary, "%s", wide[i]);
    }

    char slow[PLAN_MAX_STEPS * 20], *end = slow;
    for (int i = 0; i < PLAN_MAX_STEPS; i++)
        end = stpcpy(end, "/bilateral:16,50");
    CHECK(plan_path(slow, (Shape){1, 65535, 3}) == STATUS_TOO_MUCH_WORK, "%.0f ns were accepted",
          program.work_ns);
}

static bool conv_is_fine(const char *path)
{
    CHECK(plan_path(path, (Shape){9, 9, 3}) == STATUS_OK, "%s", err.detail);
    return ((const Convolve *)pass_at(0)->params)->is_fine;
}

static void check_conv_precision(void)
{
    static const char *const ordinary[] = {
        "emboss", "conv:1,2,1,2,4,2,1,2,1", "conv:-4096,0,4096,0,1,0,4096,0,-4096",
        "conv:0,-0.3333333,0,-0.3333333,2.3333333,-0.3333333,0,-0.3333333,0"};
    for (size_t i = 0; i < sizeof ordinary / sizeof *ordinary; i++)
        CHECK(!conv_is_fine(ordinary[i]), "%s left the fast path", ordinary[i]);
    CHECK(conv_is_fine("conv:0,0.37,0,-4000.04,0.63,4000.04,0,0,0"), "16 bits cannot hold these");
}

static void check_windows(const ResampleAxis *axis, int outputs)
{
    for (int i = 0; i < outputs; i++) {
        int sum = 0, positive = 0;
        for (int t = 0; t < axis->taps; t++) {
            int weight = resample_weights(axis, program.tables, i)[t];
            CHECK(abs(weight) <= 3 << 13, "a weight of %d", weight);
            sum += weight;
            positive += max_i32(weight, 0);
        }
        CHECK(sum == 1 << axis->bits && positive < 1.5 * sum, "weights of %d and %d in %d bits", sum,
              positive, axis->bits);
        for (int back = 1; back <= i; back = 2 * back + 1) {
            int gap =
                resample_start(axis, program.tables, i) - resample_start(axis, program.tables, i - back);
            CHECK(gap >= 0 && gap <= (int64_t)back * axis->stride / 256 + RESAMPLE_GROUP, "a gap of %d", gap);
        }
    }
}

/* Buffers are exact, so that AddressSanitizer sees any read past them. */
static void check_resamplers_agree(Random *random, const Node *pass, Shape in, const char *path)
{
    uint8_t *source = malloc(shape_bytes(in));
    NodeIo io = {
        .src = image_at(source, in), .scratch = malloc(pass->cost.scratch_bytes), .tables = program.tables};
    for (size_t i = 0; i < shape_bytes(in); i++)
        source[i] = (uint8_t)random_next(random);
    Image plain = io.dst = image_at(malloc(shape_bytes(pass->out)), pass->out);
    cpu_resample_plain(&io, pass->params);
    io.dst.pixels = malloc(shape_bytes(pass->out));
    kernel_resample.on_host(&io, pass->params);
    for (int y = 0; y < pass->out.height; y++)
        CHECK(!memcmp(image_row(&plain, y), image_row(&io.dst, y), shape_row_bytes(pass->out)), "%s, row %d",
              path, y);
    free(source);
    free(io.scratch);
    free(io.dst.pixels);
    free(plain.pixels);
}

static int random_side(Random *random)
{
    return random_between(random, 1, 1 << random_between(random, 1, 8));
}

static void check_resample(Random *random)
{
    static const char *const kernels[] = {"lanczos", "cubic", "linear", "nearest"};
    char path[64];
    snprintf(path, sizeof path, "%s:%dx%d,kernel=%s", random_between(random, 0, 2) ? "resize" : "cover",
             random_side(random), random_side(random), kernels[random_between(random, 0, 3)]);
    Shape in = {random_side(random), random_side(random), random_between(random, 1, 4)};
    CHECK(plan_path(path, in) == STATUS_OK, "%s", err.detail);
    const Node *pass = plan_last(&cursor, &kernel_resample);
    if (!pass)
        return;
    const Resample *resample = pass->params;
    check_windows(&resample->across, pass->out.width);
    check_windows(&resample->down, pass->out.height);
    check_resamplers_agree(random, pass, in, path);
}

int main(void)
{
    Random random = random_start();
    for (int round = 0; round < 2000; round++)
        check_resample(&random);
    check_fusion();
    check_limits();
    check_work_on_thin_images();
    check_conv_precision();
    program_release(&program);
    return 0;
}
