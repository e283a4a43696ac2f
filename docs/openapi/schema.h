#ifndef DOCS_OPENAPI_SCHEMA_H
#define DOCS_OPENAPI_SCHEMA_H

#include <jansson.h>

#include "kernels/ops/op.h"

/* The JSON Schema of the parameter's values, as a new reference. */
json_t *param_schema(const Param *param);

#endif
