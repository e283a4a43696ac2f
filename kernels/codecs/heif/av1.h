/* AV1 pictures, through libavif. It reads only whole files, so it gets a least one around the coded data. The
 * upload's own boxes never reach it: it takes quadratic time over long tables, and older versions misplace
 * tiles and drop their alpha. */
#ifndef KERNELS_CODECS_HEIF_AV1_H
#define KERNELS_CODECS_HEIF_AV1_H

#include "kernels/codecs/heif/grid.h"

typedef struct Av1Decoder Av1Decoder;

/* For one image, or for a track's first samples, which the caller has checked. Close it even if this fails.
 */
Status av1_open_image(Av1Decoder **decoder, const HeifFile *file, const Av1Picture *image, Error *err);
Status av1_open_track(Av1Decoder **decoder, const Picture *picture, const HeifTrack *track, int sample_count,
                      Error *err);
void av1_close(void *decoder);

/* Of the survey whose colour this decodes. */
HeifLook av1_look(const Av1Decoder *decoder, const HeifSurvey *survey);

/* Sets the planes and the range. They last until the next call. */
Status av1_next(Av1Decoder *decoder, const Picture *picture, HeifTile *tile, Error *err);

/* The time for all these pixels and bytes, and the memory for a decoder that keeps this many frames. */
double av1_work_ns(size_t pixels, size_t bytes);
size_t av1_library_bytes(YuvFormat format, size_t frame_pixels, int frames);

#endif
