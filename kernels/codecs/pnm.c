/* PBM, PGM and PPM, as text (P1 to P3) or binary (P4 to P6). Binary rows of maxval 255 are used in place. */
#include <ctype.h>

#include "kernels/codecs/format.h"
#include "kernels/codecs/samples.h"

enum { MAX_MAXVAL = 65535, NUMBER_CAP = 100000000 };

typedef struct {
    bool is_text, is_bitmap;
    int channels;
    uint32_t width, height, maxval;
    size_t row_bytes; /* of a binary file */
    Bytes rest;       /* what has not been read yet */
} Pnm;

static bool is_line_end(uint8_t byte)
{
    return byte == '\n' || byte == '\r';
}

static void skip_comment(Bytes *rest)
{
    if (!bytes_match(*rest, 0, LITERAL("#")))
        return;
    while (rest->size && !is_line_end(rest->data[0]))
        *rest = bytes_from(*rest, 1);
}

/* Reads at most `max_digits`, since a text bitmap needs no spaces between its samples. */
static bool read_number(Bytes *rest, size_t max_digits, uint32_t *number)
{
    for (skip_comment(rest); rest->size && isspace(rest->data[0]); skip_comment(rest))
        *rest = bytes_from(*rest, 1);
    size_t digits = 0;
    for (*number = 0; digits < rest->size && digits < max_digits && isdigit(rest->data[digits]); digits++)
        *number = min_i32((int)*number, NUMBER_CAP) * 10 + rest->data[digits] - '0';
    *rest = bytes_from(*rest, digits);
    return digits > 0;
}

static Status refuse_number(const Picture *picture, const Pnm *pnm, Error *err)
{
    if (!pnm->rest.size)
        return picture_incomplete(picture, err);
    return picture_damaged(picture, err, "a number should stand at byte %zu",
                           picture->file.size - pnm->rest.size);
}

/* One white-space byte ends the header, but Windows programs write CR LF. The LF is a sample only if
 * the file would be too short without it. */
static void skip_header_end(Pnm *pnm)
{
    skip_comment(&pnm->rest);
    bool has_pair = bytes_match(pnm->rest, 0, LITERAL("\r\n")) &&
                    (pnm->rest.size - 2) / max_size(pnm->height, 1) >= pnm->row_bytes;
    pnm->rest = bytes_from(pnm->rest, 1 + has_pair);
}

static Status read_header(const Picture *picture, Pnm *pnm, Error *err)
{
    int kind = picture->file.data[1] - '1';
    *pnm = (Pnm){kind < 3, kind % 3 == 0, kind % 3 == 2 ? 3 : 1, .maxval = 1,
                 .rest = bytes_from(picture->file, 2)};
    if (!read_number(&pnm->rest, SIZE_MAX, &pnm->width) || !read_number(&pnm->rest, SIZE_MAX, &pnm->height) ||
        (!pnm->is_bitmap && !read_number(&pnm->rest, SIZE_MAX, &pnm->maxval)))
        return refuse_number(picture, pnm, err);
    if (pnm->maxval < 1 || pnm->maxval > MAX_MAXVAL)
        return picture_damaged(picture, err, "its maxval is %u, outside 1 to %d", pnm->maxval, MAX_MAXVAL);
    size_t samples = (size_t)pnm->width * pnm->channels;
    pnm->row_bytes = pnm->is_bitmap ? (samples + 7) / 8 : samples * (pnm->maxval > 255 ? 2 : 1);
    if (!pnm->is_text)
        skip_header_end(pnm);
    return STATUS_OK;
}

static Status pnm_probe(Picture *picture, Error *err)
{
    Pnm pnm;
    if (read_header(picture, &pnm, err) != STATUS_OK ||
        picture_set_shape(picture, pnm.width, pnm.height, pnm.channels, err) != STATUS_OK)
        return err->status;
    size_t least_row_bytes = pnm.is_text ? (size_t)pnm.width * pnm.channels : pnm.row_bytes;
    if (pnm.rest.size < least_row_bytes * pnm.height)
        return picture_incomplete(picture, err);
    if (pnm.maxval > 255 && picture_wants_depth(picture))
        picture_set_sample(picture, SAMPLE_U16);
    else
        picture->white = (int)pnm.maxval;
    if (!pnm.is_text && pnm.maxval == 255)
        picture_use_in_place(picture, picture->file.size - pnm.rest.size, pnm.row_bytes);
    else
        picture_set_work(picture, pnm.channels * (pnm.is_text ? 20 : 3));
    picture->depth = pnm.is_bitmap ? 1 : pnm.maxval > 255 ? 16 : 8;
    return STATUS_OK;
}

static uint32_t binary_sample(const Pnm *pnm, const uint8_t *row, int i)
{
    if (pnm->is_bitmap)
        return row[i / 8] >> (7 - i % 8) & 1;
    return pnm->maxval > 255 ? load_be16(row + 2 * i) : row[i];
}

static Status read_row(const Picture *picture, Pnm *pnm, const Image *image, int y, Error *err)
{
    if (cancel_check(&picture->options.cancel, err) != STATUS_OK)
        return err->status;
    const uint8_t *row = pnm->rest.data;
    for (int i = 0, count = image->shape.width * pnm->channels; i < count; i++) {
        uint32_t sample;
        if (!pnm->is_text)
            sample = binary_sample(pnm, row, i);
        else if (!read_number(&pnm->rest, pnm->is_bitmap ? 1 : SIZE_MAX, &sample))
            return refuse_number(picture, pnm, err);
        if (sample > pnm->maxval)
            return picture_damaged(picture, err, "a sample of %u exceeds its maxval of %u", sample,
                                   pnm->maxval);
        if (image->shape.sample == SAMPLE_U8) /* in a bitmap 1 is black */
            sample = sample_scale(pnm->is_bitmap ? !sample : sample, pnm->maxval);
        sample_store(image, i, y, (int)sample);
    }
    if (!pnm->is_text)
        pnm->rest = bytes_from(pnm->rest, pnm->row_bytes);
    return STATUS_OK;
}

static Status pnm_decode(Picture *picture, Error *err)
{
    if (!picture->buffer_bytes)
        return STATUS_OK;
    Pnm pnm;
    Status status = read_header(picture, &pnm, err);
    Image image = picture_canvas(picture, pnm.channels);
    for (int y = 0; status == STATUS_OK && y < image.shape.height; y++)
        status = read_row(picture, &pnm, &image, y, err);
    return status;
}

static bool pnm_matches(Bytes file)
{
    if (file.size < 3 || file.data[0] != 'P' || file.data[1] < '1' || file.data[1] > '6' ||
        isdigit(file.data[2]))
        return false;
    Bytes rest = bytes_from(file, 2);
    uint32_t width;
    return read_number(&rest, 1, &width) || !rest.size;
}

const Codec codec_pnm = {"PNM", "pnm", "pnm", pnm_matches, pnm_probe, pnm_decode};
