/* Turns a tile's words into its symbols (section 5.11). */
#ifndef KERNELS_CODECS_AVIF_TILE_H
#define KERNELS_CODECS_AVIF_TILE_H

#include "kernels/codecs/avif/job.h"
#include "kernels/core/cancel.h"

enum { MAX_TILE_WIDTH = 4096, MAX_TILE_AREA = 4096 * 2304 };

/* A superblock is only begun with this much room. A coefficient has five symbols of at most 15 bits, a sign
 * and a Golomb code of at most 29 bits, which leaves 23 of its 16 bytes' bits for its block's symbols. */
enum { SUPERBLOCK_MAX_BYTES = 16 * MAX_PLANES * 4 * UNIT_AREA };

/* The part of a file that is still to be written. */
typedef struct {
    uint8_t *next, *end;
} Room;

/* Sets `*is_opaque` to false unless the tile is alpha of 255 throughout. */
Status av1_tile_write(const Job *job, int tile, Room *room, bool *is_opaque, const Cancel *cancel,
                      Error *err);

#endif
