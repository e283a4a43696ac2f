/* One request's reading of a stored file. Only the connection's thread touches it. */
#ifndef SERVER_INTAKE_FETCH_H
#define SERVER_INTAKE_FETCH_H

#include "kernels/core/cancel.h"
#include "server/intake/upload.h"

enum { FETCH_MAX_KEY_BYTES = 1024 /* S3's limit */, FETCH_VALIDATOR_BYTES = 256 };

typedef struct {
    const struct Store *store;
    char key[FETCH_MAX_KEY_BYTES + 1];
    int64_t deadline_ns;
    Cancel cancel;

    char validator[FETCH_VALIDATOR_BYTES]; /* changes whenever the file does; empty if the store has none */
    double ms;
    char cause[sizeof((Error *)0)->detail]; /* of a failure, for the log alone: it may name an address */
} Fetch;

/* The same for a missing source, a missing key and a file that may not be served. */
static inline Status fetch_refuse_as_missing(Error *err)
{
    return error_set(err, STATUS_NOT_FOUND, "no file is stored under that source and key");
}

#endif
