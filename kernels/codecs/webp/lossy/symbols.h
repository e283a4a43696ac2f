/* A frame as the symbols of its two partitions: the header and the modes, and the tokens. Section numbers are
 * RFC 6386's. */
#ifndef KERNELS_CODECS_WEBP_LOSSY_SYMBOLS_H
#define KERNELS_CODECS_WEBP_LOSSY_SYMBOLS_H

#include "kernels/codecs/webp/lossy/bool_writer.h"
#include "kernels/codecs/webp/lossy/setup.h"
#include "kernels/core/atomic.h"

/* The forks whose chances a frame states: the tokens', the segments', and that of being empty. */
enum { SEGMENT_FORKS = TOKEN_CHANCE_COUNT, EMPTY_FORK = SEGMENT_FORKS + SEGMENT_COUNT - 1, FORK_COUNT };

/* What a GPU's thread follows of the ranges that a piece of a partition may start with. */
enum { TRACED_RANGES = 4 };

typedef struct {
    uint32_t ranges[TRACED_RANGES], shifts[TRACED_RANGES];
    bool is_narrow; /* only the first is followed */
} Trace;

/* One walk over the symbols serves every task, and is inlined for each. */
typedef enum { TASK_COUNT, TASK_TRACE, TASK_WRITE } Task;

typedef struct {
    Task task;
    const Setup *setup;
    const uint8_t *chances; /* of each fork, once they have been counted */
    uint32_t (*counts)[2];
    Trace trace;
    BoolWriter writer;
} Sink;

INLINE_FN void put_symbol(Sink *sink, bool bit, int chance)
{
    Trace *trace = &sink->trace;
    if (sink->task == TASK_WRITE)
        put_bool(&sink->writer, bit, chance);
    if (sink->task != TASK_TRACE)
        return;
    trace->shifts[0] += narrow_range(&trace->ranges[0], bit, chance).shift;
    if (trace->is_narrow)
        return;
    UNROLL
    for (int i = 1; i < TRACED_RANGES; i++)
        trace->shifts[i] += narrow_range(&trace->ranges[i], bit, chance).shift;
}

INLINE_FN bool put_fork(Sink *sink, int fork, bool bit)
{
    if (sink->task == TASK_COUNT)
        atomic_add_32(&sink->counts[fork][bit], 1);
    else
        put_symbol(sink, bit, sink->chances[fork]);
    return bit;
}

INLINE_FN void put_bits(Sink *sink, uint64_t field, int bits)
{
    while (bits-- > 0)
        put_symbol(sink, field >> bits & 1, EVEN_CHANCE);
}

/* A flag that it is stated, its magnitude and its sign. */
INLINE_FN void put_signed(Sink *sink, int value, int bits)
{
    put_bits(sink, (1 << bits | (value < 0 ? -value : value)) << 1 | (value < 0), bits + 2);
}

/* 19.2 */
INLINE_FN void put_header(Sink *sink)
{
    const Setup *setup = sink->setup;
    put_bits(sink, 0x0f, 6); /* colour space and clamping; segments, with a map and absolute values */
    for (int i = 0; i < SEGMENT_COUNT; i++)
        put_signed(sink, setup->quantisers[i], 7);
    for (int i = 0; i < SEGMENT_COUNT; i++)
        put_signed(sink, setup->filter_levels[i], 6);
    for (int i = SEGMENT_FORKS; i < EMPTY_FORK; i++)
        put_bits(sink, 1 << 8 | sink->chances[i], 9);
    put_bits(sink, setup->filter_levels[SEGMENT_COUNT - 1], 7); /* the normal filter */
    put_bits(sink, FILTER_SHARPNESS << 3, 6);                   /* no filter deltas, one partition */
    put_bits(sink, setup->quantisers[0], 7);
    for (int i = 0; i < OFFSET_COUNT; i++)
        put_signed(sink, setup->offsets[i], 4);
    put_bits(sink, 0, 1); /* the chances need not last */
    for (int i = 0; i < TOKEN_CHANCE_COUNT; i++) {
        bool is_stated = sink->chances[i] != setup->default_chances[i];
        put_symbol(sink, is_stated, setup->update_chances[i]);
        put_bits(sink, sink->chances[i], is_stated ? 8 : 0);
    }
    put_bits(sink, 1 << 8 | sink->chances[EMPTY_FORK], 9);
}

INLINE_FN void put_whole_mode(Sink *sink, Tree tree, int chances, int mode)
{
    for (Walk walk = {0, 0, MODE_COUNT}; !walk_is_over(walk);) {
        int chance = chances >> 8 * walk.fork & 255;
        put_symbol(sink, walk_on(&walk, tree, mode), chance);
    }
}

/* 19.3 */
INLINE_FN void put_modes(Sink *sink, const Frame *frame, const Macroblock *macroblock)
{
    const Choices *own = &macroblock->chosen, *left = &macroblock[-1].chosen,
                  *above = &macroblock[-frame->stride].chosen;
    put_fork(sink, SEGMENT_FORKS + 1 + put_fork(sink, SEGMENT_FORKS, macroblock->segment >> 1),
             macroblock->segment & 1);
    put_fork(sink, EMPTY_FORK, own->is_empty);
    if (sink->task == TASK_COUNT)
        return;
    put_symbol(sink, !own->is_split, SPLIT_CHANCE);
    if (!own->is_split)
        put_whole_mode(sink, TREE_OF_PAIRS, LUMA_CHANCES, own->luma_mode);
    for (int b = own->is_split ? 0 : FIRST_CB; b < FIRST_CB; b++) {
        int above_mode = b < 4 ? above->block_modes[b + 12] : own->block_modes[b - 4];
        int left_mode = b % 4 ? own->block_modes[b - 1] : left->block_modes[b + 3],
            mode = own->block_modes[b];
        const uint8_t *chances = sink->setup->block_mode_chances[above_mode * BLOCK_MODE_COUNT + left_mode];
        for (Walk walk = {0, 0, BLOCK_MODE_COUNT}; !walk_is_over(walk);) {
            int chance = chances[walk.fork];
            put_symbol(sink, walk_on(&walk, BLOCK_MODE_TREE, mode), chance);
        }
    }
    put_whole_mode(sink, TREE_OF_STEPS, CHROMA_CHANCES, own->chroma_mode);
}

