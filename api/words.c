#include "api/words.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

enum { MAX_QUOTED_BYTES = 48, MAX_GUESSED_BYTES = 24 };

void phrase_add(Phrase *phrase, const char *format, ...)
{
    size_t used = strlen(phrase->text);
    va_list args;
    va_start(args, format);
    // NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): a false alarm when several files are checked
    vsnprintf(phrase->text + used, sizeof phrase->text - used, format, args);
    va_end(args);
}

Bytes word_of(const char *text)
{
    return (Bytes){(const uint8_t *)text, strlen(text)};
}

Bytes word_trim(Bytes word)
{
    while (word.size && isspace(word.data[0]))
        word = (Bytes){word.data + 1, word.size - 1};
    while (word.size && isspace(word.data[word.size - 1]))
        word.size--;
    return word;
}

bool word_cut(Bytes *rest, char separator, Bytes *head)
{
    const uint8_t *found = rest->size ? memchr(rest->data, separator, rest->size) : NULL;
    *head = (Bytes){rest->data, found ? (size_t)(found - rest->data) : rest->size};
    *rest = found ? (Bytes){found + 1, rest->size - head->size - 1} : word_of("");
    return found;
}

bool word_equals(Bytes one, Bytes other)
{
    return one.size == other.size && (!one.size || !memcmp(one.data, other.data, one.size));
}

static bool same_letters(Bytes word, const char *name)
{
    return strlen(name) == word.size && !strncasecmp((const char *)word.data, name, word.size);
}

bool word_is(Bytes word, const char *name)
{
    static const struct {
        const char *ours, *theirs;
    } spellings[] = {
        {"gray", "grey"},         {"color", "colour"},        {"center", "centre"},       {"jpeg", "jpg"},
        {"equalize", "equalise"}, {"normalize", "normalise"}, {"posterize", "posterise"}, {"tiff", "tif"}};
    if (!word.size || tolower(word.data[0]) != name[0]) /* No other spelling changes the first letter. */
        return false;
    for (size_t i = 0; i < sizeof spellings / sizeof *spellings; i++)
        if (same_letters(word, spellings[i].theirs))
            return !strcmp(name, spellings[i].ours);
    return same_letters(word, name);
}

Phrase word_quote(Bytes word)
{
    size_t shown = word.size < MAX_QUOTED_BYTES ? word.size : MAX_QUOTED_BYTES;
    while (shown && shown < word.size && (word.data[shown] & 0xc0) == 0x80) /* inside a UTF-8 character */
        shown--;
    Phrase quoted = {"\""};
    for (size_t i = 0; i < shown; i++)
        phrase_add(&quoted, iscntrl(word.data[i]) ? "%%%02X" : "%c", word.data[i]);
    phrase_add(&quoted, "%s\"", shown < word.size ? "..." : "");
    return quoted;
}

/* Insertions, deletions, changes and swaps of neighbours. Both sizes are at most MAX_GUESSED_BYTES. */
static int edit_distance(Bytes word, Bytes name)
{
    int cost[MAX_GUESSED_BYTES + 1][MAX_GUESSED_BYTES + 1] = {{0}};
    for (int i = 0; i <= (int)word.size; i++)
        for (int j = 0; j <= (int)name.size; j++) {
            if (!i || !j) {
                cost[i][j] = i + j;
                continue;
            }
            int letter = tolower(word.data[i - 1]);
            int best = min_i32(cost[i - 1][j], cost[i][j - 1]) + 1;
            best = min_i32(best, cost[i - 1][j - 1] + (letter != name.data[j - 1]));
            if (i > 1 && j > 1 && letter == name.data[j - 2] && tolower(word.data[i - 2]) == name.data[j - 1])
                best = min_i32(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    return cost[word.size][name.size];
}

void guess_consider(Guess *guess, const char *name)
{
    Bytes word = guess->word, known = word_of(name);
    if (!word.size || word.size > MAX_GUESSED_BYTES || known.size > MAX_GUESSED_BYTES)
        return;
    int distance = edit_distance(word, known);
    int shorter = min_i32((int)word.size, (int)known.size);
    /* Either may abbreviate the other: greyscale for gray, width for w, thresh for threshold. */
    bool abbreviates =
        word_is((Bytes){word.data, shorter}, name) || !strncasecmp((const char *)word.data, name, shorter);
    bool is_close = abbreviates || distance <= shorter / 3 + (shorter == 5);
    if (is_close && (!guess->nearest || distance < guess->distance))
        *guess = (Guess){word, name, distance};
}

Phrase guess_phrase(const Guess *guess)
{
    Phrase phrase = {""};
    if (guess->nearest)
        phrase_add(&phrase, " (did you mean %s?)", guess->nearest);
    return phrase;
}
