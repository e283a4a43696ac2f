/* Accepts only what it fully understands, so that it never disagrees with libjpeg-turbo about a file. */
#include "kernels/codecs/jpeg/headers.h"

#include <string.h>

#include "kernels/codecs/jpeg/usual_tables.h"
#include "kernels/cpu/vector.h"

enum {
    SOF_BASELINE = 0xc0,
    SOF_EXTENDED = 0xc1,
    SOF_PROGRESSIVE = 0xc2,
    DHT = 0xc4,
    SOI = 0xd8,
    DQT = 0xdb,
    DRI = 0xdd,
    APP0 = 0xe0,
    APP_ADOBE = 0xee,
    APP15 = 0xef,
    COM = 0xfe,
    LIBJPEG_MAX_SIDE = 65500,
    MAX_BLOCK_BYTES = 2 * JPEG_BLOCK_SAMPLES * (16 + 11) / 8, /* the longest codes, every byte stuffed */
    MAX_RESTART_FILL_BYTES = 16, /* so that each piece of the scan that a thread takes has some data */
};

static int read_u16(const uint8_t *at)
{
    return at[0] << 8 | at[1];
}

static bool read_quantisers(JpegHeaders *headers, Bytes body)
{
    size_t at = 0;
    for (; at < body.size && body.data[at] < 4; at += 1 + JPEG_BLOCK_SAMPLES)
        headers->quantisers[body.data[at]] = body.data + at + 1;
    return at == body.size;
}

static bool has_longer_code_below(const JpegTable *table, int bits, int window)
{
    return table->ends[bits - 1] < min_i32(window, table->ends[15]);
}

/* Returns the number of symbols, or -1 if the codes overflow, leave their zones, or include one of all ones,
 * which would read as padding. */
static int read_code_counts(const uint8_t *counts, JpegTable *table)
{
    int end = 0, symbols = 0;
    for (int i = 0; i < 16; i++) {
        end += counts[i] << (15 - i);
        table->ends[i] = (uint16_t)end;
        table->firsts[i] = (uint16_t)symbols;
        symbols += counts[i];
    }
    bool leaves_zones = has_longer_code_below(table, JPEG_SHORT_BITS, JPEG_MIDDLE_START) ||
                        has_longer_code_below(table, JPEG_MIDDLE_BITS, JPEG_LONG_START);
    return end < 1 << 16 && symbols <= 256 && !leaves_zones ? symbols : -1;
}

static bool read_tables(JpegHeaders *headers, Bytes body)
{
    while (body.size) {
        if (body.size < 17 || body.data[0] & ~0x13)
            return false;
        int kind = body.data[0] >> 4, slot = body.data[0] & 3;
        JpegTable *table = &headers->tables[kind][slot];
        int symbols = read_code_counts(body.data + 1, table);
        if (symbols < 0 || body.size < 17 + (size_t)symbols)
            return false;
        memcpy(table->symbols, body.data + 17, symbols);
        for (int i = 0; kind == JPEG_DC && i < symbols; i++)
            if (table->symbols[i] > 15)
                return false;
        headers->has_table[kind][slot] = true;
        body = (Bytes){body.data + 17 + symbols, body.size - 17 - symbols};
    }
    return true;
}

static bool read_frame(JpegHeaders *headers, Bytes body)
{
    if (headers->components || body.size < 9 || body.data[0] != 8 ||
        body.size != 6 + 3 * (size_t)body.data[5])
        return false;
    JpegScan *scan = headers->scan;
    const uint8_t *parts = headers->components = body.data + 6;
    Shape shape = scan->shape = (Shape){read_u16(body.data + 3), read_u16(body.data + 1), body.data[5]};
    int across = parts[1] >> 4, down = parts[1] & 15;
    if (!shape_pixels(shape) || max_i32(shape.width, shape.height) > LIBJPEG_MAX_SIDE || across < 1 ||
        across > 2 || down < 1 || down > 2)
        return false;
    if (shape.channels == 1) {
        across = down = 1; /* a lone component is never interleaved */
    } else {
        bool is_named_rgb = parts[0] == 'R', is_too_narrow_to_smooth = across == 2 && shape.width <= 4;
        if (shape.channels != 3 || parts[4] != 0x11 || parts[7] != 0x11 || is_named_rgb ||
            is_too_narrow_to_smooth || parts[0] == parts[3] || parts[0] == parts[6] || parts[3] == parts[6])
            return false;
    }
    scan->luma_across = across;
    scan->luma_down = down;
    scan->mcus_across = div_up(shape.width, 8 * across);
    scan->mcus_down = div_up(shape.height, 8 * down);
    scan->mcu_blocks = across * down + shape.channels - 1;
    scan->total_blocks = scan->mcus_across * scan->mcus_down * scan->mcu_blocks;
    return true;
}

