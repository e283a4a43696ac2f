#include "server/engine/engine.h"

#include "api/version.h"
#include "server/process/metrics.h"

static void print_pools(FILE *out, const Slots *slots)
{
    static const char *const gauges[][2] = {
        {"filterd_streams", "Streams per pool."},
        {"filterd_streams_busy", "Streams that are running a job."},
        {"filterd_stream_memory_bytes", "Memory set aside for the pool's streams."},
        {"filterd_stream_memory_used_bytes", "What jobs hold of it."},
    };
    for (int gauge = 0; gauge < 4; gauge++) {
        metrics_declare(out, gauges[gauge][0], "gauge", gauges[gauge][1]);
        for (int i = 0; i < slots->pool_count; i++) {
            const Pool *pool = &slots->pools[i];
            size_t values[] = {slots->streams, pool->lent, heap_size_bytes(pool->arena),
                               heap_used_bytes(pool->arena)};
            fprintf(out, "%s{pool=\"%d\",device=\"%d\"} %zu\n", gauges[gauge][0], i, pool->device,
                    values[gauge]);
        }
    }
}

static void print_heaps(FILE *out, const Engine *engine, const char *name, const char *help,
                        size_t (*measure)(const Heap *))
{
    metrics_declare(out, name, "gauge", help);
    fprintf(out, "%s{use=\"uploads\"} %zu\n", name, measure(engine->uploads));
    fprintf(out, "%s{use=\"work\"} %zu\n", name, measure(engine->work));
}

void engine_print_metrics(const Engine *engine, FILE *out)
{
    metrics_declare(out, "filterd_info", "gauge", "The version and the back end.");
    fprintf(out, "filterd_info{version=\"" FILTERD_VERSION "\",backend=\"%s\"} 1\n", engine->backend->name);
    metrics_print_single(out, "filterd_workers", "gauge", "Requests that may be worked on at once.",
                         engine->queue.limits.workers);
    metrics_print_single(out, "filterd_queue_depth", "gauge", "Requests waiting for a worker or for memory.",
                         queue_depth(&engine->queue));
    metrics_print_single(out, "filterd_queue_capacity", "gauge", "Requests that may wait.",
                         engine->queue.limits.capacity);
    print_pools(out, &engine->slots);
    print_heaps(out, engine, "filterd_host_memory_bytes", "Size of the host pool.", heap_size_bytes);
    print_heaps(out, engine, "filterd_host_memory_used_bytes", "Use of the host pool.", heap_used_bytes);
}
