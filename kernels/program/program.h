/* A request as a flat list of nodes, already in order. builder.h makes one, program_lay_out() places its
 * buffers, and runner.h runs it in three phases: on the host, in a slot, and on the host again. */
#ifndef KERNELS_PROGRAM_PROGRAM_H
#define KERNELS_PROGRAM_PROGRAM_H

#include "kernels/program/node.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { PLAN_MAX_STEPS = 32 };

/* The first buffer holds the tables, and stands for an input that a node does not have. The second is the
 * copy of them that nodes on a GPU read. */
enum { BUFFER_TABLES, BUFFER_DEVICE_TABLES };

typedef enum { PHASE_NONE, PHASE_BEFORE_SLOT, PHASE_IN_SLOT, PHASE_AFTER_SLOT } NodePhase;

/* Where a buffer lies. The last three are in the job's block of host memory, in this order. */
typedef enum {
    HOME_BORROWED, /* in the upload */
    HOME_SLOT,
    HOME_KEPT,    /* on the GPU beside its slots, for longer than the program */
    HOME_DECODED, /* first, so that it stays where it is when the request is planned again */
    HOME_HOST,
    HOME_REPLY,
} Home;

/* A node and the buffer that it writes. */
typedef struct {
    Node node;
    NodePhase phase;
    int step;   /* counted from 1 along its result's chain; 0 outside the steps */
    int result; /* counted from 1; 0 for the work that all results share */
    Home home;
    const uint8_t *borrowed;
    uint8_t *const *kept; /* its place for each pool of slots */
    BufferId copy;        /* the same bytes across the bus, once a node there has needed them */
    size_t offset, scratch_offset;
} Entry;

typedef struct {
    size_t max_pixels;
    double max_work_ns;
    Cancel cancel;
} Limits;

typedef struct {
    size_t host_bytes, slot_bytes, library_bytes;
    double busy_ns; /* estimated time that it keeps a worker */
} Need;

/* The memory that a program runs in: 256-byte aligned, and `host` pinned if there is a GPU. */
typedef struct {
    uint8_t *host, *slot;
    int pool;
} Place;

typedef struct {
    bool has_device;
    Limits limits;
    int step, result; /* given to the nodes that are appended next */
    Entry *entries;
    int count, capacity;
    uint8_t *tables;
    size_t held_bytes; /* what planning has allocated for tables and profiles */
    double work_ns;    /* of all nodes */

    /* Set by program_lay_out(). */
    Need need;
    size_t reports_offset, reply_offset;

    Place place;
} Program;

/* Leaves `front_bytes` free at reply_offset, before the first reply buffer. */
Status program_lay_out(Program *program, size_t front_bytes, Error *err);

NodeIo program_io(const Program *program, BufferId id);

static inline Report *program_report(const Program *program, BufferId id)
{
    return (Report *)(program->place.host + program->reports_offset) + id;
}

/* What an encoder wrote, once it has run. */
Bytes program_bytes(const Program *program, BufferId id);

typedef struct {
    double stage_ms[STAGE_COUNT];
    double step_ms[PLAN_MAX_STEPS]; /* of the shared steps; they count in STAGE_FILTER too */
} Times;

/* The shared step whose time a node's is, or 0. */
static inline int entry_timed_step(const Entry *entry)
{
    return entry->node.kernel->stage == STAGE_FILTER && !entry->result ? entry->step : 0;
}

void times_charge(Times *times, const Entry *entry, double ms);

/* Runs one phase's nodes on this thread, until a decoder finds a fact. A failure of one result's node sets
 * err->result. */
Status program_run_on_host(const Program *program, NodePhase phase, Times *times, Error *err);

#ifdef __cplusplus
}
#endif
#endif
