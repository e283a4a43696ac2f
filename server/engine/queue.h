/* Decides which jobs run, and grants them everything: a worker, a slot, host memory and room for libraries. A
 * job runs on its connection's thread. One that lacks anything waits in a line, and holds nothing:
 *
 *   arrivals  wait for a worker, with which they plan and so learn their need
 *   deferred  have a need that could not be met at once; they go first, in order, as soon as it can be
 *
 * Long jobs and video jobs each have a lane with fewer places than there are workers and streams. Small jobs
 * have a reserve of each kind of memory, and pass those that wait for more. Thread-safe.
 */
#ifndef SERVER_ENGINE_QUEUE_H
#define SERVER_ENGINE_QUEUE_H

#include "server/engine/slots.h"

#include <pthread.h>
#include <sys/queue.h>

typedef struct {
    int capacity; /* jobs that may wait; a quarter of the places is kept for small ones */
    int workers, long_places, video_places;
    Heap *heap; /* borrowed, like `slots` */
    Slots *slots;
    size_t library_bytes; /* a job that needs more than its share counts as needing that */
} QueueLimits;

typedef struct {
    Need need;
    bool is_long, is_video; /* the latter keeps its stream while a video decoder works */
    bool spares_a_stream;   /* it does not take the last free one */
} Claim;

/* A job's place in the queue. It starts zeroed. */
typedef struct Ticket {
    Claim claim;
    Block block;                       /* of the host's memory, once the claim is met */
    Slot *slot;                        /* likewise, until queue_leave_slot() */
    bool has_worker, is_met, is_large; /* the last as to the memory for libraries */
    struct WaitingLine *line;          /* NULL unless it is waiting */
    pthread_cond_t is_called;
    TAILQ_ENTRY(Ticket) link;
} Ticket;

typedef struct WaitingLine {
    TAILQ_HEAD(, Ticket) tickets;
    atomic_int count;
    int sparing_count;       /* of those that spare a stream */
    _Atomic int64_t busy_ns; /* the sum of their needs */
} WaitingLine;

/* Others may read its limits. */
typedef struct {
    pthread_mutex_t lock;
    QueueLimits limits;
    atomic_int free_workers, free_streams;
    int free_long_places, free_video_places;
    size_t library_bytes[2];      /* held by small jobs, and by the others */
    _Atomic int64_t mean_busy_ns; /* a moving average, which stands in for the arrivals' needs */
    WaitingLine arrivals, deferred;
} Queue;

void queue_init(Queue *queue, const QueueLimits *limits);

int queue_depth(const Queue *queue);

/* A hint, to refuse before an upload: it reserves nothing. */
bool queue_has_room(const Queue *queue);

/* The estimated time until all that wait have run. */
int64_t queue_backlog_ns(const Queue *queue);

/* False if the queue is full. Otherwise queue_leave() must follow. */
bool queue_join(Queue *queue, Ticket *ticket);

/* Sleeps until the job has a worker, and all that it has claimed; false at the deadline. */
bool queue_wait(Queue *queue, Ticket *ticket, int64_t deadline_ns);

typedef enum {
    CLAIM_HELD,     /* what the job already holds is enough */
    CLAIM_GRANTED,  /* it has new memory */
    CLAIM_DEFERRED, /* it holds nothing until queue_wait() returns true */
    CLAIM_REFUSED,
} Verdict;

/* For a job with a worker. A claim never shrinks, so a job cannot go back and forth between two; only
 * `is_video` ends, when the file is left to the host. */
Verdict queue_claim(Queue *queue, Ticket *ticket, Claim claim);

/* Moves a running job to the long lane. False if that is full. */
bool queue_make_long(Queue *queue, Ticket *ticket);

void queue_leave_slot(Queue *queue, Ticket *ticket);

/* Gives back all but the pages of the block that hold `reply`, which may be empty. Call it again with no
 * reply to give those back too. */
void queue_leave(Queue *queue, Ticket *ticket, Bytes reply);

#endif
