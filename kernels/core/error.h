/* How every fallible function reports: a Status to branch on and a sentence for the caller of the API. */
#ifndef KERNELS_CORE_ERROR_H
#define KERNELS_CORE_ERROR_H

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
    STATUS_OK,
    STATUS_BAD_PIPELINE,
    STATUS_BAD_REQUEST, /* a query option or a form that cannot be read */
    STATUS_NO_IMAGE,
    STATUS_UNAUTHORIZED,
    STATUS_NOT_FOUND,
    STATUS_BAD_METHOD,
    STATUS_TIMEOUT,
    STATUS_BODY_TOO_LARGE,
    STATUS_IMAGE_TOO_LARGE,
    STATUS_TOO_MUCH_WORK,
    STATUS_UNKNOWN_FORMAT,
    STATUS_DAMAGED_IMAGE,
    STATUS_CANNOT_APPLY,   /* a sound step that does not suit this image */
    STATUS_UNKNOWN_CODING, /* of the body's transfer */
    STATUS_BAD_ORIGIN,     /* where a picture is stored gave no usable answer */
    STATUS_ORIGIN_TIMEOUT,
    STATUS_BUSY,
    STATUS_DRAINING,
    STATUS_INTERNAL,
    STATUS_DEVICE_LOST, /* the CUDA context is poisoned; only a new process cures it */
    STATUS_CANCELLED,   /* never sent: the client has left */
} Status;

typedef struct {
    Status status;
    int step;         /* the step at fault, counted from 1; 0 when no step is */
    int result;       /* the result of /v1/multi that is at fault, likewise */
    char detail[640]; /* may quote the client's bytes, so it need not be valid UTF-8 */
} Error;

/* Returns `status`, and sets `step` and `result` to 0. */
__attribute__((format(printf, 3, 4))) Status error_set(Error *err, Status status, const char *format, ...);

#ifdef __cplusplus
}
#endif
#endif
