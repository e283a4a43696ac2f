/* The images that --asset names. A job holds a counted reference to each that it uses, so a reload never
 * changes or frees one under it. Acquiring and releasing are thread-safe; the rest is for the main thread. */
#ifndef SERVER_ENGINE_ASSETS_H
#define SERVER_ENGINE_ASSETS_H

#include "kernels/codecs/asset.h"
#include "kernels/program/backend.h"
#include "server/process/config.h"

/* Reads and decodes them all. A failure names the file. */
Status assets_load(const Config *config, Error *err);

/* Returns the part of a pool's budget on a GPU that is set aside for them. */
size_t assets_reserve(int pool, size_t budget_bytes);

/* Copies them to the devices, once those are open. */
void assets_place(const Backend *backend, const DeviceList *devices);

/* Reads each again. One that fails keeps its old pixels, and the log says why. */
void assets_reload(void);

/* No job may be running. */
void assets_unload(void);

bool assets_have(const char *name);

/* assets_have() that name. Releasing accepts NULL. */
const Asset *assets_acquire(const char *name);
void assets_release(const Asset *asset);

typedef struct {
    uint8_t sha256[32];
} AssetDigest;

/* Of the file as it was last read. assets_have() that name. */
AssetDigest assets_digest(const char *name);

#endif
