#include "server/process/metrics.h"

#include "server/process/config.h"
#include "server/process/log.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { MAX_LABELS = CONFIG_MAX_NAMED + 1, HTTP_STATUS_END = 600 };

typedef _Atomic uint64_t Counter;

/* The values of a label, in the order first seen. They are static strings, so there are few. */
typedef _Atomic(const char *) Labels[MAX_LABELS];

static const double bucket_ms[] = {0.1, 0.25, 0.5, 1,   2.5,  5,    10,   25,  50,
                                   100, 250,  500, 1e3, 2500, 5000, 10e3, 30e3};
enum { BUCKET_COUNT = sizeof bucket_ms / sizeof *bucket_ms };

typedef struct {
    Counter buckets[BUCKET_COUNT + 1]; /* not cumulative; the last has no bound */
    Counter sum_ns;
} Histogram;

static Labels routes, decoders, formats, sources, declined_formats, reasons;
static Counter requests[MAX_LABELS][HTTP_STATUS_END], decodes[MAX_LABELS], received, sent;
static Counter result_bytes[MAX_LABELS], fetched_bytes[MAX_LABELS],
    fetch_failures[MAX_LABELS][STATUS_CANCELLED];
static Counter declined[MAX_LABELS][MAX_LABELS];
static Histogram stages[STAGE_COUNT], fetches[MAX_LABELS];

static int label_index(Labels labels, const char *value)
{
    for (int i = 0; i < MAX_LABELS - 1; i++) {
        const char *known = labels[i];
        if ((!known && atomic_compare_exchange_strong(&labels[i], &known, value)) || !strcmp(known, value))
            return i;
    }
    return MAX_LABELS - 1; /* never named, so it ends the list */
}

void metrics_count_request(const char *route, unsigned http_status, size_t received_bytes, size_t sent_bytes)
{
    requests[label_index(routes, route)][http_status]++;
    received += received_bytes;
    sent += sent_bytes;
}

static void observe(Histogram *histogram, double ms)
{
    int bucket = 0;
    while (bucket < BUCKET_COUNT && ms > bucket_ms[bucket])
        bucket++;
    histogram->buckets[bucket]++;
    histogram->sum_ns += (uint64_t)(ms * 1e6);
}

void metrics_count_job(const char *decoder, const double stage_ms[STAGE_COUNT])
{
    decodes[label_index(decoders, decoder)]++;
    for (int stage = 0; stage < STAGE_COUNT; stage++)
        observe(&stages[stage], stage_ms[stage]);
}

void metrics_count_declined(const char *format, const char *reason)
{
    declined[label_index(declined_formats, format)][label_index(reasons, reason)]++;
}

void metrics_count_result(const char *format, size_t sent_bytes)
{
    result_bytes[label_index(formats, format)] += sent_bytes;
}

void metrics_count_fetch(const char *source, Status status, double ms, size_t size_bytes)
{
    int index = label_index(sources, source);
    observe(&fetches[index], ms);
    fetched_bytes[index] += size_bytes;
    if (status && status < STATUS_CANCELLED)
        fetch_failures[index][status]++;
}

