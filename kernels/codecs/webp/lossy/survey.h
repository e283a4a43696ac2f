/* Readies the macroblocks for the search: gathers their blocks, fills in hidden samples, and sorts them into
 * segments by their detail, in which errors show least. */
#ifndef KERNELS_CODECS_WEBP_LOSSY_SURVEY_H
#define KERNELS_CODECS_WEBP_LOSSY_SURVEY_H

#include "kernels/codecs/webp/lossy/job.h"
#include "kernels/core/atomic.h"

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

/* The highest grade of each segment, in a picture whose mean grade is the usual one. */
enum { FLAT_GRADE = 92, SMOOTH_GRADE = 140, DETAILED_GRADE = 172, USUAL_GRADE = 150 };

/* Over the luma blocks that show. */
typedef struct {
    int count, fine; /* the sum of the logarithms of their variances */
    int sums, squared_sums;
    bool is_drawn; /* none has more than two levels */
} Detail;

INLINE_FN void add_detail(Detail *detail, const uint32_t rows[4])
{
    const uint8_t *samples = (const uint8_t *)rows;
    int sum = 0, squares = 0;
    uint8_t least = 255, most = 0;
    KEEP_LOOP
    for (int i = 0; i < BLOCK_SIZE; i++) {
        sum += samples[i], squares += samples[i] * samples[i];
        least = samples[i] < least ? samples[i] : least;
        most = samples[i] > most ? samples[i] : most;
    }
    /* This is the sum of (most - sample) * (sample - least). */
    detail->is_drawn &= (most + least) * sum - squares - BLOCK_SIZE * most * least == 0;
    detail->count++;
    detail->fine += rough_log2(squares - (sum * sum >> 4) + LEAST_FINE);
    detail->sums += sum;
    detail->squared_sums += sum * sum;
}

/* It rises with the variance within the blocks and among them. */
INLINE_FN int grade_of(Detail detail)
{
    if (!detail.count)
        return 0;
    int mean = detail.sums / detail.count;
    int coarse = rough_log2((detail.squared_sums / detail.count - mean * mean) / 16 + LEAST_COARSE);
    return (detail.fine / detail.count * (16 - COARSE_SHARE) + coarse * COARSE_SHARE) / 16;
}

/* For each macroblock of the picture, after a row and a column that stay blank. */
INLINE_FN void survey_at(const NodeIo *io, const Vp8Job *job, int x, int y)
{
    (void)io;
    Macroblock *macroblock = &job->macroblocks[(size_t)y * (job->sizes.columns + 1) + x];
    const Choices blank = {{0}};
    macroblock->chosen = blank;
    if (!region_holds(job_region(job), x - 1, y - 1))
        return;
    Detail detail = {0, 0, 0, 0, true};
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
    macroblock->grade = (int16_t)grade_of(detail);
    macroblock->is_drawn = detail.is_drawn;
    if (macroblock->grade > FLAT_GRADE)
        atomic_add_64(&job->outcome->grades, (uint64_t)1 << 32 | macroblock->grade);
}

/* For each macroblock, once all have been surveyed. The segments follow the picture's mean grade most of the
 * way, so that a quality spends about as much on it as libwebp does. A drawing's clean edges hide no error.
 */
INLINE_FN void sort_at(const NodeIo *io, const Vp8Job *job, int column, int row)
{
    (void)io;
    Frame frame = job_frame(job);
    if (column >= frame.columns || row >= frame.rows)
        return;
    Macroblock *macroblock = macroblock_at(&frame, column, row);
    int mean = (int32_t)job->outcome->grades / max_i32((int)(job->outcome->grades >> 32), 1);
    int grade = macroblock->grade - (mean - USUAL_GRADE) * 7 / 8;
    int segment =
        SEGMENT_SMOOTH + (macroblock->is_drawn ? 0 : (grade > SMOOTH_GRADE) + (grade > DETAILED_GRADE));
    macroblock->segment = (uint8_t)(macroblock->grade > FLAT_GRADE ? segment : SEGMENT_FLAT);
}

#endif
