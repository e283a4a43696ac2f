/* A warp works along a row of macroblocks, and posts the bottom of each for the row below. Split luma takes
 * ten steps of up to two blocks, each spread over half the warp. Whole luma and chroma have a thread for each
 * block.
 */
#include "kernels/codecs/webp/lossy/sweep.h"

#include "kernels/codecs/webp/lossy/spread.cuh"
#include "kernels/codecs/webp/lossy/trial.h"
#include "kernels/cuda/posts.cuh"

enum { WARPS = 4, SPLIT_STEPS = 10, TRIED_AT_ONCE = 2 };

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
    const uint8_t (*taps_of_mode)[BLOCK_SIZE];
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

/* The cost of a block's mode, in the thread with that mode's number. Others rank last. */
struct Guess {
    int rank, rate;
};

static __device__ __forceinline__ Guess guess_modes(const Turn &turn, const Quantiser &quantiser, int b,
                                                    const Samples *taps)
{
    const Desk *desk = turn.desk;
    int own = turn.lane % HALF_WARP, mode = min(own, BLOCK_MODE_COUNT - 1), error = 0;
    int context =
        desk->block_modes[b / 4][1 + b % 4] * BLOCK_MODE_COUNT + desk->block_modes[1 + b / 4][b % 4];
    int rate = turn.setup->block_mode_rates[mode][context];
#pragma unroll
    for (int y = 0; y < 4; y++) {
        const uint8_t *of_row = &turn.taps_of_mode[mode][4 * y];
        const uint8_t row[4] = {taps[of_row[0]], taps[of_row[1]], taps[of_row[2]], taps[of_row[3]]};
        error += (int)__vsadu4(load_four(row), ((const uint32_t *)&desk->source[b])[y]);
    }
    int guess = ranked((turn.hidden >> b & 1 ? 0 : error) + guess_of_rate(&quantiser, rate), mode), rank = 0;
#pragma unroll
    for (int other = 0; other < BLOCK_MODE_COUNT; other++)
        rank += from_half(guess, other) < guess;
    return {own == mode ? rank : (int)BLOCK_MODE_COUNT, rate};
}

/* A mode as one thread of the block has it. */
struct Tried {
    int ranked_score, rate, prediction;
    SpreadLevel level;
};

static __device__ __forceinline__ Tried try_modes(const Turn &turn, const Quantiser &quantiser,
                                                  const SpreadQuantiser &spread, int b, const Samples *taps)
{
    int own = turn.lane % HALF_WARP, sample = ((const uint8_t *)&turn.desk->source[b])[own];
    Guess guess = guess_modes(turn, quantiser, b, taps);
    Tried best = {INT32_MAX};
#pragma unroll 1
    for (int first = 0; first < turn.setup->block_tries; first += TRIED_AT_ONCE) {
        int modes[TRIED_AT_ONCE], rates[TRIED_AT_ONCE], predictions[TRIED_AT_ONCE], values[TRIED_AT_ONCE];
        SpreadLevel levels[TRIED_AT_ONCE];
#pragma unroll
        for (int i = 0; i < TRIED_AT_ONCE; i++)
            modes[i] = first_in_half(guess.rank == first + i);
#pragma unroll
        for (int i = 0; i < TRIED_AT_ONCE; i++) {
            rates[i] = from_half(guess.rate, modes[i]);
            predictions[i] = taps[turn.taps_of_mode[modes[i]][own]];
            values[i] = turn.hidden >> b & 1 ? 0 : (sample - predictions[i]) * 8;
        }
        spread_forward<cosine_forward>(values, 8, 4);
        spread_quantise(values, spread, levels);
#pragma unroll
        for (int i = 0; i < TRIED_AT_ONCE; i++) {
            int ranked_score = ranked(levels[i].score + score_of_rate(&quantiser, rates[i]), modes[i]);
            best = ranked_score < best.ranked_score ? Tried{ranked_score, rates[i], predictions[i], levels[i]}
                                                    : best;
        }
    }
    return best;
}

/* Sums over the blocks. */
struct Split {
    int score, mode_rate, ends;
};

/* A block needs those to its left, above, and above to the right, so rows are two steps apart. In a step with
 * one block, the second half of the warp repeats the first and keeps nothing. */
