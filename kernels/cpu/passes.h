/* The CPU twin of every pass. */
#ifndef KERNELS_CPU_PASSES_H
#define KERNELS_CPU_PASSES_H

#include "kernels/pass_io.h"
#include "kernels/plan.h"

void cpu_run_pass(const PassIo *io, const Pass *pass);

void cpu_bilateral(const PassIo *io, const Bilateral *bilateral);
void cpu_box(const PassIo *io, const Box *box);
void cpu_canny(const PassIo *io, const Canny *canny);
void cpu_convolve(const PassIo *io, const Convolve *convolve);
void cpu_gamut(const PassIo *io, const Gamut *gamut);
void cpu_gaussian(const PassIo *io, const Gaussian *gaussian);
void cpu_gradient(const PassIo *io, const Gradient *gradient);
void cpu_levels(const PassIo *io, const Levels *levels);
void cpu_median(const PassIo *io, const Median *median);
void cpu_morphology(const PassIo *io, const Morphology *morphology);
void cpu_mosaic(const PassIo *io, const Mosaic *mosaic);
void cpu_overlay(const PassIo *io, const Overlay *overlay);
void cpu_point(const PassIo *io, const Point *point);
void cpu_remap(const PassIo *io, const Remap *remap);
void cpu_resample(const PassIo *io, const Resample *resample);
void cpu_rotate(const PassIo *io, const Rotate *rotate);

#endif
