/* A node is one piece of a request's work: a decoder, a pass, a measurement, an encoder or a copy. It reads
 * some buffers and writes one. Its Kernel is defined beside its code. */
#ifndef KERNELS_PROGRAM_NODE_H
#define KERNELS_PROGRAM_NODE_H

#include "kernels/core/cancel.h"
#include "kernels/core/image.h"

/* The figures in X-Timing. */
typedef enum {
    STAGE_QUEUE,
    STAGE_DECODE,
    STAGE_H2D,
    STAGE_FILTER,
    STAGE_ENCODE,
    STAGE_D2H,
    STAGE_TOTAL,
    STAGE_COUNT,
} Stage;

enum { NODE_MAX_INPUTS = 9 /* the image, and the eight that a formula may name */, NODE_MAX_FOUND = 4 };

/* What a node learns as it runs. It starts as zeros and lies in host memory that a GPU can write to. */
typedef struct {
    size_t offset, size;           /* the part of `dst` that an encoder filled */
    uint32_t has_fact;             /* it has found its node's Fact */
    int32_t found[NODE_MAX_FOUND]; /* named by Kernel.found */
} Report;

/* What only running can tell, and planning needs. It outlives programs, and is learned at most once a frame.
 */
typedef struct {
    enum {
        FACT_SURVEY,   /* a step has measured the image */
        FACT_ROWS,     /* the host's decoder has found another layout or range than was planned for */
        FACT_DECLINED, /* the GPU leaves a file to the host */
    } kind;
    bool is_known;
    int32_t found[NODE_MAX_FOUND];
} Fact;

/* The memory lent to a node: a GPU's for on_device(), else the host's. A buffer of plain bytes has no shape.
 */
typedef struct {
    union { /* read-only */
        Image in[NODE_MAX_INPUTS];
        struct {
            Image src, other; /* the first two */
        };
    };
    Image dst;                   /* dirty, and apart from the inputs; every pixel must be written */
    size_t src_bytes, dst_bytes; /* how much of `src` is used, and the room at `dst` */
    uint8_t *scratch;            /* dirty, and 256-byte aligned like `dst` */
    const uint8_t *tables;       /* the program's; parameters hold offsets into them */
    const Report *src_report;
    Report *report;
    const Cancel *cancel;
} NodeIo;

typedef struct Stream Stream;

/* A kernel runs in a slot, by on_host() or on_device() as the back end chooses, or else before or after it.
 */
typedef struct {
    const char *name;
    Stage stage;
    void (*on_host)(const NodeIo *io, const void *params);
    void (*on_device)(const NodeIo *io, const void *params, Stream *stream); /* only enqueues */
    /* These two run on the host, and get no scratch. */
    Status (*before_slot)(const NodeIo *io, const void *params, Error *err);
    Status (*after_slot)(const NodeIo *io, const void *params, Error *err);
    bool writes_to_host;               /* it runs in a slot, but `dst` is host memory */
    bool is_in_place;                  /* `dst` is `src`, a buffer in host memory */
    const char *found[NODE_MAX_FOUND]; /* names for X-Image */
} Kernel;

#ifdef FILTERD_CUDA
#define ON_DEVICE(function) function
#else
#define ON_DEVICE(function) NULL
#endif

#ifdef __cplusplus
#define EXTERN_C extern "C"
#else
#define EXTERN_C extern
#endif

/* Declares kernel_NAME, which NAME.c defines, and NAME_on_device(), which NAME.cu does. */
#define DECLARE_KERNEL(name)                                                                                 \
    EXTERN_C const Kernel kernel_##name;                                                                     \
    EXTERN_C void name##_on_device(const NodeIo *io, const void *params, Stream *stream)

/* A buffer has the number of the node that writes it. */
typedef int BufferId;

typedef struct {
    double work_ns; /* estimated time on one CPU core, whichever back end does the work */
    size_t scratch_bytes;
    size_t library_bytes; /* what it, or a library, allocates outside the pools */
} Cost;

typedef struct {
    const Kernel *kernel;
    const void *params; /* copied when the node is appended */
    size_t params_bytes;
    BufferId in[NODE_MAX_INPUTS]; /* plan_append() sets the first */
    Shape out;                    /* if it writes an image */
    size_t out_bytes;             /* if it writes plain bytes, or needs more room than its image */
    size_t used_bytes;            /* how many of them later nodes read; 0 for all */
    Cost cost;
    Fact *fact;    /* the one that it may find */
    bool *is_done; /* for a decoder, whose buffer later programs can use; the runner sets and clears it */
} Node;

#define NODE_PARAMS(value) .params = &(value), .params_bytes = sizeof(value)

#endif
