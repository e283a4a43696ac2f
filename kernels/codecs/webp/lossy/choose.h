/* The host's search: chooses the modes and levels of eight macroblocks. */
#ifndef KERNELS_CODECS_WEBP_LOSSY_CHOOSE_H
#define KERNELS_CODECS_WEBP_LOSSY_CHOOSE_H

#include "kernels/codecs/webp/lossy/trial.h"

typedef struct {
    /* Given. */
    Lanes source[MEANS_BLOCK][4], hidden, segment; /* as in a Macroblock */
    Lanes has_above, has_left;
    Lanes mode_room; /* the rate that block modes may take, less what they then do */
    /* Given in row 0 and column 0, and chosen in the rest. */
    Canvas canvases[YCBCR_PLANES];
    Lanes block_modes[5][5];
    /* Chosen. */
    Levels blocks[BLOCK_COUNT];
    Lanes is_split, luma_mode, chroma_mode;
} Batch;

void choose_batch(const SearchSetup *setup, Batch *batch);

#endif
