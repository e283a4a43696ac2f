#include "server/intake/upload.h"

#include "server/process/config.h"

#include <string.h>

#ifdef __x86_64__
#include <emmintrin.h>
#endif

enum { GROWTH = 4, MAX_CACHED_BYTES = 256 << 10 };

Status upload_check_size(size_t size_bytes, size_t max_bytes, Error *err)
{
    if (size_bytes <= max_bytes)
        return STATUS_OK;
    return error_set(err, STATUS_BODY_TOO_LARGE,
                     "the body is over the limit of %g MiB (%zu bytes); send a smaller file, or raise the "
                     "server's --max-body-mb",
                     config_mega(max_bytes), max_bytes);
}

/* A declared length is taken on trust, which saves copying, only while half of the heap stays free.
 * Past that a block grows with the bytes that have come, so promises alone can starve no one. */
static size_t next_capacity(const Upload *upload, size_t needed)
{
    size_t declared = upload->declared_bytes, most = declared >= needed ? declared : upload->max_bytes;
    bool is_trusted =
        most == declared && heap_used_bytes(upload->heap) + most <= heap_size_bytes(upload->heap) / 2;
    return is_trusted || most < GROWTH * needed ? most : GROWTH * needed;
}

static bool charge_share(Upload *upload, size_t capacity)
{
    size_t more = capacity - upload->charged_bytes;
    if (!share_take(upload->share, more, heap_size_bytes(upload->heap), upload->max_bytes))
        return false;
    upload->charged_bytes = capacity;
    return true;
}

void upload_leave_share(Upload *upload)
{
    share_give_back(upload->share, upload->charged_bytes);
    upload->share = NULL;
    upload->charged_bytes = 0;
}

static bool grow(Upload *upload, size_t capacity)
{
    if (upload->size && heap_extend(upload->heap, &upload->block, capacity))
        return true;
    Block larger = heap_take(upload->heap, capacity);
    if (!larger.data)
        return false;
    if (upload->size)
        memcpy(larger.data, upload->block.data, upload->size);
    upload_release(upload);
    upload->block = larger;
    return true;
}

/* An ordinary store first fetches the line that it overwrites. A large body's lines are not in the cache, and
 * would only push the socket's buffers out of it. */
static void copy_past_cache(uint8_t *to, Bytes from)
{
    size_t done = 0;
#ifdef __x86_64__
    done = min_size(-(uintptr_t)to % sizeof(__m128i), from.size);
    memcpy(to, from.data, done);
    for (; done + sizeof(__m128i) <= from.size; done += sizeof(__m128i))
        _mm_stream_si128((__m128i *)(to + done), _mm_loadu_si128((const __m128i *)(from.data + done)));
    _mm_sfence();
#endif
    memcpy(to + done, from.data + done, from.size - done);
}

Status upload_reserve(Upload *upload, size_t size_bytes, Error *err)
{
    if (upload_check_size(size_bytes, upload->max_bytes, err))
        return err->status;
    if (size_bytes <= upload->block.size)
        return STATUS_OK;
    size_t capacity = next_capacity(upload, size_bytes);
    if (upload->share && !charge_share(upload, capacity))
        return error_set(err, STATUS_BUSY,
                         "unfinished fetches hold all the memory that this source may use; retry shortly");
    if (!grow(upload, capacity))
        return error_set(err, STATUS_BUSY, "the memory for uploads is full; retry shortly");
    return STATUS_OK;
}

Status upload_append(Upload *upload, Bytes piece, Error *err)
{
    size_t needed = upload->size + piece.size;
    if (upload_reserve(upload, needed, err))
        return err->status;
    if (upload->block.size > MAX_CACHED_BYTES)
        copy_past_cache(upload->block.data + upload->size, piece);
    else
        memcpy(upload->block.data + upload->size, piece.data, piece.size);
    upload->size = needed;
    return STATUS_OK;
}

Bytes upload_finish(Upload *upload)
{
    heap_keep(upload->heap, &upload->block, (Bytes){upload->block.data, upload->size});
    return (Bytes){upload->block.data, upload->size};
}

void upload_release(Upload *upload)
{
    heap_keep(upload->heap, &upload->block, (Bytes){0});
}
