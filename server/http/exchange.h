/* One request and its answer, from the request line to the log line. A connection reuses one Exchange,
 * and only its own thread touches it, but for the peer's deadline and its job's ticket. */
#ifndef SERVER_HTTP_EXCHANGE_H
#define SERVER_HTTP_EXCHANGE_H

#include "server/engine/job.h"
#include "server/http/caching.h"
#include "server/http/playground.h"
#include "server/http/service.h"
#include "server/http/socket.h"
#include "server/intake/upload.h"

#include <microhttpd.h>

enum { EXCHANGE_MAX_ID = 128, EXCHANGE_TRACE_DIGITS = 32, HTTP_CLIENT_LEFT = 499 };

/* What outlasts a request. */
typedef struct {
    struct MHD_Connection *link;
    int socket;
    char address[SOCKET_NAME_BYTES];
    bool is_spare;               /* over --max-connections */
    int64_t patience_ns;         /* for each of the request and the reply */
    _Atomic int64_t deadline_ns; /* when the main thread shuts the socket */
    int64_t retry_ns;            /* a request before this time has ignored a Retry-After */
} Peer;

typedef enum {
    EXCHANGE_IDLE,
    EXCHANGE_HEADERS,
    EXCHANGE_BODY, /* stored, or discarded if there is an error to send at its end */
    EXCHANGE_ANSWERED,
    EXCHANGE_CUT, /* libmicrohttpd is to close the connection without another word */
} ExchangeState;

typedef struct Exchange {
    Service *service;
    Peer peer;
    Request request; /* valid if has_request */

    /* From here on, cleared for each request. */
    ExchangeState state;
    bool has_request, may_probe;
    bool is_ambiguous; /* the address could be read in two ways, so no signature may cover it */
    bool path_has_nul, query_has_nul; /* as %00; the piece that holds it is then left undecoded */
    bool is_late;                     /* begun after draining was */
    bool must_linger;                 /* the connection ends with the answer, perhaps with input unread */
    int64_t start_ns, upload_deadline_ns;
    char id[EXCHANGE_MAX_ID + 1], method[16], target[512], retry_after[12];
    char trace_id[EXCHANGE_TRACE_DIGITS + 1]; /* empty for none */
    void (*answer)(struct Exchange *exchange);
    const char *route_name; /* NULL until the headers are in */
    const char *allowed_methods;
    PlaygroundFile document;
    const char *allowed_origin;
    char *preset; /* owned: the definition that `request` was read from */
    Upload upload;
    Fetch fetch; /* has a store if the image comes from one */
    Caching caching;
    bool varies_by_accept;
    const char *format; /* of a successful answer from an image route; static */
    size_t received_bytes, sent_bytes;
    Job job;
    Error error;
    unsigned http_status;
} Exchange;

void exchange_begin(Exchange *exchange, const char *target);

/* Takes the request's id, trace and origin from its headers. */
void exchange_identify(Exchange *exchange, const char *method, const char *version);

/* GET or HEAD. */
bool exchange_is_get(const Exchange *exchange);

/* NULL if absent. */
const char *exchange_header(const Exchange *exchange, const char *name);

/* Logs and counts the request and gives back its memory. Does nothing between requests. */
void exchange_end(Exchange *exchange, bool is_delivered);

#endif