void metrics_declare(FILE *out, const char *name, const char *type, const char *help)
{
    fprintf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

void metrics_print_single(FILE *out, const char *name, const char *type, const char *help, double value)
{
    metrics_declare(out, name, type, help);
    fprintf(out, "%s %.15g\n", name, value);
}

static void print_counters(FILE *out, const char *name, const char *help, const char *label,
                           const Labels values, const Counter *counters)
{
    metrics_declare(out, name, "counter", help);
    for (int i = 0; values[i]; i++)
        fprintf(out, "%s{%s=\"%s\"} %" PRIu64 "\n", name, label, values[i], counters[i]);
}

static void print_histogram(FILE *out, const char *name, const char *label, const char *value,
                            const Histogram *histogram)
{
    uint64_t count = 0;
    for (int bucket = 0; bucket <= BUCKET_COUNT; bucket++) {
        char bound[16] = "+Inf";
        if (bucket < BUCKET_COUNT)
            snprintf(bound, sizeof bound, "%g", bucket_ms[bucket] / 1e3);
        count += histogram->buckets[bucket];
        fprintf(out, "%s_bucket{%s=\"%s\",le=\"%s\"} %" PRIu64 "\n", name, label, value, bound, count);
    }
    fprintf(out, "%s_sum{%s=\"%s\"} %.9f\n", name, label, value, (double)histogram->sum_ns / 1e9);
    fprintf(out, "%s_count{%s=\"%s\"} %" PRIu64 "\n", name, label, value, count);
}

static void print_requests(FILE *out)
{
    metrics_declare(out, "filterd_requests_total", "counter",
                    "Requests by route and status; 499 if the client left.");
    for (int i = 0; routes[i]; i++)
        for (int status = 0; status < HTTP_STATUS_END; status++)
            if (requests[i][status])
                fprintf(out, "filterd_requests_total{route=\"%s\",status=\"%d\"} %" PRIu64 "\n", routes[i],
                        status, requests[i][status]);
    print_counters(out, "filterd_decodes_total", "Images answered, by the decoder that read them.", "decoder",
                   decoders, decodes);
    print_counters(out, "filterd_result_bytes_total", "Bytes of results sent, by format.", "format", formats,
                   result_bytes);
    metrics_print_single(out, "filterd_received_bytes_total", "counter", "Bytes of request bodies.",
                         (double)received);
    metrics_print_single(out, "filterd_sent_bytes_total", "counter", "Bytes of reply bodies.", (double)sent);
}

static void print_declined(FILE *out)
{
    metrics_declare(out, "filterd_gpu_declined_total", "counter",
                    "Files that a GPU left to the host's decoder.");
    for (int f = 0; declined_formats[f]; f++)
        for (int r = 0; reasons[r]; r++)
            fprintf(out, "filterd_gpu_declined_total{format=\"%s\",reason=\"%s\"} %" PRIu64 "\n",
                    declined_formats[f], reasons[r], declined[f][r]);
}

static void print_stages(FILE *out)
{
    metrics_declare(out, "filterd_stage_seconds", "histogram", "Time per stage of the images answered.");
    for (int stage = 0; stage < STAGE_COUNT; stage++)
        print_histogram(out, "filterd_stage_seconds", "stage", stage_names[stage], &stages[stage]);
}

static void print_fetches(FILE *out)
{
    print_counters(out, "filterd_fetched_bytes_total", "Bytes read from each source.", "source", sources,
                   fetched_bytes);
    metrics_declare(out, "filterd_fetch_failures_total", "counter",
                    "Failed fetches, by source and error code.");
    for (int i = 0; sources[i]; i++)
        for (Status status = STATUS_OK; status < STATUS_CANCELLED; status++)
            if (fetch_failures[i][status])
                fprintf(out, "filterd_fetch_failures_total{source=\"%s\",code=\"%s\"} %" PRIu64 "\n",
                        sources[i], reply_problem_kind(status).code, fetch_failures[i][status]);
    metrics_declare(out, "filterd_fetch_seconds", "histogram", "Time per fetch or revalidation, by source.");
    for (int i = 0; sources[i]; i++)
        print_histogram(out, "filterd_fetch_seconds", "source", sources[i], &fetches[i]);
}

static void print_process(FILE *out)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    metrics_print_single(out, "process_cpu_seconds_total", "counter", "User and system CPU time.",
                         (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
                             (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6);
    FILE *memory = fopen("/proc/self/statm", "re");
    size_t pages;
    if (memory && fscanf(memory, "%*s %zu", &pages) == 1)
        metrics_print_single(out, "process_resident_memory_bytes", "gauge", "Resident memory.",
                             (double)(pages * sysconf(_SC_PAGESIZE)));
    if (memory)
        fclose(memory);
}

void metrics_print(FILE *out)
{
    metrics_print_single(out, "filterd_log_dropped_lines_total", "counter",
                         "Log lines lost to a slow reader of stderr.", (double)log_dropped_lines());
    print_requests(out);
    print_declined(out);
    print_stages(out);
    print_fetches(out);
    print_process(out);
}
