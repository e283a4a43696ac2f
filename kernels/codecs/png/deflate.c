/* The PNG encoder on the CPU, a group at a time so that its bytes stay in the cache. */
#include "kernels/codecs/png/deflate.h"

#include <assert.h>
#include <libdeflate.h>
#include <string.h>

#include "kernels/codecs/png/emit.h"
#include "kernels/codecs/png/filter.h"
#include "kernels/codecs/png/literals_avx2.h"
#include "kernels/codecs/png/tokenise.h"
#include "kernels/core/arena.h"
#include "kernels/cpu/vector.h"

typedef struct {
    uint32_t *stream; /* the group, and the rest of the row that completed it */
    uint8_t *zeros, *packed;
    Segment *segments;
    size_t size_bytes;
} Scratch;

static Scratch scratch_lay_out(PngRows rows, uint8_t *memory)
{
    Arena arena = {memory, 0};
    Scratch scratch = {.stream = arena_take(&arena, GROUP_BYTES + rows.row_bytes + LOOK_BYTES)};
    scratch.zeros = arena_take(&arena, rows.row_bytes);
    scratch.packed = arena_take(&arena, shape_bytes(png_packed_shape(rows)));
    scratch.segments = arena_take(&arena, GROUP_SEGMENTS * sizeof(Segment));
    scratch.size_bytes = arena.used;
    return scratch;
}

size_t cpu_png_scratch_bytes(PngRows rows)
{
    return scratch_lay_out(rows, NULL).size_bytes;
}

static void write_header(const CodeBuilder *builder, int group, GroupCode *code)
{
    uint8_t *start = (uint8_t *)code->header;
    BitWriter writer = {start, 0, 0};
    for (int i = 0; i < HEADER_FIELDS; i++) {
        HeaderField field = code_header_field(builder, group, i);
        bits_put(&writer, field.value, field.bits);
    }
    code->header_bits = 8 * (int)(writer.next - start) + writer.count;
}

VECTORISED static void build_code(const Segment *segments, PngRows rows, int group, GroupCode *code)
{
    CodeBuilder builder;
    int count = png_group_segments(rows, group);
    for (int s = 0; s < SYMBOLS; s++) {
        uint32_t total = 0;
        for (int i = 0; i < count; i++)
            total += segments[i].counts[s];
        code_set_count(&builder, s, total);
    }
    for (int s = 0; s < SYMBOLS; s++)
        code_rank_symbol(&builder, s);
    code_shape_tree(&builder, alphabet_of(0));
    code_shape_tree(&builder, alphabet_of(FIRST_DISTANCE));
    for (int s = 0; s < SYMBOLS; s++)
        code_set_length(&builder, s);
    for (int i = 0; i < LENGTH_SET_WORDS; i++)
        code_gather_length(&builder, i);
    for (int s = 0; s < SYMBOLS; s++)
        code->codes[s] = code_of_symbol(&builder, s);
    write_header(&builder, group, code);

    uint32_t segment_bits[GROUP_SEGMENTS] = {0}, starts[GROUP_SEGMENTS + 1];
    for (int i = 0; i < count; i++)
        for (int s = 0; s < SYMBOLS; s++)
            segment_bits[i] += segments[i].counts[s] * code_symbol_bits(&builder, s);
    code_place_segments(code, rows, group, segment_bits, starts);
}

/* Three codes of at most 15 bits fit one call of the writer. */
ALWAYS_INLINE void emit_literals(BitWriter *writer, const uint32_t *codes, const uint8_t *bytes, int count)
{
    for (; count >= 3; count -= 3, bytes += 3) {
        uint32_t a = codes[bytes[0]], b = codes[bytes[1]], c = codes[bytes[2]];
        bits_put(writer, ((uint64_t)(c >> 8) << (b & 63) | b >> 8) << (a & 63) | a >> 8, (a + b + c) & 255);
    }
    while (count-- > 0)
        emit_symbol(writer, codes[*bytes++], 0, 0);
}

/* The literals before each match, and those after the last, lie side by side. */
ALWAYS_INLINE void emit_spans(BitWriter *writer, const uint32_t *codes, const uint8_t *bytes, Tokens tokens,
                              const Match *matches)
{
    for (;; tokens.matches &= tokens.matches - 1) {
        uint64_t span = tokens.literals & (tokens.matches ^ (tokens.matches - 1));
        if (span)
            emit_literals(writer, codes, bytes + __builtin_ctzll(span), __builtin_popcountll(span));
        if (!tokens.matches)
            return;
        emit_match(writer, codes, matches[lowest_one(tokens.matches) / 2]);
        tokens.literals ^= span;
    }
}

