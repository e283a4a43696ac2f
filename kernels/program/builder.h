/* Appends nodes to a program, checking every limit as it goes. */
#ifndef KERNELS_PROGRAM_BUILDER_H
#define KERNELS_PROGRAM_BUILDER_H

#include "kernels/program/program.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { PLAN_MAX_TABLE_BYTES = 8 << 20 };

Status program_init(Program *program, bool has_device, const Limits *limits, Error *err);

/* Safe after a failed program_init(), and twice. */
void program_release(Program *program);

/* Where one image stands on its way through a program. Copy a Cursor to take the image along another way. */
typedef struct Cursor {
    Program *program;
    BufferId image;   /* what the last node wrote */
    BufferId fusable; /* `image`, unless something else reads that too */
    Shape out;
    bool is_mask;       /* `out` is one channel of 0 and 255; plan_append() clears it, an operation sets it */
    bool clears_unseen; /* a result made from this image is to keep no colour under alpha 0 */
    unsigned warnings;  /* of the steps so far */
    Bytes profile;      /* the ICC profile that describes `out`, borrowed; emptied when none does */
    double dpi_x, dpi_y;  /* 0 if unknown */
    struct Cursor *parts; /* the request's named images, by Value.part */
    Fact *facts;          /* what each step's survey has found */
    Fact *awaited;        /* the fact that the last node will find; no node may follow it on this way */
} Cursor;

/* Of the step that is being planned. */
static inline Fact *plan_fact(const Cursor *cursor)
{
    return &cursor->facts[cursor->program->step - 1];
}

/* A copy that leaves the original's image as it is. */
Cursor plan_branch(const Cursor *cursor);

/* Makes bytes of the upload the cursor's image. With a shape they are its rows; without, a decoder's input.
 */
Status plan_borrow(Cursor *cursor, Bytes bytes, Shape shape, Error *err);

/* After plan_borrow(): the GPUs already have these bytes, at an address for each pool of slots. */
void plan_use_kept(const Cursor *cursor, uint8_t *const *places);

/* Refuses an image that passes a limit. */
Status plan_check_shape(const Cursor *cursor, Shape shape, Error *err);

/* Refuses deeper samples, or more than four channels, on behalf of `taker`, a step or a format. */
Status plan_require_depth(const Cursor *cursor, SampleType deepest, const char *taker, Error *err);

static inline Status plan_require_8_bits(const Cursor *cursor, const char *taker, Error *err)
{
    return plan_require_depth(cursor, SAMPLE_U8, taker, err);
}

/* The node reads the cursor's image as `src`, and its output becomes that image. Adds a copy where an input
 * lies across the bus. A change between grey and colour empties `profile`. */
Status plan_append(Cursor *cursor, const Node *node, Error *err);

/* For a pass that turns a mask into a mask. */
Status plan_append_keeping_mask(Cursor *cursor, const Node *node, Error *err);

/* The node that wrote the cursor's image, if it has this kernel and may still be changed; else NULL. */
const Node *plan_last(const Cursor *cursor, const Kernel *kernel);

/* For a node that also does the work of plan_last(), whose step stays charged with the time. */
Status plan_replace_last(Cursor *cursor, const Node *node, Error *err);

/* Reserves zeroed, 16-byte aligned room at plan_table(plan, *offset). That may move at the next call. */
Status plan_add_table(Cursor *cursor, size_t size_bytes, uint32_t *offset, Error *err);

static inline uint8_t *plan_table(const Cursor *cursor, uint32_t offset)
{
    return cursor->program->tables + offset;
}

/* Makes the cursor's buffer, which is in host memory, one that is kept until the reply has been sent. */
void plan_reply(const Cursor *cursor);

#ifdef __cplusplus
}
#endif
#endif
