/* Lets a node do the work of the one before it too, even where other results share that one. */
#ifndef KERNELS_PROGRAM_BYPASS_H
#define KERNELS_PROGRAM_BYPASS_H

#include "kernels/program/builder.h"

/* If a node of this kernel, which runs in a slot, wrote the cursor's image: returns that node, and moves the
 * cursor back to its input. It is left out of the program, unless program_lay_out() finds another reader. */
static inline const Node *plan_bypass(Cursor *cursor, const Kernel *kernel)
{
    Entry *writer = &cursor->program->entries[cursor->image];
    if (writer->node.kernel != kernel)
        return NULL;
    writer->phase = PHASE_NONE;
    cursor->image = writer->node.in[0];
    return &writer->node;
}

#endif
