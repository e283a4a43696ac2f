#include "kernels/passes/geometry/warp.h"

#include "kernels/cpu/each.h"
#include "kernels/cpu/vector.h"
#include "kernels/cpu/window.h"
#include <math.h>

/* A row of the output may cross many of the source, so strips keep those in the cache. */
enum { STRIP_PIXELS = 256 };

ALWAYS_INLINE void find_places(WarpPlace *places, Warp warp, WarpMap map, int left, int y, int count)
{
    for (int i = 0; i < count; i++)
        places[i] = warp_place(&warp, map, left + i, y, SAMPLE_U8);
}

ALWAYS_INLINE void sample_places(uint8_t *out, int channels, Image src, const WarpPlace *places, int count,
                                 Rgba outside, int in_channels)
{
    src.shape.channels = in_channels; /* as a constant */
    for (int i = 0; i < count; i++)
        rgba_store(out + i * channels, channels, warp_pixel(&src, places[i], outside));
}

/* Finding all the places first keeps their slow arithmetic out of the way of the loads. */
ALWAYS_INLINE void warp_stretch(const NodeIo *io, const Warp *warp, int left, int y)
{
    WarpPlace places[STRIP_PIXELS];
    int count = min_i32(STRIP_PIXELS, io->dst.shape.width - left), channels = io->dst.shape.channels;
    if (warp->map == WARP_TURN)
        find_places(places, *warp, WARP_TURN, left, y, count);
    else if (warp->map == WARP_PROJECTION)
        find_places(places, *warp, WARP_PROJECTION, left, y, count);
    else
        find_places(places, *warp, WARP_LENS, left, y, count);
    CALL_WITH_CHANNELS(io->src.shape.channels, sample_places, image_row(&io->dst, y) + left * channels,
                       channels, io->src, places, count, warp->outside);
}

VECTORISED __attribute__((flatten)) static void warp_on_host(const NodeIo *io, const void *params)
{
    if (io->src.shape.sample == SAMPLE_U16) {
        FOR_EACH_PIXEL(warp_16_at, Warp, io, params);
        return;
    }
    for (int left = 0; left < io->dst.shape.width; left += STRIP_PIXELS)
        for (int y = 0; y < io->dst.shape.height; y++)
            warp_stretch(io, params, left, y);
}

const Kernel kernel_warp = {"warp", STAGE_FILTER, warp_on_host, ON_DEVICE(warp_on_device)};

Status warp_append(Cursor *cursor, Warp warp, Shape out, Error *err)
{
    double ns_per_pixel = (out.sample == SAMPLE_U8 ? 12 : 30) + (warp.map == WARP_TURN ? 0 : 8);
    Node pass = {&kernel_warp, NODE_PARAMS(warp), .out = out,
                 .cost.work_ns = ns_per_pixel * shape_pixels(out)};
    return plan_append(cursor, &pass, err);
}

/* The half step makes turn_place()'s truncation round. */
static int64_t turn_position(double pixels, SampleType sample)
{
    return llround(ldexp(pixels + TURN_BIAS + ldexp(0.5, -warp_bits(sample)), TURN_BITS));
}

Status warp_append_turn(Cursor *cursor, double radians, Rgba outside, Shape out, Error *err)
{
    Shape in = cursor->out;
    double cosine = cos(radians), sine = sin(radians);
    double centre_x = (out.width - 1) / 2.0, centre_y = (out.height - 1) / 2.0;
    Turn turn = {.x0 = turn_position((in.width - 1) / 2.0 - cosine * centre_x - sine * centre_y, in.sample),
                 .y0 = turn_position((in.height - 1) / 2.0 + sine * centre_x - cosine * centre_y, in.sample),
                 .cosine = (int32_t)lround(ldexp(cosine, TURN_BITS)),
                 .sine = (int32_t)lround(ldexp(sine, TURN_BITS))};
    return warp_append(cursor, (Warp){WARP_TURN, outside, .turn = turn}, out, err);
}
