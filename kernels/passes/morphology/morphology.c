#include "kernels/passes/morphology/morphology.h"
#include "kernels/core/sample.h"
#include "kernels/cpu/vector.h"
#include "kernels/cpu/window.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const Morphology *element;
    Shape shape;
    bool dilates;
    uint8_t *lines[2]; /* each with room for the margins */
} Sweep;

#define EXTREMES(Sample, rank, comparison)                                                                   \
    for (int i = 0; i < size_bytes / (int)sizeof(Sample); i++) {                                             \
        Sample left = ((const Sample *)a)[i], right = ((const Sample *)b)[i];                                \
        ((Sample *)out)[i] = rank(left) comparison rank(right) ? left : right;                               \
    }

/* `out` may be `a`. */
VECTORISED static void extremes(uint8_t *out, const uint8_t *a, const uint8_t *b, int size_bytes,
                                const Sweep *sweep)
{
    if (sweep->shape.sample == SAMPLE_U8 && sweep->dilates) {
        EXTREMES(uint8_t, +, >)
    } else if (sweep->shape.sample == SAMPLE_U8) {
        EXTREMES(uint8_t, +, <)
    } else if (sweep->shape.sample == SAMPLE_F32 && sweep->dilates) {
        EXTREMES(int32_t, float_rank, >)
    } else if (sweep->shape.sample == SAMPLE_F32) {
        EXTREMES(int32_t, float_rank, <)
    } else if (sweep->dilates) {
        EXTREMES(uint16_t, +, >)
    } else {
        EXTREMES(uint16_t, +, <)
    }
}

/* Each trip doubles the span that a sample stands for; the last overlaps to reach the size exactly.
 * The others run into the lines' slack, which is quicker than ending byte by byte. */
static void sweep_row(uint8_t *row, int radius, const Sweep *sweep)
{
    Shape shape = sweep->shape;
    int pixel_bytes = shape.channels << shape.sample, size = 2 * radius + 1, span = 1, turn = 0;
    if (!radius)
        return;
    memcpy(sweep->lines[0] + radius * pixel_bytes, row, shape_row_bytes(shape));
    line_repeat_edges(sweep->lines[0] + radius * pixel_bytes, shape.width, pixel_bytes, radius);
    for (; 2 * span < size; span *= 2, turn = !turn)
        extremes(sweep->lines[!turn], sweep->lines[turn], sweep->lines[turn] + span * pixel_bytes,
                 (int)align_up((shape.width + size - 2 * span) * pixel_bytes, LINE_SLACK), sweep);
    extremes(row, sweep->lines[turn], sweep->lines[turn] + (size - span) * pixel_bytes,
             shape_row_bytes(shape), sweep);
}

/* Van Herk's method for `size` rows from `top`. All their windows hold the row top + radius, so each is a
 * stretch that runs up from it and one that runs down, and both grow by a row at a time. */
static void sweep_columns(const Image *dst, const Image *src, int top, const Sweep *sweep)
{
    int size = sweep->element->height, radius = size / 2, length = shape_row_bytes(src->shape),
        height = src->shape.height;
    const uint8_t *pivot = clamped_row(src, top + radius), *stretch = pivot;
    for (int y = top + size - 1; y >= top; y--) {
        uint8_t *out = y < height ? image_row(dst, y) : sweep->lines[0];
        extremes(out, stretch, clamped_row(src, y - radius), length, sweep);
        stretch = out;
    }
    stretch = pivot;
    for (int y = top + 1; y < min_i32(top + size, height); y++) {
        extremes(sweep->lines[0], stretch, clamped_row(src, y + radius), length, sweep);
        stretch = sweep->lines[0];
        extremes(image_row(dst, y), image_row(dst, y), stretch, length, sweep);
    }
}

/* Takes in the element's rows from the middle outwards, and sweeps what it has so far wherever they narrow.
 */
static void sweep_outwards(uint8_t *row, const Image *src, int y, const Sweep *sweep)
{
    const uint8_t *reach = sweep->element->reach;
    int radius = sweep->element->height / 2, length = shape_row_bytes(src->shape);
    memcpy(row, image_row(src, y), length);
    for (int away = 1; away <= radius; away++) {
        sweep_row(row, reach[away - 1] - reach[away], sweep);
        extremes(row, row, clamped_row(src, y - away), length, sweep);
        extremes(row, row, clamped_row(src, y + away), length, sweep);
    }
}

static void sweep_image(const Image *dst, const Image *src, const Sweep *sweep)
{
    const Morphology *element = sweep->element;
    for (int y = 0; y < src->shape.height; y++) {
        if (!morphology_is_rectangle(element))
            sweep_outwards(image_row(dst, y), src, y, sweep);
        else if (y % element->height == 0)
            sweep_columns(dst, src, y, sweep);
        sweep_row(image_row(dst, y), element->reach[element->height / 2], sweep);
    }
}

VECTORISED static void take_residue(Image dst, Image src, int y)
{
    int channels = src.shape.channels, samples = src.shape.width * channels;
    for (int i = 0; i < samples; i++)
        sample_store(&dst, i, y, abs(sample_load(&dst, i, y) - sample_load(&src, i, y)));
    if (shape_has_alpha(src.shape))
        for (int i = channels - 1; i < samples; i += channels)
            sample_store(&dst, i, y, sample_load(&src, i, y));
}

static void morphology_on_host(const NodeIo *io, const void *params)
{
    const Morphology *morphology = params;
    Shape shape = io->src.shape;
    size_t pitch = line_bytes(shape, morphology->reach[0], 1 << shape.sample);
    Sweep sweep = {morphology, shape, morphology->dilates_first, {io->scratch, io->scratch + pitch}};
    Image first = morphology->mode == MORPHOLOGY_ONCE ? io->dst : image_at(io->scratch + 2 * pitch, shape);
    sweep_image(&first, &io->src, &sweep);
    if (morphology->mode == MORPHOLOGY_ONCE)
        return;
    sweep.dilates = !sweep.dilates;
    sweep_image(&io->dst, &first, &sweep);
    if (morphology->mode == MORPHOLOGY_RESIDUE)
        for (int y = 0; y < shape.height; y++)
            take_residue(io->dst, io->src, y);
}

const Kernel kernel_morphology = {"morphology", STAGE_FILTER, morphology_on_host,
                                  ON_DEVICE(morphology_on_device)};

/* A rectangle costs the same at any size. Other shapes read each of their rows, and sweep where those narrow.
 */
static double sweep_ns_per_byte(const Morphology *element)
{
    double ns = 0.4;
    for (int away = 1; away <= element->height / 2 && !morphology_is_rectangle(element); away++)
        ns += element->reach[away] < element->reach[away - 1] ? 0.2 : 0.08;
    return ns;
}

Status morphology_append(Cursor *cursor, const Morphology *morphology, Error *err)
{
    Shape shape = cursor->out;
    int sweeps = morphology->mode == MORPHOLOGY_ONCE ? 1 : 2,
        radius = max_i32(morphology->reach[0], morphology->height / 2);
    Node pass = {&kernel_morphology, NODE_PARAMS(*morphology), .out = shape};
    pass.cost.scratch_bytes = morphology_scratch_bytes(morphology, shape);
    pass.cost.work_ns = sweeps * sweep_ns_per_byte(morphology) * (shape.channels << shape.sample) *
                        window_pixels(shape, radius);
    return plan_append_keeping_mask(cursor, &pass, err);
}
