#include "kernels/passes/colour/gamut.h"
#include "kernels/cpu/vector.h"

ALWAYS_INLINE void convert(Image src, Image dst, Gamut gamut, const uint8_t *tables, int channels)
{
    for (int y = 0; y < src.shape.height; y++) {
        const uint8_t *in = image_row(&src, y);
        uint8_t *out = image_row(&dst, y);
        for (int at = 0; at < src.shape.width * channels; at += channels)
            rgba_store(out + at, channels, gamut_pixel(&gamut, tables, rgba_load(in + at, channels)));
    }
}

VECTORISED __attribute__((flatten)) static void gamut_on_host(const NodeIo *io, const void *params)
{
    const Gamut *gamut = params;
    if (shape_has_alpha(io->src.shape))
        convert(io->src, io->dst, *gamut, io->tables, 4);
    else
        convert(io->src, io->dst, *gamut, io->tables, 3);
}

const Kernel kernel_gamut = {"gamut", STAGE_FILTER, gamut_on_host, ON_DEVICE(gamut_on_device)};

enum { CURVE_BYTES = sizeof(uint32_t[3][256]), ENCODING_BYTES = GAMUT_ONE + 1 };

size_t gamut_table_bytes(int side)
{
    return CURVE_BYTES + sizeof(GamutNode) * side * side * side + ENCODING_BYTES;
}

Status gamut_add_tables(Cursor *cursor, int side, Gamut *gamut, Error *err)
{
    uint32_t at, size = gamut_table_bytes(side);
    if (plan_add_table(cursor, size, &at, err))
        return err->status;
    *gamut = (Gamut){side, at, at + CURVE_BYTES, at + size - ENCODING_BYTES};
    return STATUS_OK;
}

Status gamut_append(Cursor *cursor, Gamut gamut, Error *err)
{
    Node pass = {&kernel_gamut, NODE_PARAMS(gamut), .out = cursor->out,
                 .cost.work_ns = 10.0 * shape_pixels(cursor->out)};
    return plan_append(cursor, &pass, err);
}
