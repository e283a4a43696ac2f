#include "api/base64url.h"

#include <string.h>

bool base64url_decode(Bytes text, uint8_t *out, size_t capacity, size_t *size)
{
    static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
    for (int i = 0; i < 2 && text.size && text.data[text.size - 1] == '='; i++)
        text.size--;
    if (text.size % 4 == 1 || text.size * 3 / 4 > capacity)
        return false;
    *size = 0;
    for (size_t i = 0, bits = 0, count = 0; i < text.size; i++) {
        const char *digit = memchr(alphabet, text.data[i], sizeof alphabet - 1);
        if (!digit)
            return false;
        bits = bits << 6 | (digit - alphabet);
        if ((count += 6) >= 8)
            out[(*size)++] = (uint8_t)(bits >> (count -= 8));
    }
    return true;
}
