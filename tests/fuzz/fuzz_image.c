/* Any upload: every format's headers and decode, and the messages for what is no image. */
#include "tests/fuzz/properties.h"

/* libheif 1.15 loses 40 bytes of dav1d's when an AVIF's item has no data, and offers no way to tell
 * beforehand. */
// NOLINTNEXTLINE(bugprone-reserved-identifier)
const char *__lsan_default_suppressions(void)
{
    return "leak:libdav1d.so";
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    check_decode(NULL, (Bytes){data, size});
    return 0;
}
