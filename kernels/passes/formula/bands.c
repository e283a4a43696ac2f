#include "kernels/passes/formula/bands.h"

#include "kernels/cpu/each.h"
#include "kernels/cpu/vector.h"

VECTORISED __attribute__((flatten)) static void bands_on_host(const NodeIo *io, const void *params)
{
    FOR_EACH_PIXEL(bands_at, Bands, io, params);
}

const Kernel kernel_bands = {"bands", STAGE_FILTER, bands_on_host, ON_DEVICE(bands_on_device)};

Status bands_append(Cursor *cursor, Bands bands, int count, Error *err)
{
    Shape in = cursor->out;
    Node pass = {&kernel_bands, NODE_PARAMS(bands), .out = {in.width, in.height, count, in.sample},
                 .cost.work_ns = 3.0 * count * (double)shape_pixels(in)};
    for (int i = 0; i < count; i++)
        if (bands.picked[i] >= in.channels)
            return error_set(err, STATUS_CANNOT_APPLY,
                             "the image has no band or channel %d; it has %d, counted from 0",
                             bands.picked[i], in.channels);
    cursor->profile = (Bytes){0};
    return plan_append(cursor, &pass, err);
}

Status bands_append_projection(Cursor *cursor, const Cursor *matrix, Error *err)
{
    Shape in = cursor->out;
    Bands bands = {.projects = true};
    Node pass = {&kernel_bands, NODE_PARAMS(bands), .in[1] = matrix->image,
                 .out = {in.width, in.height, matrix->out.width, SAMPLE_F32},
                 .cost.work_ns = (4 + 2.5 * in.channels) * (double)shape_pixels(in)};
    cursor->profile = (Bytes){0};
    return plan_append(cursor, &pass, err);
}
