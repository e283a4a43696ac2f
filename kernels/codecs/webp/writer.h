/* What writing a still WebP and an animated one have in common. */
#ifndef KERNELS_CODECS_WEBP_WRITER_H
#define KERNELS_CODECS_WEBP_WRITER_H

#include <webp/encode.h>
#include <webp/mux.h>

#include "kernels/codecs/encode.h"

/* Gives the node the room for a file of the cursor's image, and libwebp's cost. */
void webp_estimate(const EncodeOptions *options, const Cursor *cursor, bool has_alpha, Node *node);

/* Readies both for an image of that size, without its pixels. WebPPictureFree() is safe after a failure too.
 */
Status webp_start(const EncodeOptions *options, Shape shape, const Cancel *cancel, WebPConfig *config,
                  WebPPicture *picture, Error *err);

/* Copies the image into the picture as ARGB. */
bool webp_import(WebPPicture *picture, const Image *image);

Status webp_refuse_detail(Error *err);

/* The refusal that fits the picture's error code. */
Status webp_refuse(const WebPPicture *picture, Error *err);

/* Adds the metadata to a whole file, and makes that the node's output. */
Status webp_deliver(const NodeIo *io, WebPData bare, const Metadata *metadata, Error *err);

Status webp_plan_frame(const EncodeOptions *options, Cursor *cursor, Error *err);

#endif
