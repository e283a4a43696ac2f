/* Section numbers are RFC 6386's. The constants here, in quantise.h and in survey.h were fitted for small
 * files at equal SSIMULACRA 2 and PSNR, on 23 pictures of the Kodak and CID22 training sets. */
#include "kernels/codecs/webp/lossy/setup.h"

#include <math.h>
#include <string.h>

/* The first partition's header takes under 4 kB. A macroblock without block modes takes 2 bits there for its
 * segment, 1 for being empty and 8 for its modes at worst. */
enum { HEADER_BYTES = 4096, PLAIN_BITS = 11 };

/* Of a block's modes. A GPU tries all at once, but each one costs the host time. */
enum { FAST_TRIES = 2 };

/* On a photograph a quality gives about the look that it does in libwebp. The score would have the loop
 * filter weaker still, but then smooth areas show their blocks at low qualities. */
static void set_quantisers(Setup *setup, int quality, bool is_thorough)
{
    static const struct {
        double power, share; /* its index is this share of what the fineness to this power gives */
        double filter;       /* its loop filter's level, over its step */
    } segments[SEGMENT_COUNT] = {
        [SEGMENT_FLAT] = {0.82, 0.4, 0.38},
        [SEGMENT_SMOOTH] = {0.82, 1, 0.25},
        [SEGMENT_DETAILED] = {1.12, 1, 0.16},
        [SEGMENT_BUSY] = {1.3, 1, 0.13},
    };
    /* Each offset, as a share of the smooth segment's index. */
    static const double finer[OFFSET_COUNT] = {0.5, 0.2, 0.2, 0.6, 0.3};
    double fraction = quality / 100.0, fineness = cbrt(fraction < 0.75 ? fraction * 2 / 3 : 2 * fraction - 1);
    if (is_thorough) /* it gets more from a quantiser, and spends some of that on a smaller file */
        fineness = pow(fineness, 1.05);
    for (int i = 0; i < SEGMENT_COUNT; i++) {
        int index = (int)((QUANTISER_COUNT - 1) * segments[i].share * (1 - pow(fineness, segments[i].power)));
        setup->quantisers[i] = index;
        setup->filter_levels[i] = min_i32((int)(vp8_ac_steps[index] * segments[i].filter), 63);
    }
    for (int i = 0; i < OFFSET_COUNT; i++)
        setup->offsets[i] = (int8_t)-min_i32((int)lround(finer[i] * setup->quantisers[SEGMENT_SMOOTH]), 15);
}

static void set_steps(KindSetup *kind, int segment, int first, int others)
{
    kind->steps[0][segment] = first, kind->reciprocals[0][segment] = (1 << 16) / first;
    kind->steps[1][segment] = others, kind->reciprocals[1][segment] = (1 << 16) / others;
}

/* 9.6 and 14.1 */
static void set_segment(Setup *setup, int segment)
{
    SearchSetup *search = &setup->search;
    int at[OFFSET_COUNT], step = vp8_ac_steps[setup->quantisers[segment]];
    for (int i = 0; i < OFFSET_COUNT; i++)
        at[i] = clamp_i32(setup->quantisers[segment] + setup->offsets[i], 0, QUANTISER_COUNT - 1);
    set_steps(&search->kinds[KIND_LUMA], segment, vp8_dc_steps[at[OFFSET_LUMA_DC]], step);
    set_steps(&search->kinds[KIND_LUMA_AC], segment, step, step);
    set_steps(&search->kinds[KIND_MEANS], segment, 2 * vp8_dc_steps[at[OFFSET_MEANS_DC]],
              max_i32(vp8_ac_steps[at[OFFSET_MEANS_AC]] * 155 / 100, 8));
    set_steps(&search->kinds[KIND_CHROMA], segment,
              min_i32(vp8_dc_steps[at[OFFSET_CHROMA_DC]], MAX_CHROMA_DC_STEP),
              vp8_ac_steps[at[OFFSET_CHROMA_AC]]);
    search->prices[segment] = max_i32(step * (step - 1) / 14, 1);
    search->guess_prices[segment] = step / 2;
}

/* The eye sums neighbouring errors, so slow waves count for more than fast ones. The means' transform doubles
 * them, so their weights are a quarter of what they stand for. */
static void set_weights(SearchSetup *search)
{
    static const int32_t weights[KIND_COUNT][FREQUENCY_GROUPS] = {
        [KIND_LUMA] = {28, 13, 10, 8},
        [KIND_LUMA_AC] = {0, 13, 10, 8},
        [KIND_MEANS] = {8, 6, 7, 7},
        [KIND_CHROMA] = {44, 20, 16, 16},
    };
    for (int kind = 0; kind < KIND_COUNT; kind++)
        memcpy(search->kinds[kind].weights, weights[kind], sizeof weights[kind]);
}

static int rate_of_leaf(const Setup *setup, Tree tree, int leaf_count, const uint8_t *chances, int leaf)
{
    int cost = 0;
    for (Walk walk = {.high = leaf_count}; !walk_is_over(walk);) {
        int chance = chances[walk.fork];
        cost += cost_of(setup, walk_on(&walk, tree, leaf), chance);
    }
    return div_up(cost * RATE_PER_BIT, 256);
}

static void set_mode_rates(Setup *setup)
{
    for (int mode = 0; mode < BLOCK_MODE_COUNT; mode++)
        for (int context = 0; context < MODE_CONTEXTS; context++)
            setup->search.block_mode_rates[mode][context] = rate_of_leaf(
                setup, BLOCK_MODE_TREE, BLOCK_MODE_COUNT, setup->block_mode_chances[context], mode);
    const uint8_t luma[] = {LUMA_CHANCES & 255, LUMA_CHANCES >> 8 & 255, LUMA_CHANCES >> 16};
    const uint8_t chroma[] = {CHROMA_CHANCES & 255, CHROMA_CHANCES >> 8 & 255, CHROMA_CHANCES >> 16};
    for (int mode = 0; mode < MODE_COUNT; mode++) {
        setup->search.whole_mode_rates[0][mode] = rate_of_leaf(setup, TREE_OF_PAIRS, MODE_COUNT, luma, mode);
        setup->search.whole_mode_rates[1][mode] =
            rate_of_leaf(setup, TREE_OF_STEPS, MODE_COUNT, chroma, mode);
    }
}

void setup_fill(Setup *setup, int quality, bool is_thorough, int macroblock_count)
{
    memcpy(setup->default_chances, vp8_default_chances, sizeof setup->default_chances);
    memcpy(setup->update_chances, vp8_update_chances, sizeof setup->update_chances);
    memcpy(setup->block_mode_chances, vp8_block_mode_chances, sizeof setup->block_mode_chances);
    for (int chance = 1; chance < 256; chance++)
        setup->costs[chance] = (uint16_t)lround(256 * (8 - log2(chance)));
    set_quantisers(setup, quality, is_thorough);
    for (int segment = 0; segment < SEGMENT_COUNT; segment++)
        set_segment(setup, segment);
    set_weights(&setup->search);
    set_mode_rates(setup);
    int bits_each = 8 * (MAX_FIRST_BYTES - HEADER_BYTES) / macroblock_count;
    setup->search.mode_room = RATE_PER_BIT * clamp_i32(bits_each - PLAIN_BITS, 0, 1000);
    setup->search.block_tries = is_thorough ? BLOCK_MODE_COUNT : FAST_TRIES;
    setup->search.tries_whole_modes = is_thorough;
}
