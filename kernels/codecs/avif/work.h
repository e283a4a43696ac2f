/* A team's working memory for one plane of a block, and the moves between it and the frame's planes. */
#ifndef KERNELS_CODECS_AVIF_WORK_H
#define KERNELS_CODECS_AVIF_WORK_H

#include "kernels/codecs/avif/job.h"
#include "kernels/codecs/avif/predict.h"

/* Its squares have no gaps. */
typedef struct {
    uint8_t *source, *predicted;
    int16_t *values; /* the residual, which a transform turns into coefficients and back */
    int16_t *spare;  /* a transform's scratch; after a forward one, the levels */
    Edges *edges;
    uint8_t *map; /* of likely levels */
} Work;

/* The room for blocks of up to that side. The 16 spread a warp's teams over the banks of shared memory. */
#define WORK_BYTES(side) ((6 * (side) * (side) + sizeof(Edges) + (side) * ((side) + 8)) / 32 * 32 + 48)

WARP_FN Work work_in(uint8_t *memory, int side)
{
    size_t area = (size_t)side * side;
    Work work = {memory,
                 memory + area,
                 (int16_t *)(memory + 2 * area),
                 (int16_t *)(memory + 4 * area),
                 (Edges *)(memory + 6 * area),
                 memory + 6 * area + sizeof(Edges)};
    return work;
}

WARP_FN void load_sized(const Sample *corner, int width, uint8_t *square, int n)
{
    FOR_SAMPLES (i, x, y, n)
        PUT(square, i, GET(corner + y * width, x));
}

/* Copies the values of the square at (x, y). */
WARP_ROUTINE void load_square(Plane plane, int x, int y, int log2_side, uint8_t *square)
{
    WITH_HELPFUL_SIDE(log2_side, load_sized, plane_at(plane, x, y), plane.width, square);
    warp_sync();
}

/* Puts what the decoder will have into a square of a plane. */
WARP_FN void store_square(Sample *corner, int width, Work work, bool has_residual, int mode, int n)
{
    FOR_SAMPLES (i, x, y, n) {
        int value = clip1(GET(work.predicted, i) + has_residual * GET(work.values, i));
        PUT_LIVE(corner + y * width, x, IS_CODED | mode << MODE_SHIFT | value);
    }
}

#endif
