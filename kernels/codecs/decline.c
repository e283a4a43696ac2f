#include "kernels/codecs/decline.h"

#include "kernels/codecs/format.h"

/* Below this many bytes of pixels, the GPU's decoders may leave a file to the host because that is as fast.
 */
enum { SMALL_IMAGE_BYTES = 128 << 10 };

const char *decline_reason(const Source *source)
{
    const Picture *picture = &source->picture;
    if (!source->is_decoded || !picture->codec->plan_on_device ||
        shape_bytes(picture->raster.shape) < SMALL_IMAGE_BYTES)
        return NULL;
    return source->declined.is_known ? "gave_up" : picture_seeks_range(picture) ? "range" : "unsupported";
}
