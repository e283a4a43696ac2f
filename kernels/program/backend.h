/* What a runner asks of the CPU or of a GPU: memory, streams, and to run the nodes that belong in a slot,
 * which is a stream with a block of that memory. A back end knows no pass and no format. */
#ifndef KERNELS_PROGRAM_BACKEND_H
#define KERNELS_PROGRAM_BACKEND_H

#include "kernels/program/program.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct SlotStream SlotStream;

typedef struct {
    char name[256];
    size_t free_bytes;
} DeviceInfo;

typedef struct {
    const char *name;
    bool has_device;
    /* Call first, before any thread starts. A failure says why there is no usable device. */
    Status (*count_devices)(int *count, Error *err);
    /* Page-aligned and, on a GPU, pinned for all devices. Slow: for start-up only. NULL on failure. */
    void *(*host_alloc)(size_t size_bytes);
    void (*host_free)(void *memory, size_t size_bytes);
    /* The device's own memory, with a copy of `content` if that has data. Both may stall a GPU briefly. */
    Status (*keep)(int device, Bytes content, uint8_t **memory, Error *err);
    void (*drop)(int device, uint8_t *memory, size_t size_bytes);
    /* Runs the PHASE_IN_SLOT nodes of a placed program, from any thread. Borrowed buffers lie in memory from
     * host_alloc(), or are copied more slowly. Returns once the stream is idle again, on failure too. */
    Status (*run)(SlotStream *stream, const Program *program, Times *times, Error *err);

    /* Only a GPU has the rest. The check refuses a card that is too old, without opening it. */
    Status (*check_device)(int device, Error *err);
    Status (*open_device)(int device, DeviceInfo *info, Error *err); /* loads every kernel; thread-safe */
    Status (*stream_create)(int device, SlotStream **stream, Error *err);
    void (*stream_destroy)(SlotStream *stream);
} Backend;

extern const Backend backend_cpu;

#ifdef FILTERD_CUDA
extern const Backend backend_cuda;

/* The copies across the bus. */
void upload_on_device(const NodeIo *io, const void *params, Stream *stream);
void download_on_device(const NodeIo *io, const void *params, Stream *stream);
#endif

#ifdef __cplusplus
}
#endif
#endif
