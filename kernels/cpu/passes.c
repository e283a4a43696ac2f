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
    case PASS_GAMUT:
        cpu_gamut(io, &pass->gamut);
        break;
    case PASS_GAUSSIAN:
        cpu_gaussian(io, &pass->gaussian);
        break;
    case PASS_GRADIENT:
        cpu_gradient(io, &pass->gradient);
        break;
    case PASS_LEVELS:
        cpu_levels(io, &pass->levels);
        break;
    case PASS_MEDIAN:
        cpu_median(io, &pass->median);
        break;
    case PASS_MORPHOLOGY:
        cpu_morphology(io, &pass->morphology);
        break;
    case PASS_MOSAIC:
        cpu_mosaic(io, &pass->mosaic);
        break;
    case PASS_OVERLAY:
        cpu_overlay(io, &pass->overlay);
        break;
    case PASS_POINT:
        cpu_point(io, &pass->point);
        break;
    case PASS_REMAP:
        cpu_remap(io, &pass->remap);
        break;
    case PASS_RESAMPLE:
        cpu_resample(io, &pass->resample);
        break;
    case PASS_ROTATE:
        cpu_rotate(io, &pass->rotate);
        break;
    }
}
