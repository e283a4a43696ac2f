/* One value, read from text as its Param describes it. Paths, JSON, queries and presets all come here. */
#ifndef API_VALUE_H
#define API_VALUE_H

#include "api/words.h"
#include "kernels/ops/op.h"

#define VALUE_MAX_PART_NAME 64

typedef struct {
    const char *name, *words; /* for the catalogue, and for errors */
    bool has_range;           /* Param.min and Param.max bound its numbers */
} ValueType;

extern const ValueType value_types[]; /* by ParamType */

static inline bool param_is_text(const Param *param)
{
    return param->type == PARAM_PART || param->type == PARAM_NAME || param->type == PARAM_TEXT;
}

/* False if `param` does not allow the text. For a list it reads one item into `number`; text it only judges.
 */
bool value_parse(const Param *param, Bytes text, Value *value);

/* What `param` allows, such as "an odd whole number from 3 to 31". */
Phrase value_allowed(const Param *param);

/* Says why value_parse() refused `text`. */
Status value_refuse(const Param *param, Bytes text, Status status, Error *err);

/* The parameter of that name, or NULL. `params` may be NULL. */
const Param *params_find(const Param *params, Bytes name);

/* "a, b and c". */
Phrase params_names(const Param *params);
Guess params_guess(const Param *params, Bytes name);

#endif
