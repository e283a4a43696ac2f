/* The launches that inflate_job.h describes, in their order. */
#ifndef KERNELS_CODECS_PNG_DECODE_CUH
#define KERNELS_CODECS_PNG_DECODE_CUH

#include "kernels/codecs/png/inflate_job.h"
#include "kernels/cuda/launch.cuh"

void cuda_png_find(const InflateJob *job, Stream *stream);
void cuda_png_skim_and_mark(const InflateJob *job, Stream *stream);
void cuda_png_resolve(const InflateJob *job, Stream *stream);
void cuda_png_complete(const InflateJob *job, Stream *stream);
void cuda_png_unfilter(const InflateJob *job, const DeviceRows *rows, const Image *dst, Stream *stream);

#endif
