#include "kernels/passes/parts/pyramids.h"

#include "kernels/cpu/vector.h"
#include "kernels/cpu/window.h"

/* The top is small enough to try every motion on, and has room for a patch. */
enum { TOP_MOST_PIXELS = 12000, TOP_LEAST_SIDE = 12 };

ALWAYS_INLINE void fill_base(Image base, Image src, SampleType sample, int channels)
{
    src.shape.channels = channels; /* as constants */
    src.shape.sample = sample;
    for (int y = 0; y < base.shape.height; y++)
        for (int x = 0; x < base.shape.width; x++)
            image_row_16(&base, y)[x] = pyramid_brightness(&src, x, y);
}

ALWAYS_INLINE void halve(Image level, Image below)
{
    for (int y = 0, last = level.shape.width - 1; y < level.shape.height; y++) {
        uint16_t *restrict row = image_row_16(&level, y);
        row[0] = pyramid_halved_anywhere(&below, 0, y);
        for (int x = 1; x < last; x++)
            row[x] = pyramid_halved(&below, x, 2 * x - 1, 2 * x + 2, y);
        row[last] = pyramid_halved_anywhere(&below, last, y);
    }
}

VECTORISED __attribute__((flatten)) static void pyramids_on_host(const NodeIo *io, const void *params)
{
    const Pyramids *pyramids = params;
    for (int which = 0; which < PYRAMID_COUNT; which++) {
        Image src = io->in[which], base = pyramid_level(pyramids, io->dst.pixels, which, 0);
        if (src.shape.sample == SAMPLE_U8)
            CALL_WITH_CHANNELS(src.shape.channels, fill_base, base, src, SAMPLE_U8);
        else
            CALL_WITH_CHANNELS(src.shape.channels, fill_base, base, src, SAMPLE_U16);
        for (int level = 1; level <= pyramids->top; level++)
            halve(pyramid_level(pyramids, io->dst.pixels, which, level),
                  pyramid_level(pyramids, io->dst.pixels, which, level - 1));
    }
}

const Kernel kernel_pyramids = {"pyramids", STAGE_FILTER, pyramids_on_host, ON_DEVICE(pyramids_on_device)};

Status pyramids_append(Cursor *cursor, const Cursor *part, Pyramids *pyramids, Error *err)
{
    Shape in = cursor->out;
    *pyramids = (Pyramids){in.width, in.height};
    while (shape_pixels(pyramid_shape(pyramids, pyramids->top)) > TOP_MOST_PIXELS &&
           min_i32(in.width, in.height) >> (pyramids->top + 1) >= TOP_LEAST_SIDE)
        pyramids->top++;
    Node node = {&kernel_pyramids, NODE_PARAMS(*pyramids), .in[1] = part->image,
                 .out_bytes = pyramids_bytes(pyramids, pyramids->top + 1),
                 .cost.work_ns = (2 + 0.4 * (in.channels + part->out.channels)) * shape_pixels(in)};
    return plan_append(cursor, &node, err);
}
