/* AVIF: libavif gives the planes of the primary image, or of a sequence's first frame. */
#ifdef FILTERD_HEIF
#include <avif/avif.h>
#include <stdlib.h>

#include "kernels/codecs/heif/readers.h"

/* Fitted to the CPU time of a photograph at a low and a high quality. */
static const double NS_PER_PIXEL = 5, NS_PER_BYTE = 85;
/* dav1d's frame, a second for frame reader grain or for the joined grid, and its notes on each block. libavif
 * 0.11 keeps a decoder for every tile. */
enum { FRAME_COPIES = 2, NOTE_BYTES_PER_PIXEL = 2, DECODER_BYTES = 1 << 20 };
enum { BAND_ROWS = 256 };

static Status judge(const Picture *picture, const avifDecoder *decoder, avifResult result, Error *err)
{
    const char *cause = decoder->diag.error[0] ? decoder->diag.error : avifResultToString(result);
    switch (result) {
    case AVIF_RESULT_OK:
        return STATUS_OK;
    case AVIF_RESULT_TRUNCATED_DATA:
        return picture_incomplete(picture, err);
    case AVIF_RESULT_NO_CODEC_AVAILABLE:
    case AVIF_RESULT_NOT_IMPLEMENTED:
    case AVIF_RESULT_UNSUPPORTED_DEPTH:
        return picture_unsupported(picture, err, "%s", cause);
    case AVIF_RESULT_DECODE_COLOR_FAILED:
    case AVIF_RESULT_DECODE_ALPHA_FAILED:
        return picture_damaged(picture, err, "a frame is corrupt, or larger than the file declares");
    default:
        return picture_damaged(picture, err, "%s", cause);
    }
}

static HeifLook look_of(const avifDecoder *decoder)
{
    const avifImage *image = decoder->image;
    avifPixelFormatInfo layout;
    avifGetPixelFormatInfo(image->yuvFormat, &layout);
    HeifLook look = {.width = (int)image->width,
                     .height = (int)image->height,
                     .orientation = ORIENT_UPRIGHT,
                     .format = {(int)image->depth, layout.monochrome ? 0 : (int)image->depth,
                                layout.chromaShiftX, layout.chromaShiftY},
                     .codes = {image->colorPrimaries, image->transferCharacteristics,
                               image->matrixCoefficients, image->yuvRange == AVIF_RANGE_FULL},
                     .profile = {image->icc.data, image->icc.size},
                     .has_alpha = decoder->alphaPresent,
                     .is_premultiplied = image->alphaPremultiplied,
                     .frames = decoder->imageCount};
    const avifCleanApertureBox *clap = &image->clap;
    if (image->transformFlags & AVIF_TRANSFORM_CLAP)
        heif_look_crop(&look, (uint32_t[]){clap->widthN, clap->widthD, clap->heightN, clap->heightD,
                                           clap->horizOffN, clap->horizOffD, clap->vertOffN, clap->vertOffD});
    if (image->transformFlags & AVIF_TRANSFORM_IROT)
        heif_look_turn_left(&look, image->irot.angle);
    if (image->transformFlags & AVIF_TRANSFORM_IMIR)
#if AVIF_VERSION_MAJOR >= 1
        heif_look_mirror(&look, image->imir.axis);
#else
        heif_look_mirror(&look, image->imir.mode);
#endif
    return look;
}

/* libavif would stretch a frame to a size that was stated after its turn, so it gets a corrected copy. */
static uint8_t *copy_with_stored_sizes(const HeifFile *file)
{
    Bytes original = file->picture->file;
    uint8_t *copy = malloc(original.size);
    if (!copy)
        return NULL;
    memcpy(copy, original.data, original.size);
    for (const HeifItem *item = file->primary; item; item = item->alpha) {
        Bytes stated;
        if (!heif_item_states_turned_size(file, item) || !heif_item_find(file, item, "ispe", &stated))
            continue;
        store_be32(copy + (stated.data - original.data) + 4, load_be32(stated.data + 8));
        store_be32(copy + (stated.data - original.data) + 8, load_be32(stated.data + 4));
    }
    return copy;
}

