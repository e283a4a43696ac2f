#include "kernels/codecs/avif/tile.h"

#include <stdlib.h>

#include "kernels/codecs/avif/range_coder.h"

/* What a block leaves for the contexts of those below it and to its right, in each cell along its edge. */
typedef struct {
    uint8_t span_log2, skip, mode_context, segment;
    uint8_t corner_segment; /* in `left`: that of the cell above it */
    bool has_levels[MAX_PLANES];
    int8_t dc_sign[MAX_PLANES];
} Neighbour;

/* `base` and `br` take the place of those in `cdfs`. */
typedef struct {
    CoefficientCdfs cdfs;
    QuickCdf base[SIG_COEF_CONTEXTS_2D], br[LEVEL_CONTEXTS];
} LevelCdfs;

typedef struct {
    const Frame *frame;
    const uint16_t *scans;
    RangeCoder coder;
    ModeCdfs cdfs;
    LevelCdfs level_cdfs[TX_SIZES][PLANE_TYPES];
    int columns, rows;            /* in cells, which count from the tile's corner */
    const Word *words;            /* of the frames */
    int first_column, first_row;  /* in units */
    const Word *runs[MAX_PLANES]; /* the next block of the unit */
    Neighbour above[MAX_TILE_WIDTH / CELL_SIDE], left[SUPERBLOCK_SPAN];
    bool is_opaque;
} Tile;

ALWAYS_INLINE void put_high_level(RangeCoder *coder, QuickCdf *cdf, int level)
{
    for (int from = NUM_BASE_LEVELS + 1; from <= level && from < GOLOMB_LEVEL; from += 3)
        range_put_quick(coder, cdf, min_i32(level - from, 3));
}

/* Gives a block's plain levels their contexts, as far as they fit beside them. */
static void pack_levels(const uint16_t *scan, const Word *plain, int eob, int log2_side, Word *packed)
{
    LevelMap map;
    memset(&map, 0, map_fours(log2_side) * sizeof *map.fours);
    for (int c = 0; c < eob; c++)
        map_put(&map, scan[c], log2_side, abs(plain[c]));
    for (int c = 0; c < eob; c++)
        packed[c] = word_pack(clamp_i32(plain[c], -MAX_PACKED_LEVEL, MAX_PACKED_LEVEL),
                              contexts_at(&map, scan[c], log2_side));
}

/* 5.11.39, from the last coefficient's level on. `plain` may be NULL if the packed levels are whole. The copy
 * of the coder can stay in registers. */
VECTORISED static void put_levels(RangeCoder *shared, LevelCdfs *cdfs, uint16_t *dc_sign_cdf,
                                  const Word *packed, const Word *plain, int eob, int log2_side)
{
    RangeCoder coder = *shared;
    uint16_t nonzero[UNIT_AREA + 1]; /* their places in the scan */
    size_t count = 0;
    int last = abs(word_level(packed[eob - 1]));
    range_put(&coder, cdfs->cdfs.base_eob[coeff_base_eob_context(eob - 1, log2_side)], 3,
              min_i32(last, 3) - 1);
    put_high_level(&coder, &cdfs->br[word_contexts(packed[eob - 1]).br], last);
    nonzero[count++] = (uint16_t)(eob - 1);
    for (size_t c = eob - 1; c--;) {
        unsigned level = abs(word_level(packed[c]));
        Contexts contexts = word_contexts(packed[c]);
        nonzero[count] = (uint16_t)c;
        count += level > 0;
        if (level <= NUM_BASE_LEVELS) {
            range_put_quick(&coder, &cdfs->base[contexts.base], level);
        } else {
            range_put_quick(&coder, &cdfs->base[contexts.base], 3);
            put_high_level(&coder, &cdfs->br[contexts.br], (int)level);
        }
    }
    while (count--) {
        int c = nonzero[count], level = plain ? plain[c] : word_level(packed[c]),
            golomb = abs(level) - GOLOMB_LEVEL + 1;
        if (c)
            range_put_bit(&coder, CDF_ONE / 2, level < 0);
        else
            range_put(&coder, dc_sign_cdf, 2, level < 0);
        if (golomb > 0)
            range_put_literal(&coder, golomb, 2 * highest_one(golomb) + 1);
    }
    *shared = coder;
}

