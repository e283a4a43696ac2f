#include "kernels/codecs/auto_format.h"

#include "kernels/codecs/encode.h"

enum { QUALITY_POINTS = 7 };

typedef struct {
    const Encoder *encoder;
    int max_side;
    int qualities[QUALITY_POINTS]; /* that look like those of the last row */
} Candidate;

static const Candidate candidates[AUTO_MAX_FORMATS + 1] = {
    {&encoder_avif, 32768, {1, 43, 52, 60, 74, 90, 100}},
    {&encoder_webp, 16383, {1, 26, 47, 70, 85, 98, 100}},
    {&encoder_jpeg, 65500, {1, 30, 50, 70, 85, 95, 100}},
};
static const Candidate *const jpeg = &candidates[AUTO_MAX_FORMATS];

/* JPEG's row stands for every other format. */
static const Candidate *candidate_of(const Encoder *encoder)
{
    const Candidate *candidate = candidates;
    while (candidate < jpeg && candidate->encoder != encoder)
        candidate++;
    return candidate;
}

const Encoder *auto_format_candidate(int index)
{
    return candidates[index].encoder;
}

static bool can_hold(const Encoder *encoder, Shape shape, bool is_lossless)
{
    return max_i32(shape.width, shape.height) <= candidate_of(encoder)->max_side &&
           shape.sample == SAMPLE_U8 && (!is_lossless || encoder->options & TAKES_LOSSLESS);
}

const Encoder *auto_format_of_still(const AutoFormats *accepted, const Cursor *image, bool is_lossless)
{
    for (const Encoder *const *encoder = accepted->encoders; *encoder; encoder++)
        if (can_hold(*encoder, image->out, is_lossless))
            return *encoder;
    bool suits_jpeg =
        can_hold(&encoder_jpeg, image->out, is_lossless) && !image->is_mask && !shape_has_alpha(image->out);
    return suits_jpeg ? &encoder_jpeg : &encoder_png;
}

const Encoder *auto_format_of_animation(const AutoFormats *accepted)
{
    for (const Encoder *const *encoder = accepted->encoders; *encoder; encoder++)
        if ((*encoder)->options & TAKES_FRAMES)
            return *encoder;
    return &encoder_gif;
}

int auto_format_quality(const Encoder *encoder, int jpeg_quality)
{
    const int *from = jpeg->qualities, *to = candidate_of(encoder)->qualities;
    while (from[1] < jpeg_quality)
        from++, to++;
    int span = from[1] - from[0];
    return to[0] + ((to[1] - to[0]) * (jpeg_quality - from[0]) + span / 2) / span;
}
