/* What a format's file provides, and the helpers that it fills a Picture with. */
#ifndef KERNELS_CODECS_FORMAT_H
#define KERNELS_CODECS_FORMAT_H

#include "kernels/codecs/bytes.h"
#include "kernels/codecs/codec.h"
#include "kernels/program/builder.h"

/* Which of a file's frames can be read: only the first, any by itself, or each over those before it. */
typedef enum { PAGING_NONE, PAGING_APART, PAGING_CANVAS } Paging;

struct Codec {
    const char *name;
    const char *format;  /* the probe may name another */
    const char *decoder; /* the probe or the decode may name another */
    bool (*matches)(Bytes file);
    Status (*probe)(Picture *picture, Error *err);
    Status (*decode)(Picture *picture, Error *err); /* NULL if the pixels are always used in place */
    /* Optional. Appends nodes that give decode()'s pixels, upright, on a GPU, and names their `decoder`; or
     * appends none. If one of them reports `has_fact`, decode() gives the verdict. */
    Status (*plan_on_device)(Picture *picture, Cursor *cursor, Error *err);
    bool has_no_orientation_tag; /* the raster's is only the order in which rows are stored */
    Paging paging;
    /* A slot of full size has this much for the nodes of plan_on_device(), beside the image. */
    int scratch_bytes_per_pixel, scratch_bytes_per_file_byte;
};

extern const Codec codec_jpeg, codec_png, codec_bmp, codec_gif, codec_webp, codec_tiff, codec_pnm, codec_heif,
    codec_npy, codec_raw, codec_tga;

/* A probe stops counting frames or pages here. */
enum { MAX_COUNTED_FRAMES = 65535 };

/* Checks the limits, then describes plain rows and asks for a buffer that holds them. */
Status picture_set_shape(Picture *picture, uint64_t width, uint64_t height, int channels, Error *err);

/* After picture_set_shape(), which describes 8-bit rows. */
void picture_set_sample(Picture *picture, SampleType sample);

/* Whether a file's bits beyond the eighth matter to the request. */
static inline bool picture_wants_depth(const Picture *picture)
{
    return picture->options.sample == SAMPLE_U16 || picture->options.range_kind != RANGE_OF_TYPE;
}

/* After picture_set_shape(): the decode's time, from its figure in docs/speed.md. */
void picture_set_work(Picture *picture, double ns_per_pixel);

/* Asks for a buffer of four bytes a pixel, for a decoder that cannot write fewer. */
void picture_widen(Picture *picture);

/* During the decode: the buffer, as rows of this many channels. */
Image picture_canvas(const Picture *picture, int channels);

/* The rows lie at `offset` in the file, so the decode needs no buffer. */
void picture_use_in_place(Picture *picture, size_t offset, size_t stride);

/* Refuses a page past picture->frames, or one that the codec cannot reach. */
Status picture_check_page(const Picture *picture, Error *err);

Status picture_incomplete(const Picture *picture, Error *err);
Status picture_out_of_memory(const Picture *picture, Error *err);
__attribute__((format(printf, 3, 4))) Status picture_damaged(const Picture *picture, Error *err,
                                                             const char *format, ...);
/* A sound file of a kind that is not read. */
__attribute__((format(printf, 3, 4))) Status picture_unsupported(const Picture *picture, Error *err,
                                                                 const char *format, ...);

/* Says what a body that no codec matches seems to be, and what to send instead. */
Status explain_unknown_body(Bytes body, Error *err);

#endif