/* As CFL_SIGN_ZERO, CFL_SIGN_NEG and CFL_SIGN_POS have it, and the context of dc_sign. */
static int sign_symbol(int value)
{
    return (value < 0) + 2 * (value > 0);
}

static void put_eob(RangeCoder *coder, CoefficientCdfs *cdfs, int eob, int log2_side)
{
    int eob_pt = eob_pt_of(eob), shift = eob_pt - 3;
    range_put(coder, cdfs->eob_pt, 2 * log2_side + 1, eob_pt - 1);
    if (shift >= 0) {
        range_put(coder, cdfs->eob_extra[shift], 2, (eob - 1) >> shift & 1);
        range_put_literal(coder, eob - 1, shift);
    }
}

/* 5.11.39. `words` starts with the block's head. */
static void put_coefficients(Tile *tile, int plane, const Word *words, const Neighbour *above,
                             const Neighbour *left)
{
    BlockHead block = head_at(words);
    int log2_side = CELL_LOG2 + block.span_log2 - frame_shift(tile->frame, plane), signs = 0;
    bool is_above_coded = false, is_left_coded = false;
    for (int i = 0; i < 1 << block.span_log2; i++) {
        is_above_coded |= above[i].has_levels[plane];
        is_left_coded |= left[i].has_levels[plane];
        signs += above[i].dc_sign[plane] + left[i].dc_sign[plane];
    }
    LevelCdfs *cdfs = &tile->level_cdfs[log2_side - 2][plane > 0];
    range_put(&tile->coder, cdfs->cdfs.all_zero[plane ? is_above_coded + is_left_coded : 0], 2, !block.eob);
    if (!block.eob)
        return;
    if (!plane && log2_side < 5)
        range_put(&tile->coder, tile->cdfs.tx_type[block.span_log2][predictor_mode(block.predictor)],
                  TX_TYPES, block.tx_type);
    put_eob(&tile->coder, &cdfs->cdfs, block.eob, log2_side);
    const Word *levels = words + HEAD_WORDS;
    Word packed[UNIT_AREA];
    if (!block.is_packed)
        pack_levels(tile->scans + first_position(log2_side), levels, block.eob, log2_side, packed);
    put_levels(&tile->coder, cdfs, tile->cdfs.dc_sign[plane > 0][sign_symbol(signs)],
               block.is_packed ? levels : packed, block.is_packed ? NULL : levels, block.eob, log2_side);
}

/* The inverse of neg_deinterleave() of 5.11.9. */
static int interleave(int segment, int predicted)
{
    int distance = abs(segment - predicted), reach = min_i32(predicted, SEGMENTS - 1 - predicted);
    return distance > reach ? distance + reach : 2 * distance - (segment > predicted);
}

/* 5.11.9. Returns the block's segment, which for a skipped one is the predicted. */
static int put_segment_id(Tile *tile, int x, int y, bool skip, int segment)
{
    int above = tile->above[x].segment, left = tile->left[y % SUPERBLOCK_SPAN].segment;
    int corner = tile->left[y % SUPERBLOCK_SPAN].corner_segment;
    int predicted = y && (!x || corner == above) ? above : left;
    if (skip)
        return predicted;
    int context = !x || !y ? 0 : min_i32((corner == above) + (corner == left) + (above == left), 2);
    range_put(&tile->coder, tile->cdfs.segment_id[context], MAX_SEGMENTS, interleave(segment, predicted));
    return segment;
}

static void put_angle_delta(Tile *tile, int predictor)
{
    if (predictor < DIRECTIONS)
        range_put(&tile->coder, tile->cdfs.angle_delta[predictor_mode(predictor) - V_PRED], ANGLE_DELTAS,
                  predictor % ANGLE_DELTAS);
}

