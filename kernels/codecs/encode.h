/* Writing image files. A profile is written only if its colour space suits the channels. */
#ifndef KERNELS_CODECS_ENCODE_H
#define KERNELS_CODECS_ENCODE_H

#include "kernels/codecs/codec.h"
#include "kernels/program/builder.h"

typedef enum { EFFORT_FAST, EFFORT_BEST } Effort;

/* The options that only some formats have. */
enum {
    TAKES_QUALITY = 1 << 0,
    TAKES_SUBSAMPLING = 1 << 1,
    TAKES_PROGRESSIVE = 1 << 2,
    TAKES_LOSSLESS = 1 << 3,
    TAKES_EFFORT = 1 << 4,
    TAKES_METADATA = 1 << 5,
    TAKES_FRAMES = 1 << 6,
    TAKES_PALETTE = 1 << 7,
    TAKES_TENSOR = 1 << 8,
};

/* `count` is 0 if none was given, and 1 if it serves for all. */
typedef struct {
    const double *numbers; /* borrowed */
    int count;
} PerChannel;

/* Each encoder reads those that it takes. */
typedef struct {
    int quality; /* the request's, or else the encoder's default */
    bool allows_one_bit;
    bool keeps_full_chroma; /* 4:4:4 in place of 4:2:0 */
    bool is_quality_given, is_subsampling_given;
    bool is_progressive, is_lossless;
    int colours; /* the most in a palette; 0 if not given */
    bool dithers;
    Effort effort;
    bool is_planar;
    int float_bits; /* 0 if not given */
    PerChannel mean, std;
    Credit credit;       /* borrowed */
    FrameWriter *writer; /* for plan_frame() */
} EncodeOptions;

enum { ENCODER_MAX_ENDINGS = 2, ENCODER_MAX_COUNT = 8 };

typedef struct Encoder {
    const char *name;                         /* as in format=NAME and X-Image */
    const char *endings[ENCODER_MAX_ENDINGS]; /* of a file's name, the usual one first */
    const char *content_type;
    unsigned options; /* TAKES_ flags */
    int default_quality;
    SampleType deepest;
    bool holds_only_srgb;        /* it has no place for a profile, so the caller converts the image first */
    bool is_lossy;               /* so its files are far smaller than their bound */
    int scratch_bytes_per_pixel; /* the most that its nodes need in a slot at once, beside two images */
    /* Refuses an image that the format cannot hold, or appends nodes whose last reports the whole file. The
     * first of them that counts as STAGE_ENCODE names the encoder in X-Timing. */
    Status (*plan)(const EncodeOptions *options, Cursor *cursor, Error *err);
    /* With TAKES_FRAMES. Appends nodes that add the image to the frame writer, and after its last frame
     * report the whole file. The last one's room is the greater of writer->room_bytes and what this frame can
     * add to the file. */
    Status (*plan_frame)(const EncodeOptions *options, Cursor *cursor, Error *err);
} Encoder;

extern const Encoder encoder_png, encoder_jpeg, encoder_webp, encoder_avif, encoder_gif, encoder_npy,
    encoder_tiff;

/* In the same order, the default first. NULL ends the encoders; the names go on with "same", "auto" and NULL.
 */
extern const Encoder *const encoders[];
extern const char *encoder_formats[];

/* NULL ends the list. */
typedef struct {
    const char *names[ENCODER_MAX_COUNT + 1];
} FormatNames;

/* The formats that have one of these TAKES_ flags. */
FormatNames encoders_taking(unsigned options);

/* What "same" stands for: the source's format where it can be written, JPEG for HEIC, else PNG. An animation
 * that would lose its frames becomes a WebP. */
int encoder_like(const Picture *source, bool takes_every_frame);

/* The most scratch that a decoder or an encoder needs in a slot, for images and files within these limits. */
size_t codecs_max_scratch_bytes(size_t max_pixels, size_t max_file_bytes);

/* Checks the image's depth, then calls the encoder's plan_frame() if the options have a writer, else plan().
 */
Status encode_plan(const Encoder *encoder, const EncodeOptions *options, Cursor *cursor, Error *err);

/* Appends nodes that do on a GPU what `on_host` would, or what they can of it. */
typedef Status DeviceRoute(const Node *on_host, Cursor *cursor, Error *err);

/* Takes the route, given as ON_DEVICE(function), if the program has a GPU; else appends `on_host`. */
Status encode_append(Cursor *cursor, const Node *on_host, DeviceRoute *route, Error *err);

Metadata encode_metadata(const EncodeOptions *options, const Cursor *cursor);

/* `file_kind` has its article, as in "a JPEG". */
Status encode_check_sides(Shape shape, const char *file_kind, int max_side, Error *err);

/* Refuses a frame whose size is not the first one's. */
Status encode_check_frame(const FrameWriter *writer, Shape shape, const char *file_kind, Error *err);

/* Makes a file that a library has written in its own memory the node's output. */
Status encode_deliver(const NodeIo *io, Bytes file, Error *err);

#endif
