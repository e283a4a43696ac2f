/* Accepts only a script that libjpeg-turbo reads without a warning, and without smoothing the picture. */
#include "kernels/codecs/jpeg/script.h"

#include "kernels/codecs/bytes.h"
#include "kernels/codecs/jpeg/headers.h"

enum { MAX_SHIFT = 13 };

/* For each coefficient, 1 more than the lowest bit that scans have brought; 0 before its first scan. */
typedef uint8_t Progress[3][JPEG_BLOCK_SAMPLES];

static bool read_band(const uint8_t *fields, ScriptScan *scan)
{
    int first = fields[0], last = fields[1], shift_before = fields[2] >> 4, shift = fields[2] & 15;
    scan->band = (Band){(uint8_t)first, (uint8_t)last, (uint8_t)shift, shift_before != 0};
    return (first ? first <= last && last < JPEG_BLOCK_SAMPLES && scan->count == 1 : !last) &&
           shift <= MAX_SHIFT && (!shift_before || shift_before == shift + 1);
}

static bool read_scan_header(const JpegHeaders *headers, Bytes body, ScriptScan *scan)
{
    int channels = headers->scan->shape.channels, count = body.size ? body.data[0] : 0;
    *scan = (ScriptScan){.count = count, .restart_mcus = headers->restart_mcus};
    if (!count || count > channels || body.size != 4 + 2 * (size_t)count ||
        !read_band(body.data + 1 + 2 * count, scan))
        return false;
    for (int i = 0, c = 0; i < count; i++, c++) {
        int id = body.data[1 + 2 * i], slots = body.data[2 + 2 * i];
        while (c < channels && headers->components[3 * c] != id)
            c++;
        scan->components[i] = c;
        scan->tables[i] = scan->band.first ? jpeg_headers_table(headers, JPEG_AC, slots & 15)
                                           : jpeg_headers_table(headers, JPEG_DC, slots >> 4);
        if (c == channels || (!scan->tables[i] && (scan->band.first || !scan->band.refines)))
            return false;
    }
    return true;
}

/* A component's first scan is of DC, and fixes its quantiser. */
static bool advance(const JpegHeaders *headers, const ScriptScan *scan, Progress progress)
{
    Band band = scan->band;
    for (int i = 0; i < scan->count; i++) {
        uint8_t *own = progress[scan->components[i]];
        if (!own[0] && (band.first || !jpeg_headers_fix_quantiser(headers, scan->components[i])))
            return false;
        for (int k = band.first; k <= band.last; k++) {
            if (own[k] != (band.refines ? band.shift + 2 : 0))
                return false;
            own[k] = band.shift + 1;
        }
    }
    return true;
}

static bool is_complete(Progress progress, int channels)
{
    for (int c = 0; c < channels; c++)
        for (int k = 0; k < JPEG_BLOCK_SAMPLES; k++)
            if (progress[c][k] != 1)
                return false;
    return true;
}

/* Takes the bytes before the first marker that is not a restart, and leaves `rest` at that marker. */
static bool take_data(Bytes *rest, Bytes *data)
{
    const uint8_t *end = rest->data + rest->size;
    for (const uint8_t *at = rest->data; (at = jpeg_find_marker(at, end)); at += 2) {
        if ((at[1] & ~7) != RST0) {
            *data = (Bytes){rest->data, at - rest->data};
            *rest = bytes_from(*rest, jpeg_skip_fill(at, end) - rest->data);
            return true;
        }
    }
    return false;
}

bool jpeg_script_walk(Bytes file, JpegScan *frame, ScanVisitor *visit, void *context)
{
    JpegHeaders headers;
    Progress progress = {0};
    if (!jpeg_headers_start(&headers, file, frame))
        return false;
    do {
        Bytes body;
        ScriptScan scan;
        if (!jpeg_headers_next_scan(&headers, &body) || !headers.is_progressive ||
            !read_scan_header(&headers, body, &scan) || !advance(&headers, &scan, progress) ||
            !take_data(&headers.rest, &scan.data) || !visit(&scan, context))
            return false;
    } while (headers.rest.data[1] != EOI);
    return is_complete(progress, frame->shape.channels);
}
