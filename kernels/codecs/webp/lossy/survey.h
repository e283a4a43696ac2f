/* Readies a macroblock for the search: gathers its blocks, fills in their hidden samples, and gives it a
 * segment. */
#ifndef KERNELS_CODECS_WEBP_LOSSY_SURVEY_H
#define KERNELS_CODECS_WEBP_LOSSY_SURVEY_H

#include "kernels/codecs/webp/lossy/job.h"

INLINE_FN bool has_hidden_sample(uint32_t row)
{
    return (row - 0x01010101) & ~row & 0x80808080;
}

/* Hidden samples take the mean of the others, which costs the fewest bits. False if there are no others. */
INLINE_FN bool fill_hidden(uint32_t rows[4])
{
    int sum = 0, count = 0;
    UNROLL
    for (int i = 0; i < BLOCK_SIZE; i++) {
        int sample = rows[i / 4] >> 8 * (i % 4) & 255;
        sum += sample, count += sample != HIDDEN;
    }
    uint32_t mean = count ? (sum + count / 2) / count : 0;
    UNROLL
    for (int i = 0; i < BLOCK_SIZE; i++)
        rows[i / 4] |= (rows[i / 4] >> 8 * (i % 4) & 255) == HIDDEN ? mean << 8 * (i % 4) : 0;
    return count;
}

/* With four fraction bits, and straight between the powers of two. `value` is from 16 to 2^30. */
INLINE_FN int rough_log2(int value)
{
    int whole = 31 - leading_zeros_32(value);
    return 16 * (whole - 1) + (value >> (whole - 4));
}

/* Variances count sixteen times, and have these added. The coarse one makes up COARSE_SHARE 16ths of a grade.
 */
enum { LEAST_FINE = 32, LEAST_COARSE = 100, COARSE_SHARE = 7 };

/* Over the luma blocks that show. */
typedef struct {
    int count, fine; /* the sum of the logarithms of their variances */
    int sums, squared_sums;
} Detail;

INLINE_FN void add_detail(Detail *detail, const uint32_t rows[4])
{
    const uint8_t *samples = (const uint8_t *)rows;
    int sum = 0, squares = 0;
    KEEP_LOOP
    for (int i = 0; i < BLOCK_SIZE; i++)
        sum += samples[i], squares += samples[i] * samples[i];
    detail->count++;
    detail->fine += rough_log2(squares - (sum * sum >> 4) + LEAST_FINE);
    detail->sums += sum;
    detail->squared_sums += sum * sum;
}

/* Errors show least in detail, so the segment rises with the variance within the blocks and among them. */
INLINE_FN int segment_for(Detail detail)
{
    if (!detail.count)
        return 0;
    int mean = detail.sums / detail.count;
    int coarse = rough_log2((detail.squared_sums / detail.count - mean * mean) / 16 + LEAST_COARSE);
    int grade = (detail.fine / detail.count * (16 - COARSE_SHARE) + coarse * COARSE_SHARE) / 16;
    return (grade > 112) + (grade > 130) + (grade > 172);
}

/* For each macroblock of the picture, after a row and a column that stay blank. */
INLINE_FN void survey_at(const NodeIo *io, const Vp8Job *job, int x, int y)
{
    (void)io;
    Macroblock *macroblock = &job->macroblocks[(size_t)y * (job->sizes.columns + 1) + x];
    const Choices blank = {{0}};
    macroblock->chosen = blank;
    if (!x || !y)
        return;
    Detail detail = {0, 0, 0, 0};
    uint32_t hidden = 0;
    for (int b = 0; b < MEANS_BLOCK; b++) {
        BlockPlace place = place_of(b);
        uint32_t rows[4];
        bool has_hidden = false;
        UNROLL
        for (int i = 0; i < 4; i++) {
            rows[i] =
                *(const uint32_t *)sample_at(job, &job->planes, place.plane, (x - 1) * place.side + place.x,
                                             (y - 1) * place.side + place.y + i);
            has_hidden |= has_hidden_sample(rows[i]);
        }
        if (has_hidden && !fill_hidden(rows))
            hidden |= 1u << b;
        else if (b < FIRST_CB)
            add_detail(&detail, rows);
        UNROLL
        for (int i = 0; i < 4; i++)
            macroblock->source[b][i] = rows[i];
    }
    macroblock->hidden = hidden;
    macroblock->segment = segment_for(detail);
}

#endif
