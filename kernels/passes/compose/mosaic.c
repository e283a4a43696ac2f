#include <string.h>

#include "kernels/cpu/vector.h"
#include "kernels/cpu/window.h"
#include "kernels/passes/compose/mosaic.h"
#include "kernels/passes/geometry/remap.h"

ALWAYS_INLINE void average(Rgba *cells, Image src, Mosaic mosaic, int channels)
{
    src.shape.channels = channels; /* as a constant */
    for (int row = 0; row < mosaic.rows; row++) {
        for (int column = 0; column < mosaic.columns; column++) {
            Region cell = mosaic_cell(&mosaic, column, row);
            *cells++ = cell_mean(cell_sum(&src, cell, 0, 0, 1), cell);
        }
    }
}

ALWAYS_INLINE void paint(const Rgba *cells, Image dst, Mosaic mosaic, int channels)
{
    Region region = mosaic.region;
    for (int y = 0; y < region.height; y++) {
        uint8_t *out = image_row(&dst, region.y + y) + region.x * channels;
        if (mosaic.style != MOSAIC_SMOOTH && y % mosaic.size)
            memcpy(out, out - dst.stride, region.width * channels);
        else
            for (int x = 0; x < region.width; x++)
                rgba_store(out + x * channels, channels, mosaic_pixel(&mosaic, cells, x, y));
    }
}

VECTORISED static void mosaic_on_host(const NodeIo *io, const void *params)
{
    const Mosaic *mosaic = params;
    Shape shape = io->src.shape;
    Rgba *cells = (Rgba *)io->scratch;
    if (mosaic->region.width < shape.width || mosaic->region.height < shape.height)
        kernel_remap.on_host(io, &(Remap){.x_step = 1, .y_step = 1});
    if (mosaic->style != MOSAIC_BLACK)
        CALL_WITH_CHANNELS(shape.channels, average, cells, io->src, *mosaic);
    CALL_WITH_CHANNELS(shape.channels, paint, cells, io->dst, *mosaic);
}

const Kernel kernel_mosaic = {"mosaic", STAGE_FILTER, mosaic_on_host, ON_DEVICE(mosaic_on_device)};

Status mosaic_append(Cursor *cursor, MosaicStyle style, Region region, int size, Error *err)
{
    static const double ns_per_pixel[] = {[MOSAIC_BLACK] = 0.5, [MOSAIC_BLOCKS] = 3, [MOSAIC_SMOOTH] = 20};
    Mosaic mosaic = {style, region, size, div_up(region.width, size), div_up(region.height, size)};
    Node pass = {&kernel_mosaic, NODE_PARAMS(mosaic), .out = cursor->out};
    size_t cells = (size_t)mosaic.columns * mosaic.rows;
    pass.cost.scratch_bytes = cells * sizeof(Rgba);
    pass.cost.work_ns =
        0.5 * shape_pixels(pass.out) + ns_per_pixel[style] * region.width * region.height + 20.0 * cells;
    return style == MOSAIC_BLACK ? plan_append_keeping_mask(cursor, &pass, err)
                                 : plan_append(cursor, &pass, err);
}
