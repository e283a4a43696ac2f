/* What a page's samples mean. libtiff's own RGBA reader premultiplies alpha, ignores CMYK profiles, misplaces
 * Lab's white and knows no bands, so it gets only the colour models that nothing here converts: MODEL_OTHER.
 */
#ifndef KERNELS_CODECS_TIFF_PAGE_H
#define KERNELS_CODECS_TIFF_PAGE_H

#include "kernels/codecs/samples.h"
#include "kernels/codecs/tiff/samples.h"

typedef enum {
    MODEL_GREY,
    MODEL_NEGATIVE,
    MODEL_RGB,
    MODEL_PALETTE,
    MODEL_CMYK,
    MODEL_LAB,
    MODEL_BANDS,
    MODEL_OTHER
} TiffModel;

typedef struct {
    TiffSamples samples;
    TiffModel model;
    bool is_premultiplied;
    Palette palette;
    int samples_used; /* the first of each pixel; any others are left out */
    int channels;
} TiffPage;

/* Whether the samples are levels of light as they stand, with no palette or colour model between. */
static inline bool tiff_page_holds_levels(const TiffPage *page)
{
    TiffModel model = page->model;
    return model == MODEL_GREY || model == MODEL_NEGATIVE || model == MODEL_RGB || model == MODEL_BANDS;
}

/* Refuses a kind of page that cannot be read. */
Status tiff_page_read(const TiffFile *file, TiffPage *page, Error *err);

#endif
