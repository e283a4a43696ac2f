/* What the catalogue and the OpenAPI description share. Every json_t is a new reference, or NULL. */
#ifndef API_PARAM_JSON_H
#define API_PARAM_JSON_H

#include <jansson.h>

#include "kernels/ops/op.h"

/* Written without ".0" when whole. */
json_t *plain_number(double number);

/* NULL if it has none. */
json_t *param_choices(const Param *param);

/* The JSON Schema of the parameter's values. */
json_t *param_schema(const Param *param);

/* Consumes the document. The caller frees the text. */
char *document_text(json_t *document);

#endif
