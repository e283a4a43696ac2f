#include "kernels/codecs/encode.h"

#include <string.h>

Status encode_plan(const Encoder *encoder, const EncodeOptions *options, Cursor *cursor, Error *err)
{
    if (plan_require_depth(cursor, encoder->deepest, encoder->name, err))
        return err->status;
    return (options->writer ? encoder->plan_frame : encoder->plan)(options, cursor, err);
}

Status encode_append(Cursor *cursor, const Node *on_host, DeviceRoute *route, Error *err)
{
    return route && cursor->program->has_device ? route(on_host, cursor, err)
                                                : plan_append(cursor, on_host, err);
}

Metadata encode_metadata(const EncodeOptions *options, const Cursor *cursor)
{
    return (Metadata){cursor->profile, cursor->dpi_x, cursor->dpi_y, options->credit};
}

Status encode_check_sides(Shape shape, const char *file_kind, int max_side, Error *err)
{
    if (shape.width <= max_side && shape.height <= max_side)
        return STATUS_OK;
    return error_set(
        err, STATUS_CANNOT_APPLY,
        "the result is %dx%d, and %s holds at most %d pixels a side; add a fit step or use format=png",
        shape.width, shape.height, file_kind, max_side);
}

Status encode_check_frame(const FrameWriter *writer, Shape shape, const char *file_kind, Error *err)
{
    Shape first = writer->first_shape;
    if (!first.width || (shape.width == first.width && shape.height == first.height))
        return STATUS_OK;
    return error_set(err, STATUS_CANNOT_APPLY,
                     "it comes out at %dx%d and the first at %dx%d, but %s's frames have one size; add a "
                     "cover or resize step, or use format=tiff",
                     shape.width, shape.height, first.width, first.height, file_kind);
}

Status encode_deliver(const NodeIo *io, Bytes file, Error *err)
{
    if (file.size > io->dst_bytes)
        return error_set(
            err, STATUS_IMAGE_TOO_LARGE,
            "the result takes %zu bytes, and has room for %zu; add a fit step or lower the quality",
            file.size, io->dst_bytes);
    memcpy(io->dst.pixels, file.data, file.size);
    io->report->size = file.size;
    return STATUS_OK;
}
