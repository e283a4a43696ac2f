/* The test that a card's video decoders must pass before they get a caller's file. */
#ifndef KERNELS_CODECS_VIDEO_TRIAL_H
#define KERNELS_CODECS_VIDEO_TRIAL_H

#include "kernels/core/error.h"
#include "kernels/cuda/video_format.h"

/* Gives the device's decoder for `format` three jobs, as requests would: two with different pictures in each
 * of its surfaces, and one that only blanks them. Every sample must equal that of the host's library. */
Status video_trial(int device, VideoFormat format, int surface_count, Error *err);

#endif
