#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/video_runtime.h"

/* If this fails, so does the caller's next call, for want of a context. */
void video_use_device(int device)
{
    cudaSetDevice(device);
    cudaFree(NULL); /* Before CUDA 12, the context is bound only by the first call that needs it. */
}

void video_flush(Stream *stream)
{
    stream_flush(stream);
}

void video_wait(Stream *stream)
{
    stream_flush(stream);
    cudaError_t error = cudaStreamSynchronize(stream->handle);
    stream->error = stream->error ? stream->error : error;
}

bool video_begin(Stream *stream, int *device, void **handle)
{
    stream_flush(stream);
    if (!stream->error)
        stream->error = cudaGetDevice(device);
    *handle = stream->handle;
    return !stream->error;
}

bool video_run_alone(const Kernel *kernel, const NodeIo *io, const void *params)
{
    Stream stream = {};
    if (cudaStreamCreateWithFlags(&stream.handle, cudaStreamNonBlocking))
        return false;
    kernel->on_device(io, params, &stream);
    video_wait(&stream);
    cudaStreamDestroy(stream.handle);
    return !stream.error;
}

/* A block for each row. */
static __global__ void copy_planes_kernel(VideoPlanes planes, int row_bytes, int height, uint8_t *to)
{
    int y = blockIdx.x;
    const uint8_t *row =
        y < height ? planes.luma + planes.stride * y : planes.chroma + planes.stride * (y - height);
    for (int i = threadIdx.x; i < row_bytes; i += WARP_LANES)
        to[(size_t)row_bytes * y + i] = row[i];
}

void video_copy_planes(VideoPlanes planes, int row_bytes, int height, uint8_t *to, Stream *stream)
{
    launch(copy_planes_kernel, height * 3 / 2, WARP_LANES, 0, stream, planes, row_bytes, height, to);
}
