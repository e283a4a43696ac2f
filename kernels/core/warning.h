/* What was lost, forgiven or left undone on the way from a file to a result. Warnings combine as bits. */
#ifndef KERNELS_CORE_WARNING_H
#define KERNELS_CORE_WARNING_H

enum {
    WARNING_FRAMES_DROPPED = 1 << 0,
    WARNING_DEPTH_REDUCED = 1 << 1,
    WARNING_TONE_MAPPED = 1 << 2,
    WARNING_REPAIRED = 1 << 3,
    WARNING_CLIPPED = 1 << 4,
    WARNING_BANDS_DROPPED = 1 << 5,
    WARNING_NOT_DESKEWED = 1 << 6,
    WARNING_GLYPHS_MISSING = 1 << 7,
};

#endif
