/* BMP headers, palettes, bit fields and run-length codes. */
#include "tests/fuzz/properties.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    check_decode(&codec_bmp, (Bytes){data, size});
    return 0;
}
