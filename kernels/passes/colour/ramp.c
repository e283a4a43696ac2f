#include "kernels/passes/colour/ramp.h"

#include "kernels/cpu/each.h"
#include "kernels/cpu/vector.h"

VECTORISED static void ramp_on_host(const NodeIo *io, const void *params)
{
    FOR_EACH_PIXEL(ramp_at, Ramp, io, params);
}

const Kernel kernel_ramp = {"ramp", STAGE_FILTER, ramp_on_host, ON_DEVICE(ramp_on_device)};

Status ramp_append(Cursor *cursor, Ramp ramp, bool to_grey, Error *err)
{
    Node pass = {&kernel_ramp, NODE_PARAMS(ramp), .out = cursor->out,
                 .cost.work_ns = 2.5 * cursor->out.channels * (double)shape_pixels(cursor->out)};
    pass.out.sample = ramp.alpha.white == WHITE_16 ? SAMPLE_U16 : SAMPLE_U8;
    if (to_grey)
        pass.out.channels = 1 + shape_has_alpha(cursor->out);
    return plan_append(cursor, &pass, err);
}