const JpegTable *jpeg_headers_table(const JpegHeaders *headers, int kind, int slot)
{
    return slot < JPEG_TABLE_SLOTS && headers->has_table[kind][slot] ? &headers->tables[kind][slot] : NULL;
}

bool jpeg_headers_fix_quantiser(const JpegHeaders *headers, int component)
{
    int slot = headers->components[3 * component + 2];
    if (slot >= 4 || !headers->quantisers[slot])
        return false;
    for (int i = 0; i < JPEG_BLOCK_SAMPLES; i++)
        headers->scan->quantisers[component][jpeg_unzigzag(i)] = headers->quantisers[slot][i];
    return true;
}

/* The last three bytes are for progressive files; some phones zero them, and libjpeg-turbo ignores them. */
static bool read_scan_header(JpegHeaders *headers, Bytes body)
{
    JpegScan *scan = headers->scan;
    int channels = scan->shape.channels;
    if (headers->is_progressive || body.size != 4 + 2 * (size_t)channels || body.data[0] != channels)
        return false;
    if (!memchr(headers->has_table, true, sizeof headers->has_table))
        read_tables(headers, (Bytes){jpeg_usual_tables, sizeof jpeg_usual_tables});
    for (int block = 0; block < scan->mcu_blocks; block++) {
        int c = jpeg_block_component(scan, block), tables = body.data[2 + 2 * c];
        int dc = tables >> 4, ac = tables & 15;
        if (body.data[1 + 2 * c] != headers->components[3 * c] || tables & ~0x11 ||
            !headers->has_table[JPEG_DC][dc] || !headers->has_table[JPEG_AC][ac] ||
            !jpeg_headers_fix_quantiser(headers, c))
            return false;
        scan->block_tables |= (uint32_t)(dc | (2 + ac) << 2) << 4 * block;
    }
    for (int i = 0; i < JPEG_TABLES; i++)
        scan->tables[i] = headers->tables[i / 2][i % 2];
    scan->restart_blocks = headers->restart_mcus * scan->mcu_blocks;
    return true;
}

static bool read_segment(JpegHeaders *headers, int marker, Bytes body)
{
    switch (marker) {
    case SOF_BASELINE:
    case SOF_EXTENDED:
    case SOF_PROGRESSIVE:
        headers->is_progressive = marker == SOF_PROGRESSIVE;
        return read_frame(headers, body);
    case DQT:
        return read_quantisers(headers, body);
    case DHT:
        return read_tables(headers, body);
    case DRI:
        headers->restart_mcus = body.size == 2 ? read_u16(body.data) : -1;
        return headers->restart_mcus >= 0;
    case SOS:
        return headers->components;
    case APP_ADOBE: /* its last byte says whether the components are YCbCr */
        return body.size < 12 || memcmp(body.data, "Adobe", 5) != 0 || body.data[11] == 1 ||
               headers->scan->shape.channels == 1;
    default:
        return (marker >= APP0 && marker <= APP15) || marker == COM;
    }
}

