/* The playground's files, compiled into the binary. */
#ifndef API_PLAYGROUND_H
#define API_PLAYGROUND_H

#include <stddef.h>

typedef struct {
    const char *path, *content_type;
    const char *start, *end;
} PlaygroundFile;

/* The Content-Security-Policy header that goes with each file. */
extern const char playground_policy[];

/* NULL if nothing is served at `path`. */
const PlaygroundFile *playground_find(const char *path);

#endif
