/* Grey morphology on every channel, with an element that is symmetrical and narrows away from its middle
 * row. For such an element, repeating the border is the same as leaving out what lies beyond it. */
#ifndef KERNELS_PASSES_MORPHOLOGY_MORPHOLOGY_H
#define KERNELS_PASSES_MORPHOLOGY_MORPHOLOGY_H

#include "kernels/core/window.h"
#include "kernels/program/builder.h"

enum { MORPHOLOGY_MAX_SIZE = 255 };

typedef enum {
    MORPHOLOGY_ONCE,
    MORPHOLOGY_AND_BACK, /* followed by its opposite: an opening or a closing */
    MORPHOLOGY_RESIDUE,  /* what that would change; alpha is kept, or solid images would vanish */
} MorphologyMode;

typedef struct {
    int height;
    bool dilates_first;
    MorphologyMode mode;
    uint8_t reach[MORPHOLOGY_MAX_SIZE / 2 + 1]; /* to either side, in the rows this far from the middle one */
} Morphology;

PIXEL_FN bool morphology_is_rectangle(const Morphology *morphology)
{
    return morphology->reach[0] == morphology->reach[morphology->height / 2];
}

PIXEL_FN size_t morphology_scratch_bytes(const Morphology *morphology, Shape shape)
{
    return shape_bytes(shape) + 2 * line_bytes(shape, morphology->reach[0], 1 << shape.sample);
}

/* Turns a float's bits into a signed number of the same order, and back. So -0 lies below 0, and which of
 * them wins does not depend on the order of the comparisons. */
PIXEL_FN int32_t float_rank(int32_t bits)
{
    return bits < 0 ? bits ^ INT32_MAX : bits;
}

DECLARE_KERNEL(morphology);

EXTERN_C Status morphology_append(Cursor *cursor, const Morphology *morphology, Error *err);

#endif
