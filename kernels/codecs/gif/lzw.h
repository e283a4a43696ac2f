/* Decodes a GIF frame's codes into palette indices. giflib's own decoder goes a byte at a time, and would
 * be most of the host's work on an animation. */
#ifndef KERNELS_CODECS_GIF_LZW_H
#define KERNELS_CODECS_GIF_LZW_H

#include "kernels/core/image.h"

enum { LZW_MAX_BITS = 12, LZW_CODES = 1 << LZW_MAX_BITS };

/* A call may write this far past what it is asked for: the longest string, in whole words. */
enum { LZW_SPARE_BYTES = LZW_CODES + 8 };

/* What a code stands for: whole words of indices, which are another code's, and then up to eight more. */
typedef struct {
    uint64_t tail; /* the first one lowest */
    uint16_t words_code, length;
    uint8_t first;
} LzwString;

typedef struct {
    Bytes input; /* the caller gives more when it has been used up */
    uint64_t held;
    int held_bits, code_size;
    int width, next_code;
    int previous; /* -1 after a clear code */
    LzwString strings[LZW_CODES];
} Lzw;

typedef enum { LZW_FILLED, LZW_NEEDS_INPUT, LZW_ENDED, LZW_DAMAGED } LzwStop;

/* `code_size` is at most 8. */
void lzw_start(Lzw *lzw, int code_size);

/* Adds to the `count` indices at `out` until there are at least `wanted`. */
LzwStop lzw_decode(Lzw *lzw, uint8_t *out, int *count, int wanted);

#endif
