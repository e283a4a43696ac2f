/* The one loop that plans, admits and runs: for the server's jobs, assets, the warm-up and tests alike. */
#ifndef KERNELS_PROGRAM_RUNNER_H
#define KERNELS_PROGRAM_RUNNER_H

#include "kernels/program/backend.h"

/* What is to be done. It is the first member of a larger structure, which has the facts. */
typedef struct Task Task;
struct Task {
    Status (*plan)(Task *task, Error *err); /* appends to `program`, by the facts known */
    void (*unplan)(Task *task);             /* optional: frees what plan() took */
    Status (*turn_to)(Task *task, int frame,
                      Error *err); /* calls task_unplan() if the program no longer suits */
    int frame_count;               /* 0 for a single image */
    size_t front_bytes;            /* as for program_lay_out() */
    Need least_need;               /* of all frames, so that they are admitted once */
    double surveys_ns;             /* the work of this frame's programs that have only surveyed */
    Program program;
};

#define NEED_UNBOUNDED ((Need){SIZE_MAX, SIZE_MAX})

/* Who grants a task its memory and a stream: the server's queue, or a test. */
typedef struct Lender Lender;
struct Lender {
    const Backend *backend;
    Limits limits;
    Need most; /* that it could ever grant */
    /* Sets `place` and `stream`; optional if they are set already. It calls task_forget_pixels() if the
     * host's memory changes, and may call task_unplan() while it waits. */
    Status (*admit)(Lender *lender, Task *task, Need need, Error *err);
    /* Optional, both: stands in for the back end's run(); hears that the slot will not be needed again. */
    Status (*run_in_slot)(Lender *lender, const Program *program, Error *err);
    void (*leave_slot)(Lender *lender);
    Place place;
    SlotStream *stream;
    Times times;
};

/* Leaves the last program, which holds the results. task_unplan() must follow, after a failure too. */
Status task_run(Task *task, Lender *lender, Error *err);

/* Makes the program and lays it out, unless there is one. */
Status task_plan(Task *task, const Lender *lender, Error *err);
void task_unplan(Task *task);

/* The program's decoders from this node on must run again. */
void task_forget_pixels(Task *task, BufferId first);

static inline Need need_max(Need a, Need b)
{
    return (Need){max_size(a.host_bytes, b.host_bytes), max_size(a.slot_bytes, b.slot_bytes),
                  max_size(a.library_bytes, b.library_bytes), a.busy_ns > b.busy_ns ? a.busy_ns : b.busy_ns};
}

#endif
