#include "server/http/http.h"

#include "kernels/core/clock.h"
#include "server/http/exchange.h"
#include "server/http/routes.h"
#include "server/http/socket.h"
#include "server/process/log.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    /* Bodies arrive in pieces of half this, and it is zeroed after every request. */
    CONNECTION_MEMORY_BYTES = 128 << 10,
#ifdef __SANITIZE_ADDRESS__
    /* A stack also holds thread-local storage, where the emulator keeps every kernel's shared memory. */
    CONNECTION_STACK_BYTES = 8 << 20,
#else
    CONNECTION_STACK_BYTES = 1920 << 10, /* too small for a huge page */
#endif
    /* Beyond --max-connections, so that probes and a 503 still get through. Each lasts briefly. */
    SPARE_CONNECTIONS = 256,
    SPARE_SECONDS = 2,
    OTHER_FILES = 512, /* the driver opens many */
    /* From a connection's deadline to its end, which is the time to send a 408. */
    GRACE_MS = 500,
    ACCEPT_PAUSE_MS = 50,
};

typedef struct Connection {
    Exchange exchange;
    LIST_ENTRY(Connection) link;
} Connection;

struct Http {
    Service *service;
    struct MHD_Daemon *daemon;
    int listener, max_connections, spare_connections;
    char url[SOCKET_URL_BYTES];
    pthread_mutex_t lock; /* over the list; a listed connection's socket is open */
    LIST_HEAD(, Connection) connections;
};

