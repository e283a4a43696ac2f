/* The memory in which a frame's blocks are chosen and coded, on either back end. */
#ifndef KERNELS_CODECS_AVIF_JOB_H
#define KERNELS_CODECS_AVIF_JOB_H

#include <stdalign.h>

#include "kernels/codecs/avif/model.h"
#include "kernels/codecs/avif/words.h"
#include "kernels/core/arena.h"
#include "kernels/program/node.h"

/* It starts as the source's value. Coding its block puts the decoder's value in the low byte, as that is
 * before the loop filters, and the block's mode and IS_CODED above it. So whoever needs a neighbour's samples
 * can tell from each whether it is ready, with no flag or fence beside it. */
typedef uint16_t Sample;
enum { MODE_SHIFT = 8, IS_CODED = 1 << 15 };

/* It covers whole units. */
typedef struct {
    Sample *samples;
    int width, height;
} Plane;

enum { PATCH_SIDE = 4 };

/* Of its luma. */
typedef struct {
    alignas(4) uint16_t sum;
    uint16_t variance;
} Patch;

/* How wide a search a block is worth. */
typedef enum {
    CARE_PLAIN,
    CARE_SHARP,    /* it has strong edges */
    CARE_DRAWN,    /* it has edges beside flat colour, as text does, where estimates are poor */
    CARE_THOROUGH, /* effort=best */
} Care;

/* The kinds of cell, by their alpha. A block has a set of them. */
enum { CLEAR_CELLS = 1, MIXED_CELLS = 2, OPAQUE_CELLS = 4 };

/* What is known of a cell before any trial. */
typedef struct {
    alignas(16) int weight; /* of its squared errors */
    int straight, slanted;  /* its structure tensor, as the sums of gx^2 - gy^2 and 2 gx gy */
    uint16_t texture;       /* the variances of its patches, added up */
    uint8_t care, opacity;
} Survey;

enum { SHORTLIST = 4, NO_PREDICTOR = 255 };

/* What the search has chosen for a block. */
typedef struct {
    alignas(8) uint32_t luma; /* a byte for each predictor, the best first; NO_PREDICTOR fills the list */
    uint8_t tx_type;          /* for the first of them */
    uint8_t chroma, grade;
    uint8_t span_log2 : 2, opacity : 3;
    uint8_t has_above_right : 1, has_below_left : 1; /* such neighbours, which are coded before it */
} Choice;

/* A square as one block. */
typedef struct {
    Choice choice;
    int cost;
    int cfl_cost; /* of its chroma with CfL, without naming that */
} Option;

/* What the search keeps of a unit, in coding order. */
typedef struct {
    Survey surveys[UNIT_CELLS];
    Option cells[UNIT_CELLS], quarters[4];
    Choice choices[UNIT_CELLS]; /* of the block that covers each cell */
} Unit;

typedef struct {
    Frame frame;
    const Model *model;
    Plane planes[MAX_PLANES];
    Plane alpha; /* if the picture has one */
    Patch *patches;
    Unit *units;
    Word *words;
    uint32_t *tickets; /* how many a GPU's wavefront has taken in each tile */
} Job;

typedef struct {
    Frame frames[2]; /* colour, then alpha */
    int count;
} Frames;

/* Most pictures have no alpha and get the fast search. */
PIXEL_FN bool job_is_plain(const Job *job)
{
    return !job->alpha.samples && !job->frame.is_thorough;
}

PIXEL_FN int shortlisted(Choice choice, int rank)
{
    return choice.luma >> 8 * rank & 255;
}

PIXEL_FN Sample *plane_at(Plane plane, int x, int y)
{
    return plane.samples + (size_t)y * plane.width + x;
}

PIXEL_FN Unit *unit_at(const Job *job, int column, int row)
{
    return job->units + row * job->frame.unit_columns + column;
}

/* Makes a job for each frame, and returns the size of their scratch memory. `io` may be zeroed for that
 * alone. */
static inline size_t jobs_lay_out(const NodeIo *io, const Frames *frames, Job *jobs)
{
    Arena arena = {io->scratch, 0};
    size_t units = (size_t)frames->frames->unit_columns * frames->frames->unit_rows;
    Job job = {0};
    job.patches = (Patch *)arena_take(&arena, units * UNIT_AREA / (PATCH_SIDE * PATCH_SIDE) * sizeof(Patch));
    job.units = (Unit *)arena_take(&arena, units * sizeof(Unit));
    job.words = (Word *)io->dst.pixels;
    job.tickets = (uint32_t *)arena_take(&arena, frame_tiles(frames->frames) * sizeof *job.tickets);
    for (int index = 0; index < frames->count; index++) { /* in turn, so they share all but the planes */
        job.frame = frames->frames[index];
        job.model = io->tables ? (const Model *)(io->tables + job.frame.model) : NULL;
        for (int plane = 0; plane < job.frame.plane_count; plane++) {
            int side = UNIT_SIDE >> frame_shift(&job.frame, plane);
            job.planes[plane].samples = (Sample *)arena_take(&arena, units * side * side * sizeof(Sample));
            job.planes[plane].width = job.frame.unit_columns * side;
            job.planes[plane].height = job.frame.unit_rows * side;
        }
        if (job.frame.is_alpha)
            job.alpha = jobs[0].alpha = job.planes[0];
        jobs[index] = job;
    }
    return arena.used;
}

#endif
