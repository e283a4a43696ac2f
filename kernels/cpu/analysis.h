#ifndef KERNELS_CPU_ANALYSIS_H
#define KERNELS_CPU_ANALYSIS_H

#include "kernels/analysis.h"

/* `scratch` and `result` are 16-byte aligned and dirty. */
void cpu_analyse(const Analysis *analysis, const Image *image, uint8_t *scratch, uint8_t *result);

void cpu_stats(const Image *image, uint8_t *scratch, uint8_t *result);
void cpu_blobs(const Analysis *analysis, const Image *image, uint8_t *scratch, uint8_t *result);
void cpu_hog(const Image *image, uint8_t *scratch, uint8_t *result);

#endif
