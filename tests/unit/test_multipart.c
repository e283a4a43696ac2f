#include "server/http/multipart.h"
#include "tests/unit/check.h"

#include <string.h>

static const char type[] = "multipart/form-data; boundary=cut";
static const char sample[] = "preamble\r\n--cut\r\n"
                             "Content-Disposition: form-data; filename=\"a; name=b\"; name=\"image\"\r\n\r\n"
                             "one\r\n--cutlery\r\n\r\n--cut  \r\n"
                             "content-disposition: form-data; name=note\r\n\r\n"
                             "\r\n--cut--\r\nepilogue";

static bool equals(Bytes bytes, const char *text)
{
    return bytes.size == strlen(text) && !memcmp(bytes.data, text, bytes.size);
}

static void test_known_answer(void)
{
    Form form;
    Error err;
    CHECK(!multipart_parse(type, (Bytes){(const uint8_t *)sample, strlen(sample)}, &form, &err), "%s",
          err.detail);
    const FormPart *parts = form.parts;
    CHECK(form.count == 2, "%d parts", form.count);
    CHECK(equals(parts[0].name, "image") && parts[0].is_file &&
              equals(parts[0].content, "one\r\n--cutlery\r\n"),
          "file");
    CHECK(equals(parts[1].name, "note") && !parts[1].is_file && !parts[1].content.size, "field");
}

/* An exact allocation lets ASan see any read past the end. */
static Status parse_copy(size_t size, int changes, Random *random)
{
    uint8_t *body = malloc(size);
    memcpy(body, sample, size);
    for (int i = 0; i < changes; i++)
        body[random_next(random) % size] = sample[random_next(random) % sizeof sample];
    Form form;
    Error err;
    Status status =
        multipart_parse(changes % 2 ? "multipart/form-data" : type, (Bytes){body, size}, &form, &err);
    for (int i = 0; !status && i < form.count; i++) {
        Bytes content = form.parts[i].content;
        CHECK(content.data >= body && content.data + content.size <= body + size, "part %d is outside", i);
    }
    free(body);
    return status;
}

int main(void)
{
    Random random = random_start();
    test_known_answer();
    size_t whole = strlen(sample) - strlen("\r\nepilogue");
    for (size_t size = 1; size <= strlen(sample); size++)
        CHECK((parse_copy(size, 0, &random) == STATUS_OK) == (size >= whole), "cut at %zu", size);
    for (int round = 0; round < 100000; round++)
        parse_copy(random_between(&random, 1, sizeof sample), random_between(&random, 1, 8), &random);
}
