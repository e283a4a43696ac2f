#include "kernels/passes/layout/ycbcr.h"

#include <math.h>
#include <string.h>

#include "kernels/cpu/each.h"

static void ycbcr_on_host(const NodeIo *io, const void *params)
{
    FOR_EACH(ycbcr_at, Ycbcr, io, params, div_up(io->src.shape.width, 2), div_up(io->src.shape.height, 2));
}

const Kernel kernel_ycbcr = {"ycbcr", STAGE_FILTER, ycbcr_on_host, ON_DEVICE(ycbcr_on_device)};

static void fill_tables(PowerTables *tables)
{
    const double power = 0.8, white = (1 << POWER_BITS) - 1;
    for (int i = 0; i < 256; i++)
        tables->raised[i] = (uint16_t)lround(white * pow(i / 255.0, power));
    for (int i = 0; i <= POWER_STEPS; i++)
        tables->lowered[i] = (uint16_t)lround(255 * pow((i << POWER_STEP_BITS) / white, 1 / power));
}

/* Returns the size of all planes. */
static size_t lay_out(Shape shape, Chroma chroma, PlaneLayout *planes)
{
    size_t size = 0;
    for (int plane = 0; plane < PLANE_COUNT; plane++) {
        bool is_chroma = plane == PLANE_CB || plane == PLANE_CR;
        bool is_present = is_chroma ? chroma != CHROMA_NONE : plane == PLANE_Y || shape_has_alpha(shape);
        int side = is_chroma && chroma == CHROMA_HALVED ? 2 : 1;
        planes->offsets[plane] = size;
        planes->strides[plane] = is_present ? div_up(shape.width, side) : 0;
        size += (size_t)planes->strides[plane] * div_up(shape.height, side);
    }
    return size;
}

Status ycbcr_append(Cursor *cursor, Chroma chroma, bool is_full_range, PlaneLayout *planes, Error *err)
{
    static const int32_t limited[3][3] = {
        {16839, 33059, 6420}, {-9719, -19081, 28800}, {28800, -24116, -4684}};
    static const int32_t full[3][3] = {{19595, 38470, 7471}, {-11059, -21709, 32768}, {32768, -27439, -5329}};
    size_t size = lay_out(cursor->out, chroma, planes);
    Ycbcr ycbcr = {*planes, chroma, .black = is_full_range ? 0 : 16};
    memcpy(ycbcr.weights, is_full_range ? full : limited, sizeof ycbcr.weights);
    if (chroma == CHROMA_HALVED) {
        if (plan_add_table(cursor, sizeof(PowerTables), &ycbcr.tables, err))
            return err->status;
        fill_tables((PowerTables *)plan_table(cursor, ycbcr.tables));
    }
    Node node = {&kernel_ycbcr, NODE_PARAMS(ycbcr), .out_bytes = size,
                 .cost.work_ns = 4.0 * (double)shape_pixels(cursor->out)};
    return plan_append(cursor, &node, err);
}
