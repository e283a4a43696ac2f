#include "kernels/codecs/png/chunks.h"

#include <ctype.h>
#include <libdeflate.h>

bool png_chunk_next(Bytes *rest, PngChunk *chunk)
{
    if (rest->size < PNG_CHUNK_OVERHEAD || load_be32(rest->data) > rest->size - PNG_CHUNK_OVERHEAD)
        return false;
    *chunk = (PngChunk){rest->data + 4, {rest->data + 8, load_be32(rest->data)}};
    for (int i = 0; i < 4; i++)
        if (!isalpha(chunk->type[i]))
            return false;
    *rest = bytes_from(*rest, chunk->data.size + PNG_CHUNK_OVERHEAD);
    return true;
}

Status png_chunk_verify(const Picture *picture, const PngChunk *chunk, Error *err)
{
    if (libdeflate_crc32(0, chunk->type, chunk->data.size + 4) ==
        load_be32(chunk->data.data + chunk->data.size))
        return STATUS_OK;
    return picture_damaged(picture, err, "the checksum of its %.4s chunk is wrong",
                           (const char *)chunk->type);
}

static Status read_header(const Picture *picture, const PngChunk *chunk, PngChunks *png, Error *err)
{
    /* The depths are powers of two, so a set of them is their sum. */
    static const struct {
        uint8_t samples, depths;
    } kinds[] = {[PNG_GREY] = {1, 1 | 2 | 4 | 8 | 16},
                 [PNG_RGB] = {3, 8 | 16},
                 [PNG_INDEXED] = {1, 1 | 2 | 4 | 8},
                 [PNG_GREY_ALPHA] = {2, 8 | 16},
                 [PNG_RGBA] = {4, 8 | 16}};

    if (png_chunk_is(chunk, "CgBI"))
        return picture_unsupported(picture, err, "it is Apple's CgBI variant, from inside an iOS app");
    if (!png_chunk_is(chunk, "IHDR") || chunk->data.size != PNG_HEADER_BYTES)
        return picture_damaged(picture, err, "it does not begin with an IHDR chunk");
    const uint8_t *header = chunk->data.data;
    int depth = header[8], type = header[9];
    if (type > PNG_RGBA || !(kinds[type].depths & depth) || (depth & (depth - 1)))
        return picture_damaged(picture, err, "there is no colour type %d with a depth of %d", type, depth);
    if (header[10] || header[11] || header[12] > 1)
        return picture_damaged(picture, err, "its compression, filter or interlace method is unknown");
    *png =
        (PngChunks){load_be32(header), load_be32(header + 4), depth, type, kinds[type].samples, header[12]};
    return png_chunk_verify(picture, chunk, err);
}

static Bytes stream_part(const PngChunks *png, const PngChunk *chunk)
{
    return bytes_from(chunk->data, png->is_in_fdat ? PNG_SEQUENCE_BYTES : 0);
}

void png_chunks_add_data(PngChunks *png, const PngChunk *chunk)
{
    const uint8_t *start = chunk->type - 4, *first = png->data_chunks.size ? png->data_chunks.data : start;
    png->data_chunks = (Bytes){first, (size_t)(start - first) + chunk->data.size + PNG_CHUNK_OVERHEAD};
    if (!png->data_bytes)
        png->first_data = stream_part(png, chunk);
    png->data_bytes += stream_part(png, chunk).size;
}

static Status note_chunk(const Picture *picture, const PngChunk *chunk, PngChunks *png, Error *err)
{
    if (png_chunk_is(chunk, "IDAT")) {
        png_chunks_add_data(png, chunk);
        return STATUS_OK;
    }
    if (png_chunk_is(chunk, "fcTL")) {
        png->frame_count++;
        png->is_first_frame |= !png->data_bytes;
        return STATUS_OK;
    }
    if (png_chunk_is(chunk, "fdAT"))
        return STATUS_OK;
    if (png_chunk_verify(picture, chunk, err) != STATUS_OK)
        return err->status;
    if (png_chunk_is(chunk, "PLTE"))
        png->palette = chunk->data;
    else if (png_chunk_is(chunk, "tRNS"))
        png->transparency = chunk->data;
    else if (png_chunk_is(chunk, "iCCP"))
        png->profile = chunk->data;
    else if (png_chunk_is(chunk, "cICP"))
        png->colour_codes = chunk->data;
    else if (png_chunk_is(chunk, "sRGB"))
        png->is_srgb = true;
    else if (png_chunk_is(chunk, "gAMA"))
        png->gamma = chunk->data;
    else if (png_chunk_is(chunk, "cHRM"))
        png->chromaticities = chunk->data;
    else if (png_chunk_is(chunk, "acTL") && !png->data_bytes)
        png->animation = chunk->data;
    else if (png_chunk_is(chunk, "pHYs"))
        png->resolution = chunk->data;
    else if (png_chunk_is(chunk, "eXIf"))
        png->exif = chunk->data;
    else if (png_chunk_is(chunk, "IEND"))
        png->has_end = true;
    else if (isupper(chunk->type[0]))
        return picture_damaged(picture, err, "it has an unexpected %.4s chunk", (const char *)chunk->type);
    return STATUS_OK;
}

Status png_chunks_read(const Picture *picture, PngChunks *png, Error *err)
{
    Bytes rest = bytes_from(picture->file, PNG_SIGNATURE.size);
    PngChunk chunk;
    if (!png_chunk_next(&rest, &chunk))
        return picture_incomplete(picture, err);
    Status status = read_header(picture, &chunk, png, err);
    while (status == STATUS_OK && !png->has_end && png_chunk_next(&rest, &chunk))
        status =
            cancel_check(&picture->options.cancel, err) ? err->status : note_chunk(picture, &chunk, png, err);
    if (status != STATUS_OK)
        return status;
    if (!png->has_end && (!png->data_bytes || bytes_match(rest, 4, LITERAL("IDAT"))))
        return picture_incomplete(picture, err);
    if (!png->data_bytes)
        return picture_damaged(picture, err, "it has no IDAT chunk");
    if (png->colour_type == PNG_INDEXED && (!png->palette.size || png->palette.size > 3 * PNG_MAX_COLOURS))
        return picture_damaged(picture, err, "it has no usable palette");
    return STATUS_OK;
}

Status png_chunks_gather(const Picture *picture, const PngChunks *png, uint8_t *joined, Error *err)
{
    Bytes rest = png->data_chunks;
    for (PngChunk chunk; png_chunk_next(&rest, &chunk);) {
        if (!png_chunk_is(&chunk, png->is_in_fdat ? "fdAT" : "IDAT"))
            continue;
        if (cancel_check(&picture->options.cancel, err) || png_chunk_verify(picture, &chunk, err))
            return err->status;
        Bytes part = stream_part(png, &chunk);
        if (joined)
            joined = mempcpy(joined, part.data, part.size);
    }
    return STATUS_OK;
}

uint8_t *png_chunk_close(uint8_t *chunk, const char type[4], size_t size)
{
    store_be32(chunk, (uint32_t)size);
    memcpy(chunk + 4, type, 4);
    store_be32(chunk + 8 + size, libdeflate_crc32(0, chunk + 4, size + 4));
    return chunk + size + PNG_CHUNK_OVERHEAD;
}
