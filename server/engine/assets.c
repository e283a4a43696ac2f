#include "server/engine/assets.h"

#include "server/process/log.h"

#include <errno.h>
#include <glib.h>
#include <gnutls/crypto.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>

enum { DEPTH_COUNT = SAMPLE_U16 + 1, GROWTH_BYTES = 16 << 20 };

/* One reading of an asset's file. */
typedef struct {
    Asset asset; /* first, so that a pointer to it can be cast back */
    atomic_int holders;
    AssetDigest digest;
    uint8_t *on_devices[DEPTH_COUNT][CONFIG_MAX_DEVICES];
    size_t device_bytes; /* taken from the room in each pool */
} Version;

static struct {
    const Config *config;
    const Backend *backend;
    DeviceList devices;
    atomic_size_t room_bytes; /* still free in each pool; only the main thread takes from it */
    pthread_mutex_t lock;     /* for `versions` */
    Version *versions[CONFIG_MAX_NAMED];
} shelf = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void drop_from_devices(Version *version)
{
    for (int depth = 0; depth < DEPTH_COUNT; depth++) {
        version->asset.depths[depth].on_devices = NULL;
        for (int pool = 0; pool < shelf.devices.count; pool++) {
            if (version->on_devices[depth][pool])
                shelf.backend->drop(shelf.devices.entries[pool], version->on_devices[depth][pool],
                                    shape_bytes(version->asset.depths[depth].image.shape));
            version->on_devices[depth][pool] = NULL;
        }
    }
    shelf.room_bytes += version->device_bytes;
    version->device_bytes = 0;
}

static void destroy_version(Version *version)
{
    drop_from_devices(version);
    g_free((void *)version->asset.file.data);
    asset_release(&version->asset);
    g_free(version);
}

void assets_release(const Asset *asset)
{
    Version *version = (Version *)asset;
    if (version && !--version->holders)
        destroy_version(version);
}

/* Checked first, so that a pipe is not waited for. */
static Status read_file(const char *path, Bytes *file, Error *err)
{
    struct stat facts;
    g_autoptr(GError) failure = NULL;
    if (stat(path, &facts))
        return error_set(err, STATUS_BAD_REQUEST, "%s", strerror(errno));
    if (!S_ISREG(facts.st_mode) || !facts.st_size || facts.st_size > 2047 << 20)
        return error_set(err, STATUS_BAD_REQUEST, "it must be a regular file of 1 byte to 2047 MiB");
    return g_file_get_contents(path, (char **)&file->data, &file->size, &failure)
               ? STATUS_OK
               : error_set(err, STATUS_BAD_REQUEST, "%s", failure->message);
}

/* NULL on failure. */
static Version *read_version(const Named *named, Error *err)
{
    Error cause;
    Version *version = g_new(Version, 1);
    *version = (Version){.holders = 1};
    Bytes *file = &version->asset.file;
    if (!read_file(named->text, file, &cause) &&
        !asset_decode(*file, shelf.config->max_pixels, &version->asset, &cause)) {
        gnutls_hash_fast(GNUTLS_DIG_SHA256, file->data, file->size, version->digest.sha256);
        return version;
    }
    destroy_version(version);
    error_set(err, STATUS_BAD_REQUEST, "--asset %s=%s: %s", named->name, named->text, cause.detail);
    return NULL;
}

static size_t pixel_bytes(const Asset *asset)
{
    return shape_bytes(asset->depths[SAMPLE_U8].image.shape) +
           shape_bytes(asset->depths[SAMPLE_U16].image.shape);
}

static Status copy_to_devices(Version *version, Error *err)
{
    size_t size_bytes = pixel_bytes(&version->asset);
    if (size_bytes > shelf.room_bytes)
        return error_set(
            err, STATUS_INTERNAL,
            "it takes %.1f MiB, and %.1f of the room for assets is free; start again, with a larger "
            "--gpu-memory-mb if need be",
            config_mega(size_bytes), config_mega(shelf.room_bytes));
    shelf.room_bytes -= version->device_bytes = size_bytes;
    for (int depth = 0; depth < DEPTH_COUNT && version->asset.depths[depth].image.pixels; depth++) {
        AssetPixels *pixels = &version->asset.depths[depth];
        for (int pool = 0; pool < shelf.devices.count; pool++)
            if (shelf.backend->keep(shelf.devices.entries[pool],
                                    (Bytes){pixels->image.pixels, shape_bytes(pixels->image.shape)},
                                    &version->on_devices[depth][pool], err))
                return err->status;
        pixels->on_devices = version->on_devices[depth];
    }
    return STATUS_OK;
}

/* Before any job can see it. */
static void place(Version *version, const char *name)
{
    Error err;
    if (!shelf.backend->has_device || !copy_to_devices(version, &err))
        return;
    drop_from_devices(version);
    log_message("warning", "the asset %s is copied to the GPU for each request: %s", name, err.detail);
}

Status assets_load(const Config *config, Error *err)
{
    shelf.config = config;
    for (int i = 0; i < config->assets.count; i++)
        if (!(shelf.versions[i] = read_version(&config->assets.entries[i], err)))
            return err->status;
    return STATUS_OK;
}

/* During a reload, jobs may hold the old pixels beside the new. The slots keep at least half. */
size_t assets_reserve(int pool, size_t budget_bytes)
{
    size_t size_bytes = shelf.config->assets.count ? min_size(GROWTH_BYTES, budget_bytes / 16) : 0;
    for (int i = 0; i < shelf.config->assets.count; i++)
        size_bytes += 2 * pixel_bytes(&shelf.versions[i]->asset);
    size_bytes = min_size(size_bytes, budget_bytes / 2);
    shelf.room_bytes = pool ? min_size(size_bytes, shelf.room_bytes) : size_bytes;
    return size_bytes;
}

void assets_place(const Backend *backend, const DeviceList *devices)
{
    shelf.backend = backend;
    shelf.devices = *devices;
    for (int i = 0; i < shelf.config->assets.count; i++)
        place(shelf.versions[i], shelf.config->assets.entries[i].name);
}

void assets_reload(void)
{
    for (int i = 0; i < shelf.config->assets.count; i++) {
        const Named *named = &shelf.config->assets.entries[i];
        Error err;
        Version *old = shelf.versions[i], *version = read_version(named, &err);
        if (!version) {
            log_message("error", "keeping the old asset: %s", err.detail);
            continue;
        }
        place(version, named->name);
        pthread_mutex_lock(&shelf.lock);
        shelf.versions[i] = version;
        pthread_mutex_unlock(&shelf.lock);
        assets_release(&old->asset);
        log_message("info", "reloaded the asset %s", named->name);
    }
}

void assets_unload(void)
{
    for (int i = 0; i < shelf.config->assets.count; i++)
        assets_release(&shelf.versions[i]->asset);
}

bool assets_have(const char *name)
{
    return config_find_named(&shelf.config->assets, word_of(name)) >= 0;
}

const Asset *assets_acquire(const char *name)
{
    pthread_mutex_lock(&shelf.lock);
    Version *version = shelf.versions[config_find_named(&shelf.config->assets, word_of(name))];
    version->holders++;
    pthread_mutex_unlock(&shelf.lock);
    return &version->asset;
}

AssetDigest assets_digest(const char *name)
{
    const Asset *asset = assets_acquire(name);
    AssetDigest digest = ((const Version *)asset)->digest;
    assets_release(asset);
    return digest;
}
