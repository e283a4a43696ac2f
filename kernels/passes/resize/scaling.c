/* Windows are placed as Pillow places them: a kernel widens by the factor of a reduction, and what falls
 * off the image is left out. */
#include "kernels/passes/resize/scaling.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/cpu/vector.h"
#include "kernels/passes/resize/resample.h"
#include "kernels/passes/resize/resample_16.h"
#include "kernels/program/bypass.h"

static const double kernel_radius[] = {
    [KERNEL_LANCZOS] = 3, [KERNEL_CUBIC] = 2, [KERNEL_LINEAR] = 1, [KERNEL_NEAREST] = 0};

typedef struct {
    Scaling scaling;
    ResizeKernel kernel;
    double scale, spread; /* inputs per output, and per unit of the kernel */
} Axis;

typedef struct {
    int first, count;
    double
        x; /* of the first input, in units of the kernel; for an area, in inputs from the footprint's start */
} Window;

static Axis axis_make(Scaling scaling, ResizeKernel kernel)
{
    double scale = scaling.from / scaling.scaled;
    kernel = scale == 1 ? KERNEL_NEAREST : kernel;
    return (Axis){scaling, kernel, scale,
                  kernel == KERNEL_NEAREST || scaling.is_aliased ? 1 : fmax(scale, 1)};
}

/* The inputs that an output's footprint touches. */
static Window area_window(const Axis *axis, int output)
{
    Scaling scaling = axis->scaling;
    double start = (scaling.skipped + output) * scaling.from / scaling.scaled;
    int end =
        min_i32((int)ceil((scaling.skipped + output + 1) * scaling.from / scaling.scaled), scaling.from);
    return (Window){(int)start, end - (int)start, floor(start) - start};
}

static Window axis_window(const Axis *axis, int output)
{
    if (axis->kernel == KERNEL_AREA)
        return area_window(axis, output);
    /* Dividing last keeps a centre that falls between two pixels exactly there. */
    double centre = (axis->scaling.skipped + output + 0.5) * axis->scaling.from / axis->scaling.scaled;
    if (axis->kernel == KERNEL_NEAREST)
        return (Window){(int)centre, 1, 0};
    double reach = kernel_radius[axis->kernel] * axis->spread;
    int first = max_i32((int)(centre - reach + 0.5), 0),
        end = min_i32((int)(centre + reach + 0.5), axis->scaling.from);
    return (Window){first, end - first, (first + 0.5 - centre) / axis->spread};
}

/* Two calls of sin() per weight would be most of a request's planning. With s = sin(pi x / 3), which
 * follows a recurrence, sin(pi x) is 3 s - 4 s^3. */
VECTORISED static void lanczos_fill(double *weights, Window window, double step)
{
    double sine = sin(window.x * M_PI / 3), half_turn = sin(step * M_PI / 6);
    double rise = 2 * half_turn * cos((window.x + step / 2) * M_PI / 3), bend = 4 * half_turn * half_turn;
    for (int i = 0; i < window.count; i++) {
        weights[i] = sine * sine;
        sine += rise;
        rise -= bend * sine;
    }
    for (int i = 0; i < window.count; i++) { /* apart from the recurrence, so that it vectorises */
        double x = window.x + i * step, square = weights[i];
        weights[i] = square * (3 - 4 * square) * (3 / (M_PI * M_PI)) / (x * x);
    }
    int nearest = (int)(0.5 - window.x / step);
    if (nearest >= 0 && nearest < window.count && fabs(window.x + nearest * step) < 1e-6)
        weights[nearest] = 1;
}

/* Catmull-Rom, or a triangle. */
static double polynomial_weight(ResizeKernel kernel, double x)
{
    if (kernel != KERNEL_CUBIC)
        return x < 1 ? 1 - x : 0;
    if (x < 1)
        return (1.5 * x - 2.5) * x * x + 1;
    return x < 2 ? ((2.5 - 0.5 * x) * x - 4) * x + 2 : 0;
}

/* Rounds running sums rather than weights, so that the total is exact and errors never pile up. */
static void window_fill(int16_t *weights, double *exact, const Axis *axis, Window window, int bits)
{
    double step = 1 / axis->spread, sum = 0;
    if (axis->kernel == KERNEL_LANCZOS)
        lanczos_fill(exact, window, step);
    else if (axis->kernel == KERNEL_AREA)
        for (int i = 0; i < window.count; i++)
            exact[i] = fmin(window.x + i + 1, axis->scale) - fmax(window.x + i, 0);
    else
        for (int i = 0; i < window.count; i++)
            exact[i] = polynomial_weight(axis->kernel, fabs(window.x + i * step));
    for (int i = 0; i < window.count; i++)
        exact[i] = sum += exact[i];
    int one = 1 << bits, before = one; /* a sum may dip below 0, and the cast must round down */
    double unit = one / sum;
    for (int i = 0; i < window.count; i++) {
        int upto = (int)(exact[i] * unit + (one + 0.5));
        weights[i] = (int16_t)(upto - before);
        before = upto;
    }
}

static int axis_taps(const Axis *axis, int alignment)
{
    int taps = 1;
    for (int output = 0; output < axis->scaling.count; output++) {
        Window window = axis_window(axis, output);
        taps = max_i32(taps, window.first % alignment + window.count);
    }
    return (int)align_up(taps, RESAMPLE_GROUP);
}

