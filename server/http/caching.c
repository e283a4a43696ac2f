#include "server/http/caching.h"

#include "api/text.h"
#include "api/version.h"
#include "kernels/core/clock.h"
#include "server/engine/assets.h"

#include <ctype.h>
#include <string.h>

enum {
    DIGEST_BYTES = 32,
    TAG_DIGEST_BYTES = 16,
    MAX_STEM_BYTES = 255, /* a file name's limit; each takes up to four in the header */
};

static Status refuse_for_memory(Error *err)
{
    return error_set(err, STATUS_BUSY, "no memory is free; retry shortly");
}

/* With its length first, so that no two lists of fields give the same bytes. */
static void hash_field(gnutls_hash_hd_t hash, Bytes field)
{
    uint64_t size = field.size;
    gnutls_hash(hash, &size, sizeof size);
    gnutls_hash(hash, field.data, field.size);
}

Status caching_begin(Caching *caching, Grant grant, Error *err)
{
    caching->grant = grant;
    if (gnutls_hash_init(&caching->recipe, GNUTLS_DIG_SHA256)) {
        caching->recipe = NULL;
        return refuse_for_memory(err);
    }
    caching_add(caching, word_of(FILTERD_VERSION));
    return STATUS_OK;
}

void caching_release(Caching *caching)
{
    if (caching->recipe)
        gnutls_hash_deinit(caching->recipe, NULL);
}

void caching_add(Caching *caching, Bytes ingredient)
{
    if (caching->recipe)
        hash_field(caching->recipe, ingredient);
}

void caching_add_request(Caching *caching, const Request *request)
{
    caching_add(caching, word_of(route_names[request->route]));
    for (int i = 0; i < request->part_count; i++) {
        if (!assets_have(request->parts[i].name))
            continue;
        AssetDigest digest = assets_digest(request->parts[i].name);
        caching_add(caching, (Bytes){digest.sha256, sizeof digest.sha256});
    }
}

Status caching_set_tag(Caching *caching, const Fetch *fetch, Bytes file, Error *err)
{
    gnutls_hash_hd_t hash = gnutls_hash_copy(caching->recipe);
    if (!hash)
        return refuse_for_memory(err);
    hash_field(hash, word_of(fetch->key));
    hash_field(hash, fetch->validator[0] ? word_of(fetch->validator) : file);
    uint8_t digest[DIGEST_BYTES];
    gnutls_hash_deinit(hash, digest);
    Text tag = {caching->tag, sizeof caching->tag};
    text_add(&tag, "W/\"");
    for (int i = 0; i < TAG_DIGEST_BYTES; i++)
        text_add(&tag, "%02x", digest[i]);
    text_add(&tag, "\"");
    return STATUS_OK;
}

void caching_control(const Caching *caching, int max_age_seconds, char header[CACHING_CONTROL_BYTES])
{
    int64_t left_seconds = caching->grant.expires - clock_read_ns(CLOCK_REALTIME) / SECOND_NS;
    int seconds =
        left_seconds < max_age_seconds ? (left_seconds > 0 ? (int)left_seconds : 0) : max_age_seconds;
    text_add(&(Text){header, CACHING_CONTROL_BYTES}, "%s, max-age=%d",
             caching->grant.is_public ? "public" : "private", seconds);
}

/* Safe between quotes, where some browsers also decode percent signs. */
static bool is_plain(uint8_t byte)
{
    return byte < 0x80 && byte != '"' && byte != '%' && byte != ';';
}

/* RFC 6266: a plain name for every client, and the true one beside it if that differs. */
void caching_disposition(const char *key, const char *ending, char header[CACHING_DISPOSITION_BYTES])
{
    const char *slash = strrchr(key, '/'), *name = slash ? slash + 1 : key, *dot = strrchr(name, '.');
    const uint8_t *stem = (const uint8_t *)name;
    size_t size = min_size(dot ? (size_t)(dot - name) : strlen(name), MAX_STEM_BYTES);
    while (size && (stem[size] & 0xc0) == 0x80) /* inside a UTF-8 character */
        size--;
    Text text = {header, CACHING_DISPOSITION_BYTES};
    bool is_exact = true;
    text_add(&text, "inline; filename=\"");
    for (size_t i = 0; i < size; i++) {
        is_exact &= is_plain(stem[i]);
        text_add(&text, "%c", is_plain(stem[i]) ? stem[i] : '_');
    }
    text_add(&text, ".%s\"", ending);
    if (is_exact)
        return;
    text_add(&text, "; filename*=UTF-8''");
    for (size_t i = 0; i < size; i++)
        text_add(&text, isalnum(stem[i]) || strchr("-._~", stem[i]) ? "%c" : "%%%02X", stem[i]);
    text_add(&text, ".%s", ending);
}
