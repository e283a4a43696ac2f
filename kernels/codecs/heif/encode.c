/* AVIF out through libavif: 8 bits at full range, with lossless alpha. */
#include "kernels/codecs/encode.h"

#ifdef FILTERD_HEIF
#include <avif/avif.h>
#include <string.h>

#include "kernels/codecs/exif_block.h"
#include "kernels/codecs/metadata.h"
#include "kernels/passes/layout/ycbcr.h"

enum { MAX_SIDE = 32768 }; /* what libavif reads by default, and so browsers */
enum { BLOCK_SIDE = 64, BOX_BYTES = 4096, ENCODER_BYTES = 8 << 20 };

/* For each sample of the planes: libaom's time on a detailed photograph, and its memory on noise. */
static const struct {
    int speed; /* 0 to 10 */
    int ns, bytes;
} efforts[] = {[EFFORT_FAST] = {9, 85, 20}, [EFFORT_BEST] = {6, 450, 30}};

typedef struct {
    EncodeOptions options;
    Metadata metadata;
    Shape shape;
    Chroma chroma;
    PlaneLayout planes;
} Settings;

static void lend_planes(avifImage *image, const PlaneLayout *planes, uint8_t *buffer)
{
    for (int plane = PLANE_Y; plane <= PLANE_CR && planes->strides[plane]; plane++) {
        image->yuvPlanes[plane] = buffer + planes->offsets[plane];
        image->yuvRowBytes[plane] = planes->strides[plane];
    }
    image->alphaRowBytes = planes->strides[PLANE_ALPHA];
    image->alphaPlane = image->alphaRowBytes ? buffer + planes->offsets[PLANE_ALPHA] : NULL;
}

/* Before 1.0 the setters return nothing, so the sizes tell whether they had the memory. */
static bool describe(avifImage *image, const Settings *settings)
{
    Bytes profile = metadata_profile_for(&settings->metadata, settings->shape.channels);
    ExifBlock exif;
    exif_block_write(&settings->metadata, &exif);
    image->yuvRange = AVIF_RANGE_FULL;
    image->matrixCoefficients = AVIF_MATRIX_COEFFICIENTS_BT601;
    if (profile.size) {
        (void)avifImageSetProfileICC(image, profile.data, profile.size);
    } else {
        image->colorPrimaries = AVIF_COLOR_PRIMARIES_BT709;
        image->transferCharacteristics = AVIF_TRANSFER_CHARACTERISTICS_SRGB;
    }
    if (exif.size)
        (void)avifImageSetMetadataExif(image, exif.data, exif.size);
    return image->icc.size == profile.size && image->exif.size == exif.size;
}

/* The quantiser is the one that libavif 1.0 and libheif derive from a quality; 0.11 takes no quality. */
static void configure(avifEncoder *encoder, const EncodeOptions *options)
{
    encoder->maxThreads = 1; /* the workers are the parallelism */
    encoder->speed = efforts[options->effort].speed;
    encoder->minQuantizer = ((100 - options->quality) * AVIF_QUANTIZER_WORST_QUALITY + 50) / 100;
    encoder->maxQuantizer = encoder->minQuantizer;
    encoder->minQuantizerAlpha = encoder->maxQuantizerAlpha = AVIF_QUANTIZER_LOSSLESS;
}

static Status write_avif(const NodeIo *io, const void *params, Error *err)
{
    static const avifPixelFormat layouts[] = {[CHROMA_NONE] = AVIF_PIXEL_FORMAT_YUV400,
                                              [CHROMA_HALVED] = AVIF_PIXEL_FORMAT_YUV420,
                                              [CHROMA_FULL] = AVIF_PIXEL_FORMAT_YUV444};
    const Settings *settings = params;
    avifImage *image =
        avifImageCreate(settings->shape.width, settings->shape.height, 8, layouts[settings->chroma]);
    avifEncoder *encoder = avifEncoderCreate();
    avifRWData file = AVIF_DATA_EMPTY;
    avifResult result = AVIF_RESULT_UNKNOWN_ERROR;
    if (image && encoder && describe(image, settings)) {
        lend_planes(image, &settings->planes, io->src.pixels);
        configure(encoder, &settings->options);
        result = avifEncoderWrite(encoder, image, &file);
    }
    Status status = result == AVIF_RESULT_OK
                        ? encode_deliver(io, (Bytes){file.data, file.size}, err)
                        : error_set(err, STATUS_INTERNAL, "libavif could not write the result: %s",
                                    avifResultToString(result));
    avifRWDataFree(&file);
    if (encoder)
        avifEncoderDestroy(encoder);
    if (image)
        avifImageDestroy(image);
    return status;
}

static const Kernel kernel_libavif = {"libavif", STAGE_ENCODE, .after_slot = write_avif};

static Status avif_plan(const EncodeOptions *options, Cursor *cursor, Error *err)
{
    static const double chroma_samples[] = {[CHROMA_NONE] = 0, [CHROMA_HALVED] = 0.5, [CHROMA_FULL] = 2};
    Shape shape = cursor->out;
    Settings settings = {*options, encode_metadata(options, cursor), shape,
                         shape.channels < 3           ? CHROMA_NONE
                         : options->keeps_full_chroma ? CHROMA_FULL
                                                      : CHROMA_HALVED};
    if (encode_check_sides(shape, "an AVIF", MAX_SIDE, err) ||
        ycbcr_append(cursor, settings.chroma, true, &settings.planes, err))
        return err->status;
    double samples = (double)(align_up(shape.width, BLOCK_SIDE) * align_up(shape.height, BLOCK_SIDE)) *
                     (1 + chroma_samples[settings.chroma] + shape_has_alpha(shape));
    Node node = {&kernel_libavif, NODE_PARAMS(settings)};
    /* Noise at quality 100 takes 1.3 bytes a sample. */
    node.out_bytes = (size_t)(2 * samples) + BOX_BYTES + EXIF_BLOCK_MAX_BYTES + cursor->profile.size;
    node.cost.work_ns = samples * efforts[options->effort].ns;
    node.cost.library_bytes = (size_t)samples * efforts[options->effort].bytes + ENCODER_BYTES;
    return plan_append(cursor, &node, err);
}
#else
static Status avif_plan(const EncodeOptions *options, Cursor *cursor, Error *err)
{
    (void)options, (void)cursor;
    return error_set(err, STATUS_CANNOT_APPLY,
                     "this filterd was built with HEIF=0, which leaves out AVIF; use format=webp");
}
#endif

const Encoder encoder_avif = {
    .name = "avif",
    .endings = {"avif"},
    .content_type = "image/avif",
    .options = TAKES_QUALITY | TAKES_SUBSAMPLING | TAKES_EFFORT | TAKES_METADATA,
    .default_quality = 85,
    .is_lossy = true,
    .plan = avif_plan,
};
