/* A PNG file's structure: which chunks it has, and whether they are whole. */
#ifndef KERNELS_CODECS_PNG_CHUNKS_H
#define KERNELS_CODECS_PNG_CHUNKS_H

#include "kernels/codecs/format.h"

#define PNG_SIGNATURE LITERAL("\x89PNG\r\n\x1a\n")

enum { PNG_CHUNK_OVERHEAD = 12, PNG_HEADER_BYTES = 13, PNG_SEQUENCE_BYTES = 4, PNG_MAX_COLOURS = 256 };
enum { PNG_GREY = 0, PNG_RGB = 2, PNG_INDEXED = 3, PNG_GREY_ALPHA = 4, PNG_RGBA = 6 };

typedef struct {
    const uint8_t *type;
    Bytes data;
} PngChunk;

/* The file's default image. An animation's frame is a copy with its own size and data. */
typedef struct {
    uint32_t width, height;
    int depth, colour_type;
    int samples; /* in each stored pixel */
    bool is_interlaced, has_end, is_srgb;
    Bytes palette, transparency, profile, resolution, exif; /* the chunks' contents, or empty */
    Bytes colour_codes, gamma, chromaticities;
    Bytes animation;     /* acTL's contents, if that precedes the pixels */
    size_t frame_count;  /* of fcTL chunks */
    bool is_first_frame; /* an fcTL chunk precedes the pixels */
    bool is_in_fdat;     /* the pixels are in fdAT chunks, not IDAT */
    Bytes data_chunks;   /* from the first of those to the last */
    Bytes first_data;    /* the first one's part of the stream */
    size_t data_bytes;   /* of the whole stream */
} PngChunks;

static inline bool png_chunk_is(const PngChunk *chunk, const char type[4])
{
    return memcmp(chunk->type, type, 4) == 0;
}

/* False, with `rest` unchanged, unless a whole chunk is next. */
bool png_chunk_next(Bytes *rest, PngChunk *chunk);

Status png_chunk_verify(const Picture *picture, const PngChunk *chunk, Error *err);

/* Verifies the checksum of every chunk but those of pixels and frames, whose contents it does not touch. */
Status png_chunks_read(const Picture *picture, PngChunks *png, Error *err);

/* Adds the next IDAT chunk, or with `is_in_fdat` the next fdAT chunk, to the image's data. */
void png_chunks_add_data(PngChunks *png, const PngChunk *chunk);

/* Verifies the data chunks' checksums, and joins the stream at `joined` unless that is NULL. */
Status png_chunks_gather(const Picture *picture, const PngChunks *png, uint8_t *joined, Error *err);

/* Completes the chunk at `chunk`, whose contents are in place, and returns its end. */
uint8_t *png_chunk_close(uint8_t *chunk, const char type[4], size_t size);

#endif
