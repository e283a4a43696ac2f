/* Reading image files on the host: every format behind one probe and one decode. Thread-safe. */
#ifndef KERNELS_CODECS_CODEC_H
#define KERNELS_CODECS_CODEC_H

#include "kernels/codecs/animation.h"
#include "kernels/codecs/range.h"
#include "kernels/core/cancel.h"
#include "kernels/core/raster.h"
#include "kernels/core/warning.h"
#include "kernels/passes/layout/array.h"

typedef struct Codec Codec;

/* A body of bare rows. */
typedef struct {
    int width, height; /* 0 for a body that is a file */
    int type;          /* index into raw_type_names */
} RawRows;

extern const char *const raw_type_names[];

/* Where an array's channels lie. Left to its shape, a first axis of 1, 3 or 4 before a last above 4 has them.
 */
typedef enum { AXES_BY_SHAPE, AXES_HWC, AXES_CHW } Axes;

typedef struct {
    size_t max_pixels;
    bool allow_bands;  /* take up to IMAGE_MAX_BANDS bands as they are, for a step-less /v1/stats */
    Cancel cancel;     /* a decoder checks it between strips, tiles or scans */
    SampleType sample; /* the depth that the request works at */
    RangeKind range_kind;
    Range range; /* if given */
    RawRows raw;
    Axes axes;
    bool is_for_steps; /* with allow_bands: the bands keep their levels and no-data pixels, as a picture's do
                        */
    int page;          /* the frame or page to read, from 0 */
    bool asks_for_frames; /* by `page` or `frames`; if not, a still that stands in for an animation will do */
    FrameReader
        *reader; /* if they are read one after another; frames on a canvas then all get the same channels */
} DecodeOptions;

enum { CREDIT_MAX_BYTES = 4096 };

/* EXIF's texts, each with its final NUL, or empty. */
typedef struct {
    Bytes artist, copyright;
} Credit;

typedef struct {
    Bytes profile;       /* RGB or grey ICC; empty if there is none */
    double dpi_x, dpi_y; /* of the upright image; 0 if unknown */
    Credit credit;
} Metadata;

/* Numbers in the file that no Raster can describe. */
typedef struct {
    Bytes numbers;
    ArrayLayout layout;
    Range full;     /* their type's black and white */
    bool has_alpha; /* the last channel goes by `full`, whatever range the others have */
} StoredArray;

typedef struct {
    const Codec *codec;
    const char *decoder; /* for X-Timing; static */
    const char *format;  /* for X-Image, in lower case; static */
    int depth, frames;   /* bits in each of the file's samples; frames or pages */
    int plays;           /* of an animation whose frames are all read; 0 for ever */
    unsigned warnings;   /* the decode may add some */
    Bytes file;
    DecodeOptions options;
    /* The probe gives `shape` and `orientation`; the decode gives the rest, and may lower the channel
     * count (a palette or an alpha channel that turns out to be unused) or change how it is oriented,
     * but never the upright width and height. */
    Raster raster;
    StoredArray array;      /* if it has numbers, they stand in for the raster's rows */
    int white;              /* the file's value for the raster's white, if its samples are scaled; else 0 */
    bool applies_range;     /* the decode gives the depth and the range that the limits ask for */
    bool has_other_numbers; /* if so: the file's values are not the raster's levels, as signed ones are not */
    Range range;            /* black and white, after a decode that had to find them */
    size_t buffer_bytes;    /* what the decode needs; 0 when the rows are used where they lie in `file` */
    size_t library_bytes;   /* the most that the decode and its library allocate for themselves */
    double work_ns;         /* the decode's estimated time on one core */
    /* With allow_bands, the decode sets each pixel that is no-data in every band to 0, and counts it here. */
    size_t no_data_pixels;
    /* With allow_bands at 16 bits, signed and floating-point numbers are measured as such. The probe says so,
     * and the decode chooses a range that clips none, and gives the `units` that lead back to them. */
    bool keeps_numbers;
    Units units;
    bool differs_as_bands; /* allow_bands would change the pixels */
    Metadata metadata;     /* complete after the probe; freed by picture_release() */
    Bytes ink_profile;     /* a CMYK profile, which the decode applies */
} Picture;

/* The most that buffer_bytes can be at 8 bits, and half of that at 16: four bytes a pixel, under 32 more a
 * row, and 16 rows of PNG scratch. */
static inline size_t picture_max_buffer_bytes(size_t max_pixels)
{
    return 4 * max_pixels + (size_t)(32 + 16 * 4) * IMAGE_MAX_SIDE;
}

/* Recognises the format by content and reads only headers. `picture` borrows `file`. */
Status picture_probe(Bytes file, const DecodeOptions *options, Picture *picture, Error *err);

/* `buffer` is buffer_bytes long, 16-byte aligned and dirty. raster.data then points into it or `file`.
 * Call it even when buffer_bytes is 0. It changes only `raster`, `range`, `decoder`, `warnings`,
 * `no_data_pixels` and `units`. */
Status picture_decode(Picture *picture, uint8_t *buffer, Error *err);

static inline bool picture_wants_frame(const Picture *picture)
{
    return picture->options.asks_for_frames || picture->options.page || picture->options.reader;
}

/* Whether the decode looks for the extremes and sets `range`, which later nodes need. */
bool picture_seeks_range(const Picture *picture);

/* One level of the raster in the file's units. */
static inline double picture_level_unit(const Picture *picture)
{
    return picture->white ? (double)picture->white / sample_white(picture->raster.shape.sample) : 1;
}

/* Safe after a failed probe, and on a zeroed Picture. */
void picture_release(Picture *picture);

#endif
