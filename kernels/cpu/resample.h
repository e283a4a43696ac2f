/* The two CPU resamplers, which give the same pixels. cpu_resample() picks one. */
#ifndef KERNELS_CPU_RESAMPLE_H
#define KERNELS_CPU_RESAMPLE_H

#include "kernels/pass_io.h"
#include "kernels/pixel/resample.h"

void cpu_resample_plain(const PassIo *io, const Resample *resample);

#ifdef __x86_64__
/* For opaque images. */
void cpu_resample_avx2(const PassIo *io, const Resample *resample);
#endif

#endif
