/* The constants here were fitted for the least bytes at SSIMULACRA 2 scores of 70 and 80, on pictures of the
 * Kodak and CID22 training sets. */
#include "kernels/codecs/avif/model.h"

#include <math.h>

#include "kernels/codecs/avif/cdfs.h"
#include "kernels/codecs/avif/predict.h"
#include "kernels/codecs/avif/steps.h"
#include "kernels/codecs/avif/words.h"

enum { MAX_DELTA_Q = 63, GRADES_PER_SEGMENT = GRADES / SEGMENTS };

/* A sign takes a bit, but levels that are kept also give later blocks better samples to predict from. */
enum { SIGN_COST = BIT_COST * 7 / 10 };

/* For each place up to a block's end. It is fitted, as the default CDFs flatter a long block. */
enum { PLACE_COST = BIT_COST / 16 };

static uint16_t symbol_cost(const uint16_t *cdf, int symbols, int symbol)
{
    float probability = (float)max_i32(cdf_probability(cdf, symbols, symbol), 16) / CDF_ONE;
    return (uint16_t)(-BIT_COST * log2f(probability));
}

static void fill_costs(uint16_t *costs, const uint16_t *cdf, int symbols)
{
    for (int symbol = 0; symbol < symbols; symbol++)
        costs[symbol] = symbol_cost(cdf, symbols, symbol);
}

static void fill_level_costs(LevelCosts *costs, const CoefficientCdfs *cdfs)
{
    fill_costs(costs->all_zero, cdfs->all_zero[0], 2);
    for (int context = 0; context < SIG_COEF_CONTEXTS_EOB; context++)
        for (int level = 1; level < 4; level++)
            costs->base_eob[context * 4 + level] =
                symbol_cost(cdfs->base_eob[context], 3, level - 1) + BIT_COST;
    for (int context = 0; context < SIG_COEF_CONTEXTS_2D; context++)
        for (int level = 0; level < 4; level++)
            costs->base[context * 4 + level] =
                symbol_cost(cdfs->base[context], 4, level) + (level ? SIGN_COST : 0);
    for (int context = 0; context < LEVEL_CONTEXTS; context++) {
        uint16_t each[4];
        fill_costs(each, cdfs->br[context], 4);
        for (int rest = 0; rest <= COEFF_BASE_RANGE; rest++)
            costs->br[context * (GOLOMB_LEVEL + 1) + NUM_BASE_LEVELS + 1 + rest] =
                rest / 3 * each[3] + (rest < COEFF_BASE_RANGE ? each[rest % 3] : BIT_COST);
    }
}

static void fill_mode_costs(Model *model)
{
    const ModeCdfs *cdfs = &av1_default_mode_cdfs;
    for (int above = 0; above < INTRA_MODE_CONTEXTS; above++)
        for (int left = 0; left < INTRA_MODE_CONTEXTS; left++)
            fill_costs(model->y_mode[above][left], cdfs->y_mode[above][left], INTRA_MODES);
    for (int mode = 0; mode < INTRA_MODES; mode++)
        fill_costs(model->uv_mode[mode], cdfs->uv_mode[mode], UV_INTRA_MODES);
    for (int predictor = 0; predictor < DIRECTIONS; predictor++)
        model->angle_delta[predictor] = symbol_cost(cdfs->angle_delta[predictor_mode(predictor) - V_PRED],
                                                    ANGLE_DELTAS, predictor % ANGLE_DELTAS);
}

/* Default_Scan_4x4 and its like (9.2) zigzag along the diagonals. */
static void fill_scan(Model *model, int log2_side)
{
    int side = 1 << log2_side, first = first_position(log2_side), c = 0;
    for (int diagonal = 0; diagonal < 2 * side - 1; diagonal++)
        for (int i = max_i32(diagonal - side + 1, 0); i <= min_i32(diagonal, side - 1); i++) {
            int row = diagonal % 2 ? i : diagonal - i, position = row * side + diagonal - row;
            model->scan[first + c] = (uint16_t)position;
            model->scan_ends[first + position] = (uint16_t)++c;
        }
}