/* 5.11.7 and 5.11.45. CfL cannot have two alphas of 0, but then it predicts as DC_PRED does. */
static void put_uv_mode(Tile *tile, int y_mode, BlockHead u, BlockHead v)
{
    int alphas[2] = {u.cfl_alpha, v.cfl_alpha},
        signs[2] = {sign_symbol(u.cfl_alpha), sign_symbol(v.cfl_alpha)};
    int mode = u.predictor == PREDICT_CFL && !alphas[0] && !alphas[1] ? DC_PRED : predictor_mode(u.predictor);
    range_put(&tile->coder, tile->cdfs.uv_mode[y_mode], UV_INTRA_MODES, mode);
    put_angle_delta(tile, u.predictor);
    if (mode != UV_CFL_PRED)
        return;
    range_put(&tile->coder, tile->cdfs.cfl_sign, 8, 3 * signs[0] + signs[1] - 1);
    for (int i = 0; i < 2; i++)
        if (alphas[i])
            range_put(&tile->coder, tile->cdfs.cfl_alpha[3 * (signs[i] - 1) + signs[1 - i]], MAX_CFL_ALPHA,
                      abs(alphas[i]) - 1);
}

/* Levels are read backwards, which keeps the processor from fetching a run ahead by itself. */
static const Word *pass_block(const Word *words)
{
    enum { AHEAD_WORDS = 1024, LINE_WORDS = 32 };
    int count = HEAD_WORDS + head_at(words).eob;
    for (int i = 0; i < count; i += LINE_WORDS)
        __builtin_prefetch(words + i + AHEAD_WORDS);
    return words + count;
}

/* 5.11.5 and 5.11.7 */
static void put_block(Tile *tile, int x, int y, const Word **runs)
{
    Neighbour *above = &tile->above[x], *left = &tile->left[y % SUPERBLOCK_SPAN];
    BlockHead luma = head_at(runs[0]);
    int plane_count = tile->frame->plane_count, y_mode = predictor_mode(luma.predictor);
    Neighbour own = {luma.span_log2, true, (uint8_t)mode_context(y_mode)};
    for (int plane = 0; plane < min_i32(plane_count, MAX_PLANES); plane++)
        if (head_at(runs[plane]).eob) {
            Word first = runs[plane][HEAD_WORDS];
            int dc = head_at(runs[plane]).is_packed ? word_level(first) : first;
            own.skip = false;
            own.has_levels[plane] = true;
            own.dc_sign[plane] = (int8_t)((dc > 0) - (dc < 0));
        }
    tile->is_opaque &= luma.is_opaque;

    range_put(&tile->coder, tile->cdfs.skip[above->skip + left->skip], 2, own.skip);
    own.segment = own.corner_segment = (uint8_t)put_segment_id(tile, x, y, own.skip, luma.segment);
    range_put(&tile->coder, tile->cdfs.y_mode[above->mode_context][left->mode_context], INTRA_MODES, y_mode);
    put_angle_delta(tile, luma.predictor);
    if (plane_count > 1)
        put_uv_mode(tile, y_mode, head_at(runs[1]), head_at(runs[2]));
    for (int plane = 0; plane < plane_count; plane++) {
        if (!own.skip)
            put_coefficients(tile, plane, runs[plane], above, left);
        runs[plane] = pass_block(runs[plane]);
    }

    int span = 1 << luma.span_log2, corner_segment = above[span - 1].segment;
    for (int i = 0; i < span; i++)
        above[i] = left[i] = own;
    left->corner_segment = (uint8_t)corner_segment;
}

/* split_or_horz or split_or_vert of 8.3.2, whose 1 has the chance of all partitions that cut the other way.
 */
static void put_split_at_edge(Tile *tile, const uint16_t *cdf, bool has_columns)
{
    static const uint8_t partitions[2][6] = {{1, 3, 4, 5, 6, 8}, {2, 3, 4, 6, 7, 9}};
    int sum = 0;
    for (int i = 0; i < 6; i++)
        sum += cdf_probability(cdf, 10, partitions[has_columns][i]);
    range_put_bit(&tile->coder, CDF_ONE - sum, true);
}

