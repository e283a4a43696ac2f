/* A GIF's first frame, on its canvas. The decode lowers the channels to those in use. */
#include "server/codecs/stb.h"

enum { HEADER_BYTES = 13 };

static bool gif_matches(Bytes file)
{
    return bytes_match(file, 0, LITERAL("GIF87a")) || bytes_match(file, 0, LITERAL("GIF89a"));
}

static Status gif_probe(Picture *picture, Error *err)
{
    Bytes file = picture->file;
    /* Each block ends in a NUL, so without one the size is not to be trusted either. */
    if (file.size <= HEADER_BYTES || !memchr(file.data, 0, file.size))
        return picture_incomplete(picture, err);
    return picture_set_shape(picture, load_le16(file.data + 6), load_le16(file.data + 8), 4, err);
}

const Codec codec_gif = {"GIF", "stb_image", gif_matches, gif_probe, stb_decode_gif};
