/* Finds in a body what a job needs: the image, JSON steps and results, and the parts that steps name. */
#ifndef SERVER_HTTP_FORM_H
#define SERVER_HTTP_FORM_H

#include "api/request.h"

/* Resolves the names so far and refuses, from the headers alone, steps that name parts of a body that is no
 * form. */
Status form_check_declared(const char *content_type, Request *request, Error *err);

/* `files`, the image and then the named parts, point into `body`. */
Status form_unpack(const char *content_type, Bytes body, Request *request, Bytes files[REQUEST_MAX_FILES],
                   Error *err);

#endif
