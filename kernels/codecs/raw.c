/* Bare rows, which the request describes. They are used where they lie. */
#include "kernels/codecs/format.h"

const char *const raw_type_names[] = {"gray8", "gray16", "rgb8",   "bgr8", "rgba8",
                                      "bgra8", "mono8",  "mono16", NULL};

/* In the order of their names. */
static const struct {
    int channels;
    SampleType sample;
    bool is_bgr;
} types[] = {{1}, {1, SAMPLE_U16}, {3}, {3, .is_bgr = true}, {4}, {4, .is_bgr = true}, {1}, {1, SAMPLE_U16}};

static Status raw_probe(Picture *picture, Error *err)
{
    RawRows raw = picture->options.raw;
    Shape shape = {raw.width, raw.height, types[raw.type].channels, types[raw.type].sample};
    size_t size = (size_t)shape_row_bytes(shape) * shape.height;
    if (picture->file.size != size)
        return error_set(
            err, STATUS_DAMAGED_IMAGE,
            "raw=%dx%d,%s needs %zu bytes, and the upload has %zu; check the size and the type, and "
            "send rows without padding",
            raw.width, raw.height, raw_type_names[raw.type], size, picture->file.size);
    if (picture_set_shape(picture, shape.width, shape.height, shape.channels, err))
        return err->status;
    picture_set_sample(picture, shape.sample);
    picture_use_in_place(picture, 0, shape_row_bytes(shape));
    picture->raster.is_bgr = types[raw.type].is_bgr;
    picture->depth = shape_depth(shape);
    return STATUS_OK;
}

const Codec codec_raw = {"raw", "raw", "raw", NULL, raw_probe};
