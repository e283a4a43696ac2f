/* What AV1 data shows without a decoder. */
#ifndef KERNELS_CODECS_HEIF_AV1_UNITS_H
#define KERNELS_CODECS_HEIF_AV1_UNITS_H

#include "kernels/codecs/heif/boxes.h"

/* The frames among the units (5.3). Those that are never shown are decoded too, and so they count. */
static inline int av1_count_frames(Bytes data)
{
    enum { OBU_FRAME_HEADER = 3, OBU_FRAME = 6 };
    int frames = 0;
    for (Fields units = {data}; units.rest.size;) {
        uint64_t header = take_number(&units, 1), size = 0, digit = 0x80;
        frames += (header >> 3 & 15) == OBU_FRAME_HEADER || (header >> 3 & 15) == OBU_FRAME;
        take_bytes(&units, header >> 2 & 1);
        for (int shift = 0; header & 2 && digit & 0x80 && shift < 56; shift += 7) {
            digit = take_number(&units, 1);
            size |= (digit & 0x7f) << shift;
        }
        take_bytes(&units, header & 2 ? size : units.rest.size);
    }
    return frames;
}

#endif
