/* Spells out a unit's words as tokens (section 5.11). Every context comes from the words of the unit and its
 * neighbours, so units do not wait for each other. A whole warp takes one. */
#ifndef KERNELS_CODECS_AVIF_SYNTAX_H
#define KERNELS_CODECS_AVIF_SYNTAX_H

#include <stdlib.h>

#include "kernels/codecs/avif/model.h"
#include "kernels/codecs/avif/tokens.h"
#include "kernels/codecs/avif/words.h"

/* A level has five symbols, a sign and a Golomb code of 29 bits at most. That leaves enough for the blocks.
 */
enum { UNIT_MAX_TOKENS = 36 * MAX_PLANES * UNIT_AREA };

typedef struct {
    Frame frame;
    const Word *words;
    const Model *model;
    const Cdfs *cdfs;            /* as they start */
    int column, row;             /* of its first unit */
    int cell_columns, cell_rows; /* its size */
} Tile;

static inline Tile tile_of(const Frame *frame, int index, const Word *words, const uint8_t *tables)
{
    Tile tile = {*frame, words, (const Model *)(tables + frame->model), (const Cdfs *)(tables + frame->cdfs)};
    tile.column = index % frame->across.count * frame->across.units;
    tile.row = index / frame->across.count * frame->down.units;
    tile.cell_columns =
        min_i32(frame->across.units * UNIT_SPAN, frame->cell_columns - tile.column * UNIT_SPAN);
    tile.cell_rows = min_i32(frame->down.units * UNIT_SPAN, frame->cell_rows - tile.row * UNIT_SPAN);
    return tile;
}

/* Each superblock counts as four, though some may lie outside the frame. */
PIXEL_FN int tile_units(const Tile *tile)
{
    return 4 * div_up(tile->cell_columns, SUPERBLOCK_SPAN) * div_up(tile->cell_rows, SUPERBLOCK_SPAN);
}

/* The block that covers a cell, in each plane. */
typedef struct {
    BlockHead heads[MAX_PLANES];
    uint16_t levels[MAX_PLANES]; /* their place among the unit's words */
    int8_t dc_signs[MAX_PLANES];
} Cell;

/* The cells are those of two by two units, of which the last is being spelled. */
enum { CELLS_A_ROW = 2 * UNIT_SPAN };

typedef struct {
    Cell cells[CELLS_A_ROW * CELLS_A_ROW];
    const Word *words[MAX_PLANES]; /* the last unit's */
    LevelMap map;
} SyntaxMemory;

typedef struct {
    const Tile *tile;
    SyntaxMemory *memory;
    bool is_counting; /* it only counts the tokens */
    Token *tokens;
    int count;
} Speller;

/* Of the unit that starts at this cell of the tile. */
WARP_FN const Word *unit_words(const Tile *tile, int plane, int x, int y)
{
    return tile->words +
           frame_unit_start(&tile->frame, plane, tile->column + x / UNIT_SPAN, tile->row + y / UNIT_SPAN);
}

/* A unit outside the tile is given the head that adds nothing to a context. */
WARP_FN void read_cells(const Tile *tile, int plane, int left, int top, Cell *cells)
{
    bool is_in_tile = left >= 0 && top >= 0;
    const Word *words = is_in_tile ? unit_words(tile, plane, left, top) : NULL;
    BlockHead head = {0, PREDICT_DC, 0, 0, 3, 0, 0};
    for (int order = 0, next_order = 0, levels = 0, dc = 0; order < UNIT_CELLS; order++) {
        int x = cell_x_of(order), y = cell_y_of(order);
        if (is_in_tile && order >= next_order && left + x < tile->cell_columns && top + y < tile->cell_rows) {
            levels += head.eob + HEAD_WORDS;
            head = head_at(words + levels - HEAD_WORDS);
            dc = head.eob ? words[levels] : 0;
            next_order = order + (1 << 2 * head.span_log2);
        }
        Cell *cell = &cells[y * CELLS_A_ROW + x];
        cell->heads[plane] = head;
        cell->levels[plane] = (uint16_t)levels;
        cell->dc_signs[plane] = (int8_t)((dc > 0) - (dc < 0));
    }
}

WARP_FN Token symbol_of(const Speller *speller, const uint16_t *cdf, int symbols, int symbol)
{
    return symbol_token((int)(cdf - (const uint16_t *)speller->tile->cdfs), symbols, symbol);
}

