/* Codes the alpha plane of a lossy WebP without loss, as the payload of its ALPH chunk (RFC 9649). The host
 * does this for both back ends: a plane is mostly flat, and then takes little time. */
#ifndef KERNELS_CODECS_WEBP_LOSSY_TRANSPARENCY_H
#define KERNELS_CODECS_WEBP_LOSSY_TRANSPARENCY_H

#include "kernels/program/node.h"

Cost transparency_cost(Shape shape);

/* The room that `out` needs. At most a byte more than the plane's samples is used in the end. */
size_t transparency_room_bytes(Shape shape);

/* `size` gets 0 if the plane is opaque, and so needs no chunk. */
Status transparency_encode(const Image *plane, const Cancel *cancel, uint8_t *out, size_t *size, Error *err);

#endif
