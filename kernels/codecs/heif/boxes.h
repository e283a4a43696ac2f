/* The boxes of ISO/IEC 14496-12, and a bounded reader for their big-endian fields. */
#ifndef KERNELS_CODECS_HEIF_BOXES_H
#define KERNELS_CODECS_HEIF_BOXES_H

#include "kernels/codecs/bytes.h"

enum { FULL_BOX_BYTES = 4 }; /* a version and three bytes of flags */

/* A read past the end gives zeros and sets `has_failed`, so one check serves a run of reads. */
typedef struct {
    Bytes rest;
    bool has_failed;
} Fields;

typedef struct {
    uint32_t type;
    Bytes body;
} HeifBox;

static inline bool is_type(uint32_t type, const char name[4])
{
    return type == load_be32((const uint8_t *)name);
}

static inline Bytes take_bytes(Fields *fields, uint64_t size)
{
    bool fits = size <= fields->rest.size;
    Bytes taken = {fields->rest.data, fits ? size : 0};
    fields->rest = bytes_from(fields->rest, size);
    fields->has_failed |= !fits;
    return taken;
}

static inline uint64_t take_number(Fields *fields, int size)
{
    Bytes digits = take_bytes(fields, size);
    uint64_t value = 0;
    for (size_t i = 0; i < digits.size; i++)
        value = value << 8 | digits.data[i];
    return value;
}

static inline int take_version(Fields *fields)
{
    return (int)(take_number(fields, FULL_BOX_BYTES) >> 24);
}

/* False at the end, and for a box that does not fit, whose type is given all the same. */
static inline bool take_box(Fields *fields, HeifBox *box)
{
    *box = (HeifBox){0};
    if (fields->rest.size < 8)
        return false;
    size_t available = fields->rest.size;
    uint64_t size = take_number(fields, 4);
    box->type = (uint32_t)take_number(fields, 4);
    size = size == 1 ? take_number(fields, 8) : size == 0 ? available : size;
    box->body = take_bytes(fields, size - (available - fields->rest.size));
    return !fields->has_failed;
}

/* The body of the first box of this type; empty if there is none. */
static inline Bytes find_box(Bytes boxes, const char type[4])
{
    Fields fields = {boxes};
    for (HeifBox box; take_box(&fields, &box);)
        if (is_type(box.type, type))
            return box.body;
    return (Bytes){0};
}

/* Of an item's auxC box, or a track's auxi. */
static inline bool names_alpha(Bytes auxiliary_type)
{
    return bytes_match(auxiliary_type, FULL_BOX_BYTES, LITERAL("urn:mpeg:hevc:2015:auxid:1\0")) ||
           bytes_match(auxiliary_type, FULL_BOX_BYTES, LITERAL("urn:mpeg:avc:2015:auxid:1\0")) ||
           bytes_match(auxiliary_type, FULL_BOX_BYTES,
                       LITERAL("urn:mpeg:mpegB:cicp:systems:auxiliary:alpha"));
}

#endif