ALWAYS_INLINE void emit_segment(BitWriter *writer, const uint32_t *codes, const uint8_t *bytes, int size,
                                const Segment *segment, bool is_stored)
{
    int pieces = div_up(size, PIECE_BYTES);
#ifdef __x86_64__
    if (!is_stored && png_has_avx2() && png_emit_avx2_suits(segment->counts, pieces)) {
        *writer = png_emit_avx2(*writer, codes, bytes, segment, pieces);
        return;
    }
#endif
    for (int p = 0; p < pieces; p++) {
        Tokens tokens = is_stored ? tokens_of_literals(size - p * PIECE_BYTES) : segment->tokens[p];
        emit_spans(writer, codes, bytes + p * PIECE_BYTES, tokens, segment->matches + p * PIECE_PAIRS);
    }
}

/* Returns the end of what it wrote. */
VECTORISED static uint8_t *emit_group(const Scratch *scratch, PngRows rows, int group, const GroupCode *code,
                                      uint8_t *out)
{
    uint32_t codes[SYMBOLS];
    for (int s = 0; s < SYMBOLS; s++)
        codes[s] = code_as_written(code, s);
    BitWriter writer = {out, 0, 0};
    for (int i = 0; i < png_group_segments(rows, group); i++) {
        const uint8_t *bytes = (const uint8_t *)scratch->stream + i * SEGMENT_BYTES;
        int size = png_segment_bytes(rows, group * GROUP_SEGMENTS + i);
        emit_segment_start(&writer, code, i, size);
        emit_segment(&writer, codes, bytes, size, &scratch->segments[i], code->is_stored);
    }
    emit_group_end(&writer, codes, group == png_group_count(rows) - 1);
    return writer.next;
}

/* Returns the chunk's end. */
static uint8_t *write_chunk(const Scratch *scratch, PngRows rows, int group, uint32_t *adler, uint8_t *chunk)
{
    for (int i = 0; i < png_group_segments(rows, group); i++) {
        uint32_t *words = scratch->stream + i * (SEGMENT_BYTES / 4);
        int index = group * GROUP_SEGMENTS + i;
        *adler = libdeflate_adler32(*adler, words, png_segment_bytes(rows, index));
        cpu_png_tokenise(words, rows, index, &scratch->segments[i]);
    }
    GroupCode code;
    build_code(scratch->segments, rows, group, &code);
    uint8_t *end = emit_group(scratch, rows, group, &code, chunk + CHUNK_HEAD_BYTES);
    if (group == png_group_count(rows) - 1) {
        store_big_endian(end, *adler);
        end += 4;
    }
    png_chunk_head(chunk, (uint32_t)(end - chunk - CHUNK_HEAD_BYTES));
    store_big_endian(end, libdeflate_crc32(0, chunk + 4, end - chunk - 4));
    return end + 4;
}

Image cpu_png_pack_mask(const Image *mask, PngRows rows, uint8_t *memory)
{
    Image packed = image_at(memory, png_packed_shape(rows));
    for (int y = 0; y < rows.height; y++)
        for (int i = 0; i < rows.row_bytes; i++)
            image_row(&packed, y)[i] = png_pack_mask(image_row(mask, y), mask->shape.width, i);
    return packed;
}

size_t cpu_png_encode(const Image *image, PngRows rows, uint8_t *memory, uint8_t *out)
{
    assert(memory);
    Scratch scratch = scratch_lay_out(rows, memory);
    memset(scratch.zeros, 0, rows.row_bytes);
    Image source = rows.is_mask ? cpu_png_pack_mask(image, rows, scratch.packed) : *image;

    uint8_t *stream = (uint8_t *)scratch.stream, *end = out;
    uint32_t adler = 1;
    for (int group = 0, y = 0, held = 0; group < png_group_count(rows); group++) {
        for (; y < rows.height && held < GROUP_BYTES; held += rows.row_bytes + 1)
            cpu_png_filter_row(&source, rows, y++, scratch.zeros, stream + held);
        end = write_chunk(&scratch, rows, group, &adler, end);
        held = max_i32(held - GROUP_BYTES, 0);
        memmove(stream, stream + GROUP_BYTES, held);
    }
    return end - out;
}
