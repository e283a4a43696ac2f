/* A group's dynamic Huffman code, built in steps that are either one call for each symbol, which a GPU makes
 * in parallel, or one short serial call. */
#ifndef KERNELS_CODECS_PNG_HUFFMAN_H
#define KERNELS_CODECS_PNG_HUFFMAN_H

#include "kernels/codecs/png/tokens.h"

enum {
    MAX_CODE_BITS = 15,
    /* zlib's 16 bits, the block's 17, 19 lengths of 3, and at most 5 for each symbol, and a wide store */
    HEADER_WORDS = (16 + 17 + 19 * 3 + 5 * SYMBOLS) / 32 + 3,
    FIXED_FIELDS = 4, /* of the header, before one for each symbol */
    HEADER_FIELDS = FIXED_FIELDS + SYMBOLS,
    SYMBOL_BITS = 9,
    SYMBOL_WORDS = SYMBOLS / 32, /* in a set of symbols */
    LENGTH_SET_WORDS = (MAX_CODE_BITS + 1) * SYMBOL_WORDS,
};

typedef struct {
    uint32_t codes[SYMBOLS]; /* the bits, first one lowest, above a byte that counts them */
    uint32_t header[HEADER_WORDS];
    int header_bits;
    int is_stored;
} GroupCode;

/* Scratch for building one. Arrays hold the literal alphabet, then the distances from FIRST_DISTANCE. */
typedef struct __attribute__((aligned(16))) {
    uint32_t keys[SYMBOLS];   /* the count, above SYMBOL_BITS that break ties; under 2^31 */
    uint32_t sorted[SYMBOLS]; /* the counts, from the largest down */
    uint32_t nodes[SYMBOLS];
    uint16_t first_children[SYMBOLS];
    uint16_t ranks[SYMBOLS];
    uint8_t lengths[SYMBOLS];
    int codes_of_length[2][MAX_CODE_BITS + 2];
    uint32_t symbols_of_length[MAX_CODE_BITS + 1][SYMBOL_WORDS];
} CodeBuilder;

typedef struct {
    int index, first, end;
} Alphabet;

PIXEL_FN Alphabet alphabet_of(int symbol)
{
    Alphabet literals = {0, 0, FIRST_DISTANCE}, distances = {1, FIRST_DISTANCE, SYMBOLS};
    return symbol < FIRST_DISTANCE ? literals : distances;
}

/* Step 1, for each symbol. Two distances always get a code, so that neither code is incomplete. */
PIXEL_FN void code_set_count(CodeBuilder *builder, int symbol, uint32_t count)
{
    bool is_needed = symbol == END_OF_BLOCK || symbol == FIRST_DISTANCE || symbol == FIRST_DISTANCE + 1;
    builder->keys[symbol] = (count + (is_needed && !count)) << SYMBOL_BITS | (SYMBOLS - symbol);
}

/* Step 2, for each symbol. */
PIXEL_FN void code_rank_symbol(CodeBuilder *builder, int symbol)
{
    Alphabet alphabet = alphabet_of(symbol);
    uint32_t key = builder->keys[symbol];
    int rank = 0;
    for (int first = alphabet.first; first < alphabet.end; first += 32) {
        UNROLL
        for (int i = 0; i < 32; i++)
            rank += (int)((key - builder->keys[first + i]) >> 31);
    }
    builder->ranks[symbol] = (uint16_t)rank;
    builder->sorted[alphabet.first + rank] = key >> SYMBOL_BITS;
}

/* Huffman's merging, with leaves and nodes as two queues; ties go to leaves. A node's children are the
 * lightest two of the queues' four heads, found without a branch. `first_children` gets the head of the
 * nodes' queue as each node is made. The last is the root. */
PIXEL_FN void merge_nodes(const uint32_t *sorted, int leaves, uint32_t *nodes, uint16_t *first_children)
{
    int leaf = leaves - 1, node = 0;
    for (int made = 0; made < leaves - 1; made++) {
        uint32_t first_leaf = leaf >= 0 ? sorted[leaf] : UINT32_MAX;
        uint32_t second_leaf = leaf >= 1 ? sorted[leaf - 1] : UINT32_MAX;
        uint32_t first_node = node < made ? nodes[node] : UINT32_MAX;
        uint32_t second_node = node + 1 < made ? nodes[node + 1] : UINT32_MAX;
        bool takes_first = first_node < second_leaf, takes_second = second_node < first_leaf;
        nodes[made] = (takes_first ? first_node : second_leaf) + (takes_second ? second_node : first_leaf);
        first_children[made] = (uint16_t)node;
        node += takes_first + takes_second;
        leaf -= 2 - takes_first - takes_second;
    }
}

