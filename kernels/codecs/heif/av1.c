#ifdef FILTERD_HEIF
#include "kernels/codecs/heif/av1.h"

#include <avif/avif.h>
#include <stdlib.h>

/* Fitted to the CPU time of a photograph at a low and a high quality. */
static const double NS_PER_PIXEL = 5, NS_PER_BYTE = 85;
/* Beside the frames: dav1d's notes on each block, and its own state. */
enum { NOTE_BYTES_PER_PIXEL = 2, DECODER_BYTES = 1 << 20 };
/* Of the file that is written here: all but the samples and their sizes; a property; where the samples start.
 */
enum { BOXES_BYTES = 1024, MAX_PROPERTY_BYTES = 16, DATA_AT = 32 };

struct Av1Decoder {
    avifDecoder *library;
    int width, height;
    uint8_t *end; /* of the file so far */
    uint8_t file[];
};

static void put_bytes(Av1Decoder *out, Bytes bytes)
{
    if (bytes.size)
        out->end = mempcpy(out->end, bytes.data, bytes.size);
}

static void put_words(Av1Decoder *out, const uint32_t *words, size_t count)
{
    for (size_t i = 0; i < count; i++, out->end += 4)
        store_be32(out->end, words[i]);
}

#define PUT_WORDS(out, ...) put_words(out, (uint32_t[]){__VA_ARGS__}, sizeof((uint32_t[]){__VA_ARGS__}) / 4)

static uint8_t *open_box(Av1Decoder *out, const char type[4])
{
    PUT_WORDS(out, 0, load_be32((const uint8_t *)type));
    return out->end - 8;
}

static void close_box(const Av1Decoder *out, uint8_t *box)
{
    store_be32(box, (uint32_t)(out->end - box));
}

static void put_box(Av1Decoder *out, const char type[4], Bytes body)
{
    uint8_t *box = open_box(out, type);
    put_bytes(out, body);
    close_box(out, box);
}

/* What av1C has beyond its fields is repeated in the data. */
static void put_property(Av1Decoder *out, const char type[4], Bytes body)
{
    put_box(out, type, (Bytes){body.data, min_size(body.size, MAX_PROPERTY_BYTES)});
}

static void put_handler(Av1Decoder *out)
{
    put_box(out, "hdlr", LITERAL("\0\0\0\0\0\0\0\0pict\0\0\0\0\0\0\0\0\0\0\0\0\0"));
}

/* Leaves the file where its samples start. */
static Av1Decoder *create(Bytes brands, int width, int height, size_t data_bytes, int sample_count)
{
    Av1Decoder *out = malloc(sizeof *out + BOXES_BYTES + data_bytes + 4 * (size_t)sample_count);
    if (!out)
        return NULL;
    *out = (Av1Decoder){avifDecoderCreate(), width, height, out->file};
    put_box(out, "ftyp", brands);
    store_be32(open_box(out, "mdat"), (uint32_t)data_bytes + 8);
    return out;
}

static Status judge(const Picture *picture, const avifDecoder *library, avifResult result, Error *err)
{
    const char *cause = library->diag.error[0] ? library->diag.error : avifResultToString(result);
    switch (result) {
    case AVIF_RESULT_OK:
        return STATUS_OK;
    case AVIF_RESULT_NO_CODEC_AVAILABLE:
    case AVIF_RESULT_NOT_IMPLEMENTED:
    case AVIF_RESULT_UNSUPPORTED_DEPTH:
        return picture_unsupported(picture, err, "%s", cause);
    case AVIF_RESULT_DECODE_COLOR_FAILED:
        return picture_damaged(picture, err, "a frame is corrupt, or larger than the file declares");
    default:
        return picture_damaged(picture, err, "%s", cause);
    }
}

