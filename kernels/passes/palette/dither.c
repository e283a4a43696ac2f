#include "kernels/passes/palette/dither.h"

#include "kernels/cpu/vector.h"

__attribute__((flatten)) VECTORISED void cpu_dither(const Image *src, const Image *dst, const Dither *dither,
                                                    const Colormap *map)
{
    ToneSearch search = {{{0}}};
    DitherMemo memo = {{0}};
    for (int i = 0; i < map->count; i++)
        tone_search_set(&search, i, tone_of(map->colours[i]));
    for (int top = 0; top < src->shape.height; top += DITHER_SIDE)
        for (int left = 0; left < src->shape.width; left += DITHER_SIDE)
            dither_tile(src, dst, dither, map, &search, &memo, left, top);
}

static void dither_on_host(const NodeIo *io, const void *params)
{
    cpu_dither(&io->src, &io->dst, params, (const Colormap *)io->other.pixels);
}

const Kernel kernel_dither = {"dither", STAGE_FILTER, dither_on_host, ON_DEVICE(dither_on_device)};
