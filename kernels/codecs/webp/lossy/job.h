/* The memory in which one picture is coded, on either back end. */
#ifndef KERNELS_CODECS_WEBP_LOSSY_JOB_H
#define KERNELS_CODECS_WEBP_LOSSY_JOB_H

#include "kernels/codecs/webp/lossy/setup.h"
#include "kernels/core/arena.h"
#include "kernels/core/rgba.h"
#include "kernels/program/node.h"

enum { MAX_FRAME_COLUMNS = 1024 }; /* 9.1: a side has 14 bits */

/* Luma and halved chroma, padded to whole macroblocks. A sample that no one will see is HIDDEN, which is
 * below the range of colours. */
typedef struct {
    uint8_t *of[YCBCR_PLANES];
} SamplePlanes;

enum { HIDDEN = 0 };

/* The macroblocks that differ from the frame before. All start at 0 and only rise. */
typedef struct {
    uint32_t past_right, past_bottom; /* their last column and row, plus one */
    uint32_t from_right, from_bottom; /* their first, counted back from the picture's end */
    uint32_t must_replace;            /* the frame before would show through one of them */
} Changes;

/* The node's parameters. */
typedef struct {
    Shape shape;
    uint32_t setup; /* in the program's tables */
    bool is_thorough;
    bool has_previous; /* the node's other input is the frame before, as RGBA */
} Vp8Params;

static inline bool vp8_has_alpha(const Vp8Params *params)
{
    return params->has_previous || shape_has_alpha(params->shape);
}

/* The node's output starts with this, which is zeroed first. The alpha plane follows, if there is one, and
 * then the partitions. */
typedef struct {
    Changes changes;
    uint64_t grades; /* how many macroblocks are not flat, above 32 bits with the sum of their grades */
    uint64_t partition_bytes[2];
} Vp8Outcome;

/* The sizes that follow from the parameters. */
typedef struct {
    int columns, rows;
    size_t luma_bytes; /* the alpha plane has the same size and stride */
    size_t alpha_at, partitions_at, partitions_room, output_bytes;
} Vp8Sizes;

static inline Vp8Sizes vp8_sizes(const Vp8Params *params)
{
    Vp8Sizes sizes = {div_up(params->shape.width, MACROBLOCK_SIDE),
                      div_up(params->shape.height, MACROBLOCK_SIDE)};
    sizes.luma_bytes = (size_t)sizes.columns * sizes.rows * MACROBLOCK_SIDE * MACROBLOCK_SIDE;
    sizes.alpha_at = ARENA_ALIGN;
    sizes.partitions_at = sizes.alpha_at + (vp8_has_alpha(params) ? sizes.luma_bytes : 0);
    /* The harshest noise at quality 100 takes 3.2 bytes a pixel, and the header under 4 kB. */
    sizes.partitions_room = 4 * sizes.luma_bytes + 4096;
    sizes.output_bytes = sizes.partitions_at + sizes.partitions_room;
    return sizes;
}

typedef struct {
    Vp8Params params;
    Vp8Sizes sizes;
    const Setup *setup;
    Vp8Outcome *outcome;
    uint8_t *alpha; /* NULL if the picture is opaque and stands alone */
    uint8_t *partitions;
    bool *is_changed;          /* for each macroblock */
    SamplePlanes planes, next; /* sharpening reads the one and writes the other, whose luma is the same */
    Macroblock *macroblocks;   /* after a row and a column of blank ones */
    SamplePlanes decoded;      /* if a test gives them, the host's search leaves its reconstruction here */
} Vp8Job;

/* Leaves out what job_attach() gives. */
static inline Vp8Job job_lay_out(const Vp8Params *params, Arena *arena)
{
    Vp8Job job = {*params, vp8_sizes(params)};
    const Vp8Sizes *sizes = &job.sizes;
    job.is_changed = (bool *)arena_take(arena, (size_t)sizes->columns * sizes->rows);
    job.planes.of[0] = job.next.of[0] = (uint8_t *)arena_take(arena, sizes->luma_bytes);
    for (int plane = 1; plane < YCBCR_PLANES; plane++) {
        job.planes.of[plane] = (uint8_t *)arena_take(arena, sizes->luma_bytes / 4);
        job.next.of[plane] = (uint8_t *)arena_take(arena, sizes->luma_bytes / 4);
    }
    job.macroblocks = (Macroblock *)arena_take(arena, (size_t)(sizes->columns + 1) * (sizes->rows + 1) *
                                                          sizeof(Macroblock));
    return job;
}

static inline void job_attach(Vp8Job *job, const uint8_t *tables, uint8_t *output)
{
    job->setup = (const Setup *)(tables + job->params.setup);
    job->outcome = (Vp8Outcome *)output;
    job->alpha = vp8_has_alpha(&job->params) ? output + job->sizes.alpha_at : NULL;
    job->partitions = output + job->sizes.partitions_at;
}

INLINE_FN uint8_t *sample_at(const Vp8Job *job, const SamplePlanes *planes, int plane, int x, int y)
{
    return planes->of[plane] + (size_t)job->sizes.columns * (plane ? 8 : 16) * y + x;
}

/* The macroblocks that are coded: all of a still, those around what has changed, or else the first. */
INLINE_FN Region coded_macroblocks(const Vp8Params *params, const Vp8Sizes *sizes, const Changes *changes)
{
    Region region = {0, 0, sizes->columns, sizes->rows};
    if (!params->has_previous)
        return region;
    region.x = changes->past_right ? sizes->columns - (int)changes->from_right : 0;
    region.y = changes->past_right ? sizes->rows - (int)changes->from_bottom : 0;
    region.width = max_i32((int)changes->past_right - region.x, 1);
    region.height = max_i32((int)changes->past_bottom - region.y, 1);
    return region;
}

/* No step after changes.h looks outside it. */
INLINE_FN Region job_region(const Vp8Job *job)
{
    return coded_macroblocks(&job->params, &job->sizes, &job->outcome->changes);
}

INLINE_FN Frame job_frame(const Vp8Job *job)
{
    Region region = job_region(job);
    Frame frame = {region.width, region.height, job->sizes.columns + 1, job->macroblocks};
    frame.macroblocks = macroblock_at(&frame, region.x + 1, region.y + 1);
    return frame;
}

#endif