static __device__ __forceinline__ Split code_split_luma(const Turn &turn)
{
    Desk *desk = turn.desk;
    int half = turn.lane / HALF_WARP, own = turn.lane % HALF_WARP;
    Quantiser quantiser;
    quantiser_fill(&quantiser, turn.setup, KIND_LUMA, turn.segment);
    SpreadQuantiser spread = spread_quantiser(turn.setup, KIND_LUMA, turn.segment);
    Split split = {0, 0, 0};
#pragma unroll 1
    for (int step = 0; step < SPLIT_STEPS; step++) {
        bool is_second = half && step >= 2 && step < SPLIT_STEPS - 2;
        int row = min(step / 2, 3) - is_second, b = (step + 2 * row) & 15;
        BlockPlace place = place_of(b);
        make_taps(&desk->canvases[0], place, own, desk->taps[half]);
        __syncwarp();
        Tried best = try_modes(turn, quantiser, spread, b, desk->taps[half]);
        int end = spread_end(best.level),
            residue = spread_inverse<cosine_inverse>(own < end ? best.level.level * spread.step : 0, 4, 3);
        if (half == is_second) {
            desk->canvases[0].at[1 + place.y + own / 4][1 + place.x + own % 4] =
                (uint8_t)clamp_sample(best.prediction + residue);
            turn.macroblock->levels[b][own] = (int16_t)best.level.level;
            split = {split.score + (best.ranked_score >> MODE_BITS), split.mode_rate + best.rate,
                     split.ends | end};
        }
        if (half == is_second && own == 0) {
            desk->block_modes[1 + b / 4][1 + b % 4] = best.ranked_score & MODE_MASK;
            turn.macroblock->chosen.ends[b] = (uint8_t)end;
        }
        __syncwarp();
    }
    return {split.score + __shfl_xor_sync(ALL_LANES, split.score, HALF_WARP),
            split.mode_rate + __shfl_xor_sync(ALL_LANES, split.mode_rate, HALF_WARP), split.ends};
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

/* The first half of the warp brings the means, and gets them back as decoded. Their levels are stored whether
 * they stay or not. */
static __device__ __forceinline__ int code_means(const Turn &turn, int *mean, int *end)
{
    SpreadQuantiser spread = spread_quantiser(turn.setup, KIND_MEANS, turn.segment);
    int values[1] = {turn.lane < FIRST_CB ? *mean : 0};
    SpreadLevel levels[1];
    spread_forward<walsh>(values, 1, 1);
    spread_quantise(values, spread, levels);
    int own_end = spread_end(levels[0]);
    *mean = spread_inverse<walsh>(turn.lane < own_end ? levels[0].level * spread.step : 0, 3, 3);
    if (turn.lane < FIRST_CB)
        turn.macroblock->levels[MEANS_BLOCK][turn.lane] = (int16_t)levels[0].level;
    *end = __shfl_sync(ALL_LANES, own_end, 0);
    return levels[0].score;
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
static __device__ __forceinline__ bool choose(Turn &turn)
{
    Desk *desk = turn.desk;
    Choices *chosen = &turn.macroblock->chosen;
    int lane = turn.lane, b = lane < MEANS_BLOCK ? lane : lane - 8;
    Split split = code_split_luma(turn);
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
        bool has_means = choose(turn);
        __syncwarp();
        post_bottom(turn, has_means, posts);
    }
}

/* Warps take rows by ticket, so the row above is always under way. */
static __global__ __launch_bounds__(WARPS *WARP_LANES, 4) void sweep_kernel(Vp8Job job, uint32_t *tickets,
                                                                            uint64_t *posts)
{
    __shared__ SearchSetup setup;
    __shared__ __align__(16) uint8_t taps_of_mode[BLOCK_MODE_COUNT][BLOCK_SIZE];
    __shared__ Desk desks[WARPS];
    for (int i = threadIdx.x; i < (int)sizeof taps_of_mode; i += blockDim.x)
        taps_of_mode[i / BLOCK_SIZE][i % BLOCK_SIZE] = (uint8_t)tap_of(i / BLOCK_SIZE, i % BLOCK_SIZE);
    for (int i = threadIdx.x; i < (int)sizeof setup / 4; i += blockDim.x)
        ((int32_t *)&setup)[i] = ((const int32_t *)&job.setup->search)[i];
    __syncthreads();
    Frame frame = job_frame(&job);
    Turn turn = {&setup, taps_of_mode, &desks[threadIdx.x / WARP_LANES], NULL, (int)threadIdx.x % WARP_LANES};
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