/* Step 3, for each alphabet: how many codes there are of each length. */
PIXEL_FN void code_shape_tree(CodeBuilder *builder, Alphabet alphabet)
{
    const uint32_t *sorted = builder->sorted + alphabet.first;
    uint16_t *first_children = builder->first_children + alphabet.first;
    int *of_length = builder->codes_of_length[alphabet.index];
    int leaves = 0;
    for (int step = 256; step; step /= 2)
        leaves += alphabet.first + leaves + step <= alphabet.end && sorted[leaves + step - 1] ? step : 0;

    /* Parents rise with the index, so the nodes of each depth lie together, below those of the one above. */
    merge_nodes(sorted, leaves, builder->nodes + alphabet.first, first_children);
    int level_start = leaves - 2, level_nodes = 1, placed = 0;
    for (int length = 1; length < MAX_CODE_BITS; length++) {
        int start = first_children[level_start];
        of_length[length] = 2 * level_nodes - (level_start - start);
        placed += of_length[length];
        level_nodes = level_start - start;
        level_start = start;
    }
    /* Deeper leaves come up to the limit, and each that finds no place there splits the deepest shorter code.
     */
    of_length[MAX_CODE_BITS] = leaves - placed;
    for (int excess = leaves - placed - 2 * level_nodes; excess > 0; excess--) {
        int length = MAX_CODE_BITS - 1;
        while (!of_length[length])
            length--;
        of_length[length]--;
        of_length[length + 1] += 2;
        of_length[MAX_CODE_BITS]--;
    }
}

/* Step 4, for each symbol. */
PIXEL_FN void code_set_length(CodeBuilder *builder, int symbol)
{
    const int *of_length = builder->codes_of_length[alphabet_of(symbol).index];
    int length = 0;
    for (int rank = builder->keys[symbol] >> SYMBOL_BITS ? builder->ranks[symbol] : -1; rank >= 0;)
        rank -= of_length[++length];
    builder->lengths[symbol] = (uint8_t)length;
}

/* Step 5, for each of LENGTH_SET_WORDS. */
PIXEL_FN void code_gather_length(CodeBuilder *builder, int index)
{
    int length = index / SYMBOL_WORDS, word = index % SYMBOL_WORDS;
    uint32_t set = 0;
    UNROLL
    for (int i = 0; i < 32; i++)
        set |= (uint32_t)(builder->lengths[32 * word + i] == length) << i;
    builder->symbols_of_length[length][word] = set;
}

PIXEL_FN uint32_t reverse_bits(uint32_t value, int count)
{
    value = (value & 0x5555) << 1 | (value >> 1 & 0x5555);
    value = (value & 0x3333) << 2 | (value >> 2 & 0x3333);
    value = (value & 0x0f0f) << 4 | (value >> 4 & 0x0f0f);
    return ((value & 0xff) << 8 | value >> 8) >> (16 - count);
}

/* Step 6, for each symbol: canonical codes count up by length, then by symbol. */
PIXEL_FN uint32_t code_of_symbol(const CodeBuilder *builder, int symbol)
{
    Alphabet alphabet = alphabet_of(symbol);
    int length = builder->lengths[symbol];
    uint32_t code = 0;
    for (int shorter = 1; shorter < length; shorter++)
        code = 2 * (code + builder->codes_of_length[alphabet.index][shorter]);
    for (int first = alphabet.first; first < symbol; first += 32)
        code += count_ones(builder->symbols_of_length[length][first / 32] & bits_below(symbol - first));
    return reverse_bits(code, length) << 8 | length;
}

typedef struct {
    uint32_t value;
    int bits;
} HeaderField;

/* The lengths go out in a fixed code, which costs a group a few dozen bytes and saves a third tree: 4 bits
 * for 0 to 13, and 5 for 14, 15 and the two runs of zeros, 17 and 18. */
