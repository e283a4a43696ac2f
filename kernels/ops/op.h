/* An operation: a table of parameters and a function that appends passes. The table drives parsing,
 * defaults, range errors, /v1/ops, OpenAPI, the reference in the docs and the twin tests. */
#ifndef KERNELS_OPS_OP_H
#define KERNELS_OPS_OP_H

#include "kernels/program/builder.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { OP_MAX_PARAMS = 9, OP_MAX_LIST = 15 * 15 };

typedef enum {
    PARAM_INT,    /* min to max, or one of `choices` if there are any (channel:r) */
    PARAM_ODD,    /* an odd integer, min to max */
    PARAM_REAL,   /* min to max, or one of `choices` */
    PARAM_CHOICE, /* one of `choices` */
    PARAM_SIZE,   /* WxH, Wx or xH, each side min to max; a side left out is 0 */
    PARAM_COLOR,  /* 3, 4, 6 or 8 hex digits */
    PARAM_LIST,   /* reals, each min to max; takes every positional argument, so later ones go by name */
    PARAM_PART,   /* an image that has a name: one from `as`, a form part or an asset */
    PARAM_NAME,   /* a new name */
    PARAM_TEXT,   /* up to max characters of UTF-8, perhaps in parentheses; NAME64 gives them in base64url */
    PARAM_RANGE,  /* LOW,HIGH: two different reals, each min to max; or one of `choices` */
    PARAM_LAYOUT, /* WxH,TYPE: both sides, each min to max, and one of `choices` */
    PARAM_TUPLE,  /* one to four reals, each min to max */
    PARAM_FORMULAS, /* one to four; takes every positional argument */
} ParamType;

typedef struct {
    const char *name; /* NULL ends the table */
    ParamType type;
    bool required;
    double min, max;
    const char *const *choices; /* NULL-terminated */
    const char *preset;  /* the default, written as a caller would; NULL leaves the Value not `given` */
    const char *example; /* a typical value, for a parameter without a preset */
    const char *help;
} Param;

typedef struct {
    bool given;        /* by the caller or by a preset */
    double number;     /* INT, ODD, REAL, and a RANGE's low end */
    double high;       /* RANGE */
    int choice;        /* index into `choices`; -1 when an INT or a RANGE holds numbers */
    int width, height; /* SIZE, LAYOUT */
    uint8_t color[4];  /* COLOR, as RGBA */
    double tuple[4];   /* TUPLE, as many as `list_count` */
    double *list;      /* owned by the request, like `text` */
    int list_count;
    char *text;                /* PART, NAME, TEXT */
    int part;                  /* their index into Cursor.parts, once the request's names are resolved */
    struct Formulas *formulas; /* owned by the request */
} Value;

/* The depths of image that a step takes. The value is the deepest SampleType. */
typedef enum { DEPTHS_8, DEPTHS_8_AND_16, DEPTHS_ALL } Depths;

/* What a step must measure before it can be planned. The program ends with that node, and the request is
 * planned again with what it found at plan_fact(). */
typedef struct {
    const Kernel *kernel;
    Status (*plan)(const Value *args, Cursor *cursor,
                   Error *err); /* appends one node, whose `fact` is plan_fact() */
    int decimals;               /* in the numbers that it finds */
    bool decides_size;          /* the result's size depends on the pixels */
} Survey;

typedef struct {
    const char *name; /* NULL ends a family */
    const char *summary;
    const Param *params; /* NULL when there are none */
    Status (*plan)(const Value *args, Cursor *cursor, Error *err);
    /* Optional rules across parameters that need no image, so that they refuse before the upload. */
    Status (*check)(const Value *args, Error *err);
    Depths depths;
    int decimals;             /* in the numbers that its nodes find */
    const Survey *survey;     /* NULL for most */
    bool clears_unseen;       /* it averages pixels or cuts them away; see steps_finish() */
    bool mixes_depths;        /* the images that it names need not have the depth of the present one */
    bool takes_bands;         /* more than four channels; as the first step, it gets all of a file's */
    bool names_numbers;       /* the file that it names is read as floats, whatever the request's depth */
    const char *const *found; /* NODE_MAX_FOUND names for what plan() leaves at plan_fact(), for X-Image */
} Op;

typedef struct {
    const char *name; /* NULL ends op_families */
    const Op *ops;
} OpFamily;

extern const OpFamily op_families[];

typedef struct {
    const Op *op;
    Value args[OP_MAX_PARAMS];
} Step;

/* Plans the steps in order, numbering them on from the program's `step`. A failure sets err->step and puts
 * the step's name before the detail. Stops after a survey, and sets cursor->awaited. */
Status steps_plan(const Step *steps, int count, Cursor *cursor, Error *err);

/* After a result's last step: drops the colour under alpha 0 if one of its steps asks for that. Steps that
 * read colour alone would find false edges if it went any sooner. */
Status steps_finish(Cursor *cursor, Error *err);

#ifdef __cplusplus
}
#endif
#endif
