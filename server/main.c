/* Start-up and shutdown, in mirror order. In between, this thread waits for signals and keeps deadlines. */
#include "api/version.h"
#include "kernels/core/clock.h"
#include "server/engine/assets.h"
#include "server/engine/devices.h"
#include "server/http/access.h"
#include "server/http/http.h"
#include "server/http/presets.h"
#include "server/intake/stores.h"
#include "server/process/log.h"
#include "server/process/tokens.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { EXIT_USAGE = 2, TICK_MS = 200, DRAIN_TICK_MS = 20 };

typedef struct {
    const Backend *backend;
    DeviceList devices;
} Choice;

static sigset_t awaited_signals;

static Status choose_cpu(const Config *config, const char *reason, Choice *choice, Error *err)
{
    log_message("info", "using the cpu back end: %s", reason);
    choice->backend = &backend_cpu;
    return devices_list(choice->backend, config, &choice->devices, err);
}

/* A GPU that is missing or broken leaves `auto` on the CPU; flags that do not suit it are an error. */
static Status fall_back(const Config *config, Choice *choice, Error *err)
{
    Error cause = *err;
    if (config->backend == BACKEND_AUTO && cause.status != STATUS_BAD_REQUEST)
        return choose_cpu(config, cause.detail, choice, err);
    return error_set(err, cause.status, "cannot use the cuda back end: %s", cause.detail);
}

static Status choose_backend(const Config *config, Choice *choice, Error *err)
{
    if (config->backend == BACKEND_CPU)
        return choose_cpu(config, "--backend asks for it", choice, err);
#ifdef FILTERD_CUDA
    choice->backend = &backend_cuda;
    if (!devices_list(choice->backend, config, &choice->devices, err))
        return STATUS_OK;
#else
    error_set(err, STATUS_INTERNAL,
              "this build has no CUDA code; to use a GPU, build where nvcc is installed");
#endif
    return fall_back(config, choice, err);
}

static Status start_engine(const Config *config, Choice *choice, Engine *engine, Error *err)
{
    if (choice->backend != &backend_cpu) {
        if (!engine_start(engine, config, choice->backend, &choice->devices, err)) {
            log_message("info", "using the cuda back end: %s",
                        config->backend == BACKEND_AUTO ? "a GPU is usable" : "--backend asks for it");
            return STATUS_OK;
        }
        if (fall_back(config, choice, err))
            return err->status;
    }
    return engine_start(engine, config, choice->backend, &choice->devices, err);
}

static void reload_tokens(const Config *config)
{
    Error err;
    if (tokens_load(config, &err))
        log_message("error", "keeping the old tokens: %s", err.detail);
    else
        log_message("info", "reloaded the tokens: %d accepted", tokens_count());
}

static void reload_presets(const Config *config)
{
    Error err;
    if (presets_load(config, &err))
        log_message("error", "keeping the old presets: %s", err.detail);
    else
        log_message("info", "reloaded the presets");
}

/* SIGHUP. Requests go on meanwhile. Each thing is read by itself, and one that fails keeps its old value. */
static void reload(const Service *service)
{
    if (service->config->token_file[0])
        reload_tokens(service->config);
    if (service->config->preset_file[0])
        reload_presets(service->config);
    assets_reload();
}

/* Sleeps for a tick or until a signal, and says whether it was one to stop. */
static bool tick(const Service *service, Http *http, int tick_ms)
{
    struct timespec span = clock_timespec(tick_ms * MILLISECOND_NS);
    int signal_number = sigtimedwait(&awaited_signals, NULL, &span);
    if (signal_number == SIGHUP)
        reload(service);
    http_enforce_deadlines(http);
    return signal_number == SIGTERM || signal_number == SIGINT;
}

/* A second signal cuts the present wait short. Returns whether every begun request has finished. */
static bool drain(Service *service, Http *http)
{
    const Config *config = service->config;
    Engine *engine = service->engine;
    service->phase = PHASE_LEAVING;
    log_message("info", "draining");
    int64_t end_ns = clock_now_ns() + config->drain_delay_ns;
    while (!engine->is_lost && clock_now_ns() < end_ns && !tick(service, http, DRAIN_TICK_MS))
        continue;
    service->phase = PHASE_DRAINING;
    http_stop_listening(http);
    end_ns = clock_now_ns() + config->drain_timeout_ns;
    int64_t notice_ns = config->drain_timeout_ns < 2 * SECOND_NS ? config->drain_timeout_ns / 2 : SECOND_NS;
    while (!tick(service, http, DRAIN_TICK_MS) && service->requests && clock_now_ns() < end_ns)
        engine->is_closing = clock_now_ns() > end_ns - notice_ns;
    return !service->requests;
}

/* For when threads are still at work, or the device cannot be trusted to shut down. */
static _Noreturn void leave(int exit_status)
{
    log_flush();
    _exit(exit_status);
}

static _Noreturn void fail(const Error *err)
{
    log_message("error", "%s", err->detail);
    leave(EXIT_FAILURE);
}

/* A socket would otherwise take the number of a closed stderr, and its client would get the log. */
static void fill_standard_descriptors(void)
{
    int descriptor;
    do
        descriptor = open("/dev/null", O_RDWR);
    while (descriptor >= 0 && descriptor <= STDERR_FILENO);
    if (descriptor >= 0)
        close(descriptor);
}

int main(int argc, char **argv)
{
    fill_standard_descriptors();
    static Config config;
    Error err;
    if (config_load(&config, argc, argv, &err) || tokens_load(&config, &err) || presets_load(&config, &err) ||
        access_check_flags(&config, &err) || stores_load(&config, &err) || assets_load(&config, &err)) {
        fprintf(stderr, "filterd: %s\n", err.detail);
        return EXIT_USAGE;
    }
    /* Every thread inherits the mask, the driver's too, so only sigtimedwait() sees these. */
    sigemptyset(&awaited_signals);
    sigaddset(&awaited_signals, SIGTERM);
    sigaddset(&awaited_signals, SIGINT);
    sigaddset(&awaited_signals, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &awaited_signals, NULL);
    signal(SIGPIPE, SIG_IGN);

    Choice choice = {0};
    Status status = choose_backend(&config, &choice, &err);
    if (!log_start()) {
        fputs("filterd: cannot start a thread\n", stderr);
        return EXIT_FAILURE;
    }
    Service service = {&config};
    Http *http;
    static Engine engine;
    if (status || http_create(&service, &http, &err) || start_engine(&config, &choice, &engine, &err))
        fail(&err);
    assets_place(choice.backend, &choice.devices);
    service.engine = &engine;
    service.phase = PHASE_SERVING;
    log_message("info", "filterd " FILTERD_VERSION " is ready on %s", http_url(http));

    while (!tick(&service, http, TICK_MS) && !engine.is_lost)
        engine_watch(&engine);

    bool is_drained = drain(&service, http);
    if (!is_drained)
        log_message("warning", "stopping with %d requests unfinished", service.requests);
    if (engine.is_lost) {
        log_message("error", "exiting: only a new process can use the GPU again");
        leave(EXIT_FAILURE);
    }
    if (!is_drained)
        leave(EXIT_SUCCESS);
    http_destroy(http);
    stores_unload();
    assets_unload();
    engine_stop(&engine);
    log_message("info", "stopped");
    log_flush();
    return EXIT_SUCCESS;
}
