/* Start-up of the devices: a warm pool on each. */
#ifndef SERVER_ENGINE_DEVICES_H
#define SERVER_ENGINE_DEVICES_H

#include "server/engine/slots.h"

/* The --devices entries, or every device that is new enough. Call before any thread starts. */
Status devices_list(const Backend *backend, const Config *config, DeviceList *list, Error *err);

/* How many streams may wait for video decoders at once. The rest are kept for other formats. */
static inline int devices_video_streams(int streams)
{
    return max_i32(streams * 5 / 8, 1);
}

/* Opens each pool's device, and divides its budget among assets, video decoders and the arena. */
Status devices_open(const Config *config, Slots *slots, Error *err);

/* Runs a small request on every stream, with its pixels in `heap`. */
Status devices_warm(const Slots *slots, Heap *heap, Error *err);

#endif
