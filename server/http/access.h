/* Who may call: the bearer token, the public sources, and the origins that browsers are told are allowed. */
#ifndef SERVER_HTTP_ACCESS_H
#define SERVER_HTTP_ACCESS_H

#include "server/process/config.h"

#define GRANT_NEVER_EXPIRES INT64_MAX

/* What a request was let in by, as far as caches must know. */
typedef struct {
    bool is_public;  /* its address alone gives anyone the answer, for good */
    int64_t expires; /* in Unix seconds */
} Grant;

/* Once the tokens and presets are loaded: refuses flags that would open more than they name. */
Status access_check_flags(const Config *config, Error *err);

bool access_is_public(const Config *config, Bytes source, Bytes preset);

/* The headers' values may be NULL. */
Status access_check_token(const char *authorization, Error *err);

/* The value for Access-Control-Allow-Origin, which is the configuration's own text; NULL if none. */
const char *access_allowed_origin(const Config *config, const char *origin);

#endif
