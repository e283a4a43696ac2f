#include "kernels/codecs/jpeg/outline.h"

#include "kernels/codecs/bytes.h"
#include "kernels/codecs/jpeg/headers.h"

enum { TEM = 1, SOF0 = 0xc0, DHT = 0xc4, DAC = 0xcc, SOF15 = 0xcf };

/* The next marker that has a segment, or 0 at the end of the image. */
static int next_segment(Bytes *rest, Bytes *segment)
{
    for (const uint8_t *at;
         rest->size >= 4 && (at = jpeg_find_marker(rest->data, rest->data + rest->size - 2));) {
        int marker = at[1];
        *rest = bytes_from(*rest, at + 1 - rest->data);
        if (marker == EOI)
            break;
        if (marker == TEM || marker == 0xff || (marker >= RST0 && marker < EOI))
            continue;
        size_t length = max_size(load_be16(at + 2), 2);
        if (!bytes_hold(*rest, 1, length))
            break;
        *segment = (Bytes){at + 4, length - 2};
        *rest = bytes_from(*rest, 1 + length);
        return marker;
    }
    return 0;
}

/* The marker's low two bits give the process, and bit 3 the entropy coder (ITU-T T.81, table B.1). */
static JpegOutline read_frame(int marker, Bytes header)
{
    const uint8_t *at = header.data;
    if (header.size < 6 || header.size < 6 + 3 * (size_t)at[5])
        return (JpegOutline){0};
    JpegOutline outline = {.shape = {(int)load_be16(at + 3), (int)load_be16(at + 1), at[5]},
                           .precision = at[0],
                           .is_lossless = (marker & 3) == 3,
                           .is_progressive = (marker & 3) == 2,
                           .is_arithmetic = marker & 8};
    int blocks = 0, most = 1;
    for (int c = 0; c < outline.shape.channels; c++) {
        int own = (at[7 + 3 * c] >> 4) * (at[7 + 3 * c] & 15);
        blocks += own;
        most = max_i32(most, own);
    }
    outline.samples = shape_pixels(outline.shape) * blocks / most;
    return outline;
}

JpegOutline jpeg_outline(Bytes stream)
{
    JpegOutline outline = {0};
    Bytes segment;
    for (int marker; (marker = next_segment(&stream, &segment));) {
        if (marker >= SOF0 && marker <= SOF15 && marker != DHT && marker != DAC && !outline.precision)
            outline = read_frame(marker, segment);
        if (marker != SOS || outline.scans++)
            continue;
        outline.keeps_coefficients =
            outline.is_progressive || (segment.size && segment.data[0] < outline.shape.channels);
        if (!outline.keeps_coefficients)
            break;
    }
    return outline;
}

/* A scan visits every block, however few bytes it has. The Huffman figures give docs/speed.md's times at
 * 4:2:0 and ten scans. An arithmetic scan can hold every coefficient in almost no bytes. */
double jpeg_work_ns(const JpegOutline *outline)
{
    double scan_ns = outline->is_arithmetic ? 10 : outline->keeps_coefficients ? 0.5 : 0;
    return (double)outline->samples * (2.5 + scan_ns * (double)outline->scans);
}

/* Two bands of up to 32 rows; coefficients have two bytes, and are padded to whole MCUs of up to 32x32. */
size_t jpeg_library_bytes(const JpegOutline *outline)
{
    enum { TABLE_BYTES = 64 << 10, MCU_SIDE = 32 };
    Shape shape = outline->shape;
    size_t edge = (size_t)MCU_SIDE * (shape.width + shape.height + MCU_SIDE) * shape.channels;
    return TABLE_BYTES + 2 * edge + (outline->keeps_coefficients ? 2 * (outline->samples + edge) : 0);
}