/* How much an error shows at a frequency: less as the matrix's step grows, and more at the lowest ones. */
static uint8_t sensitivity_of(int type, int entry, int x, int y, int side)
{
    static const struct {
        float power, boost, boost_width; /* the width as a part of the highest frequency */
    } eye[PLANE_TYPES] = {{0.7f, 0.45f, 0.13f}, {1.3f, 0.8f, 0.1f}};
    float u = ((float)x + 0.3f) / (float)side / eye[type].boost_width,
          v = ((float)y + 0.3f) / (float)side / eye[type].boost_width;
    float sensitivity =
        powf((float)MATRIX_ONE / (float)entry, eye[type].power) * (1 + eye[type].boost / (1 + u * u + v * v));
    return (uint8_t)fminf(sensitivity * (1 << SENSITIVITY_BITS), UINT8_MAX);
}

/* Quantizer_Matrix, whose triangles are kept from the smallest up. */
static int matrix_entry(int type, int x, int y, int log2_side)
{
    int row = max_i32(x, y), side = 1 << log2_side, first = (first_position(log2_side) + side - 4) / 2;
    return av1_matrix_triangles[type][first + row * (row + 1) / 2 + min_i32(x, y)];
}

static void fill_entries(Model *model, int matrix, bool has_matrices, const CoefficientCdfs *cdfs,
                         int log2_side)
{
    static const LevelMap zeros;
    /* IDTX spreads each error over all frequencies, the lowest among them. */
    uint8_t flat_sensitivity = matrix == FLAT_MATRIX ? 140 : 1 << SENSITIVITY_BITS;
    int first = first_position(log2_side), side = 1 << log2_side;
    uint16_t eob_pt_costs[2 * UNIT_LOG2 + 1];
    fill_costs(eob_pt_costs, cdfs->eob_pt, 2 * log2_side + 1);
    for (int c = 0; c < side * side; c++) {
        int position = model->scan[first + c], x = position & (side - 1), y = position >> log2_side;
        int eob_pt = eob_pt_of(c + 1);
        int eob_cost = eob_pt_costs[eob_pt - 1] + BIT_COST * max_i32(eob_pt - 2, 0) + PLACE_COST * c;
        Contexts contexts = contexts_at(&zeros, position, log2_side);
        ScanEntry entry = {(uint16_t)position, (uint16_t)eob_cost,     MATRIX_ONE,
                           flat_sensitivity,   (uint8_t)contexts.base, (uint8_t)contexts.br};
        if (has_matrices && matrix != FLAT_MATRIX) {
            entry.matrix = (uint8_t)matrix_entry(matrix, x, y, log2_side);
            entry.sensitivity = sensitivity_of(matrix, entry.matrix, x, y, side);
        }
        model->entries[matrix][first + c] = entry;
        model->inverse_matrix[matrix][first + position] =
            (uint8_t)((MATRIX_PRODUCT + entry.matrix / 2) / entry.matrix);
        model->sensitivity[matrix][first + position] = entry.sensitivity;
    }
}

static int32_t inverse_of(int step)
{
    return (int32_t)lround((double)(1 << INVERSE_BITS) * MATRIX_ONE / MATRIX_PRODUCT / step);
}

/* Index 0 would mean a lossless block, which has other syntax. */
static int nearest_q_idx(const uint16_t *steps, double step)
{
    int q_idx = 1;
    while (q_idx < QINDEX_COUNT - 1 && steps[q_idx] + steps[q_idx + 1] < 2 * step)
        q_idx++;
    return q_idx;
}

static int delta_to(const uint16_t *steps, double step, int base_q_idx)
{
    return clamp_i32(nearest_q_idx(steps, step) - base_q_idx, -MAX_DELTA_Q, MAX_DELTA_Q);
}

/* Of luma's low frequencies in a flat block. A quality looks about as it does in libavif. */
static double step_for(int quality)
{
    static const struct {
        int quality;
        double step;
    } points[] = {{1, 1100}, {10, 690},  {30, 295}, {50, 126}, {60, 80},
                  {70, 58},  {85, 32.5}, {95, 16},  {100, 4}};
    int i = 0;
    while (points[i + 1].quality < quality)
        i++;
    double part = (double)(quality - points[i].quality) / (points[i + 1].quality - points[i].quality);
    return points[i].step * pow(points[i + 1].step / points[i].step, part);
}

