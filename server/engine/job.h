/* One request from its files to its answer. A job lends the runner what the queue grants, and meters its
 * work. */
#ifndef SERVER_ENGINE_JOB_H
#define SERVER_ENGINE_JOB_H

#include "api/about.h"
#include "api/archive.h"
#include "api/reply.h"
#include "server/engine/engine.h"

/* Starts zeroed but for the first group. Only the connection's thread touches it, apart from the ticket. */
typedef struct {
    const Request *request;
    Bytes files[REQUEST_MAX_FILES]; /* in the host pool: the image, then the parts that steps name; empty for
                                       an asset */
    bool wants_form;                /* /v1/multi answers with a form in place of a tar file */
    Cancel client;                  /* asked every 40 ms at most */

    Ticket ticket;
    bool is_abandoned;

    Bytes reply; /* within ticket.block, or else within `small_reply` */
    uint8_t *small_reply;
    char content_type[ARCHIVE_TYPE_BYTES], x_image[ABOUT_BYTES + REQUEST_MAX_PARTS * ABOUT_PART_BYTES];
    Timing timing;
} Job;

/* STATUS_CANCELLED if the client has left. */
Status job_run(Engine *engine, Job *job, Error *err);

/* Once the reply has been sent or given up. Safe on a job that never ran. */
void job_release(Engine *engine, Job *job);

#endif
