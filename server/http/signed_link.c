#include "server/http/signed_link.h"

#include "server/http/access.h"
#include "server/process/tokens.h"

#include <ctype.h>
#include <gnutls/gnutls.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { SIGNATURE_DIGITS = 2 * TOKENS_SIGNATURE_BYTES };

/* The address, put together again from the decoded pieces that the request is then read from. What is
 * verified therefore cannot differ from what is done. */
typedef struct {
    FILE *text;
    int count, remaining;            /* of the query's arguments */
    const char *expires, *signature; /* NULL unless they are the last two */
} Signed;

bool signed_link_is_ambiguous(const char *target)
{
    for (const char *at = strchr(target, '%'); at; at = strchr(at + 1, '%')) {
        if (!isxdigit((unsigned char)at[1]) || !isxdigit((unsigned char)at[2]))
            return true;
        if (strchr("&=?%", (int)strtol((char[]){at[1], at[2], 0}, NULL, 16))) /* It finds NUL too. */
            return true;
    }
    return strchr(target, '+') != NULL;
}

bool signed_link_is_offered(struct MHD_Connection *request)
{
    return MHD_lookup_connection_value(request, MHD_GET_ARGUMENT_KIND, "signature") != NULL;
}

bool signed_link_owns(const char *key)
{
    return !strcmp(key, "expires") || !strcmp(key, "signature");
}

static enum MHD_Result add_argument(void *context, enum MHD_ValueKind kind, const char *key,
                                    const char *value)
{
    (void)kind;
    Signed *address = context;
    char separator = address->remaining == address->count ? '?' : '&';
    if (--address->remaining == 0) {
        address->signature = strcmp(key, "signature") ? NULL : value;
    } else {
        address->expires = strcmp(key, "expires") ? NULL : value;
        fprintf(address->text, "%c%s%s%s", separator, key, value ? "=" : "", value ? value : "");
    }
    return MHD_YES;
}

static bool is_signature_of(const char *hex, Bytes message)
{
    uint8_t signature[TOKENS_SIGNATURE_BYTES];
    size_t size = sizeof signature;
    return strlen(hex) == SIGNATURE_DIGITS &&
           !gnutls_hex_decode(&(gnutls_datum_t){(uint8_t *)hex, SIGNATURE_DIGITS}, signature, &size) &&
           tokens_have_signed(message, signature);
}

static Status check_address(const Signed *address, Bytes text, int64_t *expiry, Error *err)
{
    const char *expires = address->expires;
    bool is_lasting = expires && !strcmp(expires, "never");
    if (!address->signature || !expires || !*expires ||
        (!is_lasting && expires[strspn(expires, "0123456789")]))
        return error_set(
            err, STATUS_UNAUTHORIZED,
            "a signed link must end in expires=UNIX_SECONDS&signature=HEX, with nothing after it");
    if (!is_signature_of(address->signature, text))
        return error_set(
            err, STATUS_UNAUTHORIZED,
            "the link's signature is wrong; it must be the HMAC-SHA256, keyed by one of the server's "
            "tokens, of the percent-decoded address from /v1/ up to &signature=");
    long long seconds = strtoll(expires, NULL, 10); /* It saturates, which must not pass for never. */
    *expiry = is_lasting ? GRANT_NEVER_EXPIRES : seconds - (seconds == GRANT_NEVER_EXPIRES);
    long long late_seconds = time(NULL) - *expiry;
    if (late_seconds > 0)
        return error_set(err, STATUS_UNAUTHORIZED, "the link expired %lld s ago; ask for a new one",
                         late_seconds);
    return STATUS_OK;
}

Status signed_link_check(struct MHD_Connection *request, const char *path, bool is_ambiguous,
                         int64_t *expires, Error *err)
{
    if (!tokens_count())
        return error_set(
            err, STATUS_UNAUTHORIZED,
            "this server has no token to check a signature with; start it with --token or --token-file");
    if (is_ambiguous)
        return error_set(
            err, STATUS_UNAUTHORIZED,
            "a link with a signature must not hold + or an escaped &, =, ?, %% or NUL, which could be "
            "read in two ways; src64 and words64 carry any text");
    char *text = NULL;
    size_t size = 0;
    int count = MHD_get_connection_values(request, MHD_GET_ARGUMENT_KIND, NULL, NULL);
    Signed address = {open_memstream(&text, &size), count, count};
    bool is_whole = false;
    if (address.text) {
        fputs(path, address.text);
        MHD_get_connection_values(request, MHD_GET_ARGUMENT_KIND, add_argument, &address);
        is_whole = !ferror(address.text);
        is_whole &= fclose(address.text) == 0;
    }
    Status status = is_whole ? check_address(&address, (Bytes){(const uint8_t *)text, size}, expires, err)
                             : error_set(err, STATUS_BUSY, "no memory is free; retry shortly");
    free(text);
    return status;
}

/* A signature is known by its look, as its key may be misspelt or escaped, and so may its digits. Half of
 * one is enough, for an error may quote it cut short. */
void signed_link_mask(char *text)
{
    while (*text) {
        size_t length = strspn(text, "0123456789abcdefABCDEF%");
        if (length >= SIGNATURE_DIGITS / 2)
            memset(text, '*', length);
        text += length ? length : 1;
    }
}
