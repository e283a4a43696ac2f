#include "server/http/access.h"

#include "api/words.h"
#include "server/http/presets.h"
#include "server/process/tokens.h"

#include <string.h>

Status access_check_flags(const Config *config, Error *err)
{
    const NamedList *list = &config->public_sources;
    if (list->count && !tokens_count())
        return error_set(
            err, STATUS_BAD_REQUEST,
            "--public opens only what it names, but with no token everything is open; add --token or "
            "--token-file");
    if (config->sources.count && !tokens_count() && !config_is_loopback(config->host))
        return error_set(
            err, STATUS_BAD_REQUEST,
            "with no token, anyone who reaches --host %s could read every --source; add --token or "
            "--token-file, and --public for what anyone may see",
            config->host);
    for (const Named *entry = list->entries; entry < list->entries + list->count; entry++) {
        if (config_find_named(&config->sources, word_of(entry->name)) < 0)
            return error_set(err, STATUS_BAD_REQUEST, "--public names %s, which is no --source", entry->name);
        if (entry->text[0] && !presets_have(word_of(entry->text)))
            return error_set(err, STATUS_BAD_REQUEST, "--public names %s, which is no preset", entry->text);
    }
    return STATUS_OK;
}

bool access_is_public(const Config *config, Bytes source, Bytes preset)
{
    const NamedList *list = &config->public_sources;
    for (const Named *entry = list->entries; entry < list->entries + list->count; entry++)
        if (word_equals(word_of(entry->name), source) &&
            (!entry->text[0] || word_equals(word_of(entry->text), preset)))
            return true;
    return false;
}

Status access_check_token(const char *authorization, Error *err)
{
    static const char scheme[] = "Bearer ";
    if (!tokens_count())
        return STATUS_OK;
    if (!authorization || strncasecmp(authorization, scheme, strlen(scheme)) != 0)
        return error_set(err, STATUS_UNAUTHORIZED,
                         "this server needs a token; send it as in: curl -H 'Authorization: Bearer TOKEN'");
    if (!tokens_include(word_trim(word_of(authorization + strlen(scheme)))))
        return error_set(
            err, STATUS_UNAUTHORIZED,
            "the bearer token is wrong; send the server's --token, or a line of its --token-file");
    return STATUS_OK;
}

const char *access_allowed_origin(const Config *config, const char *origin)
{
    for (int i = 0; origin && i < config->cors_origins.count; i++) {
        const char *allowed = config->cors_origins.entries[i];
        if (!strcmp(allowed, "*") || !strcmp(allowed, origin))
            return allowed;
    }
    return NULL;
}
