/* Takes the host through all the AC scans of a progressive JPEG. They go in turns, two at a time. */
#ifndef KERNELS_CODECS_JPEG_AC_SKIM_H
#define KERNELS_CODECS_JPEG_AC_SKIM_H

#include "kernels/codecs/jpeg/leaps.h"
#include "kernels/core/cancel.h"

typedef struct {
    Leaper leaper;
    size_t turn_end; /* a block, or 0 between turns */
} AcSkim;

/* `scans` are in the file's order. False if one is unsound, or if the work is cancelled. */
bool jpeg_ac_skim(AcSkim *scans, int count, const Cancel *cancel);

#endif
