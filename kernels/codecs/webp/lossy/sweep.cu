/* A warp works along a row of macroblocks, and posts the bottom of each for the row below. Split luma takes
 * ten steps of up to two blocks, with a thread for each mode. Whole luma and chroma have a thread for each
 * block. */
#include "kernels/codecs/webp/lossy/sweep.h"

#include "kernels/codecs/webp/lossy/trial.h"
#include "kernels/cuda/block.cuh"
#include "kernels/cuda/posts.cuh"

enum { WARPS = 8, HALF_WARP = WARP_LANES / 2, SPLIT_STEPS = 10 };

/* Eight posts have the bottom rows of the planes, four samples each. The next has the lowest blocks' modes,
 * and above them whether the nearest block of means has a level. */
enum { MODES_POST = 8, POST_COUNT };

/* A warp's shared memory. */
struct Desk {
    uint4 source[MEANS_BLOCK];
    Canvas canvases[YCBCR_PLANES];
    uint8_t block_modes[5][5]; /* row 0 and column 0 are the neighbours' */
    Samples taps[2][TAP_COUNT];
};

/* What all threads of a warp know of their macroblock. */
struct Turn {
    const SearchSetup *setup;
    Desk *desk;
    Macroblock *macroblock;
    int lane, column, row, segment, hidden, mode_room;
    bool has_means_left, has_means_above;
};

/* Where a post's four samples lie in their row. */
static __device__ __forceinline__ BlockPlace place_of_post(int post)
{
    return place_of(post < 4 ? post : FIRST_CB + (post - 4) / 2 * 4 + post % 2);
}

static __device__ __forceinline__ void store_four(uint8_t *to, uint32_t word)
{
    for (int i = 0; i < 4; i++)
        to[i] = (uint8_t)(word >> 8 * i);
}

static __device__ __forceinline__ uint32_t load_four(const uint8_t *from)
{
    return from[0] | from[1] << 8 | from[2] << 16 | (uint32_t)from[3] << 24;
}

/* 12.2 and 12.3. The desk still holds the macroblock to the left, and the row above that. */
static __device__ __forceinline__ void load_left(const Turn &turn)
{
    Desk *desk = turn.desk;
    for (int plane = 0, y = turn.lane; plane < YCBCR_PLANES; plane++) {
        int side = plane ? MACROBLOCK_SIDE / 2 : MACROBLOCK_SIDE,
            outside = y || turn.row ? LEFT_OF_FRAME : ABOVE_FRAME;
        if (y <= side)
            desk->canvases[plane].at[y][0] = turn.column ? desk->canvases[plane].at[y][side] : outside;
    }
    if (turn.lane < 4)
        desk->block_modes[1 + turn.lane][0] = turn.column ? desk->block_modes[1 + turn.lane][4] : 0;
}

/* The four threads after those with a post of their own take what lies above and to the right. */
static __device__ __forceinline__ void load_above(Turn &turn, const uint64_t *above, bool is_last_column)
{
    Desk *desk = turn.desk;
    int lane = turn.lane, post = lane < POST_COUNT ? lane : is_last_column ? 3 : POST_COUNT;
    uint64_t word = lane == MODES_POST ? 0 : ABOVE_FRAME * 0x01010101;
    if (turn.row && lane < POST_COUNT + 4)
        word = await(above + post);
    if (lane < MODES_POST)
        store_four(&desk->canvases[place_of_post(lane).plane].at[0][1 + place_of_post(lane).x],
                   (uint32_t)word);
    else if (lane == MODES_POST)
        store_four(&desk->block_modes[0][1], (uint32_t)word);
    else if (lane < POST_COUNT + 4)
        store_four(&desk->canvases[0].at[4 * (lane - POST_COUNT)][1 + MACROBLOCK_SIDE],
                   is_last_column ? ((uint32_t)word >> 24) * 0x01010101 : (uint32_t)word);
    turn.has_means_above = __shfl_sync(ALL_LANES, (int)(word >> 32), MODES_POST);
}

static __device__ __forceinline__ void load_target(const Turn &turn, int b, Target *target)
{
    uint4 words = turn.desk->source[b];
    const Lanes rows[4] = {(int)words.x, (int)words.y, (int)words.z, (int)words.w};
    target_fill(target, rows, turn.hidden, b);
}

