#include "api/value.h"

#include <ctype.h>
#include <glib.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Decimal only: strtod() alone would also take "nan", "inf" and hexadecimal. */
static bool parse_real(const Param *param, Bytes text, double *number)
{
    char digits[64], *end;
    if (!text.size || text.size >= sizeof digits)
        return false;
    memcpy(digits, text.data, text.size);
    digits[text.size] = 0;
    if (strspn(digits, "0123456789+-.eE") != text.size)
        return false;
    *number = strtod(digits, &end);
    return !*end && *number >= param->min && *number <= param->max;
}

static bool parse_whole(const Param *param, Bytes text, double *number)
{
    return parse_real(param, text, number) && *number == floor(*number);
}

static int find_choice(const Param *param, Bytes text)
{
    for (int i = 0; param->choices && param->choices[i]; i++)
        if (word_is(text, param->choices[i]))
            return i;
    return -1;
}

static bool parse_side(const Param *param, Bytes text, int *side)
{
    double number = 0;
    text = word_trim(text);
    if (text.size && !parse_whole(param, text, &number))
        return false;
    *side = (int)number;
    return true;
}

static bool parse_size(const Param *param, Bytes text, Value *value)
{
    Bytes width;
    char cross = text.size && memchr(text.data, 'X', text.size) ? 'X' : 'x';
    return word_cut(&text, cross, &width) && width.size + text.size &&
           parse_side(param, width, &value->width) && parse_side(param, text, &value->height);
}

static bool parse_range(const Param *param, Bytes text, Value *value)
{
    Bytes low;
    return word_cut(&text, ',', &low) && parse_real(param, word_trim(low), &value->number) &&
           parse_real(param, word_trim(text), &value->high) && value->number != value->high;
}

static bool parse_layout(const Param *param, Bytes text, Value *value)
{
    Bytes size;
    if (!word_cut(&text, ',', &size) || !parse_size(param, size, value))
        return false;
    value->choice = find_choice(param, word_trim(text));
    return value->width && value->height && value->choice >= 0;
}

static bool parse_tuple(const Param *param, Bytes text, Value *value)
{
    if (text.size > 1 && text.data[0] == '[' && text.data[text.size - 1] == ']') /* as JSON has it */
        text = (Bytes){text.data + 1, text.size - 2};
    for (bool more = true; more;) {
        Bytes item;
        more = word_cut(&text, ',', &item);
        if (value->list_count == 4 || !parse_real(param, word_trim(item), &value->tuple[value->list_count++]))
            return false;
    }
    return true;
}

static bool parse_color(Bytes text, uint8_t color[4])
{
    if (text.size && text.data[0] == '#')
        text = (Bytes){text.data + 1, text.size - 1};
    if (text.size != 3 && text.size != 4 && text.size != 6 && text.size != 8)
        return false;
    size_t digits = text.size > 4 ? 2 : 1;
    color[3] = 255;
    for (size_t i = 0; i < text.size; i += digits) {
        int high = g_ascii_xdigit_value((char)text.data[i]),
            low = g_ascii_xdigit_value((char)text.data[i + digits - 1]);
        if (high < 0 || low < 0)
            return false;
        color[i / digits] = (uint8_t)(high * 16 + low);
    }
    return true;
}

static bool is_part_name(Bytes text)
{
    return text.size && text.size <= VALUE_MAX_PART_NAME && !memchr(text.data, 0, text.size);
}

static bool is_new_name(Bytes text)
{
    for (size_t i = 0; i < text.size; i++)
        if (!isalpha(text.data[i]) && !(i && (isdigit(text.data[i]) || text.data[i] == '_')))
            return false;
    return is_part_name(text);
}

/* A zero byte is not valid here. */
static bool is_text(const Param *param, Bytes text)
{
    const char *letters = (const char *)text.data;
    return !text.size || (g_utf8_validate_len(letters, text.size, NULL) &&
                          g_utf8_strlen(letters, (gssize)text.size) <= param->max);
}

