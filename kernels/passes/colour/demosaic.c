#include "kernels/passes/colour/demosaic.h"

#include "kernels/cpu/each.h"
#include "kernels/cpu/vector.h"

VECTORISED __attribute__((flatten)) static void demosaic_on_host(const NodeIo *io, const void *params)
{
    NodeIo grey = *io; /* the usual layout, as constants */
    grey.src.shape.channels = 1;
    grey.dst.shape.channels = 3;
    if (io->src.shape.channels == 1)
        FOR_EACH_PIXEL(demosaic_at, Bayer, &grey, params);
    else
        FOR_EACH_PIXEL(demosaic_at, Bayer, io, params);
}

const Kernel kernel_demosaic = {"demosaic", STAGE_FILTER, demosaic_on_host, ON_DEVICE(demosaic_on_device)};

Status demosaic_append(Cursor *cursor, Bayer bayer, Error *err)
{
    Node pass = {&kernel_demosaic, NODE_PARAMS(bayer), .out = shape_with_colours(cursor->out, 3),
                 .cost.work_ns = 8.0 * shape_pixels(cursor->out)};
    return plan_append(cursor, &pass, err);
}
