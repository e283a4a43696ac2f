/* What is done with a TIFF's tags, strips and tiles. */
#include "tests/fuzz/properties.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    check_decode(&codec_tiff, (Bytes){data, size});
    return 0;
}