PIXEL_FN HeaderField length_field(int symbol, uint32_t extra, int extra_bits)
{
    int bits = symbol < 14 ? 4 : 5;
    uint32_t code = reverse_bits(symbol < 14 ? symbol : symbol + (symbol < 16 ? 14 : 13), bits);
    HeaderField field = {code | extra << bits, bits + extra_bits};
    return field;
}

/* Unused symbols go in runs of up to 138. A run's first symbol carries its field, and the rest are empty. */
PIXEL_FN HeaderField unused_symbol_field(const CodeBuilder *builder, int symbol, int first, int end)
{
    int start = first;
    for (int at = first; at < end; at += 32) {
        uint32_t used = ~builder->symbols_of_length[0][at / 32],
                 before = used & (uint32_t)bits_below(symbol - at);
        start = before ? at + highest_one(before) + 1 : start;
        end = used ^ before ? min_i32(end, at + lowest_one(used ^ before)) : end;
    }
    int in_run = (symbol - start) % 138, zeros = min_i32(end - symbol + in_run, 138);
    HeaderField empty = {0, 0};
    if (zeros < 3)
        return length_field(0, 0, 0);
    return in_run ? empty : zeros < 11 ? length_field(17, zeros - 3, 3) : length_field(18, zeros - 11, 7);
}

PIXEL_FN int zlib_header_bits(int group)
{
    return group == 0 ? 16 : 0;
}

/* Also step 6, for each of HEADER_FIELDS; any after those is empty. */
PIXEL_FN HeaderField code_header_field(const CodeBuilder *builder, int group, int index)
{
    const HeaderField empty = {0, 0}, zlib = {0x0178, 16};
    const HeaderField not_final_dynamic = {
        2 << 1 | (LITERAL_SYMBOLS - 257) << 3 | (DISTANCE_SYMBOLS - 1) << 8 | (19 - 4) << 13, 17};
    /* In the format's order: 16 17 18 0 8 7 9 6 10 5, then 11 4 12 3 13 2 14 1 15; one octal digit each. */
    const HeaderField first_lengths = {04444444550, 30}, last_lengths = {0545444444, 27};
    if (index < FIXED_FIELDS)
        return index == 3   ? last_lengths
               : index == 2 ? first_lengths
               : index == 1 ? not_final_dynamic
               : group      ? empty
                            : zlib;
    int symbol = index - FIXED_FIELDS, first = alphabet_of(symbol).first;
    int end = first + (first ? (int)DISTANCE_SYMBOLS : (int)LITERAL_SYMBOLS);
    if (symbol >= end)
        return empty;
    int length = builder->lengths[symbol];
    return length ? length_field(length, 0, 0) : unused_symbol_field(builder, symbol, first, end);
}

PIXEL_FN uint32_t code_symbol_bits(const CodeBuilder *builder, int symbol)
{
    return builder->lengths[symbol] + symbol_extra_bits(symbol);
}

/* Step 7, once: chooses between the code and stored blocks, given each segment's bits under the code. Fills
 * `starts` with each segment's first bit in the chunk's payload, and one more entry with the payload's end.
 * The first segment begins with the header, and the last ends with an empty block that reaches a byte. */
PIXEL_FN void code_place_segments(GroupCode *code, PngRows rows, int group, const uint32_t *segment_bits,
                                  uint32_t *starts)
{
    int segments = png_group_segments(rows, group);
    int bytes =
        (segments - 1) * SEGMENT_BYTES + png_segment_bytes(rows, group * GROUP_SEGMENTS + segments - 1);
    uint32_t stored = zlib_header_bits(group) + 8 * (segments * STORED_HEAD_BYTES + bytes);
    uint32_t coded = code->header_bits + (code->codes[END_OF_BLOCK] & 255);
    for (int i = 0; i < segments; i++)
        coded += segment_bits[i];
    code->is_stored = stored <= coded;
    if (code->is_stored)
        code->header_bits = zlib_header_bits(group);
    starts[0] = 0;
    uint32_t at = code->header_bits;
    for (int i = 1; i < segments; i++) {
        at += code->is_stored ? 8 * (STORED_HEAD_BYTES + SEGMENT_BYTES) : segment_bits[i - 1];
        starts[i] = at;
    }
    starts[segments] = (uint32_t)align_up((code->is_stored ? stored : coded) + 3, 8) + 32;
}

#endif
