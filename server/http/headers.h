/* Reading a request's headers: whether they frame its body in one way only, and what their lists hold. */
#ifndef SERVER_HTTP_HEADERS_H
#define SERVER_HTTP_HEADERS_H

#include "kernels/core/error.h"
#include "kernels/core/image.h"

#include <microhttpd.h>

typedef struct {
    size_t declared_bytes; /* 0 when chunked */
    bool is_chunked;
    bool must_close; /* a proxy may have seen the body end elsewhere, so no further request is read */
} Framing;

/* Applies the rules of RFC 9112 that libmicrohttpd leaves out. A refusal sets `must_close`. */
Status headers_read_framing(struct MHD_Connection *request, const char *version, Framing *framing,
                            Error *err);

/* Whether Accept names this type outright, with a q above 0. `type` is in lower case. */
bool headers_accept(struct MHD_Connection *request, const char *type);

/* Whether If-None-Match lists this weak entity tag, or is a star. */
bool headers_match_tag(struct MHD_Connection *request, const char *tag);

#endif