WARP_FN void put_symbol(Speller *speller, const uint16_t *cdf, int symbols, int symbol)
{
    FOR_COLUMNS (lane, !speller->is_counting)
        speller->tokens[speller->count] = symbol_of(speller, cdf, symbols, symbol);
    speller->count++;
}

/* How many coeff_br a magnitude takes. */
WARP_FN int high_symbols(int magnitude)
{
    return min_i32(magnitude, COEFF_BASE_RANGE) / 3;
}

WARP_FN int golomb_bits(int magnitude)
{
    return magnitude < GOLOMB_LEVEL ? 0 : 2 * (31 - leading_zeros_32(magnitude - GOLOMB_LEVEL + 1)) + 1;
}

/* coeff_base_eob, coeff_base and coeff_br, from the last level to the first. */
WARP_FN void put_magnitudes(Speller *speller, const CoefficientCdfs *cdfs, const Word *levels, int eob,
                            int log2_side)
{
    const uint16_t *scan = speller->tile->model->scan + first_position(log2_side);
    LevelMap *map = &speller->memory->map;
    map_clear(map, log2_side);
    FOR_LANES (c, eob)
        map_put(map, scan[c], log2_side, abs(levels[c]));
    warp_sync();
    FOR_LANES (i, warp_whole_rounds(eob)) {
        int c = eob - 1 - i, magnitude = c < 0 ? 0 : abs(levels[c]), highs = high_symbols(magnitude);
        Token *tokens = speller->tokens + team_running_sum(&speller->count, (c >= 0) + highs);
        if (c < 0)
            continue;
        Contexts contexts = contexts_at(map, scan[c], log2_side);
        int base = min_i32(magnitude, 3);
        tokens[0] = i ? symbol_of(speller, cdfs->base[contexts.base], 4, base)
                      : symbol_of(speller, cdfs->base_eob[coeff_base_eob_context(c, log2_side)], 3, base - 1);
        WARP_ROLLED for (int high = 1; high <= highs; high++) tokens[high] =
            symbol_of(speller, cdfs->br[contexts.br], 4, min_i32(magnitude - 3 * high, 3));
    }
    warp_sync();
}

/* dc_sign, sign_bit and golomb, from the first level to the last. */
WARP_FN void put_signs(Speller *speller, const uint16_t *dc_sign_cdf, const Word *levels, int eob)
{
    FOR_LANES (c, warp_whole_rounds(eob)) {
        int level = c < eob ? levels[c] : 0, bits = golomb_bits(abs(level));
        Token *tokens = speller->tokens + team_running_sum(&speller->count, (level != 0) + bits);
        if (level)
            tokens[0] = c ? bit_token(level < 0) : symbol_of(speller, dc_sign_cdf, 2, level < 0);
        WARP_ROLLED for (int bit = 1; bit <= bits; bit++) tokens[bit] =
            bit_token((abs(level) - GOLOMB_LEVEL + 1) >> (bits - bit) & 1);
    }
}

/* The tokens of those two. */
WARP_FN int count_level_tokens(const Word *levels, int eob)
{
    int count = 0;
    FOR_LANES (c, eob)
        count += 1 + high_symbols(abs(levels[c])) + (levels[c] != 0) + golomb_bits(abs(levels[c]));
    return team_sum(count);
}

/* As CFL_SIGN_ZERO, CFL_SIGN_NEG and CFL_SIGN_POS have it, and the context of dc_sign. */
WARP_FN int sign_symbol(int value)
{
    return (value < 0) + 2 * (value > 0);
}

WARP_FN void put_eob(Speller *speller, const CoefficientCdfs *cdfs, int eob, int log2_side)
{
    int eob_pt = eob_pt_of(eob), bits = eob_pt - 3;
    put_symbol(speller, cdfs->eob_pt, 2 * log2_side + 1, eob_pt - 1);
    if (bits < 0)
        return;
    put_symbol(speller, cdfs->eob_extra[bits], 2, (eob - 1) >> bits & 1);
    FOR_COLUMNS (i, speller->is_counting ? 0 : bits)
        speller->tokens[speller->count + i] = bit_token((eob - 1) >> (bits - 1 - i) & 1);
    speller->count += bits;
}

