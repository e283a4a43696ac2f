/* A faster loop that gives cpu_resample_plain()'s pixels. */
#ifndef KERNELS_PASSES_RESIZE_RESAMPLE_AVX2_H
#define KERNELS_PASSES_RESIZE_RESAMPLE_AVX2_H

#include "kernels/passes/resize/resample_windows.h"
#include "kernels/program/node.h"

#ifdef __x86_64__
/* For opaque images. */
void cpu_resample_avx2(const NodeIo *io, const Resample *resample);
#endif

#endif
