#include "server/http/multipart.h"

#include <string.h>

enum { MAX_BOUNDARY_BYTES = 200, MAX_HEADER_BYTES = 16 << 10 };

static Bytes bytes_of(const char *text)
{
    return (Bytes){(const uint8_t *)text, strlen(text)};
}

static Bytes skip(Bytes text, size_t count)
{
    return (Bytes){text.data + count, text.size - count};
}

static bool starts_with(Bytes text, const char *prefix)
{
    size_t length = strlen(prefix);
    return text.size >= length && !strncasecmp((const char *)text.data, prefix, length);
}

static Bytes trim(Bytes text)
{
    while (starts_with(text, " ") || starts_with(text, "\t"))
        text = skip(text, 1);
    while (text.size && text.data[text.size - 1] <= ' ')
        text.size--;
    return text;
}

/* Takes the text before `separator`, and the separator, off the front of `rest`. */
static Bytes take_until(Bytes *rest, char separator)
{
    const uint8_t *end = memchr(rest->data, separator, rest->size);
    Bytes taken = {rest->data, end ? (size_t)(end - rest->data) : rest->size};
    *rest = skip(*rest, taken.size + (end != NULL));
    return taken;
}

/* The value in a header such as `form-data; name="a;b"`; its data is NULL if there is none. */
static Bytes parameter(Bytes header, const char *name)
{
    take_until(&header, ';');
    while (header.size) {
        Bytes key = trim(take_until(&header, '=')), value;
        header = trim(header);
        if (starts_with(header, "\"")) {
            header = skip(header, 1);
            value = take_until(&header, '"');
            take_until(&header, ';');
        } else {
            value = trim(take_until(&header, ';'));
        }
        if (key.size == strlen(name) && starts_with(key, name))
            return value;
    }
    return (Bytes){0};
}

bool multipart_is_declared(const char *content_type)
{
    return content_type && starts_with(bytes_of(content_type), "multipart/form-data");
}

/* Clients that set the content type by hand leave the boundary out; it is then the body's first line. */
static Bytes find_boundary(const char *content_type, Bytes body)
{
    Bytes boundary = parameter(bytes_of(content_type), "boundary");
    if (boundary.size || !starts_with(body, "--"))
        return boundary;
    return trim(skip(take_until(&body, '\n'), 2));
}

bool multipart_is_form(const char *content_type, Bytes body)
{
    return multipart_is_declared(content_type) && find_boundary(content_type, body).size;
}

/* Whether a boundary ends where `rest` starts, and is not just the beginning of a longer line. */
static bool ends_boundary(Bytes rest)
{
    while (starts_with(rest, " ") || starts_with(rest, "\t"))
        rest = skip(rest, 1);
    return starts_with(rest, "--") || starts_with(rest, "\r\n") || starts_with(rest, "\n");
}

/* Takes the text before the next delimiter, and the delimiter, off the front of `rest`. */
static bool take_section(Bytes *rest, Bytes delimiter, Bytes *section)
{
    for (Bytes from = *rest;;) {
        const uint8_t *found = memmem(from.data, from.size, delimiter.data, delimiter.size);
        if (!found)
            return false;
        from = skip(from, found - from.data + delimiter.size);
        if (ends_boundary(from)) {
            *section = (Bytes){rest->data, found - rest->data};
            *rest = from;
            return true;
        }
    }
}

/* `section` starts with the rest of its boundary's line. */
static Status parse_part(Bytes section, FormPart *part, Error *err)
{
    *part = (FormPart){.name = bytes_of("")};
    const uint8_t *start = section.data;
    take_until(&section, '\n');
    for (Bytes line; (line = trim(take_until(&section, '\n'))).size;) {
        if (section.data - start > MAX_HEADER_BYTES)
            return error_set(err, STATUS_BAD_REQUEST,
                             "a form part has over %d bytes of headers; an empty line must end them",
                             MAX_HEADER_BYTES);
        if (starts_with(line, "content-disposition:")) {
            Bytes name = parameter(line, "name");
            part->name = name.data ? name : part->name;
            part->is_file |= parameter(line, "filename").data || parameter(line, "filename*").data;
        } else if (starts_with(line, "content-type:")) {
            take_until(&line, ':');
            part->is_file |=
                starts_with(trim(line), "image/") || starts_with(trim(line), "application/octet-stream");
        }
    }
    part->content = section;
    return STATUS_OK;
}

Status multipart_parse(const char *content_type, Bytes body, Form *form, Error *err)
{
    Bytes boundary = find_boundary(content_type, body), section;
    if (!boundary.size || boundary.size > MAX_BOUNDARY_BYTES)
        return error_set(err, STATUS_BAD_REQUEST, "the form's boundary must be 1 to %d bytes",
                         MAX_BOUNDARY_BYTES);
    uint8_t text[4 + MAX_BOUNDARY_BYTES] = "\r\n--";
    memcpy(text + 4, boundary.data, boundary.size);
    Bytes delimiter = {text, 4 + boundary.size};
    if (!take_section(&body, skip(delimiter, 2), &section))
        return error_set(
            err, STATUS_BAD_REQUEST,
            "the body does not hold the boundary that its Content-Type names; let the client write "
            "that header, as in: curl -F image=@photo.jpg");
    if (starts_with(body, "\n")) /* A form written by hand, with bare line feeds. */
        delimiter = skip(delimiter, 1);
    for (form->count = 0; !starts_with(body, "--"); form->count++) {
        if (form->count == FORM_MAX_PARTS)
            return error_set(err, STATUS_BAD_REQUEST, "the form has over %d parts; send fewer",
                             FORM_MAX_PARTS);
        if (!take_section(&body, delimiter, &section))
            return error_set(err, STATUS_BAD_REQUEST,
                             "the form is incomplete: it ends without its closing boundary; send it again");
        if (parse_part(section, &form->parts[form->count], err))
            return err->status;
    }
    return STATUS_OK;
}