static Status parse(Av1Decoder *decoder, const Picture *picture, Error *err)
{
    avifDecoder *library = decoder->library;
    if (!library)
        return picture_out_of_memory(picture, err);
    library->maxThreads = 1; /* the workers are the parallelism */
    library->strictFlags = AVIF_STRICT_DISABLED;
    library->imageDimensionLimit = IMAGE_MAX_SIDE;
    size_t padded = (size_t)(decoder->width + HEIF_MAX_PADDING) * (decoder->height + HEIF_MAX_PADDING);
    library->imageSizeLimit = (uint32_t)min_size(padded, library->imageSizeLimit);
    avifResult result = avifDecoderSetIOMemory(library, decoder->file, decoder->end - decoder->file);
    return judge(picture, library, result == AVIF_RESULT_OK ? avifDecoderParse(library) : result, err);
}

/* The size, and those of the image's own properties that steer its decoder. */
static void put_image_properties(Av1Decoder *out, const HeifFile *file, const HeifItem *item)
{
    static const char steering[][5] = {"av1C", "a1op", "lsel", "a1lx"};
    uint8_t *properties = open_box(out, "iprp"), *list = open_box(out, "ipco"), *size = open_box(out, "ispe");
    PUT_WORDS(out, 0, out->width, out->height);
    close_box(out, size);
    uint8_t links[6] = {1, 1}; /* their count, and then their numbers; the top bit means essential */
    for (size_t i = 0; i < sizeof steering / sizeof steering[0]; i++) {
        Bytes body;
        if (!heif_item_find(file, item, steering[i], &body))
            continue;
        put_property(out, steering[i], body);
        links[0]++;
        links[links[0]] = links[0] | (strcmp(steering[i], "a1lx") ? 0x80 : 0);
    }
    close_box(out, list);
    uint8_t *associations = open_box(out, "ipma");
    PUT_WORDS(out, 1 << 24, 1, 1); /* version 1; one item, with the id 1 */
    put_bytes(out, (Bytes){links, 1 + links[0]});
    close_box(out, associations);
    close_box(out, properties);
}

Status av1_open_image(Av1Decoder **decoder, const HeifFile *file, const Av1Picture *image, Error *err)
{
    Av1Decoder *out = *decoder =
        create(LITERAL("avif\0\0\0\0avifmif1"), image->width, image->height, image->data.size, 0);
    if (!out)
        return picture_out_of_memory(file->picture, err);
    put_bytes(out, image->data);
    uint8_t *meta = open_box(out, "meta");
    PUT_WORDS(out, 0);
    put_handler(out);
    put_box(out, "pitm", LITERAL("\0\0\0\0\0\1"));
    uint8_t *items = open_box(out, "iinf");
    put_bytes(out, LITERAL("\0\0\0\0\0\1"));
    put_box(out, "infe", LITERAL("\2\0\0\0\0\1\0\0av01\0"));
    close_box(out, items);
    uint8_t *locations = open_box(out, "iloc"); /* item 1 has one extent, with numbers of four bytes */
    put_bytes(out, LITERAL("\0\0\0\0\x44\0\0\1\0\1\0\0\0\1"));
    PUT_WORDS(out, DATA_AT, image->data.size);
    close_box(out, locations);
    put_image_properties(out, file, image->item);
    close_box(out, meta);
    return parse(out, file->picture, err);
}

/* All samples lie in one chunk. */
static void put_sample_table(Av1Decoder *out, const HeifTrack *track, HeifSamples samples, int count)
{
    static const uint8_t visual_entry[78];
    uint8_t *table = open_box(out, "stbl"), *descriptions = open_box(out, "stsd");
    PUT_WORDS(out, 0, 1);
    uint8_t *entry = open_box(out, "av01");
    put_bytes(out, (Bytes){visual_entry, sizeof visual_entry});
    put_property(out, "av1C", find_box(track->properties, "av1C"));
    close_box(out, entry);
    close_box(out, descriptions);
    uint8_t *offsets = open_box(out, "stco");
    PUT_WORDS(out, 0, 1, DATA_AT);
    close_box(out, offsets);
    uint8_t *chunks = open_box(out, "stsc");
    PUT_WORDS(out, 0, 1, 1, count, 1);
    close_box(out, chunks);
    uint8_t *sizes = open_box(out, "stsz");
    PUT_WORDS(out, 0, 0, count);
    for (int i = 0; i < count; i++)
        PUT_WORDS(out, heif_next_sample(&samples).size);
    close_box(out, sizes);
    close_box(out, table);
}

