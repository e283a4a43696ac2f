/* From decoded tiles to the picture. The tiles' planes are joined first, since chroma is interpolated across
 * their edges. */
#ifndef KERNELS_CODECS_HEIF_GRID_H
#define KERNELS_CODECS_HEIF_GRID_H

#include "kernels/codecs/heif/look.h"

typedef struct {
    YuvPlanes planes;   /* at least as large as the grid's tiles */
    bool is_full_range; /* if it is alpha */
    void *owner;        /* of the planes */
    void (*release)(void *owner);
} HeifTile;

/* `index` counts the survey's tiles. The caller releases the owner, if there is one, also after a failure. */
typedef Status HeifTileReader(const HeifSurvey *survey, size_t index, HeifTile *tile, Error *err);

/* Where a grid's tile lies in it. It may overhang or miss. */
static inline Region heif_tile_region(const HeifGrid *grid, int index)
{
    return (Region){index % grid->columns * grid->tile_width, index / grid->columns * grid->tile_height,
                    grid->tile_width, grid->tile_height};
}

/* Fills the picture's buffer with the primary image. */
Status heif_grid_decode(const HeifSurvey *survey, const HeifLook *look, HeifTileReader *read, Error *err);

/* The same from a track's decoded frame. `alpha` matters only if the look has it. */
Status heif_frame_write(const HeifSurvey *survey, const HeifLook *look, const HeifTile *colour,
                        const HeifTile *alpha, Error *err);

/* The most that either allocates itself. */
size_t heif_grid_bytes(const HeifSurvey *survey, YuvFormat format);

#endif
