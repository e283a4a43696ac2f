/* The CPU back end. Its memory is a mapping, which costs only the pages that a program has touched. */
#include "kernels/program/backend.h"

#include <string.h>
#include <sys/mman.h>

static Status count_devices(int *count, Error *err)
{
    (void)err;
    *count = 1;
    return STATUS_OK;
}

static void *host_alloc(size_t size_bytes)
{
    void *memory =
        mmap(NULL, size_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

static void host_free(void *memory, size_t size_bytes)
{
    if (memory)
        munmap(memory, size_bytes);
}

static Status keep(int device, Bytes content, uint8_t **memory, Error *err)
{
    (void)device;
    if (!(*memory = host_alloc(content.size)))
        return error_set(err, STATUS_INTERNAL, "cannot map %zu MiB of working memory", content.size >> 20);
    if (content.data)
        memcpy(*memory, content.data, content.size);
    return STATUS_OK;
}

static void drop(int device, uint8_t *memory, size_t size_bytes)
{
    (void)device;
    host_free(memory, size_bytes);
}

static Status run(SlotStream *stream, const Program *program, Times *times, Error *err)
{
    (void)stream;
    return program_run_on_host(program, PHASE_IN_SLOT, times, err);
}

const Backend backend_cpu = {"cpu", false, count_devices, host_alloc, host_free, keep, drop, run};
