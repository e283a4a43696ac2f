#ifndef KERNELS_CUDA_JPEG_CUH
#define KERNELS_CUDA_JPEG_CUH

#include "kernels/arena.h"
#include "kernels/cuda/launch.cuh"
#include "kernels/jpeg/scan.h"
#include "kernels/raster.h"

struct JpegJob {
    JpegScan *scan;
};

JpegJob cuda_jpeg_lay_out(const JpegScan *scan, Arena *arena);
void cuda_jpeg_upload(const JpegJob *job, const JpegScan *pinned_scan, cudaStream_t stream);
void cuda_jpeg_decode(const JpegJob *job, Orientation orientation, const Image *dst, uint32_t *is_irregular,
                      cudaStream_t stream);

#endif