/* 5.11.39 */
WARP_FN void put_coefficients(Speller *speller, const Cell *cell, int plane)
{
    BlockHead block = cell->heads[plane];
    int log2_side = CELL_LOG2 + block.span_log2 - frame_shift(&speller->tile->frame, plane), signs = 0;
    bool is_above_coded = false, is_left_coded = false;
    WARP_ROLLED for (int i = 0; i < 1 << block.span_log2; i++)
    {
        const Cell *above = cell - CELLS_A_ROW + i, *left = cell + i * CELLS_A_ROW - 1;
        is_above_coded |= above->heads[plane].eob > 0;
        is_left_coded |= left->heads[plane].eob > 0;
        signs += above->dc_signs[plane] + left->dc_signs[plane];
    }
    const ModeCdfs *modes = &speller->tile->cdfs->modes;
    const CoefficientCdfs *cdfs = &speller->tile->cdfs->coefficients[log2_side - 2][plane > 0];
    put_symbol(speller, cdfs->all_zero[plane ? is_above_coded + is_left_coded : 0], 2, !block.eob);
    if (!block.eob)
        return;
    if (!plane && log2_side < 5)
        put_symbol(speller, modes->tx_type[block.span_log2][predictor_mode(block.predictor)], TX_TYPES,
                   block.tx_type);
    put_eob(speller, cdfs, block.eob, log2_side);
    const Word *levels = speller->memory->words[plane] + cell->levels[plane];
    if (speller->is_counting) {
        speller->count += count_level_tokens(levels, block.eob);
        return;
    }
    put_magnitudes(speller, cdfs, levels, block.eob, log2_side);
    put_signs(speller, modes->dc_sign[plane > 0][sign_symbol(signs)], levels, block.eob);
}

/* The inverse of neg_deinterleave() of 5.11.9. */
WARP_FN int interleave(int segment, int predicted)
{
    int distance = abs(segment - predicted), reach = min_i32(predicted, SEGMENTS - 1 - predicted);
    return distance > reach ? distance + reach : 2 * distance - (segment > predicted);
}

/* 5.11.9 */
WARP_FN void put_segment_id(Speller *speller, const Cell *cell, int x, int y)
{
    int above = cell[-CELLS_A_ROW].heads->segment, left = cell[-1].heads->segment;
    int corner = cell[-CELLS_A_ROW - 1].heads->segment;
    int predicted = y && (!x || corner == above) ? above : left;
    int context = !x || !y ? 0 : min_i32((corner == above) + (corner == left) + (above == left), 2);
    put_symbol(speller, speller->tile->cdfs->modes.segment_id[context], MAX_SEGMENTS,
               interleave(cell->heads->segment, predicted));
}

WARP_FN void put_angle_delta(Speller *speller, int predictor)
{
    if (predictor < DIRECTIONS)
        put_symbol(speller, speller->tile->cdfs->modes.angle_delta[predictor_mode(predictor) - V_PRED],
                   ANGLE_DELTAS, predictor % ANGLE_DELTAS);
}

WARP_FN void put_cfl_alpha(Speller *speller, int alpha, int other_alpha)
{
    if (alpha)
        put_symbol(
            speller,
            speller->tile->cdfs->modes.cfl_alpha[3 * (sign_symbol(alpha) - 1) + sign_symbol(other_alpha)],
            MAX_CFL_ALPHA, abs(alpha) - 1);
}

/* 5.11.7 and 5.11.45. CfL cannot have two alphas of 0, but then it predicts as DC_PRED does. */
WARP_FN void put_uv_mode(Speller *speller, int y_mode, BlockHead u, BlockHead v)
{
    const ModeCdfs *cdfs = &speller->tile->cdfs->modes;
    int signs = 3 * sign_symbol(u.cfl_alpha) + sign_symbol(v.cfl_alpha);
    int mode = u.predictor == PREDICT_CFL && !signs ? (int)DC_PRED : predictor_mode(u.predictor);
    put_symbol(speller, cdfs->uv_mode[y_mode], UV_INTRA_MODES, mode);
    put_angle_delta(speller, u.predictor);
    if (mode != UV_CFL_PRED)
        return;
    put_symbol(speller, cdfs->cfl_sign, 8, signs - 1);
    put_cfl_alpha(speller, u.cfl_alpha, v.cfl_alpha);
    put_cfl_alpha(speller, v.cfl_alpha, u.cfl_alpha);
}

WARP_FN bool is_skipped(const Frame *frame, const Cell *cell)
{
    return !cell->heads[0].eob && (frame->plane_count == 1 || !(cell->heads[1].eob | cell->heads[2].eob));
}

