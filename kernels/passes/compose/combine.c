#include "kernels/passes/compose/combine.h"

#include "kernels/cpu/each.h"
#include "kernels/cpu/vector.h"

ALWAYS_INLINE void combine_samples(NodeIo io, Combine combine, SampleType sample)
{
    io.src.shape.sample = io.other.shape.sample = io.dst.shape.sample = sample; /* as a constant */
    for (int y = 0; y < io.dst.shape.height; y++)
        for (int i = 0; i < io.dst.shape.width * io.dst.shape.channels; i++)
            sample_store(&io.dst, i, y,
                         combine_sample(combine, sample_load(&io.src, i, y), sample_load(&io.other, i, y),
                                        sample_white(sample)));
}

VECTORISED __attribute__((flatten)) static void combine_on_host(const NodeIo *io, const void *params)
{
    const Combine *combine = params;
    if (!combine_is_by_sample(combine, io->src.shape, io->other.shape))
        FOR_EACH_PIXEL(combine_at, Combine, io, combine);
    else if (io->src.shape.sample == SAMPLE_U8)
        combine_samples(*io, *combine, SAMPLE_U8);
    else
        combine_samples(*io, *combine, SAMPLE_U16);
}

const Kernel kernel_combine = {"combine", STAGE_FILTER, combine_on_host, ON_DEVICE(combine_on_device)};

Status combine_append(Cursor *cursor, const Cursor *part, Combine combine, Error *err)
{
    Node pass = {&kernel_combine, NODE_PARAMS(combine), .in[1] = part->image, .out = cursor->out};
    pass.cost.work_ns =
        (combine_is_by_sample(&combine, cursor->out, part->out) ? 1.0 * cursor->out.channels : 8.0) *
        shape_pixels(cursor->out);
    bool keeps_mask = combine.kind == COMBINE_MASK;
    return keeps_mask ? plan_append_keeping_mask(cursor, &pass, err) : plan_append(cursor, &pass, err);
}
