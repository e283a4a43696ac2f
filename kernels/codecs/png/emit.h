/* Writes tokens as deflate's bits, on the CPU. */
#ifndef KERNELS_CODECS_PNG_EMIT_H
#define KERNELS_CODECS_PNG_EMIT_H

#include "kernels/codecs/png/bit_writer.h"
#include "kernels/codecs/png/huffman.h"

/* Stored bytes go through the same writer, as literals that are their own codes. */
ALWAYS_INLINE uint32_t code_as_written(const GroupCode *code, int symbol)
{
    return !code->is_stored ? code->codes[symbol] : symbol < 256 ? (uint32_t)symbol << 8 | 8 : 0;
}

/* Reaches a byte boundary. */
ALWAYS_INLINE void emit_stored_head(BitWriter *writer, bool is_final, uint32_t size)
{
    bits_put(writer, is_final, 3 + (-(writer->count + 3) & 7));
    bits_put(writer, size | ~size << 16, 32);
}

ALWAYS_INLINE void emit_segment_start(BitWriter *writer, const GroupCode *code, int segment,
                                      int segment_bytes)
{
    for (int at = 0; segment % GROUP_SEGMENTS == 0 && at < code->header_bits; at += 32) {
        int count = min_i32(32, code->header_bits - at);
        bits_put(writer, code->header[at / 32] & (uint32_t)bits_below(count), count);
    }
    if (code->is_stored)
        emit_stored_head(writer, false, segment_bytes);
}

ALWAYS_INLINE void emit_group_end(BitWriter *writer, const uint32_t *codes, bool is_final)
{
    bits_put(writer, codes[END_OF_BLOCK] >> 8, codes[END_OF_BLOCK] & 255);
    emit_stored_head(writer, is_final, 0);
}

ALWAYS_INLINE void emit_symbol(BitWriter *writer, uint32_t code, uint32_t extra, int extra_bits)
{
    bits_put(writer, code >> 8 | extra << (code & 255), (code & 255) + extra_bits);
}

ALWAYS_INLINE void emit_match(BitWriter *writer, const uint32_t *codes, Match match)
{
    emit_symbol(writer, codes[FIRST_LENGTH + match.length_symbol], match.length_extra,
                length_extra_bits(match.length_symbol));
    emit_symbol(writer, codes[FIRST_DISTANCE + match.distance_symbol], match.distance_extra,
                distance_extra_bits(match.distance_symbol));
}

#endif
