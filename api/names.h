/* The names that a request's steps give and use, turned into places in its table of named images. */
#ifndef API_NAMES_H
#define API_NAMES_H

#include "api/request.h"

/* Once all steps have been read, or again after more. Any name that no `as` gave before is taken for a form
 * part or an asset, which the caller must find. */
Status names_resolve(Request *request, Error *err);

/* Blames the step. */
__attribute__((format(printf, 3, 4))) Status names_refuse(const Name *name, Error *err, const char *format,
                                                          ...);

/* Those that `as` gave before that step, each after a comma. */
Phrase names_before(const Request *request, const Name *use);

#endif
