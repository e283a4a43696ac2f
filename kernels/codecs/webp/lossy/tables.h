/* The constants of VP8's key frames. Section numbers are RFC 6386's. A chance is that of a 0, in 256ths. */
#ifndef KERNELS_CODECS_WEBP_LOSSY_TABLES_H
#define KERNELS_CODECS_WEBP_LOSSY_TABLES_H

#include "kernels/codecs/webp/lossy/inlining.h"

/* 9.1 */
enum { FRAME_HEADER_BYTES = 10, SHOWN = 1 << 4, MACROBLOCK_SIDE = 16 };

/* 14.1 */
enum { QUANTISER_COUNT = 128, MAX_CHROMA_DC_STEP = 132 };
extern const uint8_t vp8_dc_steps[QUANTISER_COUNT];
extern const uint16_t vp8_ac_steps[QUANTISER_COUNT];

/* 13.3. A token's chances depend on its kind of block, on the band of its position, and on a context. */
typedef enum { KIND_LUMA_AC, KIND_MEANS, KIND_CHROMA, KIND_LUMA, KIND_COUNT } BlockKind;
enum { BAND_COUNT = 8, CONTEXT_COUNT = 3, TOKEN_FORKS = 11 };
enum { TOKEN_CHANCE_COUNT = KIND_COUNT * BAND_COUNT * CONTEXT_COUNT * TOKEN_FORKS };
extern const uint8_t vp8_default_chances[TOKEN_CHANCE_COUNT]; /* 13.5 */
extern const uint8_t vp8_update_chances[TOKEN_CHANCE_COUNT];  /* 13.4: that a frame keeps each default */

/* 11.2. Modes have the numbers of their leaves in their trees. */
typedef enum { MODE_DC, MODE_DOWN, MODE_ACROSS, MODE_PLANE, MODE_COUNT } Mode;
typedef enum {
    BLOCK_DC,
    BLOCK_PLANE,
    BLOCK_DOWN,
    BLOCK_ACROSS,
    BLOCK_RIGHT_DOWN,
    BLOCK_STEEP_RIGHT,
    BLOCK_LEFT_DOWN,
    BLOCK_STEEP_LEFT,
    BLOCK_SHALLOW_DOWN,
    BLOCK_SHALLOW_UP,
    BLOCK_MODE_COUNT,
} BlockMode;

/* 11.5. For each mode of the block above, for each of that to the left, for each fork. */
enum { MODE_CONTEXTS = BLOCK_MODE_COUNT * BLOCK_MODE_COUNT, BLOCK_MODE_FORKS = BLOCK_MODE_COUNT - 1 };
extern const uint8_t vp8_block_mode_chances[MODE_CONTEXTS * BLOCK_MODE_FORKS];

/* 11.2. That a macroblock has block modes, and for the forks of the whole planes' modes, a byte each. */
enum {
    SPLIT_CHANCE = 145,
    LUMA_CHANCES = 156 | 163 << 8 | 128 << 16,
    CHROMA_CHANCES = 142 | 114 << 8 | 183 << 16
};

/* 8.1. Forks are numbered depth first. Each has a hexadecimal digit, from the right: the first leaf on its
 * side of 1. */
typedef uint64_t Tree;
#define BLOCK_MODE_TREE 0x987546321
enum { TREE_OF_PAIRS = 0x312, TREE_OF_STEPS = 0x321 }; /* with four leaves */

/* The way to a leaf. Start with `high` at the tree's leaf count. */
typedef struct {
    int fork, low, high;
} Walk;

INLINE_FN bool walk_is_over(Walk walk)
{
    return walk.high - walk.low == 1;
}

/* Takes the fork that the walk is at, and returns the bit for it. */
INLINE_FN bool walk_on(Walk *walk, Tree tree, int leaf)
{
    int middle = (int)(tree >> 4 * walk->fork & 15);
    bool bit = leaf >= middle;
    walk->fork += bit ? middle - walk->low : 1;
    walk->low = bit ? middle : walk->low;
    walk->high = bit ? walk->high : middle;
    return bit;
}

#endif
