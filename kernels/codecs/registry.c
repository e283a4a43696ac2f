/* The table of formats, and what every probe and decode has in common. */
#include "kernels/codecs/census.h"
#include "kernels/codecs/encode.h"
#include "kernels/codecs/format.h"
#include "kernels/codecs/metadata.h"

/* TGA has no signature, so it comes last. */
static const Codec *const codecs[] = {&codec_jpeg, &codec_png, &codec_bmp,  &codec_gif, &codec_webp,
                                      &codec_tiff, &codec_pnm, &codec_heif, &codec_npy, &codec_tga};

const Encoder *const encoders[] = {&encoder_png, &encoder_jpeg, &encoder_webp, &encoder_avif,
                                   &encoder_gif, &encoder_npy,  &encoder_tiff, NULL};
enum { ENCODER_COUNT = sizeof encoders / sizeof encoders[0] - 1 };
_Static_assert((int)ENCODER_COUNT <= ENCODER_MAX_COUNT, "FormatNames holds every name");

const char *encoder_formats[ENCODER_COUNT + 3] = {[ENCODER_COUNT] = "same", "auto"};

/* C has no way to copy the names from the encoders while compiling. */
__attribute__((constructor)) static void name_formats(void)
{
    for (int i = 0; i < ENCODER_COUNT; i++)
        encoder_formats[i] = encoders[i]->name;
}

FormatNames encoders_taking(unsigned options)
{
    FormatNames takers = {0};
    for (int i = 0, count = 0; i < ENCODER_COUNT; i++)
        if (encoders[i]->options & options)
            takers.names[count++] = encoders[i]->name;
    return takers;
}

static int find_encoder(const char *name)
{
    for (int i = 0; encoders[i]; i++)
        if (!strcmp(encoders[i]->name, name))
            return i;
    return 0;
}

int encoder_like(const Picture *source, bool takes_every_frame)
{
    int like = find_encoder(strcmp(source->format, "heic") ? source->format : "jpeg");
    bool is_animation = takes_every_frame && source->frames > 1 && source->codec->paging == PAGING_CANVAS;
    return is_animation && !(encoders[like]->options & TAKES_FRAMES) ? find_encoder("webp") : like;
}

size_t codecs_max_scratch_bytes(size_t max_pixels, size_t max_file_bytes)
{
    size_t most = 0;
    for (int i = 0; i < ENCODER_COUNT; i++)
        most = max_size(most, encoders[i]->scratch_bytes_per_pixel * max_pixels);
    for (size_t i = 0; i < sizeof codecs / sizeof codecs[0]; i++)
        most = max_size(most, codecs[i]->scratch_bytes_per_pixel * max_pixels +
                                  codecs[i]->scratch_bytes_per_file_byte * max_file_bytes);
    return most;
}

static const Codec *find_codec(Bytes file)
{
    for (size_t i = 0; i < sizeof codecs / sizeof codecs[0]; i++)
        if (codecs[i]->matches(file))
            return codecs[i];
    return NULL;
}

/* `curl -d @file` drops every CR and LF and cuts at NUL. What is left may still start with a signature,
 * but no real binary header is free of all three. */
static void mention_curl_mangling(const Picture *picture, Error *err)
{
    Bytes file = picture->file;
    if (memchr(file.data, '\0', file.size) || memchr(file.data, '\n', file.size) ||
        memchr(file.data, '\r', file.size))
        return;
    error_set(err, STATUS_DAMAGED_IMAGE,
              "the %s file is incomplete, and has no NUL or newline bytes: curl -d removes them; use curl "
              "--data-binary @FILE",
              picture->codec->name);
}

Status picture_probe(Bytes file, const DecodeOptions *options, Picture *picture, Error *err)
{
    *picture = (Picture){
        .file = file, .options = *options, .depth = 8, .frames = 1, .raster.orientation = ORIENT_UPRIGHT};
    /* No image is larger, and a decoder may multiply this without overflow. */
    size_t most_pixels = (size_t)IMAGE_MAX_SIDE * IMAGE_MAX_SIDE * IMAGE_MAX_BANDS;
    if (options->max_pixels > most_pixels)
        picture->options.max_pixels = most_pixels;
    picture->codec = options->raw.width ? &codec_raw : find_codec(file);
    if (!picture->codec)
        return explain_unknown_body(file, err);
    picture->format = picture->codec->format;
    picture->decoder = picture->codec->decoder;
    if (picture->codec->probe(picture, err) != STATUS_OK) {
        if (picture->codec != &codec_raw)
            mention_curl_mangling(picture, err);
        return err->status;
    }
    metadata_settle(picture);
    if (picture_check_page(picture, err))
        return err->status;
    if (picture->frames > 1 && !options->reader)
        picture->warnings |= WARNING_FRAMES_DROPPED;
    if (picture->depth > min_i32(shape_depth(picture->raster.shape), 8 << options->sample) &&
        !census_judges_depth(picture))
        picture->warnings |= WARNING_DEPTH_REDUCED;
    return STATUS_OK;
}

bool picture_seeks_range(const Picture *picture)
{
    RangeKind kind = picture->options.range_kind;
    if (kind != RANGE_OF_TYPE || !picture->array.numbers.size)
        return kind == RANGE_AUTO || (picture->keeps_numbers && picture->array.numbers.size);
    return picture->keeps_numbers || number_needs_census(picture->array.layout.type);
}

Status picture_decode(Picture *picture, uint8_t *buffer, Error *err)
{
    if (picture->buffer_bytes)
        picture->raster.data = buffer;
    if (picture->codec->decode && picture->codec->decode(picture, err))
        return err->status;
    return picture_seeks_range(picture) && !picture->applies_range ? census_take(picture, err) : STATUS_OK;
}

void picture_release(Picture *picture)
{
    metadata_drop(picture, &picture->metadata.profile);
    metadata_drop(picture, &picture->ink_profile);
    metadata_drop(picture, &picture->metadata.credit.artist);
    metadata_drop(picture, &picture->metadata.credit.copyright);
}
