/* Searches a frame's macroblocks. Each is predicted from its neighbours to the left, above, and above to the
 * right, so rows are searched side by side, each two columns behind the one above. */
#ifndef KERNELS_CODECS_WEBP_LOSSY_SWEEP_H
#define KERNELS_CODECS_WEBP_LOSSY_SWEEP_H

#include "kernels/codecs/webp/lossy/job.h"

enum { SWEEP_LAG = 2 };

/* On the host a turn takes up to eight macroblocks, in the same time however few they are. */
int sweep_turns(int columns, int rows);

/* Stops early if the request is cancelled, and then returns false. */
bool sweep_on_host(const Vp8Job *job, const Cancel *cancel);

/* Takes its memory from the arena. Without a stream it does only that. */
EXTERN_C void sweep_on_device(const Vp8Job *job, Arena *arena, Stream *stream);

#endif
