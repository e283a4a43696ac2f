/* The rare HEIC that is more than a grid: an overlay, an image derived from another, or one whose alpha has
 * another shape. libheif composes it, and applies every crop, rotation and mirror. */
#ifdef FILTERD_HEIF
#include <libheif/heif.h>
#include <malloc.h>
#include <pthread.h>

#include "kernels/codecs/heif/readers.h"

/* Each tile is decoded twice, and libheif holds its planes, their RGB and a turned copy. */
enum { WORK_FACTOR = 3, LIBRARY_BYTES_PER_PIXEL = 24 };

typedef Status Work(HeifSurvey *survey, struct heif_image_handle *handle, const HeifLook *look, Error *err);

static Status judge(const Picture *picture, struct heif_error error, Error *err)
{
    if (error.code == heif_error_Ok)
        return STATUS_OK;
    if (error.code == heif_error_Unsupported_feature || error.code == heif_error_Unsupported_filetype)
        return picture_unsupported(picture, err, "%s", error.message);
    return picture_damaged(picture, err, "%s", error.message);
}

static void load_plugins(void)
{
    heif_init(NULL);
}

static HeifLook look_of(const HeifSurvey *survey, const struct heif_image_handle *handle)
{
    HeifLook look = heif_look_of_hevc(survey);
    look.width = heif_image_handle_get_width(handle);
    look.height = heif_image_handle_get_height(handle);
    look.orientation = ORIENT_UPRIGHT;
    look.has_alpha = heif_image_handle_has_alpha_channel(handle);
    /* libheif applies the matrix, and the range of all but grey. An overlay may put colour around grey. */
    look.codes.matrix = MATRIX_IDENTITY;
    look.codes.is_full_range |= look.format.chroma_bits != 0;
    look.format.chroma_bits = look.format.luma_bits;
    return look;
}

static Status with_handle(HeifSurvey *survey, Work *work, Error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_plugins);
    const Picture *picture = survey->file.picture;
    struct heif_context *context = heif_context_alloc();
    if (!context)
        return picture_out_of_memory(picture, err);
    heif_context_set_max_decoding_threads(context, 0); /* the workers are the parallelism */
    struct heif_image_handle *handle = NULL;
    struct heif_error error =
        heif_context_read_from_memory_without_copy(context, picture->file.data, picture->file.size, NULL);
    if (error.code == heif_error_Ok)
        error = heif_context_get_primary_image_handle(context, &handle);
    Status status = judge(picture, error, err);
    if (status == STATUS_OK) {
        HeifLook look = look_of(survey, handle);
        status = work(survey, handle, &look, err);
        heif_image_handle_release(handle);
    }
    heif_context_free(context);
    return status;
}

static Status read_headers(HeifSurvey *survey, struct heif_image_handle *handle, const HeifLook *look,
                           Error *err)
{
    (void)handle;
    return heif_look_describe(look, &survey->file, err);
}

/* False unless the image has this channel at the size of the picture. */
static bool take_plane(const struct heif_image *image, enum heif_channel channel, const HeifLook *look,
                       YuvPlanes *planes, int index)
{
    int stride = 0, bits = heif_image_get_bits_per_pixel_range(image, channel);
    const uint8_t *samples = heif_image_get_plane_readonly(image, channel, &stride);
    if (index == 0)
        planes->format = (YuvFormat){bits, bits};
    Shape shape = yuv_plane_shape(planes->format, index, look->width, look->height);
    planes->plane[index] = (Image){(uint8_t *)samples, stride, shape};
    return samples && bits >= 8 && bits <= 16 && bits == planes->format.luma_bits &&
           heif_image_get_width(image, channel) == shape.width &&
           heif_image_get_height(image, channel) == shape.height;
}

static Status read_pixels(HeifSurvey *survey, struct heif_image_handle *handle, const HeifLook *look,
                          Error *err)
{
    Picture *picture = survey->file.picture;
    struct heif_image *image = NULL;
    Status status =
        judge(picture, heif_decode_image(handle, &image, heif_colorspace_RGB, heif_chroma_444, NULL), err);
    if (status != STATUS_OK)
        return status;
    YuvPlanes colour, alpha;
    if (take_plane(image, heif_channel_G, look, &colour, 0) &&
        take_plane(image, heif_channel_B, look, &colour, 1) &&
        take_plane(image, heif_channel_R, look, &colour, 2) &&
        (!look->has_alpha || take_plane(image, heif_channel_Alpha, look, &alpha, 0))) {
        Image canvas = picture_canvas(picture, picture->raster.shape.channels);
        yuv_write_colour(&colour, look->codes, 0, 0, &canvas);
        if (look->has_alpha)
            yuv_write_alpha(&alpha, true, 0, 0, &canvas);
        heif_look_finish(look, picture);
    } else {
        status = picture_damaged(picture, err, "its pixels do not match the %dx%d that it declares",
                                 look->width, look->height);
    }
    heif_image_release(image);
    return status;
}

Status composed_probe(HeifSurvey *survey, Error *err)
{
    Picture *picture = survey->file.picture;
    for (size_t i = 0; i < survey->tile_count; i++)
        if (survey->tiles[i].length_bytes != 4) /* libheif would see other units than were checked */
            return picture_unsupported(picture, err, "it is composed of images with short unit lengths");
    heic_estimate(survey);
    picture->decoder = "libheif";
    picture->work_ns *= WORK_FACTOR;
    picture->library_bytes += LIBRARY_BYTES_PER_PIXEL * survey->coded_pixels;
    return with_handle(survey, read_headers, err);
}

/* Where libheif fails to place a tile, it leaves the canvas as malloc gave it: an earlier caller's image.
 * M_PERTURB fills new blocks with the complement of its byte. It holds for the whole process, so it is on
 * only while libheif decodes. It misses glibc's per-thread cache, whose blocks are smaller than any plane. */
static void count_decodes(int change)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static int running;
    pthread_mutex_lock(&lock);
    running += change;
    mallopt(M_PERTURB, running ? 0xff : 0);
    pthread_mutex_unlock(&lock);
}

Status composed_decode(HeifSurvey *survey, Error *err)
{
    if (heic_verify(survey, err) != STATUS_OK)
        return err->status;
    count_decodes(+1);
    Status status = with_handle(survey, read_pixels, err);
    count_decodes(-1);
    return status;
}
#endif
