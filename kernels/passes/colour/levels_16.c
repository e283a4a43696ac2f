#include "kernels/passes/colour/levels_16.h"

#include <string.h>

#include "kernels/cpu/each.h"
#include "kernels/cpu/vector.h"

VECTORISED static void levels_16_on_host(const NodeIo *io, const void *params)
{
    memset(io->scratch, 0, sizeof(LevelSearch));
    FOR_EACH_PIXEL(levels_16_count_at, LevelsKind, io, params);
    FOR_EACH(levels_16_total_at, LevelsKind, io, params, LEVEL_CHUNKS, 1);
    FOR_EACH(levels_16_search_at, LevelsKind, io, params, LEVEL_CHUNKS, 1);
    levels_16_choose_at(io, params, 0, 0);
    FOR_EACH_PIXEL(levels_16_apply_at, LevelsKind, io, params);
}

const Kernel kernel_levels_16 = {"levels-16", STAGE_FILTER, levels_16_on_host,
                                 ON_DEVICE(levels_16_on_device)};
const Kernel kernel_otsu_16 = {"otsu-16", STAGE_FILTER, levels_16_on_host, ON_DEVICE(levels_16_on_device),
                               .found = {"level"}};
