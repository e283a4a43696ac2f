/* Reading a file beneath an http://, https:// or s3:// prefix, on the caller's thread. Thread-safe. */
#ifndef SERVER_INTAKE_ORIGIN_H
#define SERVER_INTAKE_ORIGIN_H

#include "server/intake/fetch.h"

typedef struct Origin Origin;

/* Connects to nothing yet. No error quotes `prefix`, which may hold a password. A fetch is refused as busy
 * beyond the origin's share of the server's `max_connections`, or of the memory for uploads. */
Status origin_create(const char *prefix, int max_connections, Origin **origin, Error *err);
void origin_destroy(Origin *origin);

/* Without a `body` it asks only for the validator, and leaves that empty if the origin will not say. */
Status origin_fetch(Origin *origin, Fetch *fetch, Upload *body, Error *err);

#endif
