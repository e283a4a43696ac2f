#include "kernels/cuda/passes.cuh"

void cuda_run_pass(const PassIo *io, const Pass *pass, cudaStream_t stream)
{
    switch (pass->kind) {
    case PASS_BILATERAL:
        cuda_bilateral(io, &pass->bilateral, stream);
        break;
    case PASS_BOX:
        cuda_box(io, &pass->box, stream);
        break;
    case PASS_CANNY:
        cuda_canny(io, &pass->canny, stream);
        break;
    case PASS_CONVOLVE:
        cuda_convolve(io, &pass->convolve, stream);
        break;
    case PASS_GAUSSIAN:
        cuda_gaussian(io, &pass->gaussian, stream);
        break;
    case PASS_GRADIENT:
        cuda_gradient(io, &pass->gradient, stream);
        break;
    case PASS_MEDIAN:
        cuda_median(io, &pass->median, stream);
        break;
    case PASS_MORPHOLOGY:
        cuda_morphology(io, &pass->morphology, stream);
        break;
    }
}
