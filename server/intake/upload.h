/* A request's body, or the stored file in its place, gathered in one block of the host pool. */
#ifndef SERVER_INTAKE_UPLOAD_H
#define SERVER_INTAKE_UPLOAD_H

#include "kernels/core/error.h"
#include "kernels/core/image.h"
#include "server/engine/heap.h"
#include "server/intake/share.h"

typedef struct {
    Heap *heap;
    size_t declared_bytes; /* 0 when chunked */
    size_t max_bytes;
    Block block;
    size_t size;
    Share *share; /* while an origin is sending; it is charged for the block */
    size_t charged_bytes;
} Upload;

/* Refuses a size over the limit. */
Status upload_check_size(size_t size_bytes, size_t max_bytes, Error *err);

/* Makes the block hold that many bytes in all. */
Status upload_reserve(Upload *upload, size_t size_bytes, Error *err);

Status upload_append(Upload *upload, Bytes piece, Error *err);

/* Ends the charge to the share, and keeps the block. */
void upload_leave_share(Upload *upload);

/* Gives back the room that was not needed. The bytes last until upload_release(). */
Bytes upload_finish(Upload *upload);

/* Safe on a zeroed Upload, and twice. */
void upload_release(Upload *upload);

#endif
