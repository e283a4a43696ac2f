#include "kernels/passes/geometry/margin.h"

/* Reads each row inwards from both ends, so only the margin itself is visited. */
static void margin_on_host(const NodeIo *io, const void *params)
{
    Image src = io->src;
    Margin margin = margin_of(&src, *(const int *)params);
    int reach[EDGE_COUNT] = {0};
    for (int y = 0; y < src.shape.height; y++) {
        int first = 0, last = src.shape.width - 1;
        while (first <= last && margin_holds(margin, pixel_load(&src, first, y)))
            first++;
        if (first > last)
            continue;
        while (margin_holds(margin, pixel_load(&src, last, y)))
            last--;
        margin_add_content(reach, src.shape, first, y);
        margin_add_content(reach, src.shape, last, y);
    }
    margin_report(reach, src.shape, io->report);
}

const Kernel kernel_margin = {"margin", STAGE_FILTER, margin_on_host, ON_DEVICE(margin_on_device),
                              .found = {"x", "y", "w", "h"}};

Status margin_append(Cursor *cursor, int tolerance, Error *err)
{
    Node node = {&kernel_margin, NODE_PARAMS(tolerance), .fact = plan_fact(cursor),
                 .cost = {5.0 * shape_pixels(cursor->out), EDGE_COUNT * sizeof(int)}};
    return plan_append(cursor, &node, err);
}
