/* The kernels of resample_strips.cu; resample.cu has the others, and chooses. */
#ifndef KERNELS_PASSES_RESIZE_RESAMPLE_CUH
#define KERNELS_PASSES_RESIZE_RESAMPLE_CUH

#include "kernels/cuda/launch.cuh"
#include "kernels/passes/resize/resample.h"

/* Into the strips in the node's scratch. strips_tile_width() must not be 0. */
void cuda_strips_across(const NodeIo *io, const Resample *resample, Stream *stream);
void cuda_strips_across_ycbcr(const NodeIo *io, const Resample *resample, const Ycbcr *layout,
                              Stream *stream);

void cuda_strips_down(const NodeIo *io, const Resample *resample, Stream *stream);

#endif
