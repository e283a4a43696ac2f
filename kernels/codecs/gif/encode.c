/* GIF out. Either back end reduces a single image to indices, and giflib codes them. */
#include "kernels/codecs/gif/animation.h"
#include "kernels/codecs/gif/writer.h"
#include "kernels/passes/palette/quantise.h"

/* `src` has the indices, and `other` their Colormap. */
static Status write_gif(const NodeIo *io, const void *params, Error *err)
{
    (void)params;
    GifWriter writer = {.plays = 1};
    GifFrame frame = {
        io->src, *(const Colormap *)io->other.pixels, {0, 0, io->src.shape.width, io->src.shape.height}};
    Status status = gif_writer_add(&writer, &frame, io->cancel, err);
    if (!status)
        status = gif_writer_deliver(&writer, io, err);
    gif_writer_release(&writer);
    return status;
}

static const Kernel kernel_giflib = {"giflib", STAGE_ENCODE, .after_slot = write_gif};

static Status gif_plan(const EncodeOptions *options, Cursor *cursor, Error *err)
{
    Shape shape = cursor->out;
    int colours = options->colours ? options->colours : COLORMAP_MAX;
    Dither dither = {8, .cuts_alpha = true, .diffuses = options->dithers};
    if (options->writer)
        return gif_plan_frame(options, colours, dither, cursor, err);
    /* The stream's buffer doubles as it grows. */
    Node node = {&kernel_giflib, .out_bytes = gif_frame_bound(shape),
                 .cost = {gif_frame_work_ns(shape), .library_bytes = 3 * gif_frame_bound(shape)}};
    if (quantise_append(cursor, colours, dither, &node.in[1], err))
        return err->status;
    cursor->out = shape;
    return plan_append(cursor, &node, err);
}

const Encoder encoder_gif = {
    .name = "gif",
    .endings = {"gif"},
    .content_type = "image/gif",
    .options = TAKES_PALETTE | TAKES_FRAMES,
    .holds_only_srgb = true,
    .is_lossy = true,
    .plan = gif_plan,
    .plan_frame = gif_plan,
};
