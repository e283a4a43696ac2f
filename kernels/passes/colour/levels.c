#include <string.h>

#include "kernels/cpu/planes.h"
#include "kernels/cpu/vector.h"
#include "kernels/passes/colour/levels.h"
#include "kernels/passes/colour/levels_16.h"

/* Neighbours count apart, since a run of one level would otherwise wait on a single counter. */
enum { TALLIES = 4 };

static void count_row(uint32_t counts[TALLIES][LEVEL_COUNT], const Image *src, int y, int left, int right)
{
    int width = src->shape.width, channels = src->shape.channels;
    Image inside = *src;
    inside.shape.width = min_i32(right, width);
    Planes planes;
    for (int x = left; x < inside.shape.width; x += PLANE_PIXELS) {
        planes_load(&planes, &inside, x, y);
        planes_luma(&planes, channels, planes.colour[0]);
#pragma GCC unroll 4
        for (unsigned i = 0, count = planes.count; i < count; i++)
            counts[i % TALLIES][planes.colour[0][i]]++;
    }
    for (int x = max_i32(left, width); x < right; x++)
        counts[0][luma_of_pixel(image_row(src, y) + levels_mirror(x, width) * channels, channels)]++;
}

static void count_tile(uint32_t *upto, const Levels *levels, const Image *src, int tile)
{
    uint32_t counts[TALLIES][LEVEL_COUNT] = {0}, sum = 0;
    int left = tile % levels->tiles * levels->tile_width, top = tile / levels->tiles * levels->tile_height;
    for (int y = top; y < top + levels->tile_height; y++)
        count_row(counts, src, levels_mirror(y, src->shape.height), left, left + levels->tile_width);
    for (int level = 0; level < LEVEL_COUNT; level++) {
        uint32_t count = 0;
        for (int tally = 0; tally < TALLIES; tally++)
            count += counts[tally][level];
        upto[level] = sum += count < levels->clip ? count : levels->clip;
    }
}

static int otsu_threshold(const uint32_t *upto)
{
    uint64_t sum_upto[LEVEL_COUNT] = {0};
    for (int level = 1; level < LEVEL_COUNT; level++)
        sum_upto[level] = sum_upto[level - 1] + (uint64_t)level * (upto[level] - upto[level - 1]);
    int best = 0;
    for (int level = 1; level < LEVEL_COUNT; level++)
        if (otsu_score(upto, sum_upto, level) > otsu_score(upto, sum_upto, best))
            best = level;
    return best;
}

static void build_table(uint8_t *table, const Levels *levels, const uint32_t *upto)
{
    if (levels->kind == LEVELS_OTSU) {
        memset(table, 255, LEVEL_COUNT);
        memset(table, 0, otsu_threshold(upto) + 1);
        return;
    }
    for (int level = 0; level < LEVEL_COUNT; level++)
        table[level] = (uint8_t)levels_entry(levels, upto, level);
}

/* `columns` holds the tiles either side of each pixel of the piece. */
VECTORISED static void apply(Planes *planes, int channels, const Levels *levels, const uint8_t *tables,
                             const TilePair *columns, int y)
{
    int count = planes->count, colours = channels < 3 ? 1 : 3;
    if (levels->kind == LEVELS_NORMALIZE) {
        for (int c = 0; c < colours; c++)
            plane_look_up(planes->colour[c], count, tables);
        return;
    }
    uint8_t luma[PLANE_PIXELS], mapped[PLANE_PIXELS];
    planes_luma(planes, channels, luma);
    if (levels->kind == LEVELS_CLAHE) {
        TilePair rows = clahe_pair(levels, y, levels->y_step);
        for (int i = 0; i < count; i++)
            mapped[i] = (uint8_t)clahe_level(levels, tables, columns[i], rows, luma[i]);
    } else {
        plane_look_up(memcpy(mapped, luma, count), count, tables);
    }
    if (levels->kind == LEVELS_OTSU || colours == 1) {
        memcpy(planes->colour[0], mapped, count);
        return;
    }
    for (int c = 0; c < 3; c++)
        for (int i = 0; i < count; i++)
            planes->colour[c][i] = (uint8_t)levels_shift(planes->colour[c][i], luma[i], mapped[i]);
}

