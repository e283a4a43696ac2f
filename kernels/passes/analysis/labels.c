#include "kernels/passes/analysis/labels.h"

#include <string.h>

#include "kernels/cpu/each.h"

static void labels_on_host(const NodeIo *io, const void *params)
{
    (void)params;
    Shape shape = io->src.shape;
    memset(io->dst.pixels, 0, labels_count(shape) * sizeof(Label));
    FOR_EACH(labels_span_at, int, io, &shape.width, 1, shape.height);
}

const Kernel kernel_labels = {"labels", STAGE_FILTER, labels_on_host, ON_DEVICE(labels_on_device)};

Status labels_append(Cursor *cursor, Error *err)
{
    size_t size = sizeof(Label) * labels_count(cursor->out);
    Node node = {&kernel_labels, .out_bytes = size,
                 .cost.work_ns = 8.0 * shape_pixels(cursor->out) + 0.2 * (double)size};
    return plan_append(cursor, &node, err);
}
