#include "api/text.h"

#include <stdarg.h>
#include <stdio.h>

void text_add(Text *text, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    // NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): a false alarm when several files are checked
    text->size += vsnprintf(text->data + text->size, text->capacity - text->size, format, args);
    va_end(args);
    if (text->size >= text->capacity)
        text->size = text->capacity - 1;
}

void text_separate(Text *text)
{
    if (text->data[text->size - 1] != '[')
        text_add(text, ",");
}

void text_add_warnings(Text *text, unsigned warnings)
{
    /* In the order of their bits. */
    static const char *const codes[] = {"frames_dropped", "depth_reduced",  "tone_mapped",
                                        "repaired",       "clipped",        "bands_dropped",
                                        "not_deskewed",   "glyphs_missing", NULL};
    text_add(text, "[");
    for (int bit = 0; codes[bit]; bit++) {
        if (warnings >> bit & 1) {
            text_separate(text);
            text_add(text, "\"%s\"", codes[bit]);
        }
    }
    text_add(text, "]");
}
