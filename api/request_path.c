#include "api/request_path.h"

#include <ctype.h>
#include <string.h>

#include "api/step_reader.h"

#define CURL_HINT                                                                                            \
    "curl -T appends the file name to a URL that ends in a slash, so leave out the trailing slash"

/* As word_cut(), but a separator inside parentheses is none. One that never closes counts for nothing. */
static bool cut_outside(Bytes *rest, uint8_t separator, Bytes *head)
{
    size_t at = 0, depth = 0;
    for (; at < rest->size && (depth || rest->data[at] != separator); at++)
        depth += (rest->data[at] == '(') - (depth && rest->data[at] == ')');
    Bytes skipped = {rest->data, depth ? 0 : at};
    *rest = (Bytes){rest->data + skipped.size, rest->size - skipped.size};
    bool is_cut = word_cut(rest, (char)separator, head);
    *head = (Bytes){skipped.data, skipped.size + head->size};
    return is_cut;
}

static Status read_arguments(StepReader *reader, Bytes arguments, Error *err)
{
    Status status = STATUS_OK;
    for (bool more = true; more && !status;) {
        Bytes argument, head;
        more = cut_outside(&arguments, ',', &argument);
        status = cut_outside(&argument, '=', &head) ? step_add_named(reader, word_trim(head), argument, err)
                                                    : step_add_positional(reader, head, err);
    }
    return status;
}

/* Ends in an extension, which "blurr:0.5" does not. */
static bool looks_like_file(Bytes text)
{
    const uint8_t *dot = text.size ? memrchr(text.data, '.', text.size) : NULL;
    return dot && dot + 1 < text.data + text.size && isalpha(dot[1]);
}

/* Improves on "unknown step" where the text shows how it came about. */
static void explain_unknown(Bytes text, Bytes name, bool is_last, Error *err)
{
    Bytes letters = {name.data, 0};
    while (letters.size < name.size && isalpha(name.data[letters.size]))
        letters.size++;
    const Op *op = step_find_op(letters);
    Error plain = *err;
    if (!text.size)
        error_set(err, STATUS_BAD_PIPELINE, "it is empty; remove the doubled slash");
    else if (is_last && looks_like_file(text))
        error_set(err, STATUS_BAD_PIPELINE, "unknown step %s, which looks like a file name: " CURL_HINT,
                  word_quote(text).text);
    else if (op)
        error_set(err, STATUS_BAD_PIPELINE,
                  "unknown step %s (did you mean %s?); arguments follow a colon and steps a slash, as in "
                  "blur:2/sobel",
                  word_quote(name).text, op->name);
    else if (is_last && name.size == text.size)
        error_set(err, STATUS_BAD_PIPELINE, "%s. If it is your file's name: " CURL_HINT, plain.detail);
}

static Status read_step(Request *request, Bytes text, bool is_last, Error *err)
{
    StepReader reader;
    Bytes name, arguments = text;
    bool has_arguments = word_cut(&arguments, ':', &name);
    name = word_trim(name);
    Status status = step_begin(&reader, request, name, err);
    if (status && !step_find_op(name))
        explain_unknown(text, name, is_last, err);
    if (!status && has_arguments)
        status = read_arguments(&reader, arguments, err);
    return step_end(&reader, status, err);
}

Status request_parse_path(Request *request, Bytes steps, Error *err)
{
    if (steps.size && steps.data[0] == '/')
        steps = (Bytes){steps.data + 1, steps.size - 1};
    if (steps.size && steps.data[steps.size - 1] == '/')
        steps.size--;
    Status status = STATUS_OK;
    for (bool more = steps.size; more && !status;) {
        Bytes text;
        more = cut_outside(&steps, '/', &text);
        status = read_step(request, text, !more, err);
    }
    return status;
}
