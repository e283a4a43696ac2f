#include "kernels/codecs/gif/lzw.h"

#include <string.h>

static void clear_table(Lzw *lzw)
{
    lzw->width = lzw->code_size + 1;
    lzw->next_code = (1 << lzw->code_size) + 2;
    lzw->previous = -1;
}

void lzw_start(Lzw *lzw, int code_size)
{
    lzw->input = (Bytes){0};
    lzw->held = lzw->held_bits = 0;
    lzw->code_size = code_size;
    for (int index = 0; index < 1 << code_size; index++)
        lzw->strings[index] = (LzwString){index, .length = 1, .first = index};
    clear_table(lzw);
}

/* -1 if the input ends first. */
static int take_code(Lzw *lzw)
{
    if (lzw->held_bits < lzw->width) {
        for (; lzw->held_bits <= 56 && lzw->input.size; lzw->held_bits += 8, lzw->input.size--)
            lzw->held |= (uint64_t)*lzw->input.data++ << lzw->held_bits;
        if (lzw->held_bits < lzw->width)
            return -1;
    }
    int code = (int)(lzw->held & ((1u << lzw->width) - 1));
    lzw->held >>= lzw->width;
    lzw->held_bits -= lzw->width;
    return code;
}

/* The previous string, and the first index of this code's, which may be the one being added. */
static void add_string(Lzw *lzw, int code)
{
    LzwString before = lzw->strings[lzw->previous];
    uint64_t index = code == lzw->next_code ? before.first : lzw->strings[code].first;
    int in_tail = before.length % 8;
    lzw->strings[lzw->next_code++] =
        (LzwString){(in_tail ? before.tail : 0) | index << 8 * in_tail,
                    in_tail ? before.words_code : lzw->previous, before.length + 1, before.first};
}

/* Goes from the last word to the first. Returns the length. */
static int put_string(const Lzw *lzw, int code, uint8_t *out)
{
    int length = lzw->strings[code].length;
    for (int at = (length - 1) & ~7; at >= 0; at -= 8, code = lzw->strings[code].words_code)
        memcpy(out + at, &lzw->strings[code].tail, 8);
    return length;
}

LzwStop lzw_decode(Lzw *restrict lzw, uint8_t *restrict out, int *restrict count, int wanted)
{
    for (int clear = 1 << lzw->code_size; *count < wanted;) {
        int code = take_code(lzw);
        if (code < 0 || code == clear + 1)
            return code < 0 ? LZW_NEEDS_INPUT : LZW_ENDED;
        if (code == clear) {
            clear_table(lzw);
            continue;
        }
        if (code > (lzw->previous < 0 ? clear : lzw->next_code))
            return LZW_DAMAGED;
        if (lzw->previous >= 0 && lzw->next_code < LZW_CODES)
            add_string(lzw, code);
        lzw->width += lzw->next_code >= 1 << lzw->width && lzw->width < LZW_MAX_BITS;
        lzw->previous = code;
        *count += put_string(lzw, code, out + *count);
    }
    return LZW_FILLED;
}
