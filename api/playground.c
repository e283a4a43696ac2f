/* The playground's files, compiled into the binary. Their addresses mirror clients/, so that the
 * modules import each other by the same paths on disk and in the browser. */
#include "api/playground.h"

#include <string.h>

#define JAVASCRIPT "text/javascript; charset=utf-8"
#define MODULE(X, name) X(name, "/playground/" #name ".js", "playground/" #name ".js", JAVASCRIPT)
#define STYLE(X, name) X(name##_css, "/playground/" #name ".css", "playground/" #name ".css", "text/css")

/* Symbol, address, file under clients/, content type. */
#define PLAYGROUND_FILES(X)                                                                                  \
    X(index, "/", "playground/index.html", "text/html; charset=utf-8")                                       \
    X(icon, "/playground/icon.svg", "playground/icon.svg", "image/svg+xml")                                  \
    X(client, "/js/filterd.js", "js/filterd.js", JAVASCRIPT)                                                 \
    STYLE(X, details)                                                                                        \
    STYLE(X, editor)                                                                                         \
    STYLE(X, layout)                                                                                         \
    STYLE(X, theme)                                                                                          \
    STYLE(X, viewer)                                                                                         \
    MODULE(X, address)                                                                                       \
    MODULE(X, app)                                                                                           \
    MODULE(X, card)                                                                                          \
    MODULE(X, catalogue)                                                                                     \
    MODULE(X, code)                                                                                          \
    MODULE(X, compare)                                                                                       \
    MODULE(X, controls)                                                                                      \
    MODULE(X, divider)                                                                                       \
    MODULE(X, dom)                                                                                           \
    MODULE(X, download)                                                                                      \
    MODULE(X, files)                                                                                         \
    MODULE(X, gestures)                                                                                      \
    MODULE(X, intake)                                                                                        \
    MODULE(X, latest)                                                                                        \
    MODULE(X, mapping)                                                                                       \
    MODULE(X, measures)                                                                                      \
    MODULE(X, notice)                                                                                        \
    MODULE(X, options)                                                                                       \
    MODULE(X, pipeline)                                                                                      \
    MODULE(X, placement)                                                                                     \
    MODULE(X, probe)                                                                                         \
    MODULE(X, ranges)                                                                                        \
    MODULE(X, refresh)                                                                                       \
    MODULE(X, regions)                                                                                       \
    MODULE(X, sample)                                                                                        \
    MODULE(X, server)                                                                                        \
    MODULE(X, shapes)                                                                                        \
    MODULE(X, snippets)                                                                                      \
    MODULE(X, source)                                                                                        \
    MODULE(X, starting)                                                                                      \
    MODULE(X, state)                                                                                         \
    MODULE(X, steps)                                                                                         \
    MODULE(X, storage)                                                                                       \
    MODULE(X, timing)                                                                                        \
    MODULE(X, token)                                                                                         \
    MODULE(X, toolbar)                                                                                       \
    MODULE(X, values)                                                                                        \
    MODULE(X, viewer)                                                                                        \
    MODULE(X, viewport)

#define EMBED(name, path, file, type)                                                                        \
    __asm__(".pushsection .rodata\n"                                                                         \
            "playground_" #name "_start: .incbin \"clients/" file "\"\n"                                     \
            "playground_" #name "_end: .popsection");                                                        \
    extern const char playground_##name##_start[], playground_##name##_end[];
PLAYGROUND_FILES(EMBED)

#define ENTRY(name, path, file, type) {path, type, playground_##name##_start, playground_##name##_end},
static const PlaygroundFile files[] = {PLAYGROUND_FILES(ENTRY)};

/* blob: is for the pictures, which never have an address on the server. */
const char playground_policy[] = "default-src 'none'; script-src 'self'; style-src 'self'; "
                                 "img-src 'self' blob:; connect-src 'self'; base-uri 'none'; "
                                 "form-action 'none'; frame-ancestors 'none'";

const PlaygroundFile *playground_find(const char *path)
{
    for (size_t i = 0; i < sizeof files / sizeof *files; i++)
        if (strcmp(files[i].path, path) == 0)
            return &files[i];
    return NULL;
}