static void levels_on_host(const NodeIo *io, const void *params)
{
    const Levels *levels = params;
    for (int tile = 0; tile < levels->tiles * levels->tiles; tile++) {
        uint32_t upto[LEVEL_COUNT];
        count_tile(upto, levels, &io->src, tile);
        build_table(io->scratch + tile * LEVEL_COUNT, levels, upto);
    }
    if (levels->kind == LEVELS_OTSU)
        io->report->found[0] = (int32_t)((uint8_t *)memrchr(io->scratch, 0, LEVEL_COUNT) - io->scratch);
    Planes planes;
    TilePair columns[PLANE_PIXELS];
    for (int x = 0; x < io->src.shape.width; x += PLANE_PIXELS) {
        for (int i = 0; i < PLANE_PIXELS; i++)
            columns[i] = clahe_pair(levels, x + i, levels->x_step);
        for (int y = 0; y < io->src.shape.height; y++) {
            planes_load(&planes, &io->src, x, y);
            apply(&planes, io->src.shape.channels, levels, io->scratch, columns, y);
            planes_store(&planes, &io->dst, x, y);
        }
    }
}

const Kernel kernel_levels = {"levels", STAGE_FILTER, levels_on_host, ON_DEVICE(levels_on_device)};
const Kernel kernel_otsu = {"otsu", STAGE_FILTER, levels_on_host, ON_DEVICE(levels_on_device),
                            .found = {"level"}};

/* Enough slices to fill a large GPU, yet few enough for one block to add up. */
enum { MAX_SLICES = 512, MIN_SLICE_ROWS = 8, MIN_SLICE_PIXELS = 4096 };

static Levels levels_tiled(LevelsKind kind, Shape shape, int tiles)
{
    /* OpenCV pads both sides when either needs it, even one that already divides. */
    bool pads = shape.width % tiles || shape.height % tiles;
    int width = shape.width / tiles + pads, height = shape.height / tiles + pads;
    int slice_rows = max_i32(MIN_SLICE_ROWS, MIN_SLICE_PIXELS / width);
    return (Levels){
        .kind = kind,
        .tiles = tiles,
        .tile_width = width,
        .tile_height = height,
        .x_step = (1U << 31) / width,
        .y_step = (1U << 31) / height,
        .clip = UINT32_MAX,
        .slices = min_i32(div_up(height, slice_rows), div_up(MAX_SLICES, tiles * tiles)),
    };
}

static Status append_at_16_bits(Cursor *cursor, LevelsKind kind, Error *err)
{
    Shape in = cursor->out;
    Node pass = {
        &kernel_levels_16, NODE_PARAMS(kind), .out = in,
        .cost = {(3 + 2.5 * in.channels) * (double)shape_pixels(in) + 4.0 * WHITE_16, sizeof(LevelSearch)}};
    if (kind == LEVELS_OTSU) {
        pass.kernel = &kernel_otsu_16;
        pass.out = (Shape){in.width, in.height, 1 + shape_has_alpha(in), SAMPLE_U8};
    }
    return plan_append(cursor, &pass, err);
}

/* Each row of a tile is counted by itself, and tiles may overhang a thin image many times over. */
static double levels_work_ns(const Levels *levels, Shape shape)
{
    enum { ROW_NS = 20 };
    double rows = (double)levels->tiles * levels->tile_height,
           columns = (double)levels->tiles * levels->tile_width;
    double row_ns = (levels->kind == LEVELS_CLAHE ? 6 : 2.5) * columns +
                    ROW_NS * (1.0 + div_up(shape.width, levels->tile_width));
    return rows * row_ns + 5.0 * (double)(levels_table_bytes(levels) + PLANE_PIXELS);
}

Status levels_append(Cursor *cursor, LevelsKind kind, int tiles, double clip, Error *err)
{
    Shape in = cursor->out;
    if (in.sample == SAMPLE_U16)
        return append_at_16_bits(cursor, kind, err);
    Levels levels = levels_tiled(kind, in, tiles);
    if (clip > 0)
        levels.clip =
            (uint32_t)fmax(clip * ((double)levels.tile_width * levels.tile_height) / LEVEL_COUNT, 1);
    Node pass = {&kernel_levels, NODE_PARAMS(levels), .out = in,
                 .cost = {levels_work_ns(&levels, in), levels_scratch_bytes(&levels)}};
    if (kind == LEVELS_OTSU) {
        pass.kernel = &kernel_otsu;
        pass.out = shape_with_colours(in, 1);
    }
    return plan_append(cursor, &pass, err);
}
