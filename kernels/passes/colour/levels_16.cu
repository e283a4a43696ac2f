#include "kernels/cuda/each.cuh"
#include "kernels/passes/colour/levels_16.h"

void levels_16_on_device(const NodeIo *io, const void *params, Stream *stream)
{
    stream_zero(stream, io->scratch, sizeof(LevelSearch));
    launch_each_pixel<LevelsKind, levels_16_count_at>(io, params, stream);
    launch_each<LevelsKind, levels_16_total_at>(io, params, LEVEL_CHUNKS, 1, stream);
    launch_each<LevelsKind, levels_16_search_at>(io, params, LEVEL_CHUNKS, 1, stream);
    launch_each<LevelsKind, levels_16_choose_at>(io, params, 1, 1, stream);
    launch_each_pixel<LevelsKind, levels_16_apply_at>(io, params, stream);
}
