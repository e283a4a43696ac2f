#include "server/http/headers.h"

#include "api/words.h"

#include <stdlib.h>
#include <string.h>

#define ALPHANUMERICS "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

/* Takes the text up to the next separator that is not in a quoted string (RFC 9110, 5.6.4), trimmed. */
static Bytes take_item(Bytes *rest, uint8_t separator)
{
    size_t end = 0;
    for (bool is_quoted = false; end < rest->size && (is_quoted || rest->data[end] != separator); end++) {
        is_quoted ^= rest->data[end] == '"';
        end += is_quoted && rest->data[end] == '\\' && end + 1 < rest->size;
    }
    Bytes item = {rest->data, end};
    end += end < rest->size;
    *rest = (Bytes){rest->data + end, rest->size - end};
    return word_trim(item);
}

typedef struct {
    int hosts, lengths, coding_lines;
    size_t length;
    const char *coding;
    Error *err;
} FramingScan;

static Status scan_length(FramingScan *scan, const char *value)
{
    size_t digits = strspn(value, "0123456789"), length = strtoull(value, NULL, 10);
    if (!digits || digits != word_trim(word_of(value)).size || (scan->lengths++ && length != scan->length))
        return error_set(scan->err, STATUS_BAD_REQUEST,
                         "the request's Content-Length is not one number; send that header once");
    scan->length = length;
    return STATUS_OK;
}

static Status scan_codings(FramingScan *scan, const char *value)
{
    scan->coding = value;
    scan->coding_lines++;
    for (Bytes rest = word_of(value); rest.size;) {
        Bytes coding = take_item(&rest, ',');
        if (coding.size && !word_is(coding, "chunked"))
            return error_set(scan->err, STATUS_UNKNOWN_CODING,
                             "the transfer coding %s is not supported; send the body plain or chunked",
                             word_quote(coding).text);
    }
    return STATUS_OK;
}

static Status scan_host(FramingScan *scan, const char *value)
{
    if (scan->hosts++ || strspn(value, ALPHANUMERICS "-._~!$&'()*+,;=%:[]") != word_trim(word_of(value)).size)
        return error_set(scan->err, STATUS_BAD_REQUEST,
                         "the request's Host is not one name; send that header once, as HOST or HOST:PORT");
    return STATUS_OK;
}

static Status scan_header(FramingScan *scan, const char *name, const char *value)
{
    if (!*name || name[strspn(name, ALPHANUMERICS "!#$%&'*+-.^_`|~")])
        return error_set(scan->err, STATUS_BAD_REQUEST,
                         "%s is no name for a header; it may have no white space, even before its colon",
                         word_quote(word_of(name)).text);
    if (!strcasecmp(name, "Content-Length"))
        return scan_length(scan, value);
    if (!strcasecmp(name, "Transfer-Encoding"))
        return scan_codings(scan, value);
    return strcasecmp(name, "Host") ? STATUS_OK : scan_host(scan, value);
}

static enum MHD_Result on_framing_header(void *scan, enum MHD_ValueKind kind, const char *name,
                                         const char *value)
{
    (void)kind;
    return scan_header(scan, name, value ? value : "") ? MHD_NO : MHD_YES;
}

Status headers_read_framing(struct MHD_Connection *request, const char *version, Framing *framing, Error *err)
{
    FramingScan scan = {.err = err};
    bool is_http_1_0 = !strcmp(version, MHD_HTTP_VERSION_1_0);
    *framing = (Framing){.must_close = true};
    err->status = STATUS_OK;
    MHD_get_connection_values(request, MHD_HEADER_KIND, on_framing_header, &scan);
    if (err->status)
        return err->status;
    if (!scan.hosts && !is_http_1_0)
        return error_set(err, STATUS_BAD_REQUEST,
                         "the request has no Host header; only HTTP/1.0 may leave it out");
    /* libmicrohttpd takes only the bare word for chunks, and would read any other body up to the close. */
    if (scan.coding && (is_http_1_0 || scan.coding_lines > 1 || strcasecmp(scan.coding, "chunked") != 0))
        return error_set(
            err, STATUS_BAD_REQUEST,
            "the end of the body is unclear; send 'Transfer-Encoding: chunked' once, with HTTP/1.1");
    *framing = (Framing){scan.coding ? 0 : scan.length, scan.coding != NULL, scan.coding && scan.lengths};
    return STATUS_OK;
}

/* A header's list may be spread over several lines (RFC 9110, 5.3). */
typedef struct {
    const char *header;
    bool (*matches)(Bytes item, const char *wanted);
    const char *wanted;
    bool is_found;
} ListSearch;

static enum MHD_Result on_list_header(void *context, enum MHD_ValueKind kind, const char *name,
                                      const char *value)
{
    (void)kind;
    ListSearch *search = context;
    if (value && !strcasecmp(name, search->header))
        for (Bytes rest = word_of(value); rest.size && !search->is_found;)
            search->is_found = search->matches(take_item(&rest, ','), search->wanted);
    return search->is_found ? MHD_NO : MHD_YES;
}

static bool list_has(struct MHD_Connection *request, ListSearch search)
{
    MHD_get_connection_values(request, MHD_HEADER_KIND, on_list_header, &search);
    return search.is_found;
}

static bool is_zero(Bytes number)
{
    for (size_t i = 0; i < number.size; i++)
        if (number.data[i] != '0' && number.data[i] != '.')
            return false;
    return number.size > 0;
}

static bool accepts(Bytes range, const char *type)
{
    if (!word_is(take_item(&range, ';'), type))
        return false;
    while (range.size) {
        Bytes parameter = take_item(&range, ';');
        if (word_is(take_item(&parameter, '='), "q"))
            return !is_zero(word_trim(parameter));
    }
    return true;
}

bool headers_accept(struct MHD_Connection *request, const char *type)
{
    return list_has(request, (ListSearch){"Accept", accepts, type});
}

/* The weak comparison of RFC 9110, 8.8.3.2. */
static bool is_tag(Bytes item, const char *tag)
{
    return word_equals(item, word_of("*")) || word_equals(item, word_of(tag)) ||
           word_equals(item, word_of(tag + strlen("W/")));
}

bool headers_match_tag(struct MHD_Connection *request, const char *tag)
{
    return list_has(request, (ListSearch){"If-None-Match", is_tag, tag});
}
