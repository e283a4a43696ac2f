#include "kernels/cpu/passes.h"

void cpu_gamut(const PassIo *io, const Gamut *gamut)
{
    Image src = io->src, dst = io->dst;
    Gamut local = *gamut; /* a store through `dst` could otherwise alias it */
    const uint8_t *tables = io->tables;
    int channels = src.shape.channels;
    for (int y = 0; y < src.shape.height; y++)
        for (int x = 0; x < src.shape.width; x++)
            rgba_store(image_row(&dst, y) + x * channels, channels,
                       gamut_pixel(&local, tables, rgba_at(&src, x, y)));
}
