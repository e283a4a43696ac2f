/* How a GPU resizes an opaque image. Both directions are products on the tensor cores, which want each window
 * in neighbouring bytes. So the image between them lies in strips of rows, one column of bytes after another.
 */
#ifndef KERNELS_PASSES_RESIZE_RESAMPLE_STRIPS_H
#define KERNELS_PASSES_RESIZE_RESAMPLE_STRIPS_H

#include "kernels/passes/resize/resample_windows.h"

enum {
    STRIP_ROWS = 32,
    STRIP_COLUMN_ALIGN = 64,
    /* The inputs of one row of a tile, in all channels. For one channel or three, a channel's share is an odd
     * multiple of 32, which puts the four rows that half a warp reads in different banks. */
    TILE_ROW_BYTES = 1440,
    TILE_INPUT_ALIGN = 16,
    TILE_WIDTH_STEP = 8,
    TILE_MAX_WIDTH = 256,
};

typedef struct {
    uint8_t *bytes;
    int columns, count;
    int top; /* the source row that they start with: an odd one, as YcbcrPair needs, so possibly -1 */
} Strips;

PIXEL_FN Strips strips_at(void *scratch, const Resample *resample, Shape out)
{
    int top = (resample->first_row - 1) | 1;
    Strips strips = {(uint8_t *)scratch, (int)align_up(shape_row_bytes(out), STRIP_COLUMN_ALIGN),
                     div_up(resample->first_row + resample->row_count - top, STRIP_ROWS), top};
    return strips;
}

/* `row` counts from `top`. */
PIXEL_FN size_t strips_offset(const Strips *strips, unsigned column, unsigned row)
{
    return ((size_t)(row / STRIP_ROWS) * strips->columns + column) * STRIP_ROWS + row % STRIP_ROWS;
}

/* How many outputs of a row one tile has the inputs for; 0 if the windows are too long. */
PIXEL_FN int strips_tile_width(const ResampleAxis *across, int channels)
{
    int spare_inputs = TILE_ROW_BYTES / channels - TILE_INPUT_ALIGN - across->taps;
    int width = min_i32(max_i32(spare_inputs, 0) * 256 / across->stride + 1, TILE_MAX_WIDTH);
    return width - width % TILE_WIDTH_STEP;
}

#endif