Status av1_open_track(Av1Decoder **decoder, const Picture *picture, const HeifTrack *track, int sample_count,
                      Error *err)
{
    const HeifSamples start = heif_samples(track, picture->file);
    HeifSamples samples = start;
    size_t data_bytes = 0;
    for (int i = 0; i < sample_count; i++)
        data_bytes += heif_next_sample(&samples).size;
    Av1Decoder *out = *decoder =
        create(LITERAL("avis\0\0\0\0avismsf1"), track->width, track->height, data_bytes, sample_count);
    if (!out)
        return picture_out_of_memory(picture, err);
    samples = start;
    for (int i = 0; i < sample_count; i++)
        put_bytes(out, heif_next_sample(&samples));
    uint8_t *movie = open_box(out, "moov"), *trak = open_box(out, "trak"), *header = open_box(out, "tkhd");
    PUT_WORDS(out, [3] = 1, [19] = (uint32_t)track->width << 16, (uint32_t)track->height << 16); /* id 1 */
    close_box(out, header);
    uint8_t *media = open_box(out, "mdia");
    put_handler(out);
    uint8_t *information = open_box(out, "minf");
    put_sample_table(out, track, start, sample_count);
    close_box(out, information);
    close_box(out, media);
    close_box(out, trak);
    close_box(out, movie);
    return parse(out, picture, err);
}

void av1_close(void *decoder)
{
    if (decoder && ((Av1Decoder *)decoder)->library)
        avifDecoderDestroy(((Av1Decoder *)decoder)->library);
    free(decoder);
}

static YuvFormat format_of(const avifImage *image)
{
    avifPixelFormatInfo layout;
    avifGetPixelFormatInfo(image->yuvFormat, &layout);
    return (YuvFormat){(int)image->depth, layout.monochrome ? 0 : (int)image->depth, layout.chromaShiftX,
                       layout.chromaShiftY};
}

HeifLook av1_look(const Av1Decoder *decoder, const HeifSurvey *survey)
{
    const avifImage *image = decoder->library->image;
    return heif_look(survey, format_of(image),
                     (ColourCodes){image->colorPrimaries, image->transferCharacteristics,
                                   image->matrixCoefficients, image->yuvRange == AVIF_RANGE_FULL});
}

Status av1_next(Av1Decoder *decoder, const Picture *picture, HeifTile *tile, Error *err)
{
    if (cancel_check(&picture->options.cancel, err) ||
        judge(picture, decoder->library, avifDecoderNextImage(decoder->library), err))
        return err->status;
    const avifImage *image = decoder->library->image;
    if (image->width != (uint32_t)decoder->width || image->height != (uint32_t)decoder->height ||
        !image->yuvPlanes[0])
        return picture_damaged(picture, err, "its pixels do not match the %dx%d that it declares",
                               decoder->width, decoder->height);
    YuvFormat format = tile->planes.format = format_of(image);
    for (int plane = 0; plane < yuv_plane_count(format); plane++)
        tile->planes.plane[plane] = (Image){image->yuvPlanes[plane], image->yuvRowBytes[plane],
                                            yuv_plane_shape(format, plane, decoder->width, decoder->height)};
    tile->is_full_range = image->yuvRange == AVIF_RANGE_FULL;
    return STATUS_OK;
}

double av1_work_ns(size_t pixels, size_t bytes)
{
    return NS_PER_PIXEL * (double)pixels + NS_PER_BYTE * (double)bytes;
}

/* One more frame may be needed for film grain. */
size_t av1_library_bytes(YuvFormat format, size_t frame_pixels, int frames)
{
    size_t samples = format.chroma_bits && !format.shift_x ? 3 : 2; /* a pixel's, rounded up */
    return frame_pixels * ((frames + 1) * samples * div_up(format.luma_bits, 8) + NOTE_BYTES_PER_PIXEL) +
           DECODER_BYTES;
}
#endif
