/* The playground's files, compiled into the binary. Their addresses mirror clients/, so that the modules
 * import each other by the same paths on disk and in the browser. */
#ifndef SERVER_HTTP_PLAYGROUND_H
#define SERVER_HTTP_PLAYGROUND_H

typedef struct {
    const char *text; /* NULL if there is no such file */
    const char *content_type;
} PlaygroundFile;

/* The Content-Security-Policy header that goes with each file. */
extern const char playground_policy[];

PlaygroundFile playground_find(const char *path);

#endif
