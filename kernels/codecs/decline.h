/* Why a server with a GPU decoded a file on the host, for an operator who looks for slow routes. */
#ifndef KERNELS_CODECS_DECLINE_H
#define KERNELS_CODECS_DECLINE_H

#include "kernels/codecs/source.h"

/* After a program with a device has run. A static string, or NULL if the GPU took the file, has no decoder
 * for its format, or would have gained little. */
const char *decline_reason(const Source *source);

#endif
