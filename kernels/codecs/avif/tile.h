/* Turns a tile's words into its bytes: syntax.h spells them out as tokens, and range_coder.h codes those. A
 * GPU does it for every tile that fits its room, and hands the host the words of the others. */
#ifndef KERNELS_CODECS_AVIF_TILE_H
#define KERNELS_CODECS_AVIF_TILE_H

#include "kernels/codecs/avif/job.h"
#include "kernels/codecs/avif/range_coder.h"
#include "kernels/codecs/avif/syntax.h"

enum { MAX_TILE_WIDTH = 4096, MAX_TILE_AREA = 4096 * 2304 };

/* A token stands for about 1.2 bits, so a GPU's room takes a tile of 3.6 bits a pixel, or of 2.5 MB. */
enum { TOKENS_PER_PIXEL = 3, MAX_TOKENS = 1 << (32 - SYMBOL_BITS), TOKENS_PER_DIGIT = 16 };

static inline int tile_token_room(const Frame *frame)
{
    int units =
        min_i32(frame->across.units, frame->unit_columns) * min_i32(frame->down.units, frame->unit_rows);
    return min_i32(units * UNIT_AREA * TOKENS_PER_PIXEL, MAX_TOKENS);
}

/* What a GPU makes of a tile. Its digits follow it. */
typedef struct {
    uint32_t position; /* the range coder's last, or 0 if the tile is left to the host */
    uint32_t is_opaque;
} CodedTile;

/* Where it lies in the GPU's output. */
static inline size_t coded_tile_offset(const Frame *frame, int index)
{
    return frame->first_coded_tile +
           index * (sizeof(CodedTile) + tile_token_room(frame) / TOKENS_PER_DIGIT * sizeof(uint64_t));
}

/* It reads words, and its parameters are Frames. Its output has room for them at the same places. */
DECLARE_KERNEL(av1_tiles);

enum { CHUNKS = 64, SPARE_TOKENS = 40 };

/* That kernel takes one tile at a time. */
typedef struct {
    int room;           /* for tokens */
    UnitTally *tallies; /* of each unit in coding order, and then of the whole tile */
    Token *tokens;
    uint32_t *sorted; /* each chunk's symbols, by CDF */
    uint32_t *starts; /* in `sorted`, for each chunk: of each key's symbols, and then their end */
} TileScratch;

static inline TileScratch tile_scratch_take(Arena *arena, const Frame *frame)
{
    TileScratch scratch = {tile_token_room(frame)};
    scratch.tallies =
        (UnitTally *)arena_take(arena, (frame->across.units * frame->down.units + 1) * sizeof(UnitTally));
    scratch.tokens = (Token *)arena_take(arena, (scratch.room + SPARE_TOKENS) * sizeof(Token));
    scratch.sorted = (uint32_t *)arena_take(arena, scratch.room * sizeof(uint32_t));
    scratch.starts = (uint32_t *)arena_take(arena, CHUNKS * (CDF_KEYS + 1) * sizeof(uint32_t));
    return scratch;
}

/* None if the tile is left to the host. */
PIXEL_FN int tokens_to_code(const TileScratch *scratch, int units)
{
    return scratch->tallies[units].tokens <= scratch->room ? scratch->tallies[units].tokens : 0;
}

/* A tile leaves the room for a frame's headers free, and a unit is only begun with room for its tokens. */
enum { AV1_HEADERS_MAX_BYTES = 1024, TOKEN_MAX_BYTES = 2 };

enum { TILE_HOST_BYTES = 640 << 10 }; /* what av1_tile_write() allocates */

/* The part of a file that is still to be written. */
typedef struct {
    uint8_t *next, *end;
} Room;

/* `io` reads the frame's words or, if it has a `first_coded_tile`, the GPU's output. Sets `*is_opaque` to
 * false unless the tile is alpha of 255 throughout. */
Status av1_tile_write(const NodeIo *io, const Frame *frame, int index, Room *room, bool *is_opaque,
                      Error *err);

#endif
