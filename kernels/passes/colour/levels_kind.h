/* What the passes that count the luma share across depths. */
#ifndef KERNELS_PASSES_COLOUR_LEVELS_KIND_H
#define KERNELS_PASSES_COLOUR_LEVELS_KIND_H

#include "kernels/core/image.h"

typedef enum {
    LEVELS_OTSU,      /* the table maps luma to the grey output */
    LEVELS_NORMALIZE, /* the table maps each colour channel */
    LEVELS_EQUALIZE,  /* the table maps luma, and each colour channel moves by as much */
    LEVELS_CLAHE,     /* likewise, blending the tables of the four nearest tiles */
} LevelsKind;

/* The variance between the dark pixels and the rest, times a constant, from their counts and sums. The first
 * level with the highest score is the threshold. */
PIXEL_FN double otsu_split_score(double dark, double dark_sum, double all, double all_sum)
{
    if (dark == 0 || dark == all)
        return 0;
    double gap = all_sum * dark - dark_sum * all;
    return gap * gap / (dark * (all - dark));
}

#endif
