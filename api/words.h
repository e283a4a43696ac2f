/* Words from a client: cutting them up, matching them to names and quoting them in errors. */
#ifndef API_WORDS_H
#define API_WORDS_H

#include "kernels/core/image.h"

/* A piece of an error message, by value so that it can be built inside an argument list. */
typedef struct {
    char text[256];
} Phrase;

/* Appends, cutting off what does not fit. */
__attribute__((format(printf, 2, 3))) void phrase_add(Phrase *phrase, const char *format, ...);

Bytes word_of(const char *text);
Bytes word_trim(Bytes word);

/* Moves what precedes the first `separator` from `rest` to `head`, and drops the separator.
 * Without one it moves everything and returns false. */
bool word_cut(Bytes *rest, char separator, Bytes *head);

bool word_equals(Bytes one, Bytes other);

/* Ignores letter case, and knows other spellings such as grey and jpg. */
bool word_is(Bytes word, const char *name);

/* In double quotes, shortened if long, with control bytes percent-encoded. */
Phrase word_quote(Bytes word);

/* The search for the name that a misspelt word was meant to be. Start with only `word` set. */
typedef struct {
    Bytes word;
    const char *nearest; /* NULL while no name is close */
    int distance;
} Guess;

void guess_consider(Guess *guess, const char *name);

/* " (did you mean NAME?)", or nothing. */
Phrase guess_phrase(const Guess *guess);

#endif
