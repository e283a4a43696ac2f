/* What writing a lossy WebP and a lossless one have in common. */
#ifndef KERNELS_CODECS_WEBP_WRITER_H
#define KERNELS_CODECS_WEBP_WRITER_H

#include <webp/mux.h>

#include "kernels/codecs/encode.h"

/* The room that a file of the cursor's image needs for its headers and metadata. */
size_t webp_spare_bytes(const Cursor *cursor);

WebPMuxAnimParams webp_animation_params(const FrameWriter *writer);

Status webp_out_of_memory(Error *err);

/* These add the metadata to a whole file, and make that the node's output. */
Status webp_deliver_mux(const NodeIo *io, WebPMux *mux, const Metadata *metadata, Error *err);
Status webp_deliver(const NodeIo *io, WebPData bare, const Metadata *metadata, Error *err);

#endif
