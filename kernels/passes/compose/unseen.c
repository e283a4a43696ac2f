#include "kernels/passes/compose/unseen.h"

#include "kernels/cpu/each.h"
#include "kernels/cpu/vector.h"

ALWAYS_INLINE void clear_pixels_of(int pixel_bits, const NodeIo *io, Unseen unseen)
{
    unseen.pixel_bits = pixel_bits; /* as a constant */
    FOR_EACH(unseen_at, Unseen, io, &unseen, unseen_words(io->dst.shape), io->dst.shape.height);
}

VECTORISED __attribute__((flatten)) static void unseen_on_host(const NodeIo *io, const void *params)
{
    const Unseen *unseen = params;
    if (unseen->pixel_bits == 16)
        clear_pixels_of(16, io, *unseen);
    else if (unseen->pixel_bits == 32)
        clear_pixels_of(32, io, *unseen);
    else
        clear_pixels_of(64, io, *unseen);
}

const Kernel kernel_unseen = {"unseen", STAGE_FILTER, unseen_on_host, ON_DEVICE(unseen_on_device)};

Status unseen_append(Cursor *cursor, Error *err)
{
    Shape shape = cursor->out;
    if (!shape_has_alpha(shape))
        return STATUS_OK;
    int pixel_bits = shape.channels * shape_depth(shape);
    uint64_t pixel_mask = UINT64_MAX >> (64 - pixel_bits);
    Unseen unseen = {pixel_bits, pixel_mask, pixel_mask & ~(pixel_mask >> shape_depth(shape))};
    Node pass = {&kernel_unseen, NODE_PARAMS(unseen), .out = shape,
                 .cost.work_ns = 0.25 * (double)shape_bytes(shape)};
    return plan_append(cursor, &pass, err);
}
