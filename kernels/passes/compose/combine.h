/* Arithmetic between the image and the node's other input, which has its size. The image keeps its alpha, or
 * a difference of solid images would vanish; the other's plays no part. */
#ifndef KERNELS_PASSES_COMPOSE_COMBINE_H
#define KERNELS_PASSES_COMPOSE_COMBINE_H

#include "kernels/core/sample.h"
#include "kernels/program/builder.h"

typedef enum { COMBINE_ABSDIFF, COMBINE_SUBTRACT, COMBINE_DIVIDE, COMBINE_MASK } CombineKind;

typedef struct {
    CombineKind kind;
    float scale; /* for dividing */
} Combine;

/* Each operation on floats is correctly rounded, so both back ends agree. */
PIXEL_FN int combine_sample(Combine combine, int own, int other, int white)
{
    if (combine.kind == COMBINE_ABSDIFF)
        return max_i32(own, other) - min_i32(own, other);
    if (combine.kind == COMBINE_SUBTRACT)
        return max_i32(own, other) - other;
    if (combine.kind == COMBINE_MASK)
        return other ? own : 0;
    float level = (float)own * combine.scale / (float)max_i32(other, 1) + 0.5F;
    return (int)(level < (float)white ? level : (float)white) * (other != 0);
}

PIXEL_FN void combine_at(const NodeIo *io, const Combine *combine, int x, int y)
{
    Pixel pixel = pixel_load(&io->src, x, y), other = pixel_load(&io->other, x, y);
    int any = other.channel[0] | other.channel[1] | other.channel[2];
    for (int c = 0; c < 3; c++)
        pixel.channel[c] =
            combine_sample(*combine, pixel.channel[c], combine->kind == COMBINE_MASK ? any : other.channel[c],
                           sample_white(io->src.shape.sample));
    pixel_store(&io->dst, x, y, pixel);
}

/* Whether each sample needs only the one at its place in the other image, so that rows are plain arrays. */
PIXEL_FN bool combine_is_by_sample(const Combine *combine, Shape own, Shape other)
{
    return own.channels == other.channels && own.sample == other.sample &&
           (own.channels == 1 || (own.channels == 3 && combine->kind != COMBINE_MASK));
}

DECLARE_KERNEL(combine);

/* `part` has the image's size. */
EXTERN_C Status combine_append(Cursor *cursor, const Cursor *part, Combine combine, Error *err);

#endif