static void choose_quantisers(Frame *frame, double step, Model *model)
{
    /* As parts of `step`: the steps of the DC and of the rest, and the error that is worth as much as a
     * step's. */
    static const struct {
        double dc, ac, error;
    } planes[MAX_PLANES] = {{0.8, 1, 1}, {0.83, 1.18, 1.09}, {0.87, 1.24, 1.18}};
    double steps[MAX_PLANES];
    frame->base_q_idx = nearest_q_idx(av1_ac_steps, step);
    for (int plane = 0; plane < MAX_PLANES; plane++) {
        steps[plane] = frame_shift(frame, plane) ? 0.6 * step : step; /* a halved sample covers four pixels */
        frame->dc_delta[plane] = delta_to(av1_dc_steps, steps[plane] * planes[plane].dc, frame->base_q_idx);
        frame->ac_delta[plane] = delta_to(av1_ac_steps, steps[plane] * planes[plane].ac, frame->base_q_idx);
    }
    for (int segment = 0; segment < SEGMENTS; segment++) {
        int middle_grade = segment * GRADES_PER_SEGMENT + GRADES_PER_SEGMENT / 2;
        frame->segment_q_idx[segment] =
            nearest_q_idx(av1_ac_steps, step * exp2(1.1 * middle_grade / GRADES_PER_OCTAVE));
    }
    for (int grade = 0; grade < GRADES; grade++) {
        model->segments[grade] = (uint8_t)(grade / GRADES_PER_SEGMENT);
        int q_idx = frame->segment_q_idx[model->segments[grade]];
        for (int plane = 0; plane < MAX_PLANES; plane++) {
            double error = steps[plane] * planes[plane].error * exp2((double)grade / GRADES_PER_OCTAVE);
            uint16_t dc_step = av1_dc_steps[clamp_i32(q_idx + frame->dc_delta[plane], 0, QINDEX_COUNT - 1)];
            uint16_t ac_step = av1_ac_steps[clamp_i32(q_idx + frame->ac_delta[plane], 0, QINDEX_COUNT - 1)];
            model->quantisers[grade][plane] =
                (Quantiser){(int32_t)fmin((STEP_ERROR << SCALE_BITS) / error, MAX_SCALE), inverse_of(dc_step),
                            inverse_of(ac_step), dc_step, ac_step};
        }
    }
}

static LoopFilters choose_filters(int step)
{
    return (LoopFilters){.level = {min_i32(step / 13, 63), min_i32(step / 6, 63)},
                         .cdef_primary = min_i32(step / 32, 15),
                         .cdef_secondary = min_i32(step / 64, 3)};
}

void av1_model_fit(Frame *frame, int quality, Model *model)
{
    /* The wider search looks better at one step, and spends that on a smaller file. */
    double step = step_for(quality) * (frame->is_thorough ? 1.04 : 1);
    if (frame->is_alpha) /* no filter smooths its ripples */
        step *= 0.75;
    frame->has_matrices = quality < 100;
    choose_quantisers(frame, step, model);
    if (!frame->is_alpha) /* they would disturb its flat areas */
        frame->filters = choose_filters((int)step);
    for (int size = 0; size < TX_SIZES; size++) {
        const CoefficientCdfs *cdfs =
            av1_default_coefficient_cdfs[coefficient_cdfs_index(frame->base_q_idx)][size];
        fill_scan(model, size + 2);
        for (int type = 0; type < PLANE_TYPES; type++)
            fill_level_costs(&model->levels[size][type], &cdfs[type]);
        for (int matrix = 0; matrix < MATRICES; matrix++) /* only luma uses the flat one */
            fill_entries(model, matrix, frame->has_matrices, &cdfs[matrix % PLANE_TYPES], size + 2);
    }
    fill_mode_costs(model);
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        int doubled = (directions[direction].angle * 256 + 90) / 180;
        model->doubled_cosines[direction] = (int16_t)cos128(doubled);
        model->doubled_sines[direction] = (int16_t)cos128(doubled - 64);
    }
}
