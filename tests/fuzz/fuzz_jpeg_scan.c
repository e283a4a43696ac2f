/* The device's JPEG decoder, driven as kernels/codecs/jpeg/entropy.cu drives one window. Whatever it takes to
 * be regular, libjpeg-turbo must read without complaint, and to the same coefficients and samples. */
#include <stdlib.h>
#include <string.h>

#include "kernels/codecs/jpeg/headers.h"
#include "kernels/codecs/jpeg/skims.h"
#include "tests/fuzz/jpeg_judge.h"
#include "tests/fuzz/properties.h"

enum { MAX_BLOCKS = 4096 };

typedef struct {
    JpegScan scan;
    uint32_t data[WINDOW_WORDS];
    ScanWindow window;
    Skims skims;
    uint32_t value_entries[VALUE_ENTRIES];
    BlockNote notes[MAX_BLOCKS];
    int16_t dc_offsets[MAX_BLOCKS];
    int16_t coefficients[MAX_BLOCKS][JPEG_BLOCK_SAMPLES];
} Decoder;

/* On the device, the bytes that follow the scan, stuffed or not, are left from another job. Returns
 * whether the image ends where the scan does. */
static bool unstuff(Decoder *decoder, uint8_t dirt)
{
    Bytes data = decoder->scan.data;
    memcpy(memset(decoder->data, dirt, sizeof decoder->data), data.data, data.size);
    memset(decoder->window.words, dirt, sizeof decoder->window.words);
    const JpegScan *scan = &decoder->scan;
    bool is_in_scan = true, is_regular = true;
    for (int i = 0, at = 0; i < WINDOW_PIECES; i++) {
        StuffedPiece piece = {0};
        size_t first_word = i * SCAN_PIECE_WORDS;
        if (is_in_scan)
            piece_read(scan, decoder->data, first_word, &piece);
        piece_unstuff(&piece, at, &decoder->window);
        skims_begin(&decoder->skims, i, at, piece_repeats(scan, decoder->data, first_word, &piece));
        at += count_ones(piece.data);
        is_in_scan &= !piece.ends_scan;
        is_regular &= !piece.ends_scan || piece_ends_image(scan, decoder->data, first_word, &piece);
    }
    return is_regular;
}

__attribute__((no_sanitize("coverage"))) static void fill_lookups(Decoder *decoder)
{
    for (int i = 0; i < LOOKUP_ENTRIES; i++)
        lookups_make_entry(&decoder->scan, decoder->scan.tables, i, &decoder->window.lookups,
                           decoder->value_entries);
}

/* Going backwards, each turn makes only the skims that the turn before asked for, as the device's threads do.
 */
static void synchronise(Decoder *decoder)
{
    int due[WINDOW_PIECES] = {0};
    for (int turn = 0, count = END_PIECE; count; turn++) {
        REQUIRE(turn < END_PIECE);
        count = 0;
        for (int i = END_PIECE - 1; i >= turn; i--) {
            due[i + 1] = due[i] == NO_SKIM
                             ? NO_SKIM
                             : skims_extend(&decoder->scan, &decoder->window, &decoder->skims, i, due[i]);
            count += due[i + 1] != NO_SKIM;
        }
    }
    skims_walk(&decoder->scan, &decoder->window, &decoder->skims, 0, 0);
}

/* Returns whether every piece is regular. */
static bool note_blocks(Decoder *decoder)
{
    const JpegScan *scan = &decoder->scan;
    bool is_regular = true;
    int before = 0;
    DcSums dc = 0;
    for (int i = 0; i < END_PIECE; i++) {
        PieceNotes to = {decoder->notes, min_i32(before, scan->total_blocks + 1)};
        const Skim *path = &decoder->skims.path[i];
        PieceResult piece = skim_piece(scan, &decoder->window, &decoder->skims, i, path->entry, &to);
        REQUIRE(piece.exit == path[1].entry && piece.blocks == path->blocks);
        note_dc_offsets(scan, to.first_block, &piece, dc, decoder->dc_offsets);
        dc = dc_sums_add(dc, piece.dc);
        before += piece.blocks;
        is_regular &= !piece.is_irregular;
    }
    return is_regular && before == scan->total_blocks;
}

/* Returns whether every block is regular. */
static bool decode_blocks(Decoder *decoder)
{
    const JpegScan *scan = &decoder->scan;
    bool is_regular = true;
    for (int block = 0; block < scan->total_blocks; block++) {
        BlockNote note = decoder->notes[block];
        int16_t values[JPEG_BLOCK_SAMPLES] = {(int16_t)(note.dc + decoder->dc_offsets[block])};
        is_regular &= decode_block(decoder->value_entries + first_value_entry(scan, block % scan->mcu_blocks),
                                   decoder->window.words, note, values);
        for (int i = 0; i < JPEG_BLOCK_SAMPLES; i++)
            decoder->coefficients[block][jpeg_unzigzag(i)] = values[i];
    }
    return is_regular;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Bytes file = {data, size};
    JpegScan scan;
    if (!jpeg_scan_read(file, &scan) || scan.total_blocks > MAX_BLOCKS ||
        scan.data.size > END_PIECE * SCAN_PIECE_BYTES)
        return 0;
    Decoder *decoder = calloc(1, sizeof *decoder);
    REQUIRE(decoder);
    decoder->scan = scan;
    fill_lookups(decoder);
    /* A byte after the end marker lets the fuzzer choose the dirt. */
    bool is_regular = unstuff(decoder, data[size - 1]);
    synchronise(decoder);
    is_regular &= note_blocks(decoder);
    JpegBlocks blocks = {&scan, decoder->coefficients[0]};
    if (decode_blocks(decoder) && is_regular)
        judge_jpeg_blocks(&blocks, file);
    else
        transform_jpeg_blocks(&blocks);
    free(decoder);
    return 0;
}
