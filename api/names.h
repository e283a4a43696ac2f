/* The names that a request's steps give and use, turned into places in its table of named images. */
#ifndef API_NAMES_H
#define API_NAMES_H

#include "api/request.h"

/* Once all steps have been read, or again after more. Any name that no `as` gave before is taken for a form
 * part or an asset, which the caller must find. */
Status names_resolve(Request *request, Error *err);

/* Makes an error that of the step with this name. */
Status names_blame(const Name *name, Error *err);

/* Those that `as` gave before that step, each after a comma. */
Phrase names_before(const Request *request, const Name *use);

#endif