/* Whole spans are tested at once, because a detailed picture has a stuffed FF every hundred bytes or so. */
VECTORISED const uint8_t *jpeg_find_marker(const uint8_t *at, const uint8_t *end)
{
    enum { SPAN_BYTES = 128, AHEAD_BYTES = 4096 }; /* the processor's own prefetching stops at each page */
    for (; end - at > SPAN_BYTES; at += SPAN_BYTES) {
        uint8_t found = 0;
        for (int i = 0; i < SPAN_BYTES && end - at > AHEAD_BYTES + SPAN_BYTES; i += 64)
            __builtin_prefetch(at + AHEAD_BYTES + i);
        for (int i = 0; i < SPAN_BYTES; i++)
            found |= at[i + 1] & -(at[i] == 0xff);
        if (found)
            break;
    }
    for (; end - at > 1; at++)
        if (at[0] == 0xff && at[1])
            return at;
    return NULL;
}

const uint8_t *jpeg_skip_fill(const uint8_t *at, const uint8_t *end)
{
    while (end - at > 2 && at[0] == 0xff && at[1] == 0xff)
        at++;
    return at;
}

/* Finds the end marker, so that a video or a gain map after it stays on the host, and checks on the way that
 * every restart marker is there, in order, with data between. To the device, FF and all up to the next other
 * byte are one marker.
 *
 * That reads the whole file, so most files are spared it: if there are no restarts and the file ends as an
 * image does, the device finds the first marker and ignores the rest. */
static bool find_data(JpegScan *scan, const uint8_t *start, const uint8_t *end)
{
    int restarts = 0, expected = scan->restart_blocks ? (scan->total_blocks - 1) / scan->restart_blocks : 0;
    size_t max_bytes = (size_t)scan->total_blocks * MAX_BLOCK_BYTES;
    scan->data = (Bytes){start, end - start};
    if (!scan->restart_blocks && scan->data.size <= max_bytes && end - start > 2 && end[-3] != 0xff &&
        read_u16(end - 2) == (0xff00 | EOI))
        return true;
    const uint8_t *interval = start;
    for (const uint8_t *at; (at = jpeg_find_marker(interval, end)); restarts++) {
        const uint8_t *marker = jpeg_skip_fill(at, end);
        bool is_restart = marker[1] == RST0 + restarts % 8;
        if (at == interval)
            return false;
        if (restarts == expected) {
            /* Some cameras close the last interval with a restart marker too. */
            marker += is_restart && end - marker >= 4 ? 2 : 0;
            scan->data = (Bytes){start, at + 2 - start};
            return read_u16(marker) == (0xff00 | EOI) && scan->data.size <= max_bytes;
        }
        if (!is_restart || marker - at > MAX_RESTART_FILL_BYTES)
            return false;
        interval = marker + 2;
    }
    return false;
}

bool jpeg_headers_start(JpegHeaders *headers, Bytes file, JpegScan *scan)
{
    memset(scan, 0, sizeof *scan);
    if (file.size < 2 || read_u16(file.data) != (0xff00 | SOI))
        return false;
    *headers = (JpegHeaders){scan, {file.data + 2, file.size - 2}};
    return true;
}

bool jpeg_headers_next_scan(JpegHeaders *headers, Bytes *scan_header)
{
    const uint8_t *at = headers->rest.data, *end = at + headers->rest.size;
    while (end - (at = jpeg_skip_fill(at, end)) >= 4 && at[0] == 0xff) {
        int marker = at[1], length = read_u16(at + 2);
        Bytes body = {at + 4, length - 2};
        if (length < 2 || length > end - at - 2 || !read_segment(headers, marker, body))
            return false;
        at += 2 + length;
        if (marker == SOS) {
            *scan_header = body;
            headers->rest = (Bytes){at, end - at};
            return true;
        }
    }
    return false;
}

bool jpeg_scan_read(Bytes file, JpegScan *scan)
{
    JpegHeaders headers;
    Bytes scan_header;
    return jpeg_headers_start(&headers, file, scan) && jpeg_headers_next_scan(&headers, &scan_header) &&
           read_scan_header(&headers, scan_header) &&
           find_data(scan, headers.rest.data, file.data + file.size);
}

bool jpeg_scan_parse(Bytes file, JpegScan *scan)
{
    return jpeg_scan_read(file, scan) && shape_pixels(scan->shape) >= JPEG_MIN_DEVICE_PIXELS;
}
