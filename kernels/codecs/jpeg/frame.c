#include "kernels/codecs/jpeg/frame.h"

#include <math.h>

#include "kernels/codecs/bytes.h"
#include "kernels/codecs/exif_block.h"
#include "kernels/codecs/metadata.h"

#define PROFILE_TAG LITERAL("ICC_PROFILE\0")

enum {
    SEGMENT_START_BYTES = 4,
    PROFILE_SEGMENT_OVERHEAD = SEGMENT_START_BYTES + 12 + 2, /* the tag, its number and the count */
};

/* ITU-T T.81, tables K.1 and K.2, row by row. They stand for quality 50. */
// clang-format off
static const uint8_t standard_quantisers[JPEG_KINDS][JPEG_BLOCK_SAMPLES] = {
    {16, 11, 10, 16,  24,  40,  51,  61,    12, 12, 14, 19,  26,  58,  60,  55,
     14, 13, 16, 24,  40,  57,  69,  56,    14, 17, 22, 29,  51,  87,  80,  62,
     18, 22, 37, 56,  68, 109, 103,  77,    24, 35, 55, 64,  81, 104, 113,  92,
     49, 64, 78, 87, 103, 121, 120, 101,    72, 92, 95, 98, 112, 100, 103,  99},
    {17, 18, 24, 47,  99,  99,  99,  99,    18, 21, 26, 66,  99,  99,  99,  99,
     24, 26, 56, 99,  99,  99,  99,  99,    47, 66, 99, 99,  99,  99,  99,  99,
     99, 99, 99, 99,  99,  99,  99,  99,    99, 99, 99, 99,  99,  99,  99,  99,
     99, 99, 99, 99,  99,  99,  99,  99,    99, 99, 99, 99,  99,  99,  99,  99},
};

/* Smooth functions of frequency, fitted together with the rounding in forward.h for the fewest bytes at equal
 * SSIMULACRA 2 and butteraugli, on 24 photographs of the Kodak and CID22 training sets. */
static const uint8_t eye_quantisers[JPEG_KINDS][JPEG_BLOCK_SAMPLES] = {
    {14, 20, 30, 36,  45,  53,  59,  65,    20, 26, 34, 40,  49,  56,  61,  67,
     30, 34, 39, 45,  54,  59,  65,  71,    36, 40, 45, 53,  58,  63,  68,  74,
     45, 49, 54, 58,  63,  68,  73,  79,    53, 56, 59, 63,  68,  72,  78,  81,
     59, 61, 65, 68,  73,  78,  81,  83,    65, 67, 71, 74,  79,  81,  83,  85},
    {12, 26, 35, 44,  54,  65,  77,  92,    26, 29, 37, 45,  56,  66,  78,  93,
     35, 37, 42, 50,  59,  69,  82,  97,    44, 45, 50, 57,  65,  75,  87, 102,
     54, 56, 59, 65,  73,  83,  95, 111,    65, 66, 69, 75,  83,  93, 106, 122,
     77, 78, 82, 87,  95, 106, 119, 136,    92, 93, 97, 102, 111, 122, 136, 153},
};
// clang-format on

JpegFrame jpeg_frame_of(Shape shape, int quality, bool halves_chroma, bool is_for_eye)
{
    bool is_grey = shape.channels == 1;
    JpegFrame frame = {shape.width, shape.height, shape.channels, halves_chroma && !is_grey ? 2 : 1,
                       .rounds_for_eye = is_for_eye && quality < 100};
    int percent = quality < 50 ? 5000 / quality : 200 - 2 * quality;
    if (is_for_eye)
        percent = min_i32(percent, 3 + percent * 2 / 3);
    const uint8_t(*tables)[JPEG_BLOCK_SAMPLES] = is_for_eye ? eye_quantisers : standard_quantisers;
    for (int i = 0; i < JPEG_BLOCK_SAMPLES; i++)
        for (int kind = 0, at = jpeg_unzigzag(i); kind < JPEG_KINDS; kind++)
            frame.quantisers[kind][i] = clamp_i32((tables[kind][at] * percent + 50) / 100, 1, 255);
    return frame;
}

