/* What must hold for any input. A breach aborts, which libFuzzer reports with the input that caused it. */
#ifndef TESTS_FUZZ_PROPERTIES_H
#define TESTS_FUZZ_PROPERTIES_H

#include "api/request.h"
#include "kernels/codecs/format.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(condition) ((condition) ? (void)0 : property_failed(#condition, __FILE__, __LINE__))
_Noreturn void property_failed(const char *condition, const char *file, int line);

/* A refusal blames the caller and says why. */
void check_refusal(Status status, const Error *err);

/* Probes and decodes the file, if `codec` takes it or is NULL. */
void check_decode(const Codec *codec, Bytes file);

/* Plans a request that has parsed, on images of several sizes and layouts. */
void check_plans(Request *request);

#endif
