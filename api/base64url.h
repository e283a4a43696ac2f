/* RFC 4648's base64url, which carries any text through an address unharmed. */
#ifndef API_BASE64URL_H
#define API_BASE64URL_H

#include "kernels/core/image.h"

/* Padding is optional. False for any other text, and for more than `capacity` bytes. `out` may be `text`. */
bool base64url_decode(Bytes text, uint8_t *out, size_t capacity, size_t *size);

#endif
