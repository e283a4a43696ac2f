/* The device's inflate logic, run a piece after another over raw deflate data. Whatever it takes, libdeflate
 * must inflate to the same bytes and from as many. */
#include <libdeflate.h>
#include <stdlib.h>

#include "kernels/codecs/png/inflate_job.h"
#include "tests/fuzz/properties.h"

enum { MAX_OUT_BYTES = 1 << 17, PIECE_BITS = 32 * INFLATE_PIECE_WORDS };

typedef struct {
    Deflated in; /* followed by TOKEN_SLACK_WORDS, as a window is */
    int at, out;
    uint32_t *marks;
    Period periods[MAX_OUT_BYTES / MARK_SPAN];
} Inflater;

static bool mark_stored_block(Inflater *inflater, int size)
{
    if (inflater->out + size > MAX_OUT_BYTES)
        return false;
    for (int i = 0; i < size; i++, inflater->at += 8)
        inflater->marks[inflater->out++] =
            MARK_LITERAL | ((const uint8_t *)inflater->in.words)[inflater->at / 8];
    return true;
}

static bool mark_coded_block(Inflater *inflater, const uint8_t *lengths)
{
    BlockCodes codes;
    for (int i = 0; i < INFLATE_CODE_LENGTHS; i++)
        codes_sort(&codes, lengths, i);
    for (int i = 0; i < INFLATE_LOOKUP_ENTRIES; i++)
        codes_fill_lookup(&codes, i);
    const uint32_t *words = inflater->in.words;
    Skim skim = {0, STOP_NONE};
    while (skim.stop == STOP_NONE && inflater->at < inflater->in.end_bit) {
        int start = inflater->at / PIECE_BITS * PIECE_BITS,
            end = min_i32(start + PIECE_BITS, inflater->in.end_bit);
        Skim guess = piece_skim(&codes, words, start, end);
        REQUIRE(guess.exit >= end && guess.exit < end + 48);
        skim = piece_skim(&codes, words, inflater->at, end);
        if (inflater->out + skim.bytes > MAX_OUT_BYTES ||
            !piece_mark(&codes, words, inflater->at, inflater->marks, inflater->periods, inflater->out,
                        skim.bytes))
            return false;
        inflater->out += skim.bytes;
        inflater->at = skim.stop == STOP_NONE ? skim.exit : skim.stop;
    }
    return skim.stop > 0 && skim.stop <= inflater->in.end_bit;
}

static bool mark_blocks(Inflater *inflater)
{
    for (;;) {
        uint8_t lengths[INFLATE_SYMBOLS] = {0};
        BlockHeader header = block_header_read(inflater->in, inflater->at, lengths);
        inflater->at = header.data_bit;
        if (header.type == BLOCK_INVALID ||
            !(header.type == BLOCK_STORED ? mark_stored_block(inflater, header.stored_bytes)
                                          : mark_coded_block(inflater, lengths)))
            return false;
        if (header.is_final)
            return true;
    }
}

static void compare_with_libdeflate(const Inflater *inflater, Bytes data)
{
    static uint8_t wanted[MAX_OUT_BYTES];
    struct libdeflate_decompressor *reference = libdeflate_alloc_decompressor();
    size_t used = 0;
    REQUIRE(libdeflate_deflate_decompress_ex(reference, data.data, data.size, wanted, inflater->out, &used,
                                             NULL) == LIBDEFLATE_SUCCESS);
    libdeflate_free_decompressor(reference);
    REQUIRE((int)used == div_up(inflater->at, 8));
    for (int at = 0, start = 0; at < inflater->out; at++) {
        REQUIRE(inflater->marks[at] || at % MARK_SPAN);
        start = inflater->marks[at] ? at : start;
        uint32_t mark = inflater->marks[start];
        REQUIRE(wanted[at] == (mark >= MARK_LITERAL ? (uint8_t)mark : wanted[match_source(start, mark, at)]));
        Period period = inflater->periods[at / MARK_SPAN];
        int source = period ? period_source(period, at) : at;
        REQUIRE(source >= 0 && source <= at && wanted[at] == wanted[source]);
        REQUIRE(!inflater->periods[source / MARK_SPAN]);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static uint32_t marks[MAX_OUT_BYTES];
    uint32_t *words = calloc(size / 4 + TOKEN_SLACK_WORDS, sizeof *words);
    REQUIRE(words);
    Inflater inflater = {deflated_of_zlib(memcpy(words, data, size), size + ZLIB_ADLER_BYTES),
                         .marks = marks};
    if (mark_blocks(&inflater))
        compare_with_libdeflate(&inflater, (Bytes){data, size});
    memset(marks, 0, sizeof marks);
    free(words);
    return 0;
}
