#include "kernels/passes/colour/ramp.h"

#include "kernels/cpu/each.h"
#include "kernels/cpu/vector.h"

VECTORISED static void ramp_on_host(const NodeIo *io, const void *params)
{
    if (ramp_has_floats(io))
        FOR_EACH_PIXEL(ramp_float_at, Ramp, io, params);
    else
        FOR_EACH_PIXEL(ramp_at, Ramp, io, params);
}

const Kernel kernel_ramp = {"ramp", STAGE_FILTER, ramp_on_host, ON_DEVICE(ramp_on_device)};

Status ramp_append(Cursor *cursor, Ramp ramp, bool to_grey, Error *err)
{
    Node pass = {&kernel_ramp, NODE_PARAMS(ramp), .out = cursor->out,
                 .cost.work_ns = 2.5 * cursor->out.channels * (double)shape_pixels(cursor->out)};
    pass.out.sample = ramp.alpha.white == WHITE_16 ? SAMPLE_U16
                      : ramp.alpha.white == 1      ? SAMPLE_F32
                                                   : SAMPLE_U8;
    if (to_grey)
        pass.out.channels = 1 + shape_has_alpha(cursor->out);
    return plan_append(cursor, &pass, err);
}

Status ramp_append_range(Cursor *cursor, double unit, double low, double high, SampleType out, Error *err)
{
    if (out == SAMPLE_F32 && unit != 1) { /* Floats would keep the rounding of the decoder's scaling. */
        Ramp to_own = ramp_between(0, WHITE_16 / unit, cursor->out.sample, SAMPLE_U16);
        to_own.alpha = to_own.colour;
        if (ramp_append(cursor, to_own, false, err))
            return err->status;
        unit = 1;
    }
    return ramp_append(cursor, ramp_between(low / unit, high / unit, cursor->out.sample, out), false, err);
}
