#include "kernels/cpu/analysis.h"

void cpu_analyse(const Analysis *analysis, const Image *image, uint8_t *scratch, uint8_t *result)
{
    switch (analysis->kind) {
    case ANALYSIS_STATS:
        cpu_stats(image, scratch, result);
        break;
    case ANALYSIS_BLOBS:
        cpu_blobs(analysis, image, scratch, result);
        break;
    case ANALYSIS_HOG:
        cpu_hog(image, scratch, result);
        break;
    }
}