bool value_parse(const Param *param, Bytes text, Value *value)
{
    value->given = true;
    value->choice = find_choice(param, text);
    switch (param->type) {
    case PARAM_INT:
        return value->choice >= 0 || parse_whole(param, text, &value->number);
    case PARAM_ODD:
        return parse_whole(param, text, &value->number) && (long)value->number % 2;
    case PARAM_REAL:
    case PARAM_LIST:
        return value->choice >= 0 || parse_real(param, text, &value->number);
    case PARAM_CHOICE:
        return value->choice >= 0;
    case PARAM_SIZE:
        return parse_size(param, text, value);
    case PARAM_COLOR:
        return parse_color(text, value->color);
    case PARAM_PART:
        return is_part_name(text);
    case PARAM_NAME:
        return is_new_name(text);
    case PARAM_TEXT:
        return is_text(param, text);
    case PARAM_RANGE:
        return value->choice >= 0 || parse_range(param, text, value);
    case PARAM_LAYOUT:
        return parse_layout(param, text, value);
    case PARAM_TUPLE:
        return parse_tuple(param, text, value);
    case PARAM_FORMULAS:
        return true; /* Their own parser judges them. */
    }
    return false;
}

const ValueType value_types[] = {
    [PARAM_INT] = {"int", "a whole number", true},
    [PARAM_ODD] = {"odd", "an odd whole number", true},
    [PARAM_REAL] = {"real", "a number", true},
    [PARAM_CHOICE] = {"choice", ""},
    [PARAM_SIZE] = {"size", "WxH (such as 640x480, 640x or x480) with sides", true},
    [PARAM_COLOR] = {"color", "3, 4, 6 or 8 hex digits, such as fff or ff8800"},
    [PARAM_LIST] = {"list", "a list of numbers", true},
    [PARAM_PART] = {"part", "the name of an image or form part, at most " G_STRINGIFY(
                                VALUE_MAX_PART_NAME) " bytes long"},
    [PARAM_NAME] = {"name", "a letter and then letters, digits or _, at most " G_STRINGIFY(
                                VALUE_MAX_PART_NAME) " in all"},
    [PARAM_TEXT] = {"text", "UTF-8 text"},
    [PARAM_RANGE] = {"range", "two different numbers", true},
    [PARAM_LAYOUT] = {"layout", "WxH,TYPE", true},
    [PARAM_TUPLE] = {"tuple", "one to four numbers", true},
    [PARAM_FORMULAS] = {"formulas", "one to four formulas"},
};

Phrase value_allowed(const Param *param)
{
    Phrase phrase = {""};
    phrase_add(&phrase, "%s", value_types[param->type].words);
    if (param->type == PARAM_TEXT)
        phrase_add(&phrase, " of at most %.10g characters", param->max);
    else if (param->type == PARAM_RANGE)
        phrase_add(&phrase, " (such as %s)", param->example);
    else if (param->type == PARAM_LAYOUT)
        phrase_add(&phrase, " (such as %s) with sides up to %.10g and one of the types", param->example,
                   param->max);
    else if (value_types[param->type].has_range)
        phrase_add(&phrase, " from %.10g to %.10g", param->min, param->max);
    for (const char *const *choice = param->choices; choice && *choice; choice++)
        phrase_add(&phrase, "%s%s", !phrase.text[0] ? "" : choice[1] ? ", " : " or ", *choice);
    return phrase;
}

Status value_refuse(const Param *param, Bytes text, Status status, Error *err)
{
    Guess guess = {text};
    for (int i = 0; param->choices && param->choices[i]; i++)
        guess_consider(&guess, param->choices[i]);
    return error_set(err, status, "%s must be %s, not %s%s", param->name, value_allowed(param).text,
                     word_quote(text).text, guess_phrase(&guess).text);
}

const Param *params_find(const Param *params, Bytes name)
{
    for (const Param *param = params; param && param->name; param++)
        if (word_is(name, param->name))
            return param;
    return NULL;
}

Phrase params_names(const Param *params)
{
    Phrase phrase = {""};
    for (const Param *param = params; param && param->name; param++)
        phrase_add(&phrase, "%s%s", param == params ? "" : param[1].name ? ", " : " and ", param->name);
    return phrase;
}

Guess params_guess(const Param *params, Bytes name)
{
    Guess guess = {name};
    for (const Param *param = params; param && param->name; param++)
        guess_consider(&guess, param->name);
    return guess;
}
