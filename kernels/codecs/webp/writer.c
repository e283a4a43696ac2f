#include "kernels/codecs/webp/writer.h"

#include "kernels/codecs/exif_block.h"
#include "kernels/codecs/metadata.h"

enum { HEADER_BYTES = 4096, TABLE_BYTES = 4 << 20 };

typedef struct {
    int method; /* libwebp's effort, 0 to 6 */
    int search; /* its second measure of effort, 0 to 100, which takes the place of a lossless file's quality
                 */
    /* For each pixel, without and with alpha: libwebp's time on a detailed photograph, and its memory on
     * noise. */
    int ns[2], bytes[2];
} Mode;

/* The best are Pillow's defaults. */
static Mode mode_of(const EncodeOptions *options)
{
    static const Mode lossy[] = {
        [EFFORT_FAST] = {2, 0, {75, 120}, {12, 36}}, [EFFORT_BEST] = {4, 0, {140, 190}, {32, 44}}};
    static const Mode lossless[] = {
        [EFFORT_FAST] = {0, 20, {90, 90}, {30, 30}}, [EFFORT_BEST] = {4, 80, {750, 750}, {40, 52}}};
    return (options->is_lossless ? lossless : lossy)[options->effort];
}

void webp_estimate(const EncodeOptions *options, const Cursor *cursor, bool has_alpha, Node *node)
{
    size_t pixels = align_up(cursor->out.width, 16) * align_up(cursor->out.height, 16);
    Mode mode = mode_of(options);
    /* The harshest noise at quality 100 takes 3.2 bytes a pixel, and its alpha one more. */
    node->out_bytes = pixels * (4 + has_alpha) + HEADER_BYTES + EXIF_BLOCK_MAX_BYTES +
                      max_size(cursor->profile.size, MADE_PROFILE_MAX_BYTES);
    node->cost.work_ns = (double)pixels * mode.ns[has_alpha];
    node->cost.library_bytes = pixels * mode.bytes[has_alpha] + TABLE_BYTES;
}

static int is_wanted(int percent, const WebPPicture *picture)
{
    (void)percent;
    return !cancel_check(picture->user_data, &(Error){0});
}

Status webp_start(const EncodeOptions *options, Shape shape, const Cancel *cancel, WebPConfig *config,
                  WebPPicture *picture, Error *err)
{
    *picture = (WebPPicture){0};
    if (!WebPConfigInit(config) || !WebPPictureInit(picture))
        return error_set(err, STATUS_INTERNAL, "the installed libwebp does not suit this build");
    Mode mode = mode_of(options);
    config->method = mode.method;
    config->lossless = options->is_lossless;
    config->quality = (float)(options->is_lossless ? mode.search : options->quality);
    /* Otherwise libwebp replaces the colour of fully transparent pixels with one that compresses well. */
    config->exact = options->is_lossless && options->effort == EFFORT_FAST;
    picture->width = shape.width;
    picture->height = shape.height;
    picture->progress_hook = is_wanted;
    picture->user_data = (void *)cancel;
    return STATUS_OK;
}

bool webp_import(WebPPicture *picture, const Image *image)
{
    int channels = image->shape.channels;
    picture->use_argb = true;
    if (channels >= 3)
        return (channels == 3 ? WebPPictureImportRGB : WebPPictureImportRGBA)(picture, image->pixels,
                                                                              (int)image->stride);
    if (!WebPPictureAlloc(picture))
        return false;
    for (int y = 0; y < picture->height; y++) {
        const uint8_t *pixel = image_row(image, y);
        uint32_t *out = picture->argb + (size_t)picture->argb_stride * y;
        for (int x = 0; x < picture->width; x++, pixel += channels)
            out[x] = (channels == 2 ? pixel[1] : 255u) << 24 | pixel[0] * 0x010101u;
    }
    return true;
}

Status webp_refuse_detail(Error *err)
{
    return error_set(err, STATUS_CANNOT_APPLY,
                     "the result has more detail than a WebP file can hold; add a fit step, lower the "
                     "quality or use format=jpeg");
}

Status webp_refuse(const WebPPicture *picture, Error *err)
{
    WebPEncodingError code = picture->error_code;
    if (cancel_check(picture->user_data, err))
        return err->status;
    if (code == VP8_ENC_ERROR_PARTITION0_OVERFLOW || code == VP8_ENC_ERROR_PARTITION_OVERFLOW)
        return webp_refuse_detail(err);
    return error_set(err, STATUS_INTERNAL, "libwebp could not write the result (code %d)", code);
}

static bool add_chunk(WebPMux *mux, const char *name, Bytes content)
{
    return !content.size ||
           WebPMuxSetChunk(mux, name, &(WebPData){content.data, content.size}, false) == WEBP_MUX_OK;
}

Status webp_deliver(const NodeIo *io, WebPData bare, const Metadata *metadata, Error *err)
{
    ExifBlock exif; /* WebP has no other place for a resolution */
    exif_block_write(metadata, &exif);
    uint8_t profile_room[MADE_PROFILE_MAX_BYTES];
    WebPMux *mux = WebPMuxCreate(&bare, false);
    WebPData file = {0};
    bool is_whole = mux && add_chunk(mux, "ICCP", metadata_profile_as_rgb(metadata, profile_room)) &&
                    add_chunk(mux, "EXIF", (Bytes){exif.data, exif.size}) &&
                    WebPMuxAssemble(mux, &file) == WEBP_MUX_OK;
    Status status = is_whole
                        ? encode_deliver(io, (Bytes){file.bytes, file.size}, err)
                        : error_set(err, STATUS_INTERNAL, "libwebp could not add the metadata to the result");
    WebPDataClear(&file);
    WebPMuxDelete(mux);
    return status;
}
