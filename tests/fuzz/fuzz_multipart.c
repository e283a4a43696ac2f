/* A Content-Type on the first line, then a form. */
#include <stdlib.h>

#include "server/http/multipart.h"
#include "tests/fuzz/properties.h"

static bool lies_within(Bytes part, Bytes body)
{
    return !part.size || (part.data >= body.data && bytes_hold(body, part.data - body.data, part.size));
}

static void check_form(const char *content_type, Bytes body)
{
    Form form;
    Error err = {0};
    Status status = multipart_parse(content_type, body, &form, &err);
    if (status != STATUS_OK) {
        check_refusal(status, &err);
        return;
    }
    REQUIRE(form.count >= 0 && form.count <= FORM_MAX_PARTS);
    for (int i = 0; i < form.count; i++)
        REQUIRE(lies_within(form.parts[i].name, body) && lies_within(form.parts[i].content, body));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *line_end = memchr(data, '\n', size);
    if (!line_end)
        return 0;
    char *content_type = strndup((const char *)data, line_end - data);
    REQUIRE(content_type);
    Bytes body = bytes_from((Bytes){data, size}, line_end + 1 - data);
    if (multipart_is_form(content_type, body))
        check_form(content_type, body);
    free(content_type);
    return 0;
}
