#include "server/http/upload.h"

#include "server/config.h"

#include <string.h>

enum { GROWTH = 4 };

Status upload_check_size(size_t size_bytes, size_t max_bytes, Error *err)
{
    if (size_bytes <= max_bytes)
        return STATUS_OK;
    return error_set(err, STATUS_BODY_TOO_LARGE,
                     "the body is over the limit of %g MiB (%zu bytes); send a smaller file, or raise the "
                     "server's --max-body-mb",
                     config_mega(max_bytes), max_bytes);
}

/* A declared length is taken on trust, which saves copying, only while half of the arena stays free.
 * Past that a block grows with the bytes that have come, so promises alone can starve no one. */
static Block take_room(const Upload *upload, size_t needed)
{
    Arena *arena = upload->arena;
    size_t most = upload->declared_bytes >= needed ? upload->declared_bytes : upload->max_bytes;
    bool is_trusted =
        most == upload->declared_bytes && arena_used_bytes(arena) + most <= arena_size_bytes(arena) / 2;
    Block block = arena_take(arena, is_trusted || most < GROWTH * needed ? most : GROWTH * needed, 0);
    size_t least = needed + needed / 4;
    return block.data || most <= least ? block : arena_take(arena, least, 0);
}

Status upload_append(Upload *upload, Bytes piece, Error *err)
{
    size_t needed = upload->size + piece.size;
    if (upload_check_size(needed, upload->max_bytes, err))
        return err->status;
    if (needed > upload->block.size) {
        Block larger = take_room(upload, needed);
        if (!larger.data)
            return error_set(err, STATUS_BUSY, "the memory for uploads is full; retry shortly");
        if (upload->size)
            memcpy(larger.data, upload->block.data, upload->size);
        upload_release(upload);
        upload->block = larger;
    }
    memcpy(upload->block.data + upload->size, piece.data, piece.size);
    upload->size = needed;
    return STATUS_OK;
}

Bytes upload_finish(Upload *upload)
{
    arena_trim(upload->arena, &upload->block, upload->size);
    return (Bytes){upload->block.data, upload->size};
}

void upload_release(Upload *upload)
{
    arena_trim(upload->arena, &upload->block, 0);
}
