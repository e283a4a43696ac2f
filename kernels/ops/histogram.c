/* Steps that choose their levels from the image's own luma. */
#include <math.h>

#include "kernels/ops/layout.h"
#include "kernels/ops/stages.h"
#include "kernels/passes/colour/levels_16.h"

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

static Status levels_16_plan(LevelsKind kind, Cursor *cursor, Error *err)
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

static Status levels_plan(Levels levels, Cursor *cursor, Error *err)
{
    if (cursor->out.sample == SAMPLE_U16)
        return levels_16_plan(levels.kind, cursor, err);
    Node pass = {&kernel_levels, NODE_PARAMS(levels), .out = cursor->out};
    if (levels.kind == LEVELS_OTSU) {
        pass.kernel = &kernel_otsu;
        pass.out = shape_with_colours(cursor->out, 1);
    }
    pass.cost.scratch_bytes = levels_scratch_bytes(&levels);
    pass.cost.work_ns = (levels.kind == LEVELS_CLAHE ? 6.0 : 2.5) * shape_pixels(cursor->out) +
                        5.0 * levels_table_bytes(&levels);
    return plan_append(cursor, &pass, err);
}

static Status fixed_threshold_plan(int level, Cursor *cursor, Error *err)
{
    if (cursor->out.sample == SAMPLE_U16)
        return ramp_append(cursor, ramp_between(level, level + 1, SAMPLE_U16, SAMPLE_U8), true, err);
    if (level > 255)
        return error_set(err, STATUS_BAD_PIPELINE,
                         "level must be a whole number from 0 to 255 or otsu on an 8-bit image, not %d; "
                         "depth=16 allows more",
                         level);
    Status status = stage_append_luma(cursor, err);
    if (status != STATUS_OK)
        return status;
    return stage_append(cursor, (PointStage){.kind = POINT_THRESHOLD, .colours = 1, .level = level}, err);
}

static const Param threshold_params[] = {
    {.name = "level",
     .type = PARAM_INT,
     .min = 0,
     .max = WHITE_16,
     .choices = (const char *const[]){"otsu", NULL},
     .preset = "otsu",
     .help = "The lightest luma that turns black, at most 255 at 8 bits; otsu finds the one that best splits "
             "the image."},
    {0},
};

static Status threshold_plan(const Value *args, Cursor *cursor, Error *err)
{
    Status status = args[0].choice < 0 ? fixed_threshold_plan((int)args[0].number, cursor, err)
                                       : levels_plan(levels_tiled(LEVELS_OTSU, cursor->out, 1), cursor, err);
    cursor->is_mask = cursor->out.channels == 1;
    return status;
}

static Status normalize_plan(const Value *args, Cursor *cursor, Error *err)
{
    (void)args;
    return levels_plan(levels_tiled(LEVELS_NORMALIZE, cursor->out, 1), cursor, err);
}

static Status equalize_plan(const Value *args, Cursor *cursor, Error *err)
{
    (void)args;
    return levels_plan(levels_tiled(LEVELS_EQUALIZE, cursor->out, 1), cursor, err);
}

enum { CLAHE_CLIP, CLAHE_TILES };
static const Param clahe_params[] = {
    [CLAHE_CLIP] = {.name = "clip",
                    .type = PARAM_REAL,
                    .min = 0,
                    .max = 256,
                    .preset = "2",
                    .help = "The most that contrast may grow, as a factor; 0 sets no limit."},
    [CLAHE_TILES] = {.name = "tiles",
                     .type = PARAM_INT,
                     .min = 1,
                     .max = 64,
                     .preset = "8",
                     .help = "Tiles along each side."},
    {0},
};

static Status clahe_plan(const Value *args, Cursor *cursor, Error *err)
{
    Levels levels = levels_tiled(LEVELS_CLAHE, cursor->out, (int)args[CLAHE_TILES].number);
    double area = (double)levels.tile_width * levels.tile_height;
    if (args[CLAHE_CLIP].number > 0)
        levels.clip = (uint32_t)fmax(args[CLAHE_CLIP].number * area / LEVEL_COUNT, 1);
    return levels_plan(levels, cursor, err);
}

const Op ops_histogram[] = {
    {"threshold", "Make a mask: white where the luma is above the level, else black.", threshold_params,
     threshold_plan, .depths = DEPTHS_8_AND_16},
    {"normalize", "Stretch every channel so that the luma's 1st and 99th percentiles become black and white.",
     NULL, normalize_plan, .depths = DEPTHS_8_AND_16},
    {"equalize", "Flatten the luma's histogram, keeping the colour.", NULL, equalize_plan},
    {"clahe", "Equalize tile by tile with a limit on contrast, keeping the colour.", clahe_params,
     clahe_plan},
    {0},
};
