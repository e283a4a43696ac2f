/* The Gaussians on weighted samples; gaussian.cu has the opaque one and chooses. */
#ifndef KERNELS_PASSES_BLUR_GAUSSIAN_CUH
#define KERNELS_PASSES_BLUR_GAUSSIAN_CUH

#include "kernels/cuda/launch.cuh"
#include "kernels/passes/blur/gaussian.h"

void cuda_gaussian_with_alpha(const NodeIo *io, const Gaussian *gaussian, Stream *stream);
void cuda_gaussian_coarse(const NodeIo *io, const Gaussian *gaussian, Stream *stream);

#endif
