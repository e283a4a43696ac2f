#include "server/intake/s3.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NAME_LETTERS "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-_."
/* S3 wants the body's SHA-256 in a header, which libcurl adds only from version 8. This is that of no bytes.
 */
#define EMPTY_BODY_DIGEST "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"

enum { MAX_REGION_BYTES = 64 };

/* An empty variable counts as unset. */
static const char *variable_or(const char *name, const char *otherwise)
{
    const char *value = getenv(name);
    return value && *value ? value : otherwise;
}

static bool add_header(S3 *s3, const char *name, const char *value)
{
    char *line;
    if (asprintf(&line, "%s: %s", name, value) < 0)
        return false;
    struct curl_slist *longer = curl_slist_append(s3->headers, line);
    free(line);
    s3->headers = longer ? longer : s3->headers;
    return longer != NULL;
}

static Status read_credentials(S3 *s3, Error *err)
{
    const char *session = variable_or("AWS_SESSION_TOKEN", NULL);
    s3->key_id = variable_or("AWS_ACCESS_KEY_ID", NULL);
    s3->secret = variable_or("AWS_SECRET_ACCESS_KEY", NULL);
    if (!s3->key_id != !s3->secret)
        return error_set(
            err, STATUS_BAD_REQUEST,
            "set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or neither for a public bucket");
    for (const char *const *text = (const char *const[]){s3->key_id, s3->secret, session, NULL}; *text;
         text++)
        if (strpbrk(*text, "\r\n"))
            return error_set(err, STATUS_BAD_REQUEST,
                             "an AWS_ variable with a key or token holds a line break");
    if (s3->key_id && (!add_header(s3, "x-amz-content-sha256", EMPTY_BODY_DIGEST) ||
                       (session && !add_header(s3, "x-amz-security-token", session))))
        return error_set(err, STATUS_INTERNAL, "out of memory");
    return STATUS_OK;
}

/* Amazon wants the bucket in the host's name, unless a dot in it would fail the certificate. Other servers
 * take it in the path. */
static int print_url(char **url, const char *bucket, int length, const char *region)
{
    const char *endpoint = variable_or("AWS_ENDPOINT_URL_S3", variable_or("AWS_ENDPOINT_URL", NULL));
    const char *domain = strncmp(region, "cn-", 3) ? "amazonaws.com" : "amazonaws.com.cn";
    if (endpoint)
        return asprintf(url, "%s%s%.*s", endpoint, endpoint[strlen(endpoint) - 1] == '/' ? "" : "/", length,
                        bucket);
    if (memchr(bucket, '.', length))
        return asprintf(url, "https://s3.%s.%s/%.*s", region, domain, length, bucket);
    return asprintf(url, "https://%.*s.s3.%s.%s", length, bucket, region, domain);
}

Status s3_init(S3 *s3, const char *place, char **url, Error *err)
{
    *s3 = (S3){0};
    const char *region = variable_or("AWS_REGION", variable_or("AWS_DEFAULT_REGION", "us-east-1"));
    size_t length = strcspn(place, "/");
    if (!length || strspn(place, NAME_LETTERS) != length || place[0] == '.')
        return error_set(err, STATUS_BAD_REQUEST,
                         "s3:// must be followed by a bucket, as in s3://pictures/shop");
    if (region[strspn(region, NAME_LETTERS)] || strlen(region) > MAX_REGION_BYTES)
        return error_set(err, STATUS_BAD_REQUEST, "AWS_REGION must be a region's name, such as eu-west-1");
    snprintf(s3->scope, sizeof s3->scope, "aws:amz:%s:s3", region);
    if (read_credentials(s3, err))
        return err->status;
    if (print_url(url, place, (int)length, region) >= 0)
        return STATUS_OK;
    *url = NULL;
    return error_set(err, STATUS_INTERNAL, "out of memory");
}

void s3_release(S3 *s3)
{
    curl_slist_free_all(s3->headers);
}

void s3_prepare(const S3 *s3, CURL *handle)
{
    if (!s3->key_id)
        return;
    curl_easy_setopt(handle, CURLOPT_AWS_SIGV4, s3->scope);
    curl_easy_setopt(handle, CURLOPT_USERNAME, s3->key_id);
    curl_easy_setopt(handle, CURLOPT_PASSWORD, s3->secret);
    curl_easy_setopt(handle, CURLOPT_HTTPHEADER, s3->headers);
}