/* 5.11.4, for a square that starts with the next block. */
static void put_partition(Tile *tile, int x, int y, int span_log2, bool is_split)
{
    int half = 1 << span_log2 >> 1;
    bool has_columns = x + half < tile->columns, has_rows = y + half < tile->rows;
    int context = (y && tile->above[x].span_log2 < span_log2) +
                  2 * (x && tile->left[y % SUPERBLOCK_SPAN].span_log2 < span_log2);
    uint16_t *cdf = tile->cdfs.partition[span_log2][context];
    if (has_columns && has_rows)
        range_put(&tile->coder, cdf, span_log2 ? 10 : 4, is_split ? PARTITION_SPLIT : PARTITION_NONE);
    else if (has_columns || has_rows)
        put_split_at_edge(tile, cdf, has_columns);
}

static void put_superblock(Tile *tile, int left, int top)
{
    for (int order = 0, span_log2; order < SUPERBLOCK_SPAN * SUPERBLOCK_SPAN; order += 1 << 2 * span_log2) {
        int x = left + cell_x_of(order), y = top + cell_y_of(order);
        span_log2 = 0;
        if (x >= tile->columns || y >= tile->rows)
            continue;
        const Word **runs = tile->runs;
        for (int plane = 0; order % UNIT_CELLS == 0 && plane < tile->frame->plane_count; plane++)
            runs[plane] =
                tile->words + frame_run_start(tile->frame, plane, tile->first_column + x / UNIT_SPAN,
                                              tile->first_row + y / UNIT_SPAN);
        span_log2 = head_at(runs[0]).span_log2;
        for (int square = order ? lowest_one(order) / 2 : 3; square >= span_log2; square--)
            put_partition(tile, x, y, square, square > span_log2);
        put_block(tile, x, y, runs);
    }
}

static void start_level_cdfs(LevelCdfs *cdfs, const CoefficientCdfs *defaults)
{
    cdfs->cdfs = *defaults;
    for (int context = 0; context < SIG_COEF_CONTEXTS_2D; context++)
        cdfs->base[context] = quick_cdf(defaults->base[context]);
    for (int context = 0; context < LEVEL_CONTEXTS; context++)
        cdfs->br[context] = quick_cdf(defaults->br[context]);
}

Status av1_tile_write(const Job *job, int index, Room *room, bool *is_opaque, const Cancel *cancel,
                      Error *err)
{
    const Frame *frame = &job->frame;
    int column = index % frame->across.count * frame->across.units,
        row = index / frame->across.count * frame->down.units;
    Tile tile = {frame,
                 job->model->scan,
                 range_coder_at(room->next),
                 av1_default_mode_cdfs,
                 .columns =
                     min_i32(frame->across.units * UNIT_SPAN, frame->cell_columns - column * UNIT_SPAN),
                 .rows = min_i32(frame->down.units * UNIT_SPAN, frame->cell_rows - row * UNIT_SPAN),
                 .words = job->words,
                 .first_column = column,
                 .first_row = row,
                 .is_opaque = *is_opaque};
    for (int size = 0; size < TX_SIZES; size++)
        for (int type = 0; type < PLANE_TYPES; type++)
            start_level_cdfs(
                &tile.level_cdfs[size][type],
                &av1_default_coefficient_cdfs[coefficient_cdfs_index(frame->base_q_idx)][size][type]);
    for (int y = 0; y < tile.rows; y += SUPERBLOCK_SPAN) {
        if (cancel_check(cancel, err))
            return err->status;
        memset(tile.left, 0, sizeof tile.left);
        for (int x = 0; x < tile.columns; x += SUPERBLOCK_SPAN) {
            if (room->end - tile.coder.next < SUPERBLOCK_MAX_BYTES)
                return error_set(err, STATUS_IMAGE_TOO_LARGE,
                                 "the AVIF has outgrown its room; add a fit step or lower the quality");
            put_superblock(&tile, x, y);
        }
    }
    room->next = range_finish(&tile.coder);
    *is_opaque = tile.is_opaque;
    return STATUS_OK;
}
