#include "kernels/codecs/avif/obu.h"

#include <string.h>

#include "kernels/codecs/avif/steps.h"

enum { OBU_SEQUENCE_HEADER = 1, OBU_FRAME = 6, OBU_MAX_HEADER_BYTES = 6 };
enum { SUPERBLOCK_SIDE = 2 * UNIT_SIDE, MAX_TILES_A_SIDE = 64, TILE_SIZE_BYTES = 4, SEG_LVL_MAX = 8 };

static int tile_log2(int size, int target)
{
    int log2 = 0;
    while (size << log2 < target)
        log2++;
    return log2;
}

static Tiling tiling_of(int superblocks, int min_log2, int log2)
{
    int each = div_up(superblocks, 1 << log2);
    return (Tiling){min_log2, log2, tile_log2(1, min_i32(superblocks, MAX_TILES_A_SIDE)), 2 * each,
                    div_up(superblocks, each)};
}

/* 5.9.15 */
void av1_frame_divide(Frame *frame)
{
    frame->cell_columns = div_up(frame->width, CELL_SIDE);
    frame->cell_rows = div_up(frame->height, CELL_SIDE);
    frame->unit_columns = div_up(frame->width, UNIT_SIDE);
    frame->unit_rows = div_up(frame->height, UNIT_SIDE);
    int columns = div_up(frame->width, SUPERBLOCK_SIDE), rows = div_up(frame->height, SUPERBLOCK_SIDE);
    int across_log2 = tile_log2(MAX_TILE_WIDTH / SUPERBLOCK_SIDE, columns);
    int down_log2 = max_i32(
        tile_log2(MAX_TILE_AREA / (SUPERBLOCK_SIDE * SUPERBLOCK_SIDE), columns * rows) - across_log2, 0);
    frame->across = tiling_of(columns, across_log2, across_log2);
    frame->down = tiling_of(rows, down_log2, down_log2);
    /* Rounded up to whole superblocks, those tiles can be too large. */
    if (frame->across.units * frame->down.units > MAX_TILE_AREA / UNIT_AREA)
        frame->down = tiling_of(rows, down_log2, down_log2 + 1);
}

int av1_profile(const Frame *frame)
{
    return frame->plane_count > 1 && !frame->subsampling;
}

/* The lowest of annex A.3 that holds the picture. */
int av1_level(const Frame *frame)
{
    static const struct {
        int index, pixels, width, height;
    } levels[] = {{0, 147456, 2048, 1152},    {1, 278784, 2816, 1584},  {4, 665856, 4352, 2448},
                  {5, 1065024, 5504, 3096},   {8, 2359296, 6144, 3456}, {12, 8912896, 8192, 4352},
                  {16, 35651584, 16384, 8704}};
    enum { LEVEL_WITHOUT_LIMITS = 31 };
    for (size_t i = 0; i < sizeof levels / sizeof *levels; i++)
        if (frame->width <= levels[i].width && frame->height <= levels[i].height &&
            frame->width * frame->height <= levels[i].pixels)
            return levels[i].index;
    return LEVEL_WITHOUT_LIMITS;
}

/* An OBU's payload is written after room for the longest header, and then moved up to the true one. */
typedef struct {
    uint8_t *payload;
    size_t bits;
} Obu;

static void put(Obu *obu, int bits, int value)
{
    for (; bits--; obu->bits++) {
        uint8_t *byte = &obu->payload[obu->bits / 8];
        *byte = (uint8_t)((obu->bits % 8 ? *byte : 0) | (value >> bits & 1) << (7 - obu->bits % 8));
    }
}

static uint8_t *align(Obu *obu)
{
    obu->bits = align_up(obu->bits, 8);
    return obu->payload + obu->bits / 8;
}

/* 5.3.1. Returns the OBU's new end. */
static uint8_t *close_obu(const Obu *obu, int type, const uint8_t *end)
{
    uint8_t *next = obu->payload - OBU_MAX_HEADER_BYTES;
    size_t size = end - obu->payload;
    *next++ = (uint8_t)(type << 3 | 2); /* obu_has_size_field */
    for (size_t rest = size; rest; rest >>= 7)
        *next++ = (uint8_t)((rest & 127) | (rest > 127) << 7);
    return (uint8_t *)memmove(next, obu->payload, size) + size;
}

/* 5.5.2 */
static void put_color_config(Obu *obu, const Frame *frame, bool is_srgb)
{
    put(obu, 1, 0); /* high_bitdepth */
    if (av1_profile(frame) == 0)
        put(obu, 1, frame->plane_count == 1); /* mono_chrome */
    put(obu, 1, !frame->is_alpha);            /* color_description_present_flag */
    if (!frame->is_alpha) {
        put(obu, 8, is_srgb ? CP_BT_709 : CODE_UNSPECIFIED);
        put(obu, 8, is_srgb ? TC_SRGB : CODE_UNSPECIFIED);
        put(obu, 8, MC_BT_601);
    }
    put(obu, 1, 1); /* color_range: full */
    if (frame->plane_count == 1)
        return;
    if (frame->subsampling)
        put(obu, 2, 0); /* chroma_sample_position: AV1 has no name for the middle */
    put(obu, 1, 1);     /* separate_uv_delta_q */
}