static __device__ __forceinline__ void store_levels(Macroblock *macroblock, int b, const Levels &levels)
{
    auto pair = [&](int i) {
        return __byte_perm(levels.levels.at[2 * i], levels.levels.at[2 * i + 1], 0x5410);
    };
    uint4 *to = (uint4 *)macroblock->levels[b];
    to[0] = make_uint4(pair(0), pair(1), pair(2), pair(3));
    to[1] = make_uint4(pair(4), pair(5), pair(6), pair(7));
    macroblock->chosen.ends[b] = (uint8_t)levels.end;
}

/* Sums over the blocks that one thread has won, until code_split_luma() ends. */
struct Split {
    int score, mode_rate, ends;
};

/* A block needs those to its left, above, and above to the right, so rows are two steps apart. */
static __device__ __forceinline__ Split code_split_luma(const Turn &turn, const uint32_t own_taps[4])
{
    Desk *desk = turn.desk;
    int half = turn.lane / HALF_WARP, in_half = turn.lane % HALF_WARP,
        mode = min(in_half, BLOCK_MODE_COUNT - 1);
    Quantiser quantiser;
    quantiser_fill(&quantiser, turn.setup, KIND_LUMA, turn.segment);
    Split split = {0, 0, 0};
#pragma unroll 1
    for (int step = 0; step < SPLIT_STEPS; step++) {
        bool is_second = half && step >= 2 && step < SPLIT_STEPS - 2;
        int row = min(step / 2, 3) - is_second, column = step - 2 * row, b = (4 * row + column) & 15;
        make_taps(&desk->canvases[0], place_of(b), in_half, desk->taps[half]);
        int context =
            desk->block_modes[row][1 + column] * BLOCK_MODE_COUNT + desk->block_modes[1 + row][column];
        int rate = turn.setup->block_mode_rates[mode][context];
        __syncwarp();

        Target target;
        Block prediction;
        load_target(turn, b, &target);
#pragma unroll
        for (int i = 0; i < BLOCK_SIZE; i++)
            prediction.at[i] = desk->taps[half][own_taps[i / 4] >> 8 * (i % 4) & 255];
        int guess = ranked(guess_error(&target, &prediction) + guess_of_rate(&quantiser, rate), mode),
            rank = 0;
#pragma unroll
        for (int other = 0; other < BLOCK_MODE_COUNT; other++)
            rank += __shfl_sync(ALL_LANES, guess, other, HALF_WARP) < guess;
        Levels levels;
        int mean, score = try_block(&target, &prediction, &quantiser, &levels, &mean) +
                          score_of_rate(&quantiser, rate);
        int best = rank < turn.setup->block_tries ? ranked(score, mode) : INT32_MAX;
#pragma unroll
        for (int bit = HALF_WARP / 2; bit; bit /= 2)
            best = min(best, __shfl_xor_sync(ALL_LANES, best, bit));

        if (in_half == (best & MODE_MASK) && half == is_second) {
            Block coefficients;
            dequantise(&levels, &quantiser, &coefficients);
            paint(&desk->canvases[0], place_of(b), &prediction, &coefficients, true);
            desk->block_modes[1 + row][1 + column] = (uint8_t)mode;
            store_levels(turn.macroblock, b, levels);
            split = {split.score + score, split.mode_rate + rate, split.ends | levels.end};
        }
        __syncwarp();
    }
    return {warp_total(split.score, Add()), warp_total(split.mode_rate, Add()), split.ends};
}

/* One block's part in coding all of luma, or of chroma, by one mode. */
struct Whole {
    int mode, score, means_end;
    Block prediction, coefficients;
    Levels levels;
};

/* Luma's sum in the first half of the warp. The second half has each chroma block twice. */
static __device__ __forceinline__ int total_of_plane(int value, bool is_luma)
{
#pragma unroll
    for (int bit = 1; bit < HALF_WARP; bit *= 2) {
        int other = __shfl_xor_sync(ALL_LANES, value, bit);
        value += is_luma || bit < HALF_WARP / 2 ? other : 0;
    }
    return value;
}

