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
