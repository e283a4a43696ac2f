/* Writes a searched frame's two partitions, one after the other, and gives their sizes in the job's outcome.
 * Both back ends write the same bytes. */
#ifndef KERNELS_CODECS_WEBP_LOSSY_PARTITIONS_H
#define KERNELS_CODECS_WEBP_LOSSY_PARTITIONS_H

#include "kernels/codecs/webp/lossy/job.h"

/* If not, they have outgrown their room and are void. */
INLINE_FN bool partitions_fit(const Vp8Sizes *sizes, const Vp8Outcome *outcome)
{
    return outcome->partition_bytes[0] + outcome->partition_bytes[1] + 4 <= sizes->partitions_room;
}

/* Stops early if the request is cancelled. */
void partitions_write_on_host(const Vp8Job *job, const Cancel *cancel);

/* Takes its memory from the arena. Without a stream it does only that. */
EXTERN_C void partitions_write_on_device(const Vp8Job *job, Arena *arena, Stream *stream);

#endif