/* Every thread codes all the means, and gets its own block's back. They are stored whether they stay or not.
 */
static __device__ __forceinline__ int code_means(const Turn &turn, int *mean, int *end)
{
    Block means;
    Levels levels;
    Quantiser quantiser;
    quantiser_fill(&quantiser, turn.setup, KIND_MEANS, turn.segment);
#pragma unroll
    for (int b = 0; b < FIRST_CB; b++)
        means.at[b] = __shfl_sync(ALL_LANES, *mean, b);
    int score = try_means(&means, &quantiser, &levels);
#pragma unroll
    for (int b = 0; b < FIRST_CB; b++)
        *mean = turn.lane == b ? means.at[b] : *mean;
    if (turn.lane == 0)
        store_levels(turn.macroblock, MEANS_BLOCK, levels);
    *end = levels.end;
    return score;
}

/* A round for each mode, and one more for the best. */
static __device__ __forceinline__ void code_whole(const Turn &turn, int b, Whole *whole)
{
    bool is_luma = b < FIRST_CB;
    BlockPlace place = place_of(b);
    const Canvas *canvas = &turn.desk->canvases[place.plane];
    int edge_mean = mean_of_edges(canvas, place.side, turn.row > 0, turn.column > 0);
    int best = INT32_MAX, best_mode = 0, mean = 0;
    Quantiser quantiser;
    Target target;
    quantiser_fill(&quantiser, turn.setup, is_luma ? KIND_LUMA_AC : KIND_CHROMA, turn.segment);
    load_target(turn, b, &target);
#pragma unroll 1
    for (int round = 0; round <= MODE_COUNT; round++) {
        whole->mode = round < MODE_COUNT ? round : best_mode;
        int rate = turn.setup->whole_mode_rates[!is_luma][whole->mode], cost;
        predict_whole(canvas, place, whole->mode, edge_mean, &whole->prediction);
        if (round < MODE_COUNT && !turn.setup->tries_whole_modes) {
            cost = total_of_plane(guess_error(&target, &whole->prediction), is_luma) +
                   guess_of_rate(&quantiser, rate);
        } else {
            cost = total_of_plane(try_block(&target, &whole->prediction, &quantiser, &whole->levels, &mean),
                                  is_luma);
            int means_score = code_means(turn, &mean, &whole->means_end);
            whole->score = cost += score_of_rate(&quantiser, rate) + (is_luma ? means_score : 0);
        }
        best_mode = cost < best ? whole->mode : best_mode;
        best = min(cost, best);
    }
    dequantise(&whole->levels, &quantiser, &whole->coefficients);
    whole->coefficients.at[0] = is_luma ? mean : whole->coefficients.at[0];
}

/* Returns whether the nearest block of means has a level, for the macroblock below. */
static __device__ __forceinline__ bool choose(Turn &turn, const uint32_t own_taps[4])
{
    Desk *desk = turn.desk;
    Choices *chosen = &turn.macroblock->chosen;
    int lane = turn.lane, b = lane < MEANS_BLOCK ? lane : lane - 8;
    Split split = code_split_luma(turn, own_taps);
    Whole whole;
    code_whole(turn, b, &whole);
    bool is_whole =
        prefers_whole(__shfl_sync(ALL_LANES, whole.score, 0), split.score, split.mode_rate, turn.mode_room);
    int ends = is_whole ? whole.means_end : split.ends;
    if (lane < FIRST_CB ? is_whole : lane < MEANS_BLOCK) {
        paint(&desk->canvases[place_of(b).plane], place_of(b), &whole.prediction, &whole.coefficients, true);
        store_levels(turn.macroblock, b, whole.levels);
        ends |= whole.levels.end;
    }
    if (lane < FIRST_CB) {
        uint8_t *mode = &desk->block_modes[1 + b / 4][1 + b % 4];
        chosen->block_modes[b] = *mode = is_whole ? (uint8_t)block_mode_like(whole.mode) : *mode;
    }
    bool is_empty = !__any_sync(ALL_LANES, ends);
    if (lane == FIRST_CB)
        chosen->chroma_mode = (uint8_t)whole.mode;
    if (lane == 0) {
        chosen->ends[MEANS_BLOCK] = is_whole ? (uint8_t)whole.means_end : 0;
        chosen->luma_mode = (uint8_t)whole.mode;
        chosen->is_split = !is_whole;
        chosen->is_empty = is_empty;
        chosen->has_means_left = turn.has_means_left;
        chosen->has_means_above = turn.has_means_above;
    }
    turn.mode_room -= is_whole ? 0 : split.mode_rate;
    turn.has_means_left = is_whole ? whole.means_end > 0 : turn.has_means_left;
    return is_whole ? whole.means_end > 0 : turn.has_means_above;
}

