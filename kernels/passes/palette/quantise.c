#include "kernels/passes/palette/quantise.h"

#include "kernels/passes/palette/fit.h"

enum { PIXEL_NS = 70, SWATCH_NS = 600 };

double quantise_work_ns(Shape shape)
{
    size_t pixels = shape_pixels(shape);
    return PIXEL_NS * (double)pixels + SWATCH_NS * (double)min_size(pixels, FIT_MAX_PATCHES * PATCH_SWATCHES);
}

Status quantise_append(Cursor *cursor, int max_colours, Dither dither, BufferId *colormap, Error *err)
{
    Shape shape = cursor->out;
    Fit fit = fit_of(shape, max_colours, dither.cuts_alpha);
    Cursor branch = plan_branch(cursor);
    Node choose = {&kernel_fit_palette, NODE_PARAMS(fit), .out_bytes = sizeof(Colormap),
                   .cost.scratch_bytes = sizeof(Fitting)};
    if (plan_append(&branch, &choose, err))
        return err->status;
    *colormap = branch.image;
    Node map = {&kernel_dither, NODE_PARAMS(dither), .in[1] = branch.image,
                .out = {div_up(shape.width * dither.index_bits, 8), shape.height, 1},
                .cost.work_ns = quantise_work_ns(shape)};
    return plan_append(cursor, &map, err);
}