/* 5.11.5 and 5.11.7, with SegIdPreSkip. */
WARP_FN void put_block(Speller *speller, const Cell *cell, int x, int y)
{
    const Frame *frame = &speller->tile->frame;
    const ModeCdfs *cdfs = &speller->tile->cdfs->modes;
    const Cell *above = cell - CELLS_A_ROW, *left = cell - 1;
    int y_mode = predictor_mode(cell->heads->predictor);
    bool skip = is_skipped(frame, cell);
    put_segment_id(speller, cell, x, y);
    put_symbol(speller, cdfs->skip[(y && is_skipped(frame, above)) + (x && is_skipped(frame, left))], 2,
               skip);
    put_symbol(speller,
               cdfs->y_mode[mode_context(predictor_mode(above->heads->predictor))]
                           [mode_context(predictor_mode(left->heads->predictor))],
               INTRA_MODES, y_mode);
    put_angle_delta(speller, cell->heads->predictor);
    if (frame->plane_count > 1)
        put_uv_mode(speller, y_mode, cell->heads[1], cell->heads[2]);
    WARP_ROLLED for (int plane = 0; plane < frame->plane_count && !skip; plane++)
        put_coefficients(speller, cell, plane);
}

/* 5.11.4, for a square that starts with the cell's block. */
WARP_FN void put_partition(Speller *speller, const Cell *cell, int x, int y, int span_log2)
{
    int half = SUPERBLOCK_SPAN / 2 >> (3 - span_log2);
    bool has_columns = x + half < speller->tile->cell_columns, has_rows = y + half < speller->tile->cell_rows;
    int context =
        (cell[-CELLS_A_ROW].heads->span_log2 < span_log2) + 2 * (cell[-1].heads->span_log2 < span_log2);
    int partition = cell->heads->span_log2 < span_log2 ? PARTITION_SPLIT : PARTITION_NONE;
    if (has_columns || has_rows)
        put_symbol(speller, speller->tile->cdfs->modes.partition[span_log2][context],
                   span_log2 ? (int)PARTITION_TYPES : 4,
                   !has_rows      ? (int)SPLIT_OR_HORZ
                   : !has_columns ? (int)SPLIT_OR_VERT
                                  : partition);
}

typedef struct {
    int tokens;
    int uncovered; /* the blocks that are not alpha of 255 throughout */
} UnitTally;

/* `unit` counts in coding order, up to tile_units(). */
WARP_FN UnitTally spell_unit(Speller speller, int unit)
{
    const Tile *tile = speller.tile;
    int superblocks = div_up(tile->cell_columns, SUPERBLOCK_SPAN), first_order = unit % 4 * UNIT_CELLS;
    int left = unit / 4 % superblocks * SUPERBLOCK_SPAN + cell_x_of(first_order);
    int top = unit / 4 / superblocks * SUPERBLOCK_SPAN + cell_y_of(first_order);
    UnitTally tally = {0, 0};
    if (left >= tile->cell_columns || top >= tile->cell_rows)
        return tally;
    Cell *own = speller.memory->cells + UNIT_SPAN * CELLS_A_ROW + UNIT_SPAN;
    FOR_LANES (plane, tile->frame.plane_count)
        speller.memory->words[plane] = unit_words(tile, plane, left, top);
    FOR_LANES (i, 4 * tile->frame.plane_count) {
        int back = i % 2 * UNIT_SPAN, up = i / 2 % 2 * UNIT_SPAN;
        read_cells(tile, i / 4, left - back, top - up, own - up * CELLS_A_ROW - back);
    }
    warp_sync();
    for (int order = 0, span_log2; order < UNIT_CELLS; order += 1 << 2 * span_log2) {
        int x = left + cell_x_of(order), y = top + cell_y_of(order);
        const Cell *cell = own + cell_y_of(order) * CELLS_A_ROW + cell_x_of(order);
        span_log2 = 0;
        if (x >= tile->cell_columns || y >= tile->cell_rows)
            continue;
        span_log2 = cell->heads->span_log2;
        WARP_ROLLED for (int square = lowest_one(x | y | SUPERBLOCK_SPAN); square >= span_log2; square--)
            put_partition(&speller, cell, x, y, square);
        put_block(&speller, cell, x, y);
        tally.uncovered += !cell->heads->is_opaque;
    }
    tally.tokens = speller.count;
    return tally;
}

#endif
