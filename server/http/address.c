#include "server/http/address.h"

#include "api/base64url.h"
#include "api/options.h"
#include "api/outputs.h"
#include "api/request_path.h"
#include "server/http/access.h"
#include "server/http/presets.h"
#include "server/http/signed_link.h"
#include "server/intake/stores.h"
#include "server/process/tokens.h"

#include <string.h>

static bool has_argument(const Exchange *exchange, const char *key)
{
    return MHD_lookup_connection_value_n(exchange->peer.link, MHD_GET_ARGUMENT_KIND, key, strlen(key), NULL,
                                         NULL) == MHD_YES;
}

Address address_split(const Exchange *exchange, Route route, bool is_preset, const char *path,
                      const char *rest)
{
    Address address = {route, path, word_of("")};
    if (is_preset) {
        address.location = word_of(rest + (*rest == '/'));
        word_cut(&address.location, '/', &address.preset);
        address.names_file = address.location.size > 0;
    } else {
        address.steps = word_of(rest);
        address.names_file = has_argument(exchange, "src") || has_argument(exchange, "src64");
    }
    return address;
}

/* Unless the address is public, a signed link is judged as one whatever else comes with it. */
static Status check_access(Exchange *exchange, const Address *address, Grant *grant, Error *err)
{
    struct MHD_Connection *link = exchange->peer.link;
    Bytes key = address->location, source;
    word_cut(&key, '/', &source);
    *grant = (Grant){.is_public = true, .expires = GRANT_NEVER_EXPIRES};
    if (address->preset.data && access_is_public(exchange->service->config, source, address->preset))
        return STATUS_OK;
    if (!signed_link_is_offered(link)) {
        grant->is_public = !tokens_count();
        return access_check_token(exchange_header(exchange, "Authorization"), err);
    }
    if (signed_link_check(link, address->path, exchange->is_ambiguous, &grant->expires, err))
        return err->status;
    grant->is_public = grant->expires == GRANT_NEVER_EXPIRES;
    if (grant->is_public && !address->names_file)
        return error_set(
            err, STATUS_UNAUTHORIZED,
            "expires=never is only for a stored file, named by src or after a preset; give a link "
            "for uploads expires=UNIX_SECONDS");
    return STATUS_OK;
}

static Status locate(Exchange *exchange, Bytes location, bool is_base64, Error *err)
{
    uint8_t decoded[CONFIG_NAME_BYTES + FETCH_MAX_KEY_BYTES];
    if (exchange->fetch.store)
        return error_set(err, STATUS_BAD_REQUEST, "the query names two files; keep one src or src64");
    if (exchange->preset ? exchange->path_has_nul : exchange->query_has_nul)
        return error_set(err, STATUS_BAD_REQUEST, "the address holds %%00, a control character");
    if (is_base64 && !base64url_decode(location, decoded, sizeof decoded, &location.size))
        return error_set(err, STATUS_BAD_REQUEST,
                         "src64 must be SOURCE/KEY in base64url, with a key of at most %d bytes",
                         FETCH_MAX_KEY_BYTES);
    location.data = is_base64 ? decoded : location.data;
    return stores_locate(location, &exchange->fetch, err);
}

static enum MHD_Result read_argument(void *context, enum MHD_ValueKind kind, const char *key_text,
                                     size_t key_size, const char *value_text, size_t value_size)
{
    (void)kind;
    Exchange *exchange = context;
    Error *err = &exchange->error;
    Bytes key = {(const uint8_t *)key_text, key_size}, value = {(const uint8_t *)value_text, value_size};
    if (exchange->request.is_signed && signed_link_owns(key_text))
        return MHD_YES;
    caching_add(&exchange->caching, key);
    caching_add(&exchange->caching, value);
    err->status = word_is(key, "src") || word_is(key, "src64")
                      ? locate(exchange, value, word_is(key, "src64"), err)
                      : outputs_parse_argument(&exchange->request, key, value, err);
    return err->status ? MHD_NO : MHD_YES;
}

static Status read_steps_and_query(Exchange *exchange, const Address *address, Error *err)
{
    exchange->request.is_signed = signed_link_is_offered(exchange->peer.link);
    caching_add(&exchange->caching, address->steps);
    if (request_parse_path(&exchange->request, address->steps, err))
        return err->status;
    MHD_get_connection_values_n(exchange->peer.link, MHD_GET_ARGUMENT_KIND, read_argument, exchange);
    return exchange->error.status ? exchange->error.status : options_check(&exchange->request, err);
}

static Status read_preset(Exchange *exchange, const Address *address, Error *err)
{
    exchange->request.is_signed = true;
    if (presets_copy(address->preset, &exchange->preset, err) ||
        (address->names_file && locate(exchange, address->location, false, err)))
        return err->status;
    caching_add(&exchange->caching, word_of(exchange->preset));
    return presets_parse(exchange->preset, &exchange->request, err);
}

Status address_read(Exchange *exchange, const Address *address, Error *err)
{
    Grant grant;
    if (check_access(exchange, address, &grant, err))
        return err->status;
    if (address->names_file && !exchange_is_get(exchange))
        return error_set(err, STATUS_BAD_REQUEST,
                         "the address names a stored file, which takes GET, not %s; to upload, leave out %s",
                         exchange->method, address->preset.data ? "the source and key" : "src");
    if (address->names_file && caching_begin(&exchange->caching, grant, err))
        return err->status;
    request_init(&exchange->request, address->route);
    exchange->has_request = true;
    return (address->preset.data ? read_preset : read_steps_and_query)(exchange, address, err);
}
