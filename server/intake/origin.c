#include "server/intake/origin.h"

#include "api/text.h"
#include "api/version.h"
#include "kernels/core/clock.h"
#include "server/intake/s3.h"
#include "server/process/config.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_IDLE_HANDLES = 64,
    /* An error page up to this size is read to its end, which keeps the connection. */
    MAX_DISCARD_BYTES = 64 << 10,
    RECEIVE_BYTES = 256 << 10,
    PREFIX_BYTES = 4 * CONFIG_TEXT_BYTES,
    URL_BYTES = PREFIX_BYTES + 3 * FETCH_MAX_KEY_BYTES,
};

struct Origin {
    char prefix[PREFIX_BYTES]; /* escaped, with a final slash */
    bool is_s3, is_local;
    S3 s3;
    int max_connections;
    Share connections, memory;
    /* Each handle keeps its connection alive. libcurl cannot share one connection among threads. */
    pthread_mutex_t lock;
    CURL *idle[MAX_IDLE_HANDLES];
    int idle_count;
};

static size_t connections_of_all, memory_of_all;

/* Leaves slashes and the unreserved characters, as S3's signature demands. */
static void add_escaped(Text *url, const char *path)
{
    for (const uint8_t *at = (const uint8_t *)path; *at; at++)
        text_add(url, isalnum(*at) || strchr("/-._~", *at) ? "%c" : "%%%02X", *at);
}

static Status read_prefix(Origin *origin, const char *prefix, Error *err)
{
    Text url = {origin->prefix, sizeof origin->prefix};
    origin->is_s3 = !strncasecmp(prefix, "s3://", strlen("s3://"));
    if (origin->is_s3) {
        const char *place = prefix + strlen("s3://");
        char *bucket;
        if (s3_init(&origin->s3, place, &bucket, err))
            return err->status;
        text_add(&url, "%s", bucket);
        add_escaped(&url, place + strcspn(place, "/"));
        free(bucket);
    } else {
        text_add(&url, "%s", prefix);
    }
    if (url.data[url.size - 1] != '/')
        text_add(&url, "/");
    return STATUS_OK;
}

static Status check_prefix(Origin *origin, Error *err)
{
    const char *prefix = origin->prefix;
    CURLU *parts = curl_url();
    char *host = NULL;
    bool is_sound = (!strncasecmp(prefix, "http://", 7) || !strncasecmp(prefix, "https://", 8)) &&
                    strstr(prefix, "://")[3] != '/' && !strpbrk(prefix, "?#") && parts &&
                    !curl_url_set(parts, CURLUPART_URL, prefix, 0) &&
                    !curl_url_get(parts, CURLUPART_HOST, &host, 0);
    origin->is_local = is_sound && config_is_loopback(host);
    curl_free(host);
    curl_url_cleanup(parts);
    if (is_sound)
        return STATUS_OK;
    return error_set(err, STATUS_BAD_REQUEST,
                     "%s must be http:// or https:// with a host and perhaps a path, but no query or space",
                     origin->is_s3 ? "AWS_ENDPOINT_URL" : "an address that is not s3://");
}

Status origin_create(const char *prefix, int max_connections, Origin **origin, Error *err)
{
    Origin *made = curl_global_init(CURL_GLOBAL_DEFAULT) ? NULL : malloc(sizeof *made);
    if (!made)
        return error_set(err, STATUS_INTERNAL, "cannot start libcurl");
    *made = (Origin){.max_connections = max_connections,
                     .connections = {&connections_of_all},
                     .memory = {&memory_of_all},
                     .lock = PTHREAD_MUTEX_INITIALIZER};
    if (read_prefix(made, prefix, err) || check_prefix(made, err)) {
        origin_destroy(made);
        return err->status;
    }
    *origin = made;
    return STATUS_OK;
}

void origin_destroy(Origin *origin)
{
    if (!origin)
        return;
    for (int i = 0; i < origin->idle_count; i++)
        curl_easy_cleanup(origin->idle[i]);
    s3_release(&origin->s3);
    free(origin);
    curl_global_cleanup();
}

