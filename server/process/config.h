/* The settings, from flags and FILTERD_* variables. Read-only once the service has started. */
#ifndef SERVER_PROCESS_CONFIG_H
#define SERVER_PROCESS_CONFIG_H

#include "api/value.h"
#include "kernels/codecs/auto_format.h"
#include "kernels/core/error.h"

#include <stddef.h>
#include <stdint.h>

enum {
    CONFIG_MAX_DEVICES = 32,
    CONFIG_MAX_STREAMS = 256,
    CONFIG_MAX_ORIGINS = 32,
    CONFIG_MAX_NAMED = 64,
    CONFIG_NAME_BYTES = VALUE_MAX_PART_NAME + 1,
    CONFIG_TEXT_BYTES = 1024,
    CONFIG_UNSET = -1
};

typedef enum { BACKEND_AUTO, BACKEND_CUDA, BACKEND_CPU } BackendChoice;
typedef enum { LOG_ALL, LOG_ERRORS } LogChoice;

typedef struct {
    int entries[CONFIG_MAX_DEVICES];
    int count;
} DeviceList;

typedef struct {
    char entries[CONFIG_MAX_ORIGINS][CONFIG_TEXT_BYTES];
    int count;
} OriginList;

typedef struct {
    char name[CONFIG_NAME_BYTES], text[CONFIG_TEXT_BYTES];
} Named;

typedef struct {
    Named entries[CONFIG_MAX_NAMED];
    int count;
} NamedList;

typedef struct {
    char host[CONFIG_TEXT_BYTES];
    int port;
    int backend;                 /* a BackendChoice */
    DeviceList devices;          /* empty for all */
    int streams, workers, queue; /* CONFIG_UNSET leaves them to the hardware */
    size_t gpu_memory_bytes;     /* 0 leaves it to the hardware */
    size_t host_memory_bytes, max_body_bytes, max_pixels;
    size_t least_host_memory_bytes; /* what a default pool may shrink to; else the size given */
    int max_connections;
    int64_t timeout_ns, gpu_timeout_ns, drain_delay_ns, drain_timeout_ns, max_work_ns;
    char token[CONFIG_TEXT_BYTES];      /* empty for none */
    char token_file[CONFIG_TEXT_BYTES]; /* likewise */
    OriginList cors_origins;
    NamedList assets, sources, presets;
    char preset_file[CONFIG_TEXT_BYTES]; /* empty for none */
    NamedList public_sources;            /* each with its one preset, or with none for all */
    AutoFormats auto_formats;
    int max_age_seconds;
    int log; /* a LogChoice */
} Config;

/* Flags override variables. --help and --version print and end the process. */
Status config_load(Config *config, int argc, char **argv, Error *err);

/* Its index, or -1. */
int config_find_named(const NamedList *list, Bytes name);

/* Whether a source or a preset may be called this. */
bool config_is_name(Bytes name);

/* Whether a host's name or number can only mean this machine. */
bool config_is_loopback(const char *host);

/* For messages: bytes or pixels in the flags' unit of 2^20. */
static inline double config_mega(size_t count)
{
    return (double)count / (1 << 20);
}

#endif
