#include "kernels/codecs/webp/alpha.h"

#include <webp/decode.h>

/* `dst` holds the plane, then the blank frame's luma and two chroma planes, then the chunks. */
enum { PLANE_COUNT = 4 };

static Status decode_alpha(const NodeIo *io, const void *params, Error *err)
{
    (void)err;
    const WebpAlpha *alpha = params;
    uint8_t *planes = io->dst.pixels;
    size_t plane_bytes = shape_bytes(io->dst.shape);
    int stride = (int)io->dst.stride;
    uint8_t *chunks = planes + PLANE_COUNT * plane_bytes;
    uint8_t *blank = mempcpy(chunks, alpha->chunk.data, alpha->chunk.size);
    size_t size = alpha->chunk.size + alpha->write_blank(io->dst.shape, blank);
    WebPDecoderConfig config;
    bool is_ready = WebPInitDecoderConfig(&config);
    config.output.colorspace = MODE_YUVA;
    config.output.is_external_memory = 1;
    config.output.u.YUVA = (WebPYUVABuffer){.a = planes,
                                            .y = planes + plane_bytes,
                                            .u = planes + 2 * plane_bytes,
                                            .v = planes + 3 * plane_bytes,
                                            .a_stride = stride,
                                            .y_stride = stride,
                                            .u_stride = stride,
                                            .v_stride = stride,
                                            .a_size = plane_bytes,
                                            .y_size = plane_bytes,
                                            .u_size = plane_bytes,
                                            .v_size = plane_bytes};
    io->report->has_fact = !is_ready || WebPDecode(chunks, size, &config) != VP8_STATUS_OK;
    return STATUS_OK;
}

static const Kernel kernel_alpha = {"webp-alpha", STAGE_DECODE, .before_slot = decode_alpha};

Status webp_plan_alpha(Picture *picture, const WebpAlpha *alpha, Cursor *cursor, Error *err)
{
    const double colour_ns_per_pixel = 10;
    Shape shape = {picture->raster.shape.width, picture->raster.shape.height, 1};
    double colour_ns = colour_ns_per_pixel * (double)shape_pixels(shape);
    Node node = {&kernel_alpha,
                 NODE_PARAMS(*alpha),
                 .out = shape,
                 .out_bytes = PLANE_COUNT * shape_bytes(shape) + alpha->chunk.size + alpha->blank_bytes,
                 .used_bytes = shape_bytes(shape),
                 .cost = {picture->work_ns - colour_ns, .library_bytes = picture->library_bytes}};
    picture->work_ns = colour_ns;
    return plan_append(cursor, &node, err);
}
