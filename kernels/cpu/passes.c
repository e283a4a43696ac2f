#include "kernels/cpu/passes.h"

void cpu_run_pass(const PassIo *io, const Pass *pass)
{
    switch (pass->kind) {
    case PASS_BILATERAL:
        cpu_bilateral(io, &pass->bilateral);
        break;
    case PASS_BOX:
        cpu_box(io, &pass->box);
        break;
    case PASS_CANNY:
        cpu_canny(io, &pass->canny);
        break;
    case PASS_CONVOLVE:
        cpu_convolve(io, &pass->convolve);
        break;
    case PASS_GAUSSIAN:
        cpu_gaussian(io, &pass->gaussian);
        break;
    case PASS_GRADIENT:
        cpu_gradient(io, &pass->gradient);
        break;
    case PASS_MEDIAN:
        cpu_median(io, &pass->median);
        break;
    case PASS_MORPHOLOGY:
        cpu_morphology(io, &pass->morphology);
        break;
    }
}
