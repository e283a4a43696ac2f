/* The names and small functions of the AV1 specification that both the search and the writer use. Sections
 * are those of "AV1 Bitstream & Decoding Process Specification", version 1.0.0. */
#ifndef KERNELS_CODECS_AVIF_SYMBOLS_H
#define KERNELS_CODECS_AVIF_SYMBOLS_H

#include "kernels/core/bits.h"

enum { TX_4X4, TX_8X8, TX_16X16, TX_32X32, TX_SIZES };
enum { PLANE_TYPES = 2, MAX_PLANES = 3, MAX_SEGMENTS = 8, QINDEX_COUNT = 256 };
enum { PARTITION_NONE = 0, PARTITION_SPLIT = 3 };

enum {
    DC_PRED,
    V_PRED,
    H_PRED,
    D45_PRED,
    D135_PRED,
    D113_PRED,
    D157_PRED,
    D203_PRED,
    D67_PRED,
    SMOOTH_PRED,
    SMOOTH_V_PRED,
    SMOOTH_H_PRED,
    PAETH_PRED,
    UV_CFL_PRED,
    INTRA_MODES = UV_CFL_PRED,
    UV_INTRA_MODES,
};
enum { INTRA_MODE_CONTEXTS = 5, DIRECTIONAL_MODES = 8, ANGLE_DELTAS = 7, MAX_CFL_ALPHA = 16 };

/* In the order of Tx_Type_Intra_Inv_Set2. The vertical transform is named first. */
enum { IDTX, DCT_DCT, ADST_ADST, ADST_DCT, DCT_ADST, TX_TYPES };

enum {
    NUM_BASE_LEVELS = 2,
    COEFF_BASE_RANGE = 12,
    GOLOMB_LEVEL = NUM_BASE_LEVELS + COEFF_BASE_RANGE + 1, /* the lowest that ends in a Golomb code */
    SIG_COEF_CONTEXTS_EOB = 4,
    SIG_COEF_CONTEXTS_2D = 26,
    LEVEL_CONTEXTS = 21,
};

/* A predictor is a mode together with its angle delta. The directional ones come first, by rising angle. */
enum {
    PREDICT_DOWN = 2 * ANGLE_DELTAS + 3,
    PREDICT_ACROSS = 6 * ANGLE_DELTAS + 3,
    DIRECTIONS = DIRECTIONAL_MODES * ANGLE_DELTAS,
    PREDICT_DC = DIRECTIONS,
    PREDICT_SMOOTH,
    PREDICT_SMOOTH_V,
    PREDICT_SMOOTH_H,
    PREDICT_PAETH,
    PREDICT_CFL,
    PREDICTORS,
};

/* These tables have a hexadecimal digit for each entry, the first one last. */
PIXEL_FN int digit_of(uint64_t table, int index)
{
    return (int)(table >> 4 * index & 15);
}

PIXEL_FN int predictor_mode(int predictor)
{
    return digit_of(0xDCBA9072645183,
                    predictor < DIRECTIONS ? predictor / ANGLE_DELTAS : predictor - DIRECTIONS + 8);
}

/* Intra_Mode_Context */
PIXEL_FN int mode_context(int mode)
{
    return digit_of(0x0210344443210, mode);
}

/* Mode_To_Txfm. The largest transforms are always DCTs (5.11.48). */
PIXEL_FN int default_tx_type(int predictor, int log2_side)
{
    return log2_side == 5 ? DCT_DCT : digit_of(0x12432344321431, predictor_mode(predictor));
}

/* 5.11.39 */
PIXEL_FN int eob_pt_of(int eob)
{
    return eob < 2 ? eob : highest_one(eob - 1) + 2;
}

/* Of the last coefficient, whose place in the scan is `c` (8.3.2). */
PIXEL_FN int coeff_base_eob_context(int c, int log2_side)
{
    int area = 1 << 2 * log2_side;
    return (c > 0) + (c > area / 8) + (c > area / 4);
}

#endif
