/* nvJPEG, with Huffman decoding on the GPU, in place of the shipped decoder. Linked ahead of the library, it
 * gives a filterd that differs in nothing else, as the baseline of the benchmark's `nvjpeg` section. */
#include "kernels/codecs/jpeg/device.h"
#include "kernels/codecs/jpeg/headers.h"
#include "kernels/cuda/stream.cuh"

#include <nvjpeg.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>

namespace
{

void check(nvjpegStatus_t status)
{
    if (status != NVJPEG_STATUS_SUCCESS) {
        fprintf(stderr, "nvJPEG failed with status %d\n", status);
        abort();
    }
}

/* One for each stream. Its buffers grow during the warm-up and are then kept. */
struct Decoder {
    nvjpegHandle_t handle;
    nvjpegJpegDecoder_t decoder;
    nvjpegJpegState_t state;
    nvjpegJpegStream_t file;
    nvjpegDecodeParams_t params;

    Decoder()
    {
        nvjpegBufferPinned_t pinned;
        nvjpegBufferDevice_t device;
        check(nvjpegCreateEx(NVJPEG_BACKEND_GPU_HYBRID, nullptr, nullptr,
                             NVJPEG_FLAGS_UPSAMPLING_WITH_INTERPOLATION, &handle));
        check(nvjpegDecoderCreate(handle, NVJPEG_BACKEND_GPU_HYBRID, &decoder));
        check(nvjpegDecoderStateCreate(handle, decoder, &state));
        check(nvjpegBufferPinnedCreate(handle, nullptr, &pinned));
        check(nvjpegBufferDeviceCreate(handle, nullptr, &device));
        check(nvjpegStateAttachPinnedBuffer(state, pinned));
        check(nvjpegStateAttachDeviceBuffer(state, device));
        check(nvjpegJpegStreamCreate(handle, &file));
        check(nvjpegDecodeParamsCreate(handle, &params));
    }
};

Decoder &decoder_of(cudaStream_t stream)
{
    static std::mutex lock;
    static std::map<cudaStream_t, Decoder> decoders;
    std::lock_guard<std::mutex> guard(lock);
    return decoders[stream];
}

struct Upload {
    Bytes file; /* nvJPEG reads all of it, and uploads it itself */
    Orientation orientation;
};

void decode(const NodeIo *io, const void *params, Stream *stream)
{
    const Upload *upload = (const Upload *)params;
    const Image *dst = &io->dst;
    Decoder &own = decoder_of(stream->handle);
    check(nvjpegJpegStreamParse(own.handle, upload->file.data, upload->file.size, 0, 0, own.file));
    stream_flush(stream);
    nvjpegImage_t image = {{dst->pixels}, {dst->stride}};
    check(nvjpegDecodeParamsSetOutputFormat(own.params,
                                            dst->shape.channels == 1 ? NVJPEG_OUTPUT_Y : NVJPEG_OUTPUT_RGBI));
    check(nvjpegDecodeParamsSetExifOrientation(own.params, (nvjpegExifOrientation_t)upload->orientation));
    check(nvjpegDecodeJpegHost(own.handle, own.decoder, own.state, own.params, own.file));
    check(nvjpegDecodeJpegTransferToDevice(own.handle, own.decoder, own.state, own.file, stream->handle));
    check(nvjpegDecodeJpegDevice(own.handle, own.decoder, own.state, &image, stream->handle));
}

const Kernel kernel_decode = {"cuda-jpeg", STAGE_DECODE, NULL, decode};

} // namespace

Status jpeg_plan_on_device(Picture *picture, Cursor *cursor, Error *err)
{
    JpegScan scan;
    if (!jpeg_scan_read(picture->file, &scan))
        return STATUS_OK;
    picture->decoder = kernel_decode.name;
    Upload upload = {picture->file, picture->raster.orientation};
    Node node = {&kernel_decode, &upload, sizeof upload, {}, orient_shape(scan.shape, upload.orientation)};
    node.cost.work_ns = picture->work_ns;
    return plan_append(cursor, &node, err);
}
