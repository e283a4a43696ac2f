#include "kernels/passes/layout/rows.h"

#include <string.h>

static void rows_on_host(const NodeIo *io, const void *params)
{
    uint8_t *at = io->dst.pixels + *(const size_t *)params;
    for (int y = 0; y < io->src.shape.height; y++)
        at = mempcpy(at, image_row(&io->src, y), shape_row_bytes(io->src.shape));
}

static const Kernel kernel_copy = {"rows", STAGE_FILTER, rows_on_host, .writes_to_host = true};
static const Kernel kernel_download = {"d2h", STAGE_D2H, NULL, ON_DEVICE(rows_on_device),
                                       .writes_to_host = true};

Status rows_append(Cursor *cursor, size_t head_bytes, size_t tail_bytes, Error *err)
{
    size_t size = rows_bytes(cursor->out);
    Node node = {cursor->program->has_device ? &kernel_download : &kernel_copy, NODE_PARAMS(head_bytes),
                 .out_bytes = head_bytes + size + tail_bytes, .cost.work_ns = 0.2 * (double)size};
    return plan_append(cursor, &node, err);
}
