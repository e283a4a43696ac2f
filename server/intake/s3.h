/* Where an s3:// source lies and how its requests are signed, from the usual AWS_ variables alone. */
#ifndef SERVER_INTAKE_S3_H
#define SERVER_INTAKE_S3_H

#include "kernels/core/error.h"

#include <curl/curl.h>

typedef struct {
    const char *key_id, *secret; /* NULL for a public bucket */
    char scope[80];              /* as CURLOPT_AWS_SIGV4 takes it */
    struct curl_slist *headers;
} S3;

/* `place` is BUCKET or BUCKET/PREFIX. The bucket's address goes to *url, which the caller frees; the prefix
 * is left to the caller too. s3_release() must follow, whether or not this succeeds. */
Status s3_init(S3 *s3, const char *place, char **url, Error *err);
void s3_release(S3 *s3);

/* Makes the handle sign its requests, if there is a key. */
void s3_prepare(const S3 *s3, CURL *handle);

#endif
