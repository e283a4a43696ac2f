#include "kernels/passes/morphology/holes.h"

#include <string.h>

/* In place of a root's area, which is never 0. */
enum { REACHES_BORDER = 0 };

static void holes_on_host(const NodeIo *io, const void *params)
{
    (void)params;
    Shape shape = io->src.shape;
    Runs found = runs_find(&io->src, RUNS_BACKGROUND, io->scratch);
    Run *runs = found.runs;
    for (int y = 0; y < shape.height; y++)
        for (const Run *run = runs + found.row_starts[y]; run < runs + found.row_starts[y + 1]; run++)
            if (run_touches_border(shape, run->first, run->last, y))
                runs[run->parent].tally = REACHES_BORDER;
    for (int y = 0; y < shape.height; y++) {
        uint8_t *row = memset(image_row(&io->dst, y), 255, shape.width);
        for (const Run *run = runs + found.row_starts[y]; run < runs + found.row_starts[y + 1]; run++)
            if (runs[run->parent].tally == REACHES_BORDER)
                memset(row + run->first, 0, run->last - run->first + 1);
    }
}

const Kernel kernel_holes = {"holes", STAGE_FILTER, holes_on_host, ON_DEVICE(holes_on_device)};

Status holes_append(Cursor *cursor, Error *err)
{
    Shape in = cursor->out;
    Node pass = {&kernel_holes, .out = {in.width, in.height, 1},
                 .cost = {4.0 * shape_pixels(in), holes_scratch_bytes(in)}};
    Status status = plan_append(cursor, &pass, err);
    cursor->is_mask = true;
    cursor->profile = (Bytes){0};
    return status;
}
