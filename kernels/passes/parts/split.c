#include "kernels/passes/parts/split.h"

#include "kernels/cpu/each.h"

__attribute__((flatten)) static void split_on_host(const NodeIo *io, const void *params)
{
    Hills hills = hills_of(io, *(const float *)params);
    *hills.counts = (SplitCounts){0};
    FOR_EACH_PIXEL(split_climb_at, Hills, io, &hills);
    FOR_EACH_PIXEL(split_list_border_at, Hills, io, &hills);
    for (uint32_t round = 0; split_needs_round(&hills, round); round++) {
        for (uint32_t i = 0; i < hills.counts->border_count; i++)
            split_offer_saddles(&hills, hills.borders[i]);
        for (uint32_t i = 0; i < hills.counts->peak_count; i++)
            split_join(&hills, hills.peaks[i], round);
    }
    FOR_EACH_PIXEL(split_cut_at, Hills, io, &hills);
    FOR_EACH_PIXEL(split_climb_again_at, Hills, io, &hills);
    FOR_EACH_PIXEL(split_connect_at, Hills, io, &hills);
    FOR_EACH_PIXEL(split_sweep_at, Hills, io, &hills);
}

const Kernel kernel_split = {"split", STAGE_FILTER, split_on_host, ON_DEVICE(split_on_device)};

Status split_append(Cursor *cursor, float depth, Error *err)
{
    Shape in = cursor->out;
    Node pass = {&kernel_split, NODE_PARAMS(depth), .in[1] = cursor->image, .out = {in.width, in.height, 1},
                 .cost = {250.0 * shape_pixels(in), split_scratch_bytes(in)}};
    if (distance_append(cursor, err) || plan_append(cursor, &pass, err))
        return err->status;
    cursor->is_mask = true;
    return STATUS_OK;
}