static Connection *connection_create(Http *http, struct MHD_Connection *link)
{
    Connection *connection = calloc(1, sizeof *connection);
    if (!connection)
        return NULL;
    Peer *peer = &connection->exchange.peer;
    peer->link = link;
    peer->socket = MHD_get_connection_info(link, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    socket_name(MHD_get_connection_info(link, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr,
                peer->address);
    peer->is_spare = ++http->service->connections > http->max_connections;
    peer->patience_ns = peer->is_spare ? SPARE_SECONDS * SECOND_NS : http->service->config->timeout_ns;
    peer->deadline_ns = clock_now_ns() + peer->patience_ns;
    connection->exchange.service = http->service;
    pthread_mutex_lock(&http->lock);
    LIST_INSERT_HEAD(&http->connections, connection, link);
    pthread_mutex_unlock(&http->lock);
    return connection;
}

static void connection_destroy(Http *http, Connection *connection)
{
    if (!connection)
        return;
    pthread_mutex_lock(&http->lock);
    LIST_REMOVE(connection, link);
    pthread_mutex_unlock(&http->lock);
    exchange_end(&connection->exchange, false);
    http->service->connections--;
    free(connection);
}

static void on_connection(void *http, struct MHD_Connection *link, void **context,
                          enum MHD_ConnectionNotificationCode event)
{
    if (event == MHD_CONNECTION_NOTIFY_STARTED)
        *context = connection_create(http, link);
    else
        connection_destroy(http, *context);
}

/* A request through a proxy may name the whole address, http://host/path (RFC 9112, 3.2.2). */
static const char *without_origin(const char *target)
{
    if (strncasecmp(target, "http://", 7) != 0 && strncasecmp(target, "https://", 8) != 0)
        return target;
    const char *host = strchr(target, '/') + 2, *path = host + strcspn(host, "/?");
    return *path ? path : "/";
}

/* What it returns is the `context` of the two callbacks below. */
static void *on_request_line(void *unused, const char *target, struct MHD_Connection *link)
{
    (void)unused;
    Connection *connection =
        MHD_get_connection_info(link, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    if (!connection)
        return NULL;
    exchange_begin(&connection->exchange, target ? without_origin(target) : "");
    return &connection->exchange;
}

/* Called once with the headers, once for each piece of the body, and once at its end. */
static enum MHD_Result on_request(void *unused, struct MHD_Connection *link, const char *path,
                                  const char *method, const char *version, const char *piece,
                                  size_t *piece_bytes, void **context)
{
    (void)unused, (void)link;
    Exchange *exchange = *context;
    if (!exchange)
        return MHD_NO;
    if (exchange->state == EXCHANGE_HEADERS)
        routes_open(exchange, method, without_origin(path), version);
    else if (exchange->state == EXCHANGE_BODY && *piece_bytes)
        routes_receive(exchange, (Bytes){(const uint8_t *)piece, *piece_bytes});
    else if (exchange->state == EXCHANGE_BODY)
        routes_answer(exchange);
    *piece_bytes = 0;
    return exchange->state == EXCHANGE_CUT ? MHD_NO : MHD_YES;
}

static void on_completed(void *unused, struct MHD_Connection *link, void **context,
                         enum MHD_RequestTerminationCode reason)
{
    (void)unused, (void)link;
    Exchange *exchange = *context;
    if (!exchange)
        return;
    if (exchange->state == EXCHANGE_BODY && clock_now_ns() > exchange->upload_deadline_ns)
        routes_time_out(exchange);
    exchange_end(exchange, reason == MHD_REQUEST_TERMINATED_COMPLETED_OK);
}

/* A decoded %00 would silently end the path, so such text stays as it came and is refused by name. */
static size_t on_escapes(void *unused, struct MHD_Connection *link, char *text)
{
    (void)unused, (void)link;
    return strstr(text, "%00") ? strlen(text) : MHD_http_unescape(text);
}

/* Of libmicrohttpd's messages only these two are the server's business; the others blame a client. */
static void on_message(void *unused, const char *format, va_list args)
{
    (void)unused, (void)args;
    if (strstr(format, "Failed to create") && strstr(format, "thread"))
        log_message("warning", "dropped a connection: cannot start a thread; raise the limit on threads "
                               "(ulimit -u, TasksMax, pids.max) or on memory, or lower --max-connections");
    if (strstr(format,
               "resource limit")) /* It is out of descriptors, and would call accept() again at once. */
        clock_sleep_until(clock_now_ns() + ACCEPT_PAUSE_MS * MILLISECOND_NS);
}

/* Raises the limit on open files, and fits the connections into it. */
static void fit_connections(Http *http, int wanted)
{
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
    int limit = files.rlim_max < INT32_MAX ? (int)files.rlim_max : INT32_MAX;
    int room = limit - min_i32(OTHER_FILES, limit / 2);
    http->spare_connections = min_i32(SPARE_CONNECTIONS, room / 2);
    http->max_connections = min_i32(wanted, room - http->spare_connections);
    if (http->max_connections < wanted)
        log_message("warning", "the limit of %d open files allows only %d connections", limit,
                    http->max_connections);
}

/* Poll, not epoll, which stalls when exactly 128 events come at once. */
static struct MHD_Daemon *start_daemon(Http *http)
{
    unsigned flags =
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC | MHD_USE_ERROR_LOG;
    // clang-format off
    return MHD_start_daemon(flags, 0, NULL, NULL, on_request, NULL,
        MHD_OPTION_EXTERNAL_LOGGER, on_message, NULL,
        MHD_OPTION_LISTEN_SOCKET, http->listener,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)(http->max_connections + http->spare_connections),
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CONNECTION_MEMORY_BYTES,
        MHD_OPTION_THREAD_STACK_SIZE, (size_t)CONNECTION_STACK_BYTES,
        MHD_OPTION_NOTIFY_CONNECTION, on_connection, http,
        MHD_OPTION_URI_LOG_CALLBACK, on_request_line, NULL,
        MHD_OPTION_UNESCAPE_CALLBACK, on_escapes, NULL,
        MHD_OPTION_NOTIFY_COMPLETED, on_completed, NULL,
        MHD_OPTION_END);
    // clang-format on
}

Status http_create(Service *service, Http **http, Error *err)
{
    const Config *config = service->config;
    Http *made = malloc(sizeof *made);
    if (!made)
        return error_set(err, STATUS_INTERNAL, "out of memory");
    *made = (Http){service, .listener = -1, .lock = PTHREAD_MUTEX_INITIALIZER};
    fit_connections(made, config->max_connections);
    Status status = socket_listen(config->host, config->port, &made->listener, made->url, err);
    if (!status && !(routes_create() && (made->daemon = start_daemon(made))))
        status = error_set(err, STATUS_INTERNAL, "cannot start the HTTP server");
    if (status)
        http_destroy(made);
    else
        *http = made;
    return status;
}

void http_destroy(Http *http)
{
    if (!http)
        return;
    if (http->daemon) {
        MHD_quiesce_daemon(http->daemon); /* Leaves the listener for us to close. */
        MHD_stop_daemon(http->daemon);
    }
    routes_destroy();
    if (http->listener >= 0)
        close(http->listener);
    free(http);
}

const char *http_url(const Http *http)
{
    return http->url;
}

/* libmicrohttpd's own timeout counts only idleness, which a byte now and then defeats. Ending the input
 * wakes the thread of a stalled upload, which can then still send its 408. */
void http_enforce_deadlines(Http *http)
{
    int64_t now_ns = clock_now_ns();
    pthread_mutex_lock(&http->lock);
    for (Connection *connection = LIST_FIRST(&http->connections); connection;
         connection = LIST_NEXT(connection, link)) {
        const Peer *peer = &connection->exchange.peer;
        int64_t late_ns = now_ns - peer->deadline_ns;
        if (late_ns > 0)
            shutdown(peer->socket, late_ns > GRACE_MS * MILLISECOND_NS ? SHUT_RDWR : SHUT_RD);
    }
    pthread_mutex_unlock(&http->lock);
}

void http_stop_listening(Http *http)
{
    MHD_quiesce_daemon(http->daemon);
    shutdown(http->listener, SHUT_RDWR); /* Or new clients would hang in the backlog. */
}
