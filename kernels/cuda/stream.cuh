/* What nodes enqueue their work on. Each call to the driver costs microseconds of the host's time, more than
 * many kernels run for, so a Stream only records the calls, and the back end issues them together. */
#ifndef KERNELS_CUDA_STREAM_CUH
#define KERNELS_CUDA_STREAM_CUH

#include <cuda_runtime.h>
#include <stdint.h>

#include <new>
#include <vector>

enum { CALL_MAX_ARGUMENTS = 16, ARGUMENT_ALIGN = 16 };

/* A kernel's launch, a copy, or the zeroing of memory. */
struct Call {
    const void *kernel; /* NULL for the other two */
    void *to;
    const void *from;  /* NULL when zeroing */
    size_t size_bytes; /* of the copy, or of the kernel's dynamic shared memory */
    cudaMemcpyKind direction;
    dim3 grid, block;
    uint32_t argument_count;
    uint32_t offsets[CALL_MAX_ARGUMENTS], arguments_end; /* in Recording.arguments */
};

struct Recording {
    std::vector<Call> calls;
    std::vector<uint8_t> arguments;

    void clear()
    {
        calls.clear();
        arguments.clear();
    }

    void point_to_arguments(const Call &call, void *pointers[CALL_MAX_ARGUMENTS])
    {
        for (uint32_t i = 0; i < call.argument_count; i++)
            pointers[i] = &arguments[call.offsets[i]];
    }
};

struct Stream {
    cudaStream_t handle;
    cudaError_t error; /* the first; nothing is issued after it, so no kernel runs on stale data */
    Recording recorded;
};

/* Issues the recorded calls one by one. A node that uses `handle` itself must do this first. */
void stream_flush(Stream *stream);

/* C frames lie above, which no exception may cross. */
template <typename Record>
static inline void stream_record(Stream *stream, Record record)
{
    try {
        record(stream->recorded);
    } catch (const std::bad_alloc &) {
        stream->error = stream->error ? stream->error : cudaErrorMemoryAllocation;
    }
}

static inline void stream_copy(Stream *stream, void *to, const void *from, size_t size_bytes,
                               cudaMemcpyKind direction)
{
    stream_record(stream, [&](Recording &recorded) {
        recorded.calls.push_back({nullptr, to, from, size_bytes, direction});
    });
}

static inline void stream_zero(Stream *stream, void *memory, size_t size_bytes)
{
    stream_copy(stream, memory, nullptr, size_bytes, {});
}

#endif
