/* Integer sums and maxima do not depend on the order of the atomics. */
#include "kernels/cuda/each.cuh"
#include "kernels/passes/analysis/labels.h"

/* Every run costs a dozen atomics, and the background's all go to one Label, so spans are long. */
enum { SPAN_PIXELS = 256 };

void labels_on_device(const NodeIo *io, const void *, Stream *stream)
{
    Shape shape = io->src.shape;
    int span_pixels = SPAN_PIXELS;
    stream_zero(stream, io->dst.pixels, labels_count(shape) * sizeof(Label));
    launch_each<int, labels_span_at>(io, &span_pixels, div_up(shape.width, span_pixels), shape.height,
                                     stream);
}
