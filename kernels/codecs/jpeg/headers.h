/* Reads a JPEG's marker segments for the device's decoders, in a file of any number of scans. */
#ifndef KERNELS_CODECS_JPEG_HEADERS_H
#define KERNELS_CODECS_JPEG_HEADERS_H

#include "kernels/codecs/jpeg/scan.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { RST0 = 0xd0, EOI = 0xd9, SOS = 0xda };
enum { JPEG_DC, JPEG_AC, JPEG_TABLE_SLOTS = 4 };

/* What the segments so far have defined. */
typedef struct {
    JpegScan *scan; /* receives the frame's geometry */
    Bytes rest;     /* of the file */
    bool is_progressive;
    const uint8_t *components; /* three bytes each: id, sampling, quantiser */
    const uint8_t *quantisers[4];
    JpegTable tables[2][JPEG_TABLE_SLOTS];
    bool has_table[2][JPEG_TABLE_SLOTS];
    int restart_mcus;
} JpegHeaders;

/* The first FF that a byte other than a stuffed zero follows, or NULL. */
const uint8_t *jpeg_find_marker(const uint8_t *at, const uint8_t *end);

/* Any number of FFs may come before a marker (B.1.1.2). Returns the last of those from `at` on, or `at`. */
const uint8_t *jpeg_skip_fill(const uint8_t *at, const uint8_t *end);

/* False if the file does not start as a JPEG does. */
bool jpeg_headers_start(JpegHeaders *headers, Bytes file, JpegScan *scan);

/* Reads up to the data of the next scan. False if there is none, or on anything unusual. */
bool jpeg_headers_next_scan(JpegHeaders *headers, Bytes *scan_header);

/* NULL if the slot is empty. `kind` is JPEG_DC or JPEG_AC. */
const JpegTable *jpeg_headers_table(const JpegHeaders *headers, int kind, int slot);

/* Gives the component the quantiser that it names, as now defined. False if there is none. */
bool jpeg_headers_fix_quantiser(const JpegHeaders *headers, int component);

/* For a sequential file. False leaves it to libjpeg-turbo, whether it is unusual or damaged. `scan` borrows
 * `file`. */
bool jpeg_scan_read(Bytes file, JpegScan *scan);

/* The host decodes a smaller image sooner than the device can start. */
enum { JPEG_MIN_DEVICE_PIXELS = 128 * 128 };

/* As jpeg_scan_read(), but also false for such an image. */
bool jpeg_scan_parse(Bytes file, JpegScan *scan);

#ifdef __cplusplus
}
#endif
#endif
