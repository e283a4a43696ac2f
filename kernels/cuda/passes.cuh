/* The CUDA twin of every pass. Each only enqueues work on `stream`; the back end collects errors. */
#ifndef KERNELS_CUDA_PASSES_CUH
#define KERNELS_CUDA_PASSES_CUH

#include "kernels/cuda/launch.cuh"
#include "kernels/pass_io.h"
#include "kernels/plan.h"

void cuda_run_pass(const PassIo *io, const Pass *pass, cudaStream_t stream);

void cuda_bilateral(const PassIo *io, const Bilateral *bilateral, cudaStream_t stream);
void cuda_box(const PassIo *io, const Box *box, cudaStream_t stream);
void cuda_canny(const PassIo *io, const Canny *canny, cudaStream_t stream);
void cuda_convolve(const PassIo *io, const Convolve *convolve, cudaStream_t stream);
void cuda_gaussian(const PassIo *io, const Gaussian *gaussian, cudaStream_t stream);
void cuda_gradient(const PassIo *io, const Gradient *gradient, cudaStream_t stream);
void cuda_median(const PassIo *io, const Median *median, cudaStream_t stream);
void cuda_morphology(const PassIo *io, const Morphology *morphology, cudaStream_t stream);

#endif
