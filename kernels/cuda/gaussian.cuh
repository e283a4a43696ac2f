/* The Gaussians on weighted samples; gaussian.cu has the opaque one and chooses. */
#ifndef KERNELS_CUDA_GAUSSIAN_CUH
#define KERNELS_CUDA_GAUSSIAN_CUH

#include "kernels/cuda/passes.cuh"

void cuda_gaussian_with_alpha(const PassIo *io, const Gaussian *gaussian, cudaStream_t stream);
void cuda_gaussian_coarse(const PassIo *io, const Gaussian *gaussian, cudaStream_t stream);

#endif