/* No weight reaches 2 / spread, so each doubling of the spread frees a bit of an int16_t. */
static int axis_bits(const Axis *axis, int channels)
{
    return channels % 2 ? min_i32(RESAMPLE_MIN_BITS + ilogb(axis->spread), RESAMPLE_MAX_BITS)
                        : RESAMPLE_MIN_BITS;
}

/* After this many outputs the windows fall on the inputs as before, so their weights can be copied. */
static int axis_period(const Axis *axis)
{
    int64_t divisor = (int64_t)axis->scaling.scaled;
    for (int64_t rest = axis->scaling.from; rest;) {
        int64_t next = divisor % rest;
        divisor = rest, rest = next;
    }
    return (int)fmin(axis->scaling.scaled / (double)divisor, axis->scaling.count);
}

/* Not so where the edge of the image cuts one. */
static bool windows_are_alike(Window a, Window b)
{
    return a.count == b.count && fabs(a.x - b.x) < 1e-9;
}

/* Starts are multiples of `alignment`, and count from `origin`. */
static Status axis_plan(ResampleAxis *out, const Axis *axis, int alignment, int origin, int channels,
                        Cursor *cursor, Error *err)
{
    int count = axis->scaling.count, taps = axis_taps(axis, alignment);
    *out = (ResampleAxis){.copies = axis->scale == 1 && axis->scaling.skipped == origin,
                          .taps = taps,
                          .bits = axis_bits(axis, channels),
                          .stride = (int)ceil(axis->scale * 256)};
    size_t start_bytes = align_up(count * sizeof(int32_t), 16);
    Status status = plan_add_table(cursor, start_bytes + sizeof(int16_t) * count * taps, &out->starts, err);
    if (status != STATUS_OK)
        return status;
    out->weights = out->starts + start_bytes;
    double *exact = malloc(taps * sizeof *exact);
    if (!exact)
        return error_set(err, STATUS_BUSY, "no memory is free for the steps' weights");
    int32_t *starts = (int32_t *)plan_table(cursor, out->starts);
    int16_t *weights = (int16_t *)plan_table(cursor, out->weights);
    int last_start = max_i32((int)align_up(axis->scaling.from, alignment) - taps, origin);
    for (int output = 0, period = axis_period(axis); output < count; output++, weights += taps) {
        Window window = axis_window(axis, output);
        int start = min_i32(window.first - window.first % alignment, last_start);
        starts[output] = start - origin;
        Window earlier = output < period ? (Window){0} : axis_window(axis, output - period);
        if (windows_are_alike(window, earlier))
            memcpy(weights + (window.first - start),
                   weights - period * taps + (earlier.first - origin - starts[output - period]),
                   window.count * sizeof *weights);
        else
            window_fill(weights + (window.first - start), exact, axis, window, out->bits);
    }
    free(exact);
    return STATUS_OK;
}

static Status windows_plan(Resample *resample, Scaling across, Scaling down, ResizeKernel kernel,
                           int channels, Cursor *cursor, Error *err)
{
    Axis x = axis_make(across, kernel), y = axis_make(down, kernel);
    Window last = axis_window(&y, down.count - 1);
    resample->first_row = axis_window(&y, 0).first;
    resample->row_count = last.first + last.count - resample->first_row;
    Status status = axis_plan(&resample->across, &x, RESAMPLE_GROUP, 0, channels, cursor, err);
    if (status != STATUS_OK)
        return status;
    return axis_plan(&resample->down, &y, 1, resample->first_row, channels, cursor, err);
}

static double windows_work(const Resample *resample, Shape out)
{
    double taps =
        (double)resample->row_count * resample->across.taps + (double)out.height * resample->down.taps;
    if (out.sample != SAMPLE_U8)
        return 1.2 * taps * out.width * out.channels;
    return taps * shape_row_bytes(out) * (shape_has_alpha(out) ? 0.2 : 0.06);
}

Status scaling_append(Cursor *cursor, Scaling across, Scaling down, ResizeKernel kernel, Error *err)
{
    Resample resample = {0};
    Node pass = {&kernel_resample, NODE_PARAMS(resample),
                 .out = {across.count, down.count, cursor->out.channels, cursor->out.sample}};
    bool is_deep = pass.out.sample != SAMPLE_U8; /* its sums have room for an opaque image's weights */
    if (windows_plan(&resample, across, down, kernel, is_deep ? 1 : pass.out.channels, cursor, err))
        return err->status;
    pass.cost =
        (Cost){windows_work(&resample, pass.out), resample_scratch_bytes(&resample, cursor->out, pass.out)};
    if (is_deep) {
        pass.kernel = &kernel_resample_16;
        pass.cost.scratch_bytes = resample_16_scratch_bytes(&resample, pass.out);
    }
    const Node *colour = strips_tile_width(&resample.across, 3) ? plan_bypass(cursor, &kernel_ycbcr) : NULL;
    if (!colour)
        return plan_append(cursor, &pass, err);
    ResampleYcbcr both = {resample, *(const Ycbcr *)colour->params};
    return plan_append(
        cursor, &(Node){&kernel_resample_ycbcr, NODE_PARAMS(both), .out = pass.out, .cost = pass.cost}, err);
}
