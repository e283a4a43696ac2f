/* Writing image files. A profile is written only if its colour space suits the channels. */
#ifndef KERNELS_CODECS_ENCODE_H
#define KERNELS_CODECS_ENCODE_H

#include "kernels/codecs/codec.h"
#include "kernels/program/builder.h"

typedef enum { EFFORT_FAST, EFFORT_BEST } Effort;

/* Each encoder reads those that it has. */
typedef struct {
    int quality;
    bool allows_one_bit;
    bool keeps_full_chroma; /* 4:4:4 in place of 4:2:0 */
    bool is_progressive, is_lossless;
    Effort effort;
    Credit credit;       /* borrowed */
    FrameWriter *writer; /* for plan_frame() */
} EncodeOptions;

typedef struct {
    const char *content_type;
    bool is_lossy;
    /* Refuses an image that the format cannot hold, or appends nodes whose last reports the whole file. The
     * first of them that counts as STAGE_ENCODE names the encoder in X-Timing. */
    Status (*plan)(const EncodeOptions *options, Cursor *cursor, Error *err);
    /* Optional. Appends nodes that add the image to the frame writer, and after its last frame report the
     * whole file. The last one's room is the greater of writer->room_bytes and what this frame can add to the
     * file. */
    Status (*plan_frame)(const EncodeOptions *options, Cursor *cursor, Error *err);
} Encoder;

extern const Encoder encoder_png, encoder_jpeg, encoder_webp, encoder_avif, encoder_npy, encoder_tiff;

/* In the same order, the default first. The last name is "same", whose encoder is NULL; NULL follows it. */
extern const Encoder *const encoders[];
extern const char *const encoder_formats[];

/* What "same" stands for: the source's format where it can be written, JPEG for HEIC, else PNG. */
int encoder_like(const Picture *source);

Metadata encode_metadata(const EncodeOptions *options, const Cursor *cursor);

/* `file_kind` has its article, as in "a JPEG". */
Status encode_check_sides(Shape shape, const char *file_kind, int max_side, Error *err);

/* Makes a file that a library has written in its own memory the node's output. */
Status encode_deliver(const NodeIo *io, Bytes file, Error *err);

#endif