/* 5.5.1 */
static void put_sequence_header(Obu *obu, const Frame *frame, bool is_srgb)
{
    int width_bits = highest_one(frame->width) + 1, height_bits = highest_one(frame->height) + 1;
    put(obu, 3, av1_profile(frame));
    put(obu, 2, 3); /* still_picture, reduced_still_picture_header */
    put(obu, 5, av1_level(frame));
    put(obu, 4, width_bits - 1);
    put(obu, 4, height_bits - 1);
    put(obu, width_bits, frame->width - 1);
    put(obu, height_bits, frame->height - 1);
    put(obu, 2, 0);                               /* use_128x128_superblock, enable_filter_intra */
    put(obu, 1, 1);                               /* enable_intra_edge_filter */
    put(obu, 1, 0);                               /* enable_superres */
    put(obu, 1, frame->filters.cdef_primary > 0); /* enable_cdef */
    put(obu, 1, 0);                               /* enable_restoration */
    put_color_config(obu, frame, is_srgb);
    put(obu, 1, 0); /* film_grain_params_present */
    put(obu, 1, 1); /* trailing_one_bit */
}

static void put_increments(Obu *obu, const Tiling *tiling)
{
    put(obu, tiling->log2 - tiling->min_log2, -1);
    if (tiling->log2 < tiling->max_log2)
        put(obu, 1, 0);
}

/* 5.9.15 */
static void put_tile_info(Obu *obu, const Frame *frame)
{
    put(obu, 1, 1); /* uniform_tile_spacing_flag */
    put_increments(obu, &frame->across);
    put_increments(obu, &frame->down);
    if (frame->across.log2 || frame->down.log2) {
        put(obu, frame->across.log2 + frame->down.log2, 0); /* context_update_tile_id */
        put(obu, 2, TILE_SIZE_BYTES - 1);
    }
}

static void put_delta_q(Obu *obu, int delta)
{
    put(obu, 1, delta != 0);
    put(obu, delta ? 7 : 0, delta);
}

/* 5.9.12 */
static void put_quantization_params(Obu *obu, const Frame *frame)
{
    put(obu, 8, frame->base_q_idx);
    put_delta_q(obu, frame->dc_delta[0]);
    if (frame->plane_count > 1)
        put(obu, 1, 1); /* diff_uv_delta */
    for (int plane = 1; plane < frame->plane_count; plane++) {
        put_delta_q(obu, frame->dc_delta[plane]);
        put_delta_q(obu, frame->ac_delta[plane]);
    }
    put(obu, 1, frame->has_matrices);
    if (frame->has_matrices) {
        put(obu, 4, QM_LUMA);
        put(obu, 4, QM_CHROMA);
        if (frame->plane_count > 1)
            put(obu, 4, QM_CHROMA);
    }
}

/* 5.9.14. A segment in use has the first feature, SEG_LVL_ALT_Q, and the last, SEG_LVL_GLOBALMV. In an intra
 * frame that only sets SegIdPreSkip. Without it a skipped block would inherit its segment, from any distance.
 */
static void put_segmentation_params(Obu *obu, const Frame *frame)
{
    put(obu, 1, 1); /* segmentation_enabled */
    for (int segment = 0; segment < SEGMENTS; segment++) {
        put(obu, 1, 1);
        put(obu, 9, frame->segment_q_idx[segment] - frame->base_q_idx);
        put(obu, SEG_LVL_MAX - 1, 1);
    }
    for (int segment = SEGMENTS; segment < MAX_SEGMENTS; segment++)
        put(obu, SEG_LVL_MAX, 0);
}

/* 5.9.11 and 5.9.19 */
static void put_filter_params(Obu *obu, const LoopFilters *filters, bool has_chroma)
{
    for (int i = 0; i < (has_chroma && filters->level[0] ? 4 : 2); i++)
        put(obu, 6, filters->level[i / 2]);
    put(obu, 4, 0); /* loop_filter_sharpness, loop_filter_delta_enabled */
    if (!filters->cdef_primary)
        return;
    put(obu, 2, 1); /* cdef_damping_minus_3 */
    put(obu, 2, 0); /* cdef_bits */
    for (int type = 0; type <= has_chroma; type++) {
        put(obu, 4, filters->cdef_primary);
        put(obu, 2, filters->cdef_secondary);
    }
}

/* 5.9.2 */
static void put_frame_header(Obu *obu, const Frame *frame)
{
    put(obu, 3, 0); /* disable_cdf_update, allow_screen_content_tools, render_and_frame_size_different */
    put_tile_info(obu, frame);
    put_quantization_params(obu, frame);
    put_segmentation_params(obu, frame);
    put(obu, 1, 0); /* delta_q_present */
    put_filter_params(obu, &frame->filters, frame->plane_count > 1);
    put(obu, 1, 0); /* tx_mode_select */
    put(obu, 1, 1); /* reduced_tx_set */
}

Status av1_write(const NodeIo *io, const Frame *frame, bool is_srgb, Room *room, bool *is_opaque, Error *err)
{
    Obu obu = {room->next + OBU_MAX_HEADER_BYTES};
    put_sequence_header(&obu, frame, is_srgb);
    obu = (Obu){close_obu(&obu, OBU_SEQUENCE_HEADER, align(&obu)) + OBU_MAX_HEADER_BYTES};
    put_frame_header(&obu, frame);
    align(&obu);

    /* 5.11.1 */
    int tiles = frame_tiles(frame);
    put(&obu, tiles > 1, 0); /* tile_start_and_end_present_flag */
    room->next = align(&obu);
    *is_opaque = true;
    for (int tile = 0; tile < tiles; tile++) {
        int size_bytes = tile < tiles - 1 ? TILE_SIZE_BYTES : 0;
        uint8_t *start = room->next += size_bytes;
        if (av1_tile_write(io, frame, tile, room, is_opaque, err))
            return err->status;
        for (int i = 0; i < size_bytes; i++)
            start[i - size_bytes] = (uint8_t)((room->next - start - 1) >> 8 * i);
    }
    room->next = close_obu(&obu, OBU_FRAME, room->next);
    return STATUS_OK;
}
