#include "kernels/codecs/jpeg/planes.h"

#include "kernels/codecs/jpeg/samples.h"
#include "kernels/passes/colour/ycbcr.h"
#include "kernels/passes/layout/unpack.h"

static Ycbcr layout_of(const JpegScan *scan)
{
    return (Ycbcr){scan->shape, jpeg_plane_shape(scan, 0), jpeg_plane_shape(scan, 1), scan->luma_across == 2,
                   scan->luma_down == 2};
}

JpegPlanes jpeg_planes(const JpegScan *scan, uint8_t *memory)
{
    Ycbcr layout = layout_of(scan);
    JpegPlanes planes = {0};
    for (int c = 0; c < scan->shape.channels; c++)
        planes.at[c] = ycbcr_plane(&layout, memory, c);
    return planes;
}

Status jpeg_plan_planes(Cursor *cursor, Node decoder, const JpegScan *scan, Orientation orientation,
                        Error *err)
{
    Shape shape = scan->shape;
    Ycbcr layout = layout_of(scan);
    decoder.out_bytes = ycbcr_plane_offset(&layout, shape.channels);
    if (shape.channels == 1) { /* The plane is the picture: whole blocks do not lengthen its stride. */
        decoder.out = shape;
        decoder.used_bytes = shape_bytes(shape);
    }
    Node colour = {&kernel_ycbcr, NODE_PARAMS(layout), .out = shape};
    if (plan_append(cursor, &decoder, err) || (shape.channels == 3 && plan_append(cursor, &colour, err)))
        return err->status;
    Raster stored = raster_of_image(image_at(NULL, shape), orientation);
    Node turn = {&kernel_unpack, NODE_PARAMS(stored), .out = raster_upright_shape(&stored)};
    return orientation == ORIENT_UPRIGHT ? STATUS_OK : plan_append(cursor, &turn, err);
}
