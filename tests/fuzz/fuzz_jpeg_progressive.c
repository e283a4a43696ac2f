/* The skim of a progressive JPEG and the device's block decoder. Whatever the skim accepts, libjpeg-turbo
 * must read without complaint, and to the same coefficients and samples. */
#include <stdlib.h>

#include "kernels/codecs/jpeg/notes.h"
#include "kernels/codecs/jpeg/samples.h"
#include "tests/fuzz/jpeg_judge.h"
#include "tests/fuzz/properties.h"

enum { MAX_BLOCKS = 2048 };

static void decode_blocks(const JpegProgression *file, const uint8_t *notes, int16_t *coefficients)
{
    for (int c = 0; c < file->frame.shape.channels; c++) {
        Shape plane = jpeg_plane_shape(&file->frame, c);
        for (int y = 0; y < plane.height / 8; y++) {
            for (int x = 0; x < plane.width / 8; x++) {
                int16_t values[JPEG_BLOCK_SAMPLES] = {0};
                int16_t *block = coefficients + jpeg_block_index(&file->frame, c, x, y) * JPEG_BLOCK_SAMPLES;
                bands_decode_block(file, notes, c, x, y, values);
                for (int i = 0; i < JPEG_BLOCK_SAMPLES; i++)
                    block[jpeg_unzigzag(i)] = values[i];
            }
        }
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    JpegProgression file;
    if (!jpeg_progression_read((Bytes){data, size}, &file) || file.frame.total_blocks > MAX_BLOCKS)
        return 0;
    uint8_t *skimmed = malloc(file.skim_bytes), *uploaded = malloc(file.note_bytes);
    int16_t *coefficients = calloc(file.frame.total_blocks, JPEG_BLOCK_SAMPLES * sizeof(int16_t));
    REQUIRE(skimmed && uploaded && coefficients);
    memset(skimmed, data[size - 1], file.skim_bytes); /* a byte after the end marker chooses the dirt */
    if (jpeg_progression_skim(&file, skimmed, &(Cancel){0})) {
        decode_blocks(&file, memcpy(uploaded, skimmed, file.note_bytes), coefficients);
        judge_jpeg_blocks(&(JpegBlocks){&file.frame, coefficients}, file.file);
    }
    free(coefficients);
    free(uploaded);
    free(skimmed);
    return 0;
}
