/* Two pretend devices, whose memory is the host's. */
#include <cuda_runtime.h>
#include <sanitizer/asan_interface.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>

enum { GUARD_BYTES = 4096, DIRTY_BYTES = 4 << 20 };

const char *cudaGetErrorString(cudaError_t error)
{
    return error == cudaErrorIllegalAddress ? "an illegal memory access was encountered" : "emulated error";
}

cudaError_t cudaDriverGetVersion(int *version)
{
    *version = 13000;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int *count)
{
    *count = 2;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int device)
{
    const char *old_ones = getenv("EMULATOR_OLD_DEVICES");
    bool is_old = old_ones && strchr(old_ones, '0' + device);
    properties->major = is_old ? 6 : 7;
    properties->minor = is_old ? 1 : 5;
    strcpy(properties->name, "emulator");
    return cudaSuccess;
}

static thread_local int current_device;

cudaError_t cudaSetDevice(int device)
{
    if (device != 0 && device != 1)
        return cudaErrorInvalidValue;
    current_device = device;
    return cudaSuccess;
}

cudaError_t cudaGetDevice(int *device)
{
    *device = current_device;
    return cudaSuccess;
}

cudaError_t cudaSetDeviceFlags(unsigned)
{
    return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t *free_bytes, size_t *total_bytes)
{
    *free_bytes = *total_bytes = (size_t)8 << 30;
    return cudaSuccess;
}

/* Mapped rather than malloc'ed, so that gigabytes cost nothing until touched. The first guard holds the size.
 */
cudaError_t cudaMalloc(void **memory, size_t size)
{
    char *base = (char *)mmap(NULL, size + 2 * GUARD_BYTES, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (base == MAP_FAILED)
        return cudaErrorInvalidValue;
    *(size_t *)base = size;
    *memory = memset(base + GUARD_BYTES, 0xD7, std::min<size_t>(size, DIRTY_BYTES));
    ASAN_POISON_MEMORY_REGION(base + sizeof size, GUARD_BYTES - sizeof size);
    ASAN_POISON_MEMORY_REGION(base + GUARD_BYTES + size, GUARD_BYTES);
    return cudaSuccess;
}

cudaError_t cudaFree(void *memory)
{
    if (memory) {
        char *base = (char *)memory - GUARD_BYTES;
        size_t size = *(size_t *)base + 2 * GUARD_BYTES;
        ASAN_UNPOISON_MEMORY_REGION(base, size);
        munmap(base, size);
    }
    return cudaSuccess;
}

cudaError_t cudaHostAlloc(void **memory, size_t size, unsigned)
{
    const char *limit_mb = getenv("EMULATOR_PINNED_MB");
    return limit_mb && size >> 20 > strtoul(limit_mb, NULL, 10) ? cudaErrorMemoryAllocation
                                                                : cudaMalloc(memory, size);
}

cudaError_t cudaFreeHost(void *memory)
{
    return cudaFree(memory);
}
