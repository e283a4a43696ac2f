/* A warp spells each unit, first to count its tokens and then to write them. The headers below code them. */
#include "kernels/codecs/avif/tile.h"

#include "kernels/codecs/avif/adapt.cuh"
#include "kernels/codecs/avif/pieces.cuh"

static __global__ void __launch_bounds__(WARP_LANES)
    av1_count_kernel(const __grid_constant__ Tile tile, TileScratch scratch)
{
    __shared__ SyntaxMemory memory;
    ASSUME(blockDim.x == WARP_LANES);
    UnitTally tally = spell_unit({&tile, &memory, true, nullptr, 0}, blockIdx.x);
    if (!threadIdx.x)
        scratch.tallies[blockIdx.x] = tally;
}

static __global__ void __launch_bounds__(WARP_LANES)
    av1_spell_kernel(const __grid_constant__ Tile tile, TileScratch scratch)
{
    __shared__ SyntaxMemory memory;
    ASSUME(blockDim.x == WARP_LANES);
    int end = 0, uncovered = 0;
#pragma unroll 4
    for (unsigned unit = threadIdx.x; unit <= blockIdx.x; unit += WARP_LANES) {
        end += scratch.tallies[unit].tokens;
        uncovered |= scratch.tallies[unit].uncovered;
    }
    UnitTally so_far = {team_sum(end), team_sum(uncovered)};
    if (blockIdx.x == gridDim.x - 1 && !threadIdx.x)
        scratch.tallies[gridDim.x] = so_far;
    if (so_far.tokens <= scratch.room)
        spell_unit(
            {&tile, &memory, false, scratch.tokens + so_far.tokens - scratch.tallies[blockIdx.x].tokens, 0},
            blockIdx.x);
}

void av1_tiles_on_device(const NodeIo *io, const void *params, Stream *stream)
{
    const Frames *frames = (const Frames *)params;
    Arena arena = {io->scratch, 0};
    TileScratch scratch = tile_scratch_take(&arena, frames->frames);
    for (const Frame *frame = frames->frames; frame < frames->frames + frames->count; frame++)
        for (int index = 0; index < frame_tiles(frame); index++) {
            Tile tile = tile_of(frame, index, (const Word *)io->src.pixels, io->tables);
            int units = tile_units(&tile);
            launch(av1_count_kernel, units, WARP_LANES, 0, stream, tile, scratch);
            launch(av1_spell_kernel, units, WARP_LANES, 0, stream, tile, scratch);
            launch(av1_sort_kernel, CHUNKS, WARP_LANES, 0, stream, scratch, units);
            launch(av1_adapt_kernel, CDF_KEYS, WARP_LANES, 0, stream, scratch, tile.cdfs);
            launch(av1_range_kernel, 1, PIECES, 0, stream, tile, scratch,
                   (CodedTile *)(io->dst.pixels + coded_tile_offset(frame, index)), (Word *)io->dst.pixels);
        }
}
