#include "kernels/codecs/png/frame.h"

#include <libdeflate.h>
#include <math.h>

#include "kernels/codecs/exif_block.h"
#include "kernels/codecs/metadata.h"
#include "kernels/codecs/png/chunks.h"

#define PROFILE_PREFIX LITERAL("icc\0\0\x78\x01") /* a name, the compression method, and zlib's header */

enum { RESOLUTION_BYTES = 9, STORED_BLOCK_BYTES = 65535, STORED_BLOCK_HEADER = 5, ADLER_BYTES = 4 };

/* Profiles are mostly under a kilobyte, so they go in stored blocks, whose size is known beforehand. */
static size_t profile_chunk_bytes(Bytes profile)
{
    size_t blocks = (profile.size + STORED_BLOCK_BYTES - 1) / STORED_BLOCK_BYTES;
    return PROFILE_PREFIX.size + blocks * STORED_BLOCK_HEADER + profile.size + ADLER_BYTES;
}

/* PLTE, and tRNS if a colour has alpha. */
static size_t palette_bytes(int count, int translucent_count)
{
    return PNG_CHUNK_OVERHEAD + 3 * count + (translucent_count ? PNG_CHUNK_OVERHEAD + translucent_count : 0);
}

static size_t head_bytes(Bytes profile, bool has_resolution, const ExifBlock *exif)
{
    return PNG_SIGNATURE.size + PNG_CHUNK_OVERHEAD + PNG_HEADER_BYTES +
           (profile.size ? PNG_CHUNK_OVERHEAD + profile_chunk_bytes(profile) : 0) +
           (has_resolution ? PNG_CHUNK_OVERHEAD + RESOLUTION_BYTES : 0) +
           (exif->size ? PNG_CHUNK_OVERHEAD + exif->size : 0);
}

size_t png_head_bytes(const PngFrame *frame)
{
    ExifBlock exif;
    exif_block_write_credit(&frame->metadata, &exif);
    size_t size = head_bytes(frame->metadata.profile, true, &exif);
    if (frame->is_indexed)
        size += palette_bytes(COLORMAP_MAX, COLORMAP_MAX) + MADE_PROFILE_MAX_BYTES;
    return align_up(size, 16);
}

static uint8_t *write_header(uint8_t *chunk, const PngFrame *frame)
{
    static const uint8_t colour_types[] = {PNG_GREY, PNG_GREY_ALPHA, PNG_RGB, PNG_RGBA};
    int colour_type = frame->is_indexed ? PNG_INDEXED : colour_types[frame->shape.channels - 1];
    store_be32(chunk + 8, frame->shape.width);
    store_be32(chunk + 12, frame->shape.height);
    memcpy(chunk + 16, (uint8_t[]){frame->bit_depth, colour_type, 0, 0, 0}, 5);
    return png_chunk_close(chunk, "IHDR", PNG_HEADER_BYTES);
}

static uint8_t *write_palette(uint8_t *chunk, const Colormap *map)
{
    for (int i = 0; i < map->count; i++)
        rgba_store(chunk + 8 + 3 * i, 3, map->colours[i]);
    chunk = png_chunk_close(chunk, "PLTE", 3 * (size_t)map->count);
    for (int i = 0; i < map->translucent_count; i++)
        chunk[8 + i] = (uint8_t)rgba_alpha(map->colours[i]);
    return map->translucent_count ? png_chunk_close(chunk, "tRNS", map->translucent_count) : chunk;
}

static uint8_t *write_profile(uint8_t *chunk, Bytes profile)
{
    uint8_t *at = mempcpy(chunk + 8, PROFILE_PREFIX.data, PROFILE_PREFIX.size);
    for (Bytes rest = profile; rest.size; rest = bytes_from(rest, STORED_BLOCK_BYTES)) {
        bool is_last = rest.size <= STORED_BLOCK_BYTES;
        size_t size = is_last ? rest.size : STORED_BLOCK_BYTES;
        at = mempcpy(at, (uint8_t[]){is_last, size, size >> 8, ~size, ~size >> 8}, STORED_BLOCK_HEADER);
        at = mempcpy(at, rest.data, size);
    }
    store_be32(at, libdeflate_adler32(1, profile.data, profile.size));
    return png_chunk_close(chunk, "iCCP", profile_chunk_bytes(profile));
}

static uint8_t *write_resolution(uint8_t *chunk, const Metadata *metadata)
{
    store_be32(chunk + 8, (uint32_t)lround(metadata->dpi_x / 0.0254));
    store_be32(chunk + 12, (uint32_t)lround(metadata->dpi_y / 0.0254));
    chunk[16] = 1; /* per metre */
    return png_chunk_close(chunk, "pHYs", RESOLUTION_BYTES);
}

Bytes png_frame(uint8_t *idat, size_t idat_bytes, const PngFrame *frame, const Colormap *map)
{
    const Metadata *metadata = &frame->metadata;
    uint8_t room[MADE_PROFILE_MAX_BYTES];
    Bytes profile =
        map ? metadata_profile_as_rgb(metadata, room) : metadata_profile_for(metadata, frame->shape.channels);
    bool has_resolution = metadata->dpi_x > 0;
    ExifBlock exif;
    exif_block_write_credit(metadata, &exif);
    uint8_t *start = idat - head_bytes(profile, has_resolution, &exif) -
                     (map ? palette_bytes(map->count, map->translucent_count) : 0);
    uint8_t *at = write_header(mempcpy(start, PNG_SIGNATURE.data, PNG_SIGNATURE.size), frame);
    if (profile.size)
        at = write_profile(at, profile);
    if (map)
        at = write_palette(at, map);
    if (has_resolution)
        at = write_resolution(at, metadata);
    if (exif.size) {
        memcpy(at + 8, exif.data, exif.size);
        png_chunk_close(at, "eXIf", exif.size);
    }
    uint8_t *end = png_chunk_close(idat + idat_bytes, "IEND", 0);
    return (Bytes){start, (size_t)(end - start)};
}
