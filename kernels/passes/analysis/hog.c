/* Works down the image, keeping two rows of cells. */
#include "kernels/passes/analysis/hog.h"

#include <string.h>

#include "kernels/core/luma.h"
#include "kernels/cpu/vector.h"
#include "kernels/passes/analysis/hog.h"

typedef struct {
    uint32_t *cells[2], *magnitudes;
    uint8_t *bins, *luma[3];
} HogScratch;

static HogScratch cut_scratch(uint8_t *scratch, int width)
{
    int cell_row = width / HOG_CELL * HOG_BINS;
    uint32_t *cells = (uint32_t *)scratch, *magnitudes = cells + 2 * cell_row;
    uint8_t *bins = (uint8_t *)(magnitudes + width);
    return (HogScratch){
        {cells, cells + cell_row}, magnitudes, bins, {bins + width, bins + 2 * width, bins + 3 * width}};
}

ALWAYS_INLINE void luma_of_row(const uint8_t *restrict row, int width, int channels, uint8_t *restrict luma)
{
    for (int x = 0; x < width; x++)
        luma[x] = (uint8_t)luma_of_pixel(row + x * channels, channels);
}

VECTORISED static void read_luma(const Image *image, int y, uint8_t *luma)
{
    if (image->shape.channels == 3)
        luma_of_row(image_row(image, y), image->shape.width, 3, luma);
    else if (image->shape.channels == 1)
        memcpy(luma, image_row(image, y), image->shape.width);
    else
        luma_of_row(image_row(image, y), image->shape.width, image->shape.channels, luma);
}

/* As in scikit-image, a derivative that would reach outside the image is 0. */
VECTORISED static void find_gradients(const uint8_t *above, const uint8_t *row, const uint8_t *below,
                                      int width, uint8_t *restrict bins, uint32_t *restrict magnitudes)
{
    for (int x = 1; x < width - 1; x++)
        bins[x] = (uint8_t)hog_bin(row[x + 1] - row[x - 1], below[x] - above[x]);
    for (int x = 1; x < width - 1; x++)
        magnitudes[x] = hog_magnitude(row[x + 1] - row[x - 1], below[x] - above[x]);
    for (int x = 0; x < width; x += width - 1) {
        bins[x] = (uint8_t)hog_bin(0, below[x] - above[x]);
        magnitudes[x] = hog_magnitude(0, below[x] - above[x]);
    }
}

static void add_row(const Image *image, int y, const HogScratch *scratch, uint32_t *cells)
{
    int width = image->shape.width, reach = y > 0 && y < image->shape.height - 1;
    if (y + 1 < image->shape.height)
        read_luma(image, y + 1, scratch->luma[(y + 1) % 3]);
    find_gradients(scratch->luma[(y - reach) % 3], scratch->luma[y % 3], scratch->luma[(y + reach) % 3],
                   width, scratch->bins, scratch->magnitudes);
    /* Across the cells first, so that successive additions never meet in one bin. */
    for (int x = 0; x < HOG_CELL; x++)
        for (int cell = 0; cell < width / HOG_CELL; cell++)
            cells[cell * HOG_BINS + scratch->bins[cell * HOG_CELL + x]] +=
                scratch->magnitudes[cell * HOG_CELL + x];
}

VECTORISED static void normalise_row(const uint32_t *upper, const uint32_t *lower, int blocks,
                                     uint32_t *restrict features)
{
    for (int x = 0; x < blocks; x++)
        hog_normalise(upper + x * HOG_BINS, lower + x * HOG_BINS, features + x * HOG_BLOCK_FEATURES);
}

static void hog_on_host(const NodeIo *io, const void *params)
{
    (void)params;
    const Image *image = &io->src;
    HogScratch scratch = cut_scratch(io->scratch, image->shape.width);
    int blocks = hog_blocks_along(image->shape.width);
    read_luma(image, 0, scratch.luma[0]);
    for (int row = 0; row < image->shape.height / HOG_CELL; row++) {
        uint32_t *cells = scratch.cells[row % 2];
        memset(cells, 0, sizeof *cells * HOG_BINS * (blocks + 1));
        for (int y = 0; y < HOG_CELL; y++)
            add_row(image, row * HOG_CELL + y, &scratch, cells);
        if (row)
            normalise_row(scratch.cells[(row - 1) % 2], cells, blocks,
                          (uint32_t *)io->dst.pixels + (row - 1) * blocks * HOG_BLOCK_FEATURES);
    }
}

const Kernel kernel_hog = {"hog", STAGE_FILTER, hog_on_host, ON_DEVICE(hog_on_device)};

Status hog_append(Cursor *cursor, Error *err)
{
    Shape shape = cursor->out;
    Node node = {&kernel_hog, .out_bytes = sizeof(uint32_t) * hog_feature_count(shape),
                 .cost = {5.0 * shape_pixels(shape), hog_scratch_bytes(shape)}};
    return plan_append(cursor, &node, err);
}
