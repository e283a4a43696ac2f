/* The quantiser's steps, and the matrices that widen them for higher frequencies. */
#ifndef KERNELS_CODECS_AVIF_STEPS_H
#define KERNELS_CODECS_AVIF_STEPS_H

#include "kernels/codecs/avif/symbols.h"

enum { QM_LUMA = 8, QM_CHROMA = 4 };
enum { TRIANGLE_ENTRIES = (4 * 5 + 8 * 9 + 16 * 17 + 32 * 33) / 2 };

extern const uint16_t av1_dc_steps[QINDEX_COUNT], av1_ac_steps[QINDEX_COUNT];

/* Quantizer_Matrix at the levels QM_LUMA and QM_CHROMA, for sides of 4 to 32. Each is symmetric, so its rows
 * end at the diagonal. */
extern const uint8_t av1_matrix_triangles[PLANE_TYPES][TRIANGLE_ENTRIES];

#endif
