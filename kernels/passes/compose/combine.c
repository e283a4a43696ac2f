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
