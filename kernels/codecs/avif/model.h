/* What the search weighs its choices with. A cost is squared error plus BIT_COST for each bit, where the
 * error is scaled by how much it shows: one step of a quantiser that suits the place and the frequency is
 * STEP_ERROR. The bits are estimated from the default CDFs. */
#ifndef KERNELS_CODECS_AVIF_MODEL_H
#define KERNELS_CODECS_AVIF_MODEL_H

#include <stdalign.h>

#include "kernels/codecs/avif/frame.h"

enum { STEP_ERROR = 64, BIT_COST = 512, SCALE_BITS = 13, MAX_SCALE = 1 << 17, SENSITIVITY_BITS = 7 };
enum { TX_POSITIONS = 16 + 64 + 256 + 1024 };

/* A block's grade says how well its content hides errors. Each one allows 2^(1/8) times the error of the
 * last. */
enum { GRADES = 12, GRADES_PER_OCTAVE = 8 };

/* By context, and then by level. */
typedef struct {
    uint16_t all_zero[2];
    uint16_t base_eob[SIG_COEF_CONTEXTS_EOB * 4], base[SIG_COEF_CONTEXTS_2D * 4]; /* with the sign */
    uint16_t br[LEVEL_CONTEXTS * (GOLOMB_LEVEL + 1)]; /* the last has a Golomb code's first bit */
} LevelCosts;

/* An entry of a matrix times its inverse is about MATRIX_PRODUCT. A coefficient times that inverse and its
 * step's is about its level, with INVERSE_BITS fraction bits. */
enum { MATRIX_ONE = 32, MATRIX_PRODUCT = 232 * MATRIX_ONE, INVERSE_BITS = 26 };

typedef struct {
    alignas(16) int32_t scale; /* turns a coefficient into an error, with SCALE_BITS fraction bits */
    int32_t dc_inverse, ac_inverse;
    uint16_t dc_step, ac_step;
} Quantiser;

/* All that is needed at one place of the scan. */
typedef struct {
    alignas(4) uint16_t position;
    uint16_t eob_cost; /* of ending there */
    uint8_t matrix, sensitivity;
    uint8_t base_context, br_context; /* among zeros */
} ScanEntry;

/* There is a matrix for luma, one for chroma, and a flat one for IDTX. */
enum { FLAT_MATRIX = PLANE_TYPES, MATRICES };

/* A coefficient's position is row * side + column, after those of the smaller sizes. The tables before
 * `levels` are read four entries at a time, so their sizes are multiples of 16. */
typedef struct {
    ScanEntry entries[MATRICES][TX_POSITIONS];
    uint16_t scan[TX_POSITIONS];
    uint16_t scan_ends[TX_POSITIONS]; /* the eob of a block that ends at each position */
    uint8_t inverse_matrix[MATRICES][TX_POSITIONS], sensitivity[MATRICES][TX_POSITIONS];
    int16_t doubled_cosines[DIRECTIONS], doubled_sines[DIRECTIONS]; /* of twice each angle, times 4096 */
    LevelCosts levels[TX_SIZES][PLANE_TYPES];
    uint16_t y_mode[INTRA_MODE_CONTEXTS][INTRA_MODE_CONTEXTS][INTRA_MODES];
    uint16_t uv_mode[INTRA_MODES][UV_INTRA_MODES];
    uint16_t angle_delta[PREDICTORS];
    Quantiser quantisers[GRADES][MAX_PLANES];
    uint8_t segments[GRADES];
} Model;

PIXEL_FN int first_position(int log2_side)
{
    return ((1 << 2 * log2_side) - 16) / 3;
}

/* Sets the frame's quantisers and filters for a quality of 1 to 100, and fills its model. */
void av1_model_fit(Frame *frame, int quality, Model *model);

#endif
