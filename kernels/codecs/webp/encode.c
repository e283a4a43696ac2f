/* WebP out: filterd's own encoder writes a lossy file, and libwebp a lossless one. */
#include <webp/encode.h>

#include "kernels/codecs/webp/lossless.h"
#include "kernels/codecs/webp/lossy.h"
#include "kernels/codecs/webp/lossy/frame.h"

static Status webp_plan(const EncodeOptions *options, Cursor *cursor, Error *err)
{
    if (encode_check_sides(cursor->out, "a WebP", WEBP_MAX_DIMENSION, err))
        return err->status;
    return (options->is_lossless ? webp_plan_lossless : webp_plan_lossy)(options, cursor, err);
}

static Status webp_plan_frame(const EncodeOptions *options, Cursor *cursor, Error *err)
{
    if (encode_check_sides(cursor->out, "a WebP", WEBP_MAX_DIMENSION, err) ||
        encode_check_frame(options->writer, cursor->out, "a WebP", err))
        return err->status;
    return (options->is_lossless ? webp_plan_lossless_frame : webp_plan_lossy_frame)(options, cursor, err);
}

const Encoder encoder_webp = {
    .name = "webp",
    .endings = {"webp"},
    .content_type = "image/webp",
    .options = TAKES_QUALITY | TAKES_LOSSLESS | TAKES_EFFORT | TAKES_METADATA | TAKES_FRAMES,
    .default_quality = 85,
    .is_lossy = true,
    .scratch_bytes_per_pixel = VP8_SCRATCH_BYTES_PER_PIXEL,
    .plan = webp_plan,
    .plan_frame = webp_plan_frame,
};
