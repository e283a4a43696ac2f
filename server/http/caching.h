/* The headers that let browsers and caches keep an answer made from a stored file. */
#ifndef SERVER_HTTP_CACHING_H
#define SERVER_HTTP_CACHING_H

#include "api/request.h"
#include "server/http/access.h"
#include "server/intake/fetch.h"

#include <gnutls/crypto.h>

enum { CACHING_TAG_BYTES = 40, CACHING_CONTROL_BYTES = 40, CACHING_DISPOSITION_BYTES = 1200 };

/* Starts zeroed. */
typedef struct {
    Grant grant;
    gnutls_hash_hd_t recipe;     /* of all that decides the answer but the file */
    char tag[CACHING_TAG_BYTES]; /* the ETag; empty until it is known */
} Caching;

/* caching_release() must follow. */
Status caching_begin(Caching *caching, Grant grant, Error *err);
void caching_release(Caching *caching);

/* Makes the tag depend on this. Does nothing unless caching has begun, as it never does for an upload. */
void caching_add(Caching *caching, Bytes ingredient);

/* Likewise for the route and for each asset that the request names, as it is now. */
void caching_add_request(Caching *caching, const Request *request);

/* Sets the tag from the fetch's validator, or without one from `file`. */
Status caching_set_tag(Caching *caching, const Fetch *fetch, Bytes file, Error *err);

void caching_control(const Caching *caching, int max_age_seconds, char header[CACHING_CONTROL_BYTES]);

/* Content-Disposition: the last part of the key, with `ending` in place of its own. */
void caching_disposition(const char *key, const char *ending, char header[CACHING_DISPOSITION_BYTES]);

#endif
