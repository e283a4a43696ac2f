/* Kernels start through launch() rather than <<<>>>, so that a host compiler can build them too
 * (tests/emulator). */
#ifndef KERNELS_CUDA_LAUNCH_CUH
#define KERNELS_CUDA_LAUNCH_CUH

#include "kernels/cuda/stream.cuh"

enum { WARP_LANES = 32, MAX_SHARED_BYTES = 48 << 10 /* needs no opt-in on any architecture */ };
constexpr unsigned ALL_LANES = 0xffffffffu;

/* The `shared_bytes` given to launch(). */
extern __shared__ uint4 dynamic_shared[];

template <typename Param>
static inline void record_argument(Recording *recorded, Call *call, const Param &value)
{
    std::vector<uint8_t> &bytes = recorded->arguments;
    bytes.resize((bytes.size() + ARGUMENT_ALIGN - 1) / ARGUMENT_ALIGN * ARGUMENT_ALIGN);
    call->offsets[call->argument_count++] = bytes.size();
    bytes.insert(bytes.end(), (const uint8_t *)&value, (const uint8_t *)(&value + 1));
    call->arguments_end = bytes.size();
}

template <typename... Params, typename... Args>
static inline void launch(void (*kernel)(Params...), dim3 grid, dim3 block, size_t shared_bytes,
                          Stream *stream, const Args &...args)
{
    static_assert(sizeof...(Params) <= CALL_MAX_ARGUMENTS);
#ifndef __CUDACC__
    emulator::note_kernel(kernel);
#endif
    Call call = {(const void *)kernel, nullptr, nullptr, shared_bytes, {}, grid, block};
    stream_record(stream, [&](Recording &recorded) {
        (record_argument<Params>(&recorded, &call, args), ...);
        recorded.calls.push_back(call);
    });
}

#endif
