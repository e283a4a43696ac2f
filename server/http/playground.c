#include "server/http/playground.h"

#include <string.h>

/* Each file's address and then its text, both ended by a NUL. clients/clients.mk lists the files. */
__asm__(".pushsection .rodata\n"
        "playground_files:\n"
        ".irp file," PLAYGROUND_FILES "\n"
        ".asciz \"/\\file\"\n"
        ".incbin \"clients/\\file\"\n"
        ".byte 0\n"
        ".endr\n"
        ".byte 0\n"
        ".popsection");
extern const char playground_files[];

/* blob: is for the pictures, which never have an address on the server. */
const char playground_policy[] = "default-src 'none'; script-src 'self'; style-src 'self'; "
                                 "img-src 'self' blob:; connect-src 'self'; base-uri 'none'; "
                                 "form-action 'none'; frame-ancestors 'none'";

static const char *content_type_of(const char *path)
{
    static const char *const types[][2] = {
        {".html", "text/html; charset=utf-8"}, {".svg", "image/svg+xml"}, {".css", "text/css"}};
    for (size_t i = 0; i < sizeof types / sizeof *types; i++)
        if (strstr(path, types[i][0]))
            return types[i][1];
    return "text/javascript; charset=utf-8";
}

PlaygroundFile playground_find(const char *path)
{
    path = strcmp(path, "/") ? path : "/playground/index.html";
    for (const char *name = playground_files, *text; *name; name = text + strlen(text) + 1) {
        text = name + strlen(name) + 1;
        if (!strcmp(name, path))
            return (PlaygroundFile){text, content_type_of(path)};
    }
    return (PlaygroundFile){0};
}
