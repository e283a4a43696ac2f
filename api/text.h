/* Writing a header or a small document into room that is known to suffice. */
#ifndef API_TEXT_H
#define API_TEXT_H

#include <stddef.h>

typedef struct {
    char *data;
    size_t capacity, size;
} Text;

/* Keeps the text terminated, cutting off what does not fit. */
__attribute__((format(printf, 2, 3))) void text_add(Text *text, const char *format, ...);

/* A comma, unless a JSON list has only just been opened. */
void text_separate(Text *text);

/* Their codes as a JSON list. With its member's name, it takes at most this much. */
enum { TEXT_WARNINGS_BYTES = 160 };
void text_add_warnings(Text *text, unsigned warnings);

#endif
