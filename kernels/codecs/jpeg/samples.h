/* Where a component's blocks lie, in its plane and in the scan. */
#ifndef KERNELS_CODECS_JPEG_SAMPLES_H
#define KERNELS_CODECS_JPEG_SAMPLES_H

#include "kernels/codecs/jpeg/scan.h"
#include "kernels/core/bits.h"

/* A component in whole blocks. */
PIXEL_FN Shape jpeg_plane_shape(const JpegScan *scan, int component)
{
    Shape shape = {8 * scan->mcus_across * (component ? 1 : scan->luma_across),
                   8 * scan->mcus_down * (component ? 1 : scan->luma_down), 1};
    return shape;
}

/* The place in the scan of a plane's block (x, y). */
PIXEL_FN int jpeg_block_index(const JpegScan *scan, int component, int x, int y)
{
    if (component)
        return (y * scan->mcus_across + x + 1) * scan->mcu_blocks + component - 3;
    int x_bits = scan->luma_across - 1, y_bits = scan->luma_down - 1;
    int mcu = (y >> y_bits) * scan->mcus_across + (x >> x_bits);
    return mcu * scan->mcu_blocks + ((y & y_bits) << x_bits) + (x & x_bits);
}

#endif