/* The segment holds `fields` and then `data`. */
static uint8_t *put_segment(uint8_t *at, uint8_t marker, Bytes fields, Bytes data)
{
    size_t length = 2 + fields.size + data.size;
    at = mempcpy(at, (uint8_t[]){0xff, marker, length >> 8, length}, SEGMENT_START_BYTES);
    return mempcpy(mempcpy(at, fields.data, fields.size), data.data, data.size);
}

static uint8_t *put_jfif(uint8_t *at, const Metadata *metadata)
{
    JpegDensity density = jpeg_density_of(metadata);
    uint8_t rest[] = {density.unit, density.x >> 8, density.x, density.y >> 8, density.y, 0, 0};
    return put_segment(at, 0xe0, LITERAL("JFIF\0\1\1"), (Bytes){rest, sizeof rest});
}

static size_t profile_segments(Bytes profile)
{
    return (profile.size + PROFILE_SEGMENT_BYTES - 1) / PROFILE_SEGMENT_BYTES;
}

static uint8_t *put_profile(uint8_t *at, Bytes profile)
{
    for (size_t i = 0, count = profile_segments(profile); i < count; i++) {
        uint8_t fields[PROFILE_SEGMENT_OVERHEAD - SEGMENT_START_BYTES];
        memcpy(mempcpy(fields, PROFILE_TAG.data, PROFILE_TAG.size), (uint8_t[]){i + 1, count}, 2);
        Bytes part = bytes_from(profile, i * PROFILE_SEGMENT_BYTES);
        part.size = i + 1 < count ? PROFILE_SEGMENT_BYTES : part.size;
        at = put_segment(at, 0xe2, (Bytes){fields, sizeof fields}, part);
    }
    return at;
}

static uint8_t *put_frame(uint8_t *at, const JpegFrame *frame)
{
    uint8_t fields[] = {
        8, frame->height >> 8, frame->height, frame->width >> 8, frame->width, frame->components};
    uint8_t components[][3] = {{1, 0x11 * frame->luma_side, 0}, {2, 0x11, 1}, {3, 0x11, 1}};
    return put_segment(at, 0xc0, (Bytes){fields, sizeof fields},
                       (Bytes){(const uint8_t *)components, frame->components * sizeof *components});
}

JpegDensity jpeg_density_of(const Metadata *metadata)
{
    if (metadata->dpi_x > 0 && fmax(metadata->dpi_x, metadata->dpi_y) <= UINT16_MAX)
        return (JpegDensity){1, (uint16_t)lround(metadata->dpi_x), (uint16_t)lround(metadata->dpi_y)};
    return (JpegDensity){0, 1, 1};
}

size_t jpeg_head_bytes(const JpegFrame *frame, const Metadata *metadata)
{
    Bytes profile = metadata_profile_for(metadata, frame->components);
    size_t start = 2, jfif = SEGMENT_START_BYTES + 14,
           quantisers = SEGMENT_START_BYTES + 1 + JPEG_BLOCK_SAMPLES;
    ExifBlock exif;
    exif_block_write_credit(metadata, &exif);
    size_t credit = exif.size ? SEGMENT_START_BYTES + JPEG_EXIF_TAG.size + exif.size : 0;
    return start + jfif + credit + profile.size + profile_segments(profile) * PROFILE_SEGMENT_OVERHEAD +
           jpeg_frame_kinds(frame) * quantisers + SEGMENT_START_BYTES + 6 + 3 * frame->components;
}

void jpeg_head_write(const JpegFrame *frame, const Metadata *metadata, uint8_t *out)
{
    uint8_t *at = put_jfif(mempcpy(out, "\xff\xd8", 2), metadata);
    ExifBlock exif;
    exif_block_write_credit(metadata, &exif);
    if (exif.size)
        at = put_segment(at, 0xe1, JPEG_EXIF_TAG, (Bytes){exif.data, exif.size});
    at = put_profile(at, metadata_profile_for(metadata, frame->components));
    for (int kind = 0; kind < jpeg_frame_kinds(frame); kind++)
        at = put_segment(at, 0xdb, (Bytes){&(uint8_t){kind}, 1},
                         (Bytes){frame->quantisers[kind], JPEG_BLOCK_SAMPLES});
    put_frame(at, frame);
}