typedef struct {
    CURL *handle;
    Fetch *fetch;
    Upload *body;
    size_t discarded_bytes;
    Error *err; /* its status is set when a callback ends the transfer */
} Transfer;

static long http_status(CURL *handle)
{
    long status = 0;
    curl_easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &status);
    return status;
}

static size_t declared_bytes(CURL *handle)
{
    curl_off_t length = -1;
    curl_easy_getinfo(handle, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &length);
    return length > 0 ? (size_t)length : 0;
}

static size_t on_piece(const char *data, size_t one, size_t size, void *context)
{
    (void)one;
    Transfer *transfer = context;
    Upload *body = transfer->body;
    if (!body || http_status(transfer->handle) != 200)
        return (transfer->discarded_bytes += size) <= MAX_DISCARD_BYTES ? size : 0;
    body->declared_bytes = declared_bytes(transfer->handle);
    if (upload_check_size(body->declared_bytes, body->max_bytes, transfer->err) ||
        upload_append(body, (Bytes){(const uint8_t *)data, size}, transfer->err))
        return 0;
    return size;
}

/* Called at least once a second. */
static int on_progress(void *context, curl_off_t due, curl_off_t got, curl_off_t to_send, curl_off_t sent)
{
    (void)due, (void)got, (void)to_send, (void)sent;
    Transfer *transfer = context;
    return cancel_check(&transfer->fetch->cancel, transfer->err) != STATUS_OK;
}

/* libcurl's defaults do the rest: it verifies the certificate and follows no redirect. */
static CURL *create_handle(const Origin *origin)
{
    CURL *handle = curl_easy_init();
    if (!handle)
        return NULL;
    curl_easy_setopt(handle, CURLOPT_USERAGENT, "filterd/" FILTERD_VERSION);
    curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(handle, CURLOPT_QUICK_EXIT, 1L); /* or a timeout would wait for the name's resolver */
    curl_easy_setopt(handle, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(handle, CURLOPT_BUFFERSIZE, (long)RECEIVE_BYTES);
    curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, on_piece);
    curl_easy_setopt(handle, CURLOPT_XFERINFOFUNCTION, on_progress);
    const char *authorities = origin->is_s3 ? getenv("AWS_CA_BUNDLE") : NULL;
    authorities = authorities && *authorities ? authorities : getenv("SSL_CERT_FILE");
    if (authorities && *authorities)
        curl_easy_setopt(handle, CURLOPT_CAINFO, authorities);
    if (origin->is_local) /* To a proxy from the environment, that would mean its own machine. */
        curl_easy_setopt(handle, CURLOPT_PROXY, "");
    s3_prepare(&origin->s3, handle);
    return handle;
}

static CURL *take_handle(Origin *origin)
{
    pthread_mutex_lock(&origin->lock);
    CURL *handle = origin->idle_count ? origin->idle[--origin->idle_count] : NULL;
    pthread_mutex_unlock(&origin->lock);
    return handle ? handle : create_handle(origin);
}

static void return_handle(Origin *origin, CURL *handle)
{
    pthread_mutex_lock(&origin->lock);
    bool is_kept = origin->idle_count < MAX_IDLE_HANDLES;
    if (is_kept)
        origin->idle[origin->idle_count++] = handle;
    pthread_mutex_unlock(&origin->lock);
    if (!is_kept)
        curl_easy_cleanup(handle);
}

/* The ETag, else Last-Modified. One that is cut short could miss a change, so it is none. */
static void read_validator(CURL *handle, Fetch *fetch)
{
    struct curl_header *header;
    int length = 0;
    if (!curl_easy_header(handle, "ETag", 0, CURLH_HEADER, -1, &header) && header->value[0] > ' ')
        length = snprintf(fetch->validator, sizeof fetch->validator, "%s", header->value);
    else if (!curl_easy_header(handle, "Last-Modified", 0, CURLH_HEADER, -1, &header) &&
             header->value[0] > ' ')
        length = snprintf(fetch->validator, sizeof fetch->validator, "%zu %s", declared_bytes(handle),
                          header->value);
    if (!length || length >= FETCH_VALIDATOR_BYTES)
        fetch->validator[0] = '\0';
}

