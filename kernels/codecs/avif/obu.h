/* A frame as an AV1 stream: a sequence header, and a frame with its tiles (section 5). */
#ifndef KERNELS_CODECS_AVIF_OBU_H
#define KERNELS_CODECS_AVIF_OBU_H

#include "kernels/codecs/avif/tile.h"

/* H.273's numbers. */
enum { CP_BT_709 = 1, CODE_UNSPECIFIED = 2, TC_SRGB = 13, MC_BT_601 = 6 };

/* Sets the frame's cells, units and tiles from its size: the fewest tiles that AV1 allows. */
void av1_frame_divide(Frame *frame);

/* seq_profile and seq_level_idx. */
int av1_profile(const Frame *frame);
int av1_level(const Frame *frame);

/* Writes each tile by av1_tile_write(). Without `is_srgb` it leaves the colours to a profile. `*is_opaque`
 * tells if the frame is alpha of 255 throughout. The room is at least AV1_HEADERS_MAX_BYTES. */
Status av1_write(const NodeIo *io, const Frame *frame, bool is_srgb, Room *room, bool *is_opaque, Error *err);

#endif
