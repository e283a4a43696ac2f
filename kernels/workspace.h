/* How a task divides a slot's memory; the same on both back ends. */
#ifndef KERNELS_WORKSPACE_H
#define KERNELS_WORKSPACE_H

#include "kernels/backend.h"
#include "kernels/pass_io.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    uint8_t *tables;
    Image parts[PLAN_MAX_PARTS];
    uint8_t *images[2]; /* pass i reads images[i % 2] and writes the other */
    uint8_t *scratch;   /* shared in turn by the input, each pass and the output */
    size_t size_bytes;
} Workspace;

/* `edge_scratch_bytes` is what the back end needs for input and output. A NULL `memory` only measures. */
Workspace workspace_lay_out(const Task *task, size_t edge_scratch_bytes, uint8_t *memory);

/* The image before pass `index`; plan->pass_count gives the final one. */
Image workspace_image(const Workspace *workspace, const Plan *plan, int index);
PassIo workspace_pass_io(const Workspace *workspace, const Plan *plan, int index);

#ifdef __cplusplus
}
#endif
#endif
