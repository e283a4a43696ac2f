/* Section numbers are RFC 6386's. */
#ifdef FILTERD_CUDA
#include "kernels/codecs/webp/vp8.h"

#include "kernels/codecs/on_video.h"
#include "kernels/codecs/webp/alpha.h"
#include "kernels/codecs/webp/lossy/tables.h"
#include "kernels/codecs/webp/upsample.h"
#include "kernels/codecs/webp/vp8_video.h"

enum { CHUNK_HEADER_BYTES = 8 };
enum { LEAST_PIXELS = 256 * 256 }; /* libwebp takes under a millisecond for fewer */

/* The boolean decoder of section 7, for bits at even chances. */
typedef struct {
    Bytes bytes;
    size_t next_bit;
    uint32_t range, value;
} Reader;

static void shift_in(Reader *reader)
{
    size_t at = reader->next_bit++;
    uint32_t byte = at / 8 < reader->bytes.size ? reader->bytes.data[at / 8] : 0;
    reader->value = reader->value << 1 | (byte >> (7 - at % 8) & 1);
}

static uint32_t take_field(Reader *reader, int bits)
{
    uint32_t field = 0;
    while (bits-- > 0) {
        uint32_t split = (reader->range + 1) / 2;
        bool bit = reader->value >= split;
        reader->value -= bit ? split : 0;
        for (reader->range = bit ? reader->range - split : split; reader->range < 128; reader->range *= 2)
            shift_in(reader);
        field = field << 1 | bit;
    }
    return field;
}

static void skip_optional_fields(Reader *reader, int count, int bits)
{
    while (count-- > 0)
        take_field(reader, take_field(reader, 1) ? bits : 0);
}

/* 9.5. Each must be there, and hold something. */
static bool has_partitions(Bytes rest, int count)
{
    size_t end = 3 * (size_t)(count - 1);
    if (end >= rest.size)
        return false;
    for (int i = 0; i < count - 1; i++) {
        size_t size = load_le32(rest.data + 3 * i) & 0xffffff;
        if (!size)
            return false;
        end += size;
    }
    return end < rest.size;
}

/* Whether it is a key frame of this shape, without the settings that decoders read in different ways and
 * that libwebp never writes. */
static bool is_regular(Bytes frame, Shape shape)
{
    if (frame.size <= FRAME_HEADER_BYTES || !bytes_match(frame, 3, LITERAL("\x9d\x01\x2a")))
        return false;
    uint32_t tag = load_le32(frame.data) & 0xffffff, version = tag >> 1 & 7, first_bytes = tag >> 5;
    Bytes body = bytes_from(frame, FRAME_HEADER_BYTES);
    if (tag & 1 || !(tag & SHOWN) || version > 3 || first_bytes >= body.size ||
        load_le32(frame.data + 6) != ((uint32_t)shape.height << 16 | shape.width))
        return false;
    Reader reader = {{body.data, first_bytes}, .range = 255};
    while (reader.next_bit < 8)
        shift_in(&reader);
    if (take_field(&reader, 2)) /* another colour space, or no clamping */
        return false;
    if (take_field(&reader, 1)) {
        if (take_field(&reader, 3) < 6) /* segments with the map or the values of an earlier frame */
            return false;
        skip_optional_fields(&reader, 4, 8);
        skip_optional_fields(&reader, 4, 7);
        skip_optional_fields(&reader, 3, 8);
    }
    uint32_t is_simple_filter = take_field(&reader, 1), filter_level = take_field(&reader, 6);
    take_field(&reader, 3);
    if ((filter_level && version != is_simple_filter) || take_field(&reader, 1)) /* filter deltas */
        return false;
    int partitions = 1 << take_field(&reader, 2);
    return reader.next_bit < 8 * (size_t)first_bytes &&
           has_partitions(bytes_from(body, first_bytes), partitions);
}

typedef struct {
    VideoJob job;
    Bytes frame;
} FrameJob;

/* The driver rounds odd sizes down, so it is told the size of the whole macroblocks, which decode the same.
 */
static size_t write_frame(const VideoJob *job, int index, uint8_t *packet)
{
    (void)index;
    Bytes frame = ((const FrameJob *)job)->frame;
    vp8_set_size(memcpy(packet, frame.data, frame.size), job->format);
    return frame.size;
}

static void place_frame(const VideoJob *job, int index, VideoPlanes planes, const NodeIo *io, Stream *stream)
{
    (void)job, (void)index;
    webp_upsample(planes, &io->src, &io->dst, stream);
}

static VideoFormat format_of(Shape shape)
{
    return (VideoFormat){&video_vp8, 8, (int)align_up(shape.width, MACROBLOCK_SIDE),
                         (int)align_up(shape.height, MACROBLOCK_SIDE)};
}

static size_t write_blank_chunk(Shape shape, uint8_t *chunk)
{
    uint8_t *frame = chunk + CHUNK_HEADER_BYTES;
    uint32_t size = (uint32_t)video_vp8.write_blank(format_of(shape), frame);
    vp8_set_size(frame, (VideoFormat){.width = shape.width, .height = shape.height});
    memcpy(mempcpy(chunk, "VP8 ", 4), &size, sizeof size);
    return CHUNK_HEADER_BYTES + size;
}

/* With its header and padding; empty if `chunks` starts with another. */
static Bytes leading_alpha(Bytes chunks)
{
    if (chunks.size < CHUNK_HEADER_BYTES || !bytes_match(chunks, 0, LITERAL("ALPH")))
        return (Bytes){0};
    size_t size = CHUNK_HEADER_BYTES + align_up(load_le32(chunks.data + 4), 2);
    return (Bytes){chunks.data, min_size(size, chunks.size)};
}

Status vp8_plan_decode_on_device(Picture *picture, Bytes chunks, Cursor *cursor, Error *err)
{
    Shape shape = picture->raster.shape;
    Bytes alpha = leading_alpha(chunks), chunk = bytes_from(chunks, alpha.size);
    Bytes frame = bytes_from(chunk, CHUNK_HEADER_BYTES);
    VideoFormat format = format_of(shape);
    if (shape_pixels(shape) < LEAST_PIXELS || !video_pool_takes(format) ||
        shape_has_alpha(shape) != (alpha.size > 0) || !bytes_match(chunk, 0, LITERAL("VP8 ")) ||
        !is_regular(frame, shape))
        return STATUS_OK;
    WebpAlpha plane = {alpha, CHUNK_HEADER_BYTES + blank_room_bytes(format), write_blank_chunk};
    if (alpha.size && webp_plan_alpha(picture, &plane, cursor, err))
        return err->status;
    size_t packet_bytes = max_size(frame.size, blank_room_bytes(format));
    FrameJob job = {{format, 1, packet_bytes, write_frame, place_frame}, frame};
    picture->decoder = "cuda-vp8";
    return plan_video(picture, &job.job, sizeof job, cursor, err);
}
#endif