static Status with_decoder(HeifSurvey *survey, Status (*work)(HeifSurvey *, avifDecoder *, Error *),
                           Error *err)
{
    const Picture *picture = survey->file.picture;
    bool needs_copy =
        survey->file.primary && heif_item_states_turned_size(&survey->file, survey->file.primary);
    uint8_t *copy = needs_copy ? copy_with_stored_sizes(&survey->file) : NULL;
    avifDecoder *decoder = needs_copy && !copy ? NULL : avifDecoderCreate();
    if (!decoder) {
        free(copy);
        return picture_out_of_memory(picture, err);
    }
    decoder->maxThreads = 1; /* the workers are the parallelism */
    decoder->strictFlags = AVIF_STRICT_DISABLED;
    decoder->ignoreExif = decoder->ignoreXMP = AVIF_TRUE;
    decoder->imageDimensionLimit = IMAGE_MAX_SIDE;
    avifResult result = avifDecoderSetIOMemory(decoder, copy ? copy : picture->file.data, picture->file.size);
    if (result == AVIF_RESULT_OK)
        result = avifDecoderParse(decoder);
    Status status =
        result == AVIF_RESULT_OK ? work(survey, decoder, err) : judge(picture, decoder, result, err);
    avifDecoderDestroy(decoder);
    free(copy);
    return status;
}

/* The most pixels that one frame may have. Only libavif reads a track's size. */
static size_t frame_limit(const HeifSurvey *survey, const avifImage *image)
{
    size_t padded = (size_t)(image->width + HEIF_MAX_PADDING) * (image->height + HEIF_MAX_PADDING);
    bool is_grid = survey->colour.columns * survey->colour.rows > 1;
    return is_grid ? survey->largest_pixels : max_size(padded, survey->largest_pixels);
}

static Status read_headers(HeifSurvey *survey, avifDecoder *decoder, Error *err)
{
    Picture *picture = survey->file.picture;
    const avifImage *image = decoder->image;
    /* The size before any crop is what gets decoded, so it must keep to the limits too. */
    if (picture_set_shape(picture, image->width, image->height, 3, err) != STATUS_OK)
        return err->status;
    HeifLook look = look_of(decoder);
    size_t pixels =
        max_size(survey->coded_pixels, (size_t)image->width * image->height * (1 + look.has_alpha));
    size_t samples = look.format.chroma_bits && !look.format.shift_x ? 3 : 2; /* a pixel's, rounded up */
    picture->work_ns = NS_PER_PIXEL * (double)pixels + NS_PER_BYTE * (double)survey->coded_bytes;
    picture->library_bytes =
        pixels * (FRAME_COPIES * samples * div_up(look.format.luma_bits, 8) + NOTE_BYTES_PER_PIXEL) +
        survey->av1_count * DECODER_BYTES + 2 * survey->file.joined_bytes + picture->file.size;
    return heif_look_describe(&look, &survey->file, err);
}

static Status read_pixels(HeifSurvey *survey, avifDecoder *decoder, Error *err)
{
    Picture *picture = survey->file.picture;
    const avifImage *image = decoder->image;
    uint32_t width = image->width, height = image->height;
    size_t limit = frame_limit(survey, image);
    if (limit < decoder->imageSizeLimit)
        decoder->imageSizeLimit = (uint32_t)limit;
    if (cancel_check(&picture->options.cancel, err) != STATUS_OK ||
        judge(picture, decoder, avifDecoderNextImage(decoder), err) != STATUS_OK)
        return err->status;
    image = decoder->image;
    HeifLook look = look_of(decoder); /* now with the frame's own depth and layout */
    if (image->width != width || image->height != height || !image->yuvPlanes[0] ||
        (look.has_alpha && !image->alphaPlane))
        return picture_damaged(picture, err, "its pixels do not match the %ux%u that it declares", width,
                               height);

    YuvPlanes colour = {{image->yuvPlanes[0], image->yuvPlanes[1], image->yuvPlanes[2]},
                        {image->yuvRowBytes[0], image->yuvRowBytes[1], image->yuvRowBytes[2]},
                        look.format};
    YuvPlanes alpha = {{image->alphaPlane}, {image->alphaRowBytes}, look.format};
    Image canvas = picture_canvas(picture, picture->raster.shape.channels), band = canvas;
    for (int y = 0; y < look.height; y += BAND_ROWS) {
        if (cancel_check(&picture->options.cancel, err) != STATUS_OK)
            return err->status;
        band.pixels = image_row(&canvas, y);
        band.shape.height = min_i32(look.height - y, BAND_ROWS);
        yuv_write_colour(&colour, look.codes, look.left, look.top + y, &band);
        if (look.has_alpha)
            yuv_write_alpha(&alpha, look.left, look.top + y, &band);
    }
    heif_look_finish(&look, picture);
    return STATUS_OK;
}

Status avif_probe(HeifSurvey *survey, Error *err)
{
    Picture *picture = survey->file.picture;
    picture->format = "avif";
    picture->decoder = "libavif";
    const HeifItem *primary = survey->file.primary;
    if (primary && (is_type(primary->type, "iovl") || is_type(primary->type, "iden")))
        return picture_unsupported(picture, err, "it is an AVIF derived from other images");
    return with_decoder(survey, read_headers, err);
}

Status avif_decode(HeifSurvey *survey, Error *err)
{
    return with_decoder(survey, read_pixels, err);
}
#endif