static __device__ __forceinline__ void post_bottom(const Turn &turn, bool has_means, uint64_t *posts)
{
    BlockPlace place = place_of_post(turn.lane % MODES_POST);
    const uint8_t *samples = &turn.desk->canvases[place.plane].at[place.side][1 + place.x];
    if (turn.lane < MODES_POST)
        publish(&posts[turn.lane], load_four(samples));
    else if (turn.lane == MODES_POST)
        publish(&posts[MODES_POST], load_four(&turn.desk->block_modes[4][1]) | (uint64_t)has_means << 32);
}

static __device__ __forceinline__ void sweep_row(Turn turn, const Frame &frame, uint64_t *posts)
{
    uint32_t own_taps[4] = {0};
#pragma unroll
    for (int i = 0; i < BLOCK_SIZE; i++)
        own_taps[i / 4] |= tap_of(min(turn.lane % HALF_WARP, BLOCK_MODE_COUNT - 1), i) << 8 * (i % 4);
    for (; turn.column < frame.columns; turn.column++, posts += POST_COUNT) {
        turn.macroblock = macroblock_at(&frame, turn.column, turn.row);
        turn.segment = turn.macroblock->segment;
        turn.hidden = (int)turn.macroblock->hidden;
        turn.mode_room += turn.setup->mode_room;
        uint4 source = ((const uint4 *)turn.macroblock->source)[turn.lane % MEANS_BLOCK];
        load_left(turn);
        __syncwarp();
        load_above(turn, posts - (turn.row ? frame.columns * POST_COUNT : 0),
                   turn.column == frame.columns - 1);
        if (turn.lane < MEANS_BLOCK)
            turn.desk->source[turn.lane] = source;
        __syncwarp();
        bool has_means = choose(turn, own_taps);
        __syncwarp();
        post_bottom(turn, has_means, posts);
    }
}

/* Warps take rows by ticket, so the row above is always under way. */
static __global__ __launch_bounds__(WARPS *WARP_LANES, 2) void sweep_kernel(Vp8Job job, uint32_t *tickets,
                                                                            uint64_t *posts)
{
    __shared__ SearchSetup setup;
    __shared__ Desk desks[WARPS];
    for (int i = threadIdx.x; i < (int)sizeof setup / 4; i += blockDim.x)
        ((int32_t *)&setup)[i] = ((const int32_t *)&job.setup->search)[i];
    __syncthreads();
    Frame frame = job_frame(&job);
    Turn turn = {&setup, &desks[threadIdx.x / WARP_LANES], NULL, (int)threadIdx.x % WARP_LANES};
    while ((turn.row = __shfl_sync(ALL_LANES, turn.lane ? 0 : (int)atomicAdd(tickets, 1u), 0)) < frame.rows)
        sweep_row(turn, frame, posts + (size_t)turn.row * frame.columns * POST_COUNT);
}

/* More warps than the lag leaves work for would only wait. */
void sweep_on_device(const Vp8Job *job, Arena *arena, Stream *stream)
{
    size_t size_bytes = (1 + (size_t)job->sizes.columns * job->sizes.rows * POST_COUNT) * sizeof(uint64_t);
    uint64_t *words = (uint64_t *)arena_take(arena, size_bytes);
    if (!stream)
        return;
    int warps = min_i32(job->sizes.rows, div_up(job->sizes.columns, SWEEP_LAG)),
        blocks = div_up(warps, WARPS);
    stream_zero(stream, words, size_bytes);
    launch(sweep_kernel, blocks, div_up(warps, blocks) * WARP_LANES, 0, stream, *job, (uint32_t *)words,
           words + 1);
}
