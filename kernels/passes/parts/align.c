#include "kernels/passes/parts/align.h"

#include "kernels/cpu/each.h"
#include "kernels/cpu/vector.h"
#include "kernels/cpu/window.h"

/* Smaller images have too few patches to tell a match from chance, and longer ones too many motions to try.
 */
enum { LEAST_SIDE = 32, MOST_LENGTHS_TO_A_WIDTH = 50 };

static const double LEAST_AGREEMENT = 0.5;
/* A motion that lies at a limit may be measured a little beyond it. */
static const double SLACK_PIXELS = 1, SLACK_DEGREES = 0.1;

ALWAYS_INLINE void align_bytes(NodeIo io, Warp warp, int channels)
{
    io.src.shape.channels = channels; /* as constants */
    io.src.shape.sample = SAMPLE_U8;
    FOR_EACH_PIXEL(align_at, Warp, &io, &warp);
}

VECTORISED __attribute__((flatten)) static void align_on_host(const NodeIo *io, const void *params)
{
    (void)params;
    Warp warp = align_warp(io);
    if (io->src.shape.sample == SAMPLE_U8)
        CALL_WITH_CHANNELS(io->src.shape.channels, align_bytes, *io, warp);
    else
        FOR_EACH_PIXEL(align_at, Warp, io, &warp);
}

const Kernel kernel_align = {"align", STAGE_FILTER, align_on_host, ON_DEVICE(align_on_device)};

typedef struct {
    double most_dx, most_dy, most_degrees;
    int step;
} Verdict;

static Status check_match(const NodeIo *io, const Verdict *verdict, Error *err)
{
    const Match *match = (const Match *)io->src.pixels;
    double dx = match->motion.dx, dy = match->motion.dy,
           degrees = atan((double)match->motion.tangent) * 360 / M_PI;
    if (match->agreement < LEAST_AGREEMENT)
        return error_set(err, STATUS_CANNOT_APPLY,
                         "align: the image does not match the part at any shift of up to a tenth of a side "
                         "and any turn of up to %g degrees (max)",
                         verdict->most_degrees);
    if (fabs(dx) > verdict->most_dx + SLACK_PIXELS || fabs(dy) > verdict->most_dy + SLACK_PIXELS ||
        fabs(degrees) > verdict->most_degrees + SLACK_DEGREES)
        return error_set(
            err, STATUS_CANNOT_APPLY,
            "align: the image needs a turn of %.2f degrees and a shift of %.1f,%.1f; the limits are %g "
            "degrees (max) and %g,%g, a tenth of each side",
            degrees, dx, dy, verdict->most_degrees, verdict->most_dx, verdict->most_dy);
    const double found[] = {degrees, dx, dy};
    for (size_t i = 0; i < sizeof found / sizeof *found; i++)
        io->report->found[i] = (int32_t)lround(found[i] * pow(10, ALIGN_DECIMALS));
    return STATUS_OK;
}

static Status verdict_after_slot(const NodeIo *io, const void *params, Error *err)
{
    const Verdict *verdict = params;
    Status status = check_match(io, verdict, err);
    if (status)
        err->step = verdict->step;
    return status;
}

static const Kernel kernel_verdict = {"verdict", STAGE_FILTER, .after_slot = verdict_after_slot,
                                      .found = {"degrees", "dx", "dy"}};

Status align_append(Cursor *cursor, const Cursor *part, double most_degrees, Error *err)
{
    Shape in = cursor->out;
    int shorter = min_i32(in.width, in.height);
    if (shorter < LEAST_SIDE || max_i32(in.width, in.height) > MOST_LENGTHS_TO_A_WIDTH * shorter)
        return error_set(
            err, STATUS_CANNOT_APPLY,
            "the image is %dx%d; each side must be at least %d pixels, and at most %d times the other",
            in.width, in.height, LEAST_SIDE, MOST_LENGTHS_TO_A_WIDTH);
    Cursor match = plan_branch(cursor);
    if (match_append(&match, part, most_degrees * M_PI / 180, err))
        return err->status;
    Verdict verdict = {in.width / 10.0, in.height / 10.0, most_degrees, cursor->program->step};
    Node pass = {&kernel_align, .in = {[1] = part->image, [ALIGN_IN_MATCH] = match.image}, .out = in,
                 .cost.work_ns = (in.sample == SAMPLE_U8 ? 12.0 : 30.0) * shape_pixels(in)};
    if (plan_append(&match, &(Node){&kernel_verdict, NODE_PARAMS(verdict)}, err))
        return err->status;
    return plan_append(cursor, &pass, err);
}
