#include "kernels/passes/geometry/warp.h"
#include "kernels/cpu/each.h"
#include "kernels/cpu/vector.h"
#include "kernels/cpu/window.h"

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
