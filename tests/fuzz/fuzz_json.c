/* The form field `pipeline`, read and then planned. */
#include "tests/fuzz/properties.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static Request request;
    request_init(&request, NULL);
    Error err = {0};
    Status status = request_parse_json(&request, (Bytes){data, size}, &err);
    if (status == STATUS_OK)
        check_plans(&request);
    else
        check_refusal(status, &err);
    request_release(&request);
    return 0;
}
