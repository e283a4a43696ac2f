/* PNM headers and samples. */
#include "tests/fuzz/properties.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    check_decode(&codec_pnm, (Bytes){data, size});
    return 0;
}
