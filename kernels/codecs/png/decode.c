/* PNG in: the default image, or an animation's frames if the request asks for one. */
#include "kernels/codecs/metadata.h"
#include "kernels/codecs/png/colour.h"
#include "kernels/codecs/png/device.h"
#include "kernels/codecs/png/image.h"
#include "kernels/codecs/png/player.h"

static const Codec codec_animation = {"PNG", .decode = png_play, .paging = PAGING_CANVAS};

static Status png_probe(Picture *picture, Error *err)
{
    PngChunks png;
    if (png_chunks_read(picture, &png, err) || png_keep_profile(picture, &png, err) ||
        png_image_describe(picture, &png, err))
        return err->status;
    int frames = png_count_frames(&png);
    picture->frames = max_i32(frames, 1);
    if (frames && picture_wants_frame(picture)) {
        picture->codec = &codec_animation;
        if (png_probe_player(picture, &png, err))
            return err->status;
    } else if (frames) {
        picture->warnings |= png.is_first_frame ? 0 : WARNING_FRAMES_DROPPED; /* even if there is only one */
    }

    if (png.colour_type != PNG_INDEXED)
        picture->white = (1 << png.depth) - 1;
    if (png.resolution.size == 9 && png.resolution.data[8] == 1)
        metadata_set_dots_per_metre(&picture->metadata, load_be32(png.resolution.data),
                                    load_be32(png.resolution.data + 4));
    picture->depth = png.depth;
    metadata_read_exif(picture, png.exif);
    return png_keep_named_space(picture, &png, err);
}

static Status png_decode(Picture *picture, Error *err)
{
    PngChunks png;
    return png_chunks_read(picture, &png, err) ? err->status : png_image_decode(picture, &png, err);
}

static bool png_matches(Bytes file)
{
    return bytes_match(file, 0, PNG_SIGNATURE);
}

const Codec codec_png = {
    "PNG", "png", "libdeflate", png_matches, png_probe, png_decode, ON_DEVICE(png_plan_on_device)};
