#include "server/process/tokens.h"

#include "api/words.h"
#include "server/process/text_file.h"

#include <gnutls/crypto.h>
#include <gnutls/gnutls.h>
#include <pthread.h>
#include <stdlib.h>

/* A wrong signature costs one HMAC for each token, so their number is bounded. */
enum { MAX_FILE_TOKENS = 1000 };

typedef struct {
    Bytes text;
    uint8_t digest[TOKENS_SIGNATURE_BYTES]; /* compared in place of the text, to hide its length too */
} Token;

typedef struct {
    int count;
    Token tokens[MAX_FILE_TOKENS + 1]; /* with room for --token */
    TextFile file;
} TokenSet;

static TokenSet *current;
/* The kind that prefers writers, or steady requests could hold a reload off for good. */
static pthread_rwlock_t lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;

static Status add_token(TokenSet *set, Bytes text, Error *err)
{
    Token *token = &set->tokens[set->count++];
    token->text = text;
    int cause = gnutls_hash_fast(GNUTLS_DIG_SHA256, text.data, text.size, token->digest);
    return cause ? error_set(err, STATUS_INTERNAL, "cannot hash a token: %s", gnutls_strerror(cause))
                 : STATUS_OK;
}

static Status add_file(TokenSet *set, const char *path, Error *err)
{
    if (text_file_read(&set->file, "token", path, err))
        return err->status;
    for (Bytes text; text_file_next(&set->file, &text);) {
        if (text.data[0] == '#') /* Taken for a token, a comment would be one that is easy to guess. */
            return error_set(err, STATUS_BAD_REQUEST,
                             "the token file %s has a line that starts with #; it takes no comments", path);
        if (set->count == MAX_FILE_TOKENS)
            return error_set(err, STATUS_BAD_REQUEST, "the token file %s holds more than %d tokens", path,
                             MAX_FILE_TOKENS);
        if (add_token(set, text, err))
            return err->status;
    }
    return set->count ? STATUS_OK
                      : error_set(err, STATUS_BAD_REQUEST,
                                  "the token file %s holds no token; write one a line", path);
}

Status tokens_load(const Config *config, Error *err)
{
    TokenSet *set = calloc(1, sizeof *set);
    if (!set)
        return error_set(err, STATUS_INTERNAL, "no memory is free for the tokens");
    if ((config->token_file[0] && add_file(set, config->token_file, err)) ||
        (config->token[0] && add_token(set, word_of(config->token), err))) {
        free(set);
        return err->status;
    }
    pthread_rwlock_wrlock(&lock);
    free(current);
    current = set;
    pthread_rwlock_unlock(&lock);
    return STATUS_OK;
}

int tokens_count(void)
{
    pthread_rwlock_rdlock(&lock);
    int count = current->count;
    pthread_rwlock_unlock(&lock);
    return count;
}

bool tokens_include(Bytes offered)
{
    uint8_t digest[TOKENS_SIGNATURE_BYTES];
    if (gnutls_hash_fast(GNUTLS_DIG_SHA256, offered.data, offered.size, digest))
        return false;
    bool is_found = false;
    pthread_rwlock_rdlock(&lock);
    for (int i = 0; i < current->count && !is_found; i++)
        is_found = !gnutls_memcmp(digest, current->tokens[i].digest, sizeof digest);
    pthread_rwlock_unlock(&lock);
    return is_found;
}

bool tokens_have_signed(Bytes message, const uint8_t hmac_sha256[TOKENS_SIGNATURE_BYTES])
{
    bool is_found = false;
    pthread_rwlock_rdlock(&lock);
    for (int i = 0; i < current->count && !is_found; i++) {
        Bytes key = current->tokens[i].text;
        uint8_t expected[TOKENS_SIGNATURE_BYTES];
        is_found =
            !gnutls_hmac_fast(GNUTLS_MAC_SHA256, key.data, key.size, message.data, message.size, expected) &&
            !gnutls_memcmp(expected, hmac_sha256, sizeof expected);
    }
    pthread_rwlock_unlock(&lock);
    return is_found;
}
