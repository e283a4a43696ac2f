/* The probabilities that adapt within a tile. A CDF of N symbols has N entries: the first N - 1 of the
 * specification's, whose next is always 32768, and then one that is not used. */
#ifndef KERNELS_CODECS_AVIF_CDFS_H
#define KERNELS_CODECS_AVIF_CDFS_H

#include "kernels/codecs/avif/symbols.h"

enum { CDF_ONE = 1 << 15, COEFF_CDF_Q_CTXS = 4 };

typedef struct {
    uint16_t partition[4][4][10]; /* of sides 8 to 64; the first has 4 symbols */
    uint16_t skip[3][2];
    uint16_t segment_id[3][MAX_SEGMENTS];
    uint16_t y_mode[INTRA_MODE_CONTEXTS][INTRA_MODE_CONTEXTS][INTRA_MODES];
    uint16_t uv_mode[INTRA_MODES][UV_INTRA_MODES];
    uint16_t angle_delta[DIRECTIONAL_MODES][ANGLE_DELTAS];
    uint16_t cfl_sign[8];
    uint16_t cfl_alpha[6][MAX_CFL_ALPHA];
    uint16_t tx_type[2][INTRA_MODES][TX_TYPES]; /* of sides 8 and 16 */
    uint16_t dc_sign[PLANE_TYPES][3][2];
} ModeCdfs;

typedef struct {
    uint16_t all_zero[3][2]; /* context 0 for luma, and 7 to 9 for chroma */
    uint16_t eob_pt[11];     /* has 5 symbols for TX_4X4, and 2 more for each larger size */
    uint16_t eob_extra[9][2];
    uint16_t base_eob[SIG_COEF_CONTEXTS_EOB][3];
    uint16_t base[SIG_COEF_CONTEXTS_2D][4];
    uint16_t br[LEVEL_CONTEXTS][4];
} CoefficientCdfs;

/* All that a tile uses. */
typedef struct {
    ModeCdfs modes;
    CoefficientCdfs coefficients[TX_SIZES][PLANE_TYPES];
} Cdfs;

extern const ModeCdfs av1_default_mode_cdfs;
extern const CoefficientCdfs av1_default_coefficient_cdfs[COEFF_CDF_Q_CTXS][TX_SIZES][PLANE_TYPES];

/* init_coeff_cdfs() of 7.20 */
static inline int coefficient_cdfs_index(int base_q_idx)
{
    return (base_q_idx > 20) + (base_q_idx > 60) + (base_q_idx > 120);
}

static inline int cdf_probability(const uint16_t *cdf, int symbols, int symbol)
{
    return (symbol < symbols - 1 ? cdf[symbol] : (int)CDF_ONE) - (symbol ? cdf[symbol - 1] : 0);
}

#endif
