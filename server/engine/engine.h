/* What jobs share: a back end, its slots, the host pool and the queue. */
#ifndef SERVER_ENGINE_ENGINE_H
#define SERVER_ENGINE_ENGINE_H

#include "server/engine/queue.h"
#include "server/process/config.h"

#include <stdatomic.h>
#include <stdio.h>

typedef struct {
    const Config *config;
    const Backend *backend;
    Slots slots;
    /* One allocation, in two heaps so that no flood of uploads can keep accepted jobs from finishing. */
    uint8_t *host_memory;
    size_t host_memory_bytes;
    Heap *uploads, *work;
    Queue queue;
    atomic_bool is_lost;    /* a fault has poisoned the device */
    atomic_bool is_closing; /* the process is about to stop, so jobs that still wait are refused */
} Engine;

/* Returns once every slot is warm. A failure leaves nothing to stop. */
Status engine_start(Engine *engine, const Config *config, const Backend *backend, const DeviceList *devices,
                    Error *err);

/* No job may be running. */
void engine_stop(Engine *engine);

/* How long a refused client should stay away: about as long as the queue will take to empty. */
int engine_retry_seconds(const Engine *engine);

Status engine_refuse_as_full(const Engine *engine, Error *err);

/* Refuses once the device is lost. */
Status engine_check_sound(const Engine *engine, Error *err);

/* Refuses then too, and once the engine is closing. */
Status engine_check_open(const Engine *engine, Error *err);

void engine_lose_device(Engine *engine, int device, const char *cause);

/* Call regularly: loses a GPU that has held a job for longer than --gpu-timeout. */
void engine_watch(Engine *engine);

/* Its gauges, for /metrics. */
void engine_print_metrics(const Engine *engine, FILE *out);

#endif