static Status refuse_status(const Origin *origin, long status, Fetch *fetch, Error *err)
{
    if (status == 404)
        return fetch_refuse_as_missing(err);
    if (origin->is_s3 && status == 403)
        snprintf(fetch->cause, sizeof fetch->cause,
                 "the credentials are wrong or may not read this key; S3 also answers 403 for a missing key, "
                 "unless they have s3:ListBucket");
    else if (origin->is_s3 && (status == 301 || status == 400))
        snprintf(fetch->cause, sizeof fetch->cause,
                 "is AWS_REGION the bucket's, and AWS_SESSION_TOKEN current?");
    return error_set(err, STATUS_BAD_ORIGIN, "the source's origin answered %ld%s", status,
                     status / 100 == 3 ? ", and no redirect is followed" : "");
}

static Status refuse_transfer(CURLcode result, const char *cause, Fetch *fetch, Error *err)
{
    snprintf(fetch->cause, sizeof fetch->cause, "%s", *cause ? cause : curl_easy_strerror(result));
    if (result == CURLE_OPERATION_TIMEDOUT)
        return error_set(err, STATUS_ORIGIN_TIMEOUT,
                         "the source's origin did not send the file within the server's --timeout");
    return error_set(err, STATUS_BAD_ORIGIN, "the source's origin could not be read: %s",
                     curl_easy_strerror(result));
}

static Status run_transfer(const Origin *origin, Transfer *transfer)
{
    CURL *handle = transfer->handle;
    Fetch *fetch = transfer->fetch;
    Error *err = transfer->err;
    char url[URL_BYTES], cause[CURL_ERROR_SIZE] = "";
    Text text = {url, sizeof url};
    text_add(&text, "%s", origin->prefix);
    add_escaped(&text, fetch->key);
    long left_ms = (fetch->deadline_ns - clock_now_ns()) / MILLISECOND_NS;
    curl_easy_setopt(handle, CURLOPT_TIMEOUT_MS, left_ms > 0 ? left_ms : 1L);
    curl_easy_setopt(handle, transfer->body ? CURLOPT_HTTPGET : CURLOPT_NOBODY, 1L);
    curl_easy_setopt(handle, CURLOPT_WRITEDATA, transfer);
    curl_easy_setopt(handle, CURLOPT_XFERINFODATA, transfer);
    curl_easy_setopt(handle, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(handle, CURLOPT_ERRORBUFFER, cause);
    err->status = STATUS_OK;
    CURLcode result = curl_easy_setopt(handle, CURLOPT_URL, url);
    result = result ? result : curl_easy_perform(handle);
    /* The handle outlives what these point to. */
    curl_easy_setopt(handle, CURLOPT_NOPROGRESS, 1L);
    curl_easy_setopt(handle, CURLOPT_ERRORBUFFER, NULL);

    long status = http_status(handle);
    if (err->status)
        return err->status;
    /* Not every origin takes HEAD: some refuse it and some hang up. A timeout leaves no time for a GET. */
    if (!transfer->body && result != CURLE_OPERATION_TIMEDOUT && (result || status > 200))
        return STATUS_OK;
    if (status > 200)
        return refuse_status(origin, status, fetch, err);
    if (result)
        return refuse_transfer(result, cause, fetch, err);
    read_validator(handle, fetch);
    return STATUS_OK;
}

Status origin_fetch(Origin *origin, Fetch *fetch, Upload *body, Error *err)
{
    if (!share_take(&origin->connections, 1, origin->max_connections, 1))
        return error_set(err, STATUS_BUSY, "too many requests are waiting for this source; retry shortly");
    if (body)
        body->share = &origin->memory;
    CURL *handle = take_handle(origin);
    Status status = handle ? run_transfer(origin, &(Transfer){handle, fetch, body, .err = err})
                           : error_set(err, STATUS_BUSY, "no memory is free; retry shortly");
    if (handle)
        return_handle(origin, handle);
    if (body)
        upload_leave_share(body);
    share_give_back(&origin->connections, 1);
    return status;
}
