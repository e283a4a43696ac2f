#include "server/http/access.h"

#include <stdbool.h>
#include <string.h>

/* The time depends only on the length of `offered`. `token` lies in CONFIG_TEXT_BYTES of room. */
static bool is_token(const char *offered, const char *token)
{
    volatile unsigned char difference = 0;
    size_t length = strnlen(offered, CONFIG_TEXT_BYTES - 1);
    for (size_t i = 0; i <= length; i++)
        difference |= offered[i] ^ token[i];
    return !difference;
}

Status access_check_token(const Config *config, const char *authorization, Error *err)
{
    static const char scheme[] = "Bearer ";
    if (!config->token[0])
        return STATUS_OK;
    if (!authorization || strncasecmp(authorization, scheme, strlen(scheme)) != 0)
        return error_set(err, STATUS_UNAUTHORIZED,
                         "this server needs a token; send it as in: curl -H 'Authorization: Bearer TOKEN'");
    const char *offered = authorization + strlen(scheme);
    if (!is_token(offered + strspn(offered, " "), config->token))
        return error_set(err, STATUS_UNAUTHORIZED, "the bearer token is wrong; send the server's --token");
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
