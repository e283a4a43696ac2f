#include "kernels/passes/parts/patches.h"

static void patches_on_host(const NodeIo *io, const void *params)
{
    const Pyramids *pyramids = params;
    for (int level = 0; level <= pyramids->top; level++) {
        Image part = pyramid_level(pyramids, io->src.pixels, PYRAMID_PART, level);
        Cells cells = cells_of(part.shape);
        for (int cell = 0; cell < cells.count; cell++) {
            Patch *patch = (Patch *)io->dst.pixels + level * PATCHES_MOST + cell;
            uint64_t square = cell_best_square(&part, &cells, cell, 0, 1);
            for (int i = 0; i < PATCH_PIXELS; i++)
                patch_sample(patch, &part, square, i);
            patch_finish(patch, square);
        }
    }
}

const Kernel kernel_patches = {"patches", STAGE_FILTER, patches_on_host, ON_DEVICE(patches_on_device)};

Status patches_append(Cursor *cursor, Pyramids pyramids, Error *err)
{
    size_t count = (size_t)(pyramids.top + 1) * PATCHES_MOST;
    Node node = {&kernel_patches, NODE_PARAMS(pyramids), .out_bytes = count * sizeof(Patch),
                 .cost.work_ns = 2.0 * shape_pixels(cursor->out) + 1500.0 * count};
    return plan_append(cursor, &node, err);
}
