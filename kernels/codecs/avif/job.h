/* The memory in which a frame's blocks are chosen and coded, on either back end. */
#ifndef KERNELS_CODECS_AVIF_JOB_H
#define KERNELS_CODECS_AVIF_JOB_H

#include "kernels/codecs/avif/model.h"
#include "kernels/codecs/avif/words.h"
#include "kernels/core/arena.h"
#include "kernels/program/node.h"

enum { SHORTLIST = 4, NO_PREDICTOR = 255 };

/* What the search has chosen for the block that starts at a cell. */
typedef struct {
    uint8_t span_log2, grade;
    uint8_t luma[SHORTLIST]; /* predictors, the best first; NO_PREDICTOR fills the list */
    uint8_t tx_type;         /* for the first of them */
    uint8_t chroma;
} Choice;

/* It covers whole units. */
typedef struct {
    uint8_t *samples;
    int width, height;
} Plane;

typedef struct {
    Frame frame;
    const Model *model;
    Plane source[MAX_PLANES];
    Plane alpha;             /* if the frame is colour that has one */
    Choice *choices;         /* UNIT_CELLS for each unit, in coding order */
    Plane coded[MAX_PLANES]; /* the decoder's picture before its loop filters */
    Plane modes[MAX_PLANES]; /* a sample for each cell */
    Word *words;
    uint32_t *progress; /* a GPU's: tickets taken, and then the units done in each run */
} Job;

typedef struct {
    Frame frames[2]; /* colour, then alpha */
    int count;
} Frames;

PIXEL_FN int frame_runs(const Frame *frame)
{
    return frame->unit_rows * frame->across.count * frame->plane_count;
}

PIXEL_FN void plane_put(Plane plane, int x, int y, int sample)
{
    plane.samples[(size_t)y * plane.width + x] = (uint8_t)sample;
}

/* `span` is its samples along a unit's side. */
static inline Plane plane_take(Arena *arena, const Frame *frame, int span)
{
    int width = frame->unit_columns * span, height = frame->unit_rows * span;
    Plane plane = {(uint8_t *)arena_take(arena, (size_t)width * height), width, height};
    return plane;
}

/* Makes a job for each frame, and returns the size of their scratch memory. `io` may be zeroed for that
 * alone. */
static inline size_t jobs_lay_out(const NodeIo *io, const Frames *frames, Job *jobs)
{
    Arena arena = {io->scratch, 0};
    for (int index = 0; index < frames->count; index++) {
        const Frame *frame = &frames->frames[index];
        Job job = {*frame, io->tables ? (const Model *)(io->tables + frame->model) : NULL};
        for (int plane = 0; plane < frame->plane_count; plane++) {
            job.source[plane] = plane_take(&arena, frame, UNIT_SIDE >> frame_shift(frame, plane));
            job.coded[plane] = plane_take(&arena, frame, UNIT_SIDE >> frame_shift(frame, plane));
            job.modes[plane] = plane_take(&arena, frame, UNIT_SPAN);
        }
        size_t units = (size_t)frame->unit_columns * frame->unit_rows;
        job.choices = (Choice *)arena_take(&arena, units * UNIT_CELLS * sizeof(Choice));
        job.words = (Word *)io->dst.pixels;
        job.progress = (uint32_t *)arena_take(&arena, (1 + frame_runs(frame)) * sizeof(uint32_t));
        jobs[index] = job;
        if (frame->is_alpha)
            jobs[0].alpha = job.source[0];
    }
    return arena.used;
}

#endif
