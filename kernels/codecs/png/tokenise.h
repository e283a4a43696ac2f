#ifndef KERNELS_CODECS_PNG_TOKENISE_H
#define KERNELS_CODECS_PNG_TOKENISE_H

#include "kernels/codecs/png/repeats.h"
#include "kernels/codecs/png/segment.h"

/* `words` is segment `index` of the stream, after the rest of its group. Pads its last piece with zeros. */
void cpu_png_tokenise(uint32_t *words, PngRows rows, int index, Segment *segment);

#endif
