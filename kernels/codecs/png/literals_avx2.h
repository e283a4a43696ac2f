/* Faster loops over a segment's literals, with the results of those in tokenise.c and deflate.c. */
#ifndef KERNELS_CODECS_PNG_LITERALS_AVX2_H
#define KERNELS_CODECS_PNG_LITERALS_AVX2_H

#include "kernels/codecs/png/bit_writer.h"
#include "kernels/codecs/png/segment.h"

#ifdef __x86_64__
/* Whether this processor can run them. */
bool png_has_avx2(void);

/* Adds to `counts`, which has a place for every byte. */
void png_count_literals_avx2(const uint8_t *bytes, const Tokens *tokens, int pieces, uint32_t *counts);

/* Whether png_emit_avx2() is the faster way to write a segment with these counts of literals. */
bool png_emit_avx2_suits(const uint32_t *counts, int pieces);

/* Returns the writer, advanced. Passing it by value lets both sides keep it in registers. */
BitWriter png_emit_avx2(BitWriter writer, const uint32_t *codes, const uint8_t *bytes, const Segment *segment,
                        int pieces);
#endif

#endif
