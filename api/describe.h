/* The service's descriptions of itself. Every json_t is a new reference, or NULL. */
#ifndef API_DESCRIBE_H
#define API_DESCRIBE_H

#include <jansson.h>

#include "kernels/ops/op.h"

/* api/openapi.json, which `make openapi` writes. */
extern const char openapi_json[];

/* /v1/ops. The caller frees the text; NULL means no memory. */
char *describe_ops(void);

json_t *plain_number(double number); /* without ".0" when whole */
json_t *param_choices(const Param *param);
char *document_text(json_t *document); /* consumes the document */

#endif