/* 13.2. Sizes from 5 on are a category and an offset in it. */
INLINE_FN void put_large_size(Sink *sink, int forks, int size)
{
    static const uint8_t offset_chances[][12] = {{159},
                                                 {165, 145},
                                                 {173, 148, 140},
                                                 {176, 155, 140, 135},
                                                 {180, 157, 141, 134, 130},
                                                 {254, 254, 243, 230, 196, 177, 153, 140, 133, 130, 129}};
    int category = min_i32(30 - leading_zeros_32(size - 3), 5), offset = size - 3 - (2 << category);
    bool is_high = put_fork(sink, forks + 6, category > 1);
    put_fork(sink, forks + (is_high ? 9 + put_fork(sink, forks + 8, category > 3) : 7), category & 1);
    const uint8_t *chance = offset_chances[category];
    for (int bit = category == 5 ? 10 : category; bit >= 0; bit--)
        put_symbol(sink, offset >> bit & 1, *chance++);
}

/* 13.3. The constant has each position's band. Past the last position the result is not used. */
INLINE_FN int forks_of(int kind, int position, int context)
{
    int band = (int)(0x7666666665463210 >> 4 * (position & 15) & 15);
    return ((kind * BAND_COUNT + band) * CONTEXT_COUNT + context) * TOKEN_FORKS;
}

INLINE_FN void put_levels(Sink *sink, int kind, const int16_t *levels, int end, int context)
{
    int at = kind == KIND_LUMA_AC, forks = forks_of(kind, at, context);
    while (at < BLOCK_SIZE && put_fork(sink, forks, at < end)) {
        while (!put_fork(sink, forks + 1, levels[at]))
            forks = forks_of(kind, ++at, 0);
        int level = levels[at++], size = level < 0 ? -level : level;
        if (put_fork(sink, forks + 2, size > 1)) {
            if (put_fork(sink, forks + 3, size > 4))
                put_large_size(sink, forks, size);
            else if (put_fork(sink, forks + 4, size > 2))
                put_fork(sink, forks + 5, size > 3);
        }
        put_symbol(sink, level < 0, EVEN_CHANCE);
        forks = forks_of(kind, at, size > 1 ? 2 : 1);
    }
}

/* A macroblock's blocks take turns from here up to BLOCK_COUNT. Turn 0 is that of the means. */
INLINE_FN int first_turn(const Macroblock *macroblock)
{
    return macroblock->chosen.is_empty ? (int)BLOCK_COUNT : (int)macroblock->chosen.is_split;
}

/* The first token's context is how many of the blocks to the left and above have a level. */
INLINE_FN void put_tokens(Sink *sink, const Frame *frame, const Macroblock *macroblock, int turn)
{
    const Choices *own = &macroblock->chosen, *left = &macroblock[-1].chosen,
                  *above = &macroblock[-frame->stride].chosen;
    int b = MEANS_BLOCK, kind = KIND_MEANS, context = own->has_means_left + own->has_means_above;
    if (turn) {
        b = turn - 1;
        int side = b < FIRST_CB ? 4 : 2, last_row = side * (side - 1);
        int left_end = b & (side - 1) ? own->ends[b - 1] : left->ends[b + side - 1];
        int above_end = b & last_row ? own->ends[b - side] : above->ends[b + last_row];
        kind = b >= FIRST_CB ? KIND_CHROMA : own->is_split ? KIND_LUMA : KIND_LUMA_AC;
        context = !!left_end + !!above_end;
    }
    put_levels(sink, kind, macroblock->levels[b], own->ends[b], context);
}

/* Counting one row in so many of a large frame finds nearly the same chances. The first is half as far down.
 */
INLINE_FN int counting_stride(const Frame *frame)
{
    return clamp_i32(frame->columns * frame->rows / 1500, 1, min_i32(frame->rows, 4));
}

/* The chance that suits the counts, or a token's default where that saves less than stating it takes. */
INLINE_FN uint8_t fit_chance(const Setup *setup, const Frame *frame, int fork, int64_t zeros, int64_t ones)
{
    int fitted = clamp_i32((int)((256 * zeros + 128) / (zeros + ones + 1)), 1, 255);
    if (fork >= TOKEN_CHANCE_COUNT)
        return (uint8_t)fitted;
    int usual = setup->default_chances[fork], update = setup->update_chances[fork];
    int64_t saved = zeros * (cost_of(setup, 0, usual) - cost_of(setup, 0, fitted)) +
                    ones * (cost_of(setup, 1, usual) - cost_of(setup, 1, fitted));
    int spent = 8 * 256 + cost_of(setup, 1, update) - cost_of(setup, 0, update);
    return (uint8_t)(saved * counting_stride(frame) > spent ? fitted : usual);
}

#endif
