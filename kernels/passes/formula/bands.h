/* Makes up to four channels from an image's bands, of which it may have 256: by picking them, or by
 * multiplying them with a matrix. */
#ifndef KERNELS_PASSES_FORMULA_BANDS_H
#define KERNELS_PASSES_FORMULA_BANDS_H

#include "kernels/core/sample.h"
#include "kernels/program/builder.h"

typedef struct {
    int picked[4];
    bool projects; /* the matrix is `other`, with a row for each band */
} Bands;

/* A product of two floats is exact as a double. */
PIXEL_FN void bands_project_at(const NodeIo *io, int x, int y)
{
    int bands = io->src.shape.channels, channels = io->dst.shape.channels;
    double sums[4] = {0};
    for (int band = 0; band < bands; band++) {
        double number = sample_number(&io->src, x * bands + band, y);
        for (int c = 0; c < 4; c++)
            sums[c] += number * sample_number(&io->other, min_i32(c, channels - 1), band);
    }
    for (int c = 0; c < 4; c++)
        if (c < channels)
            image_row_float(&io->dst, y)[x * channels + c] = finite_or_zero((float)sums[c]);
}

PIXEL_FN void bands_at(const NodeIo *io, const Bands *bands, int x, int y)
{
    int channels = io->dst.shape.channels;
    if (bands->projects) {
        bands_project_at(io, x, y);
        return;
    }
    for (int c = 0; c < 4 && c < channels; c++) {
        int from = x * io->src.shape.channels + bands->picked[c];
        if (io->dst.shape.sample == SAMPLE_F32)
            image_row_float(&io->dst, y)[x * channels + c] = image_row_float(&io->src, y)[from];
        else
            sample_store(&io->dst, x * channels + c, y, sample_load(&io->src, from, y));
    }
}

DECLARE_KERNEL(bands);

/* The results are numbers, which no profile describes. */
EXTERN_C Status bands_append(Cursor *cursor, Bands bands, int count, Error *err);
EXTERN_C Status bands_append_projection(Cursor *cursor, const Cursor *matrix, Error *err);

#endif
