#include "server/engine/queue.h"

#include "kernels/core/clock.h"
#include "kernels/program/runner.h"

/* The kinds of memory, as bits. A need is small if it is at most these parts of each. */
enum { MEMORY_HOST = 1, MEMORY_LIBRARIES = 2, MEMORY_ARENA = 4 };
enum { SMALL_FRACTION = 64, SMALL_ARENA_FRACTION = 512 /* so that 32 small slots fit an arena's reserve */ };
enum { LIBRARY_RESERVE_FRACTION = 8 };

void queue_init(Queue *queue, const QueueLimits *limits)
{
    *queue = (Queue){PTHREAD_MUTEX_INITIALIZER, *limits,
                     limits->workers,           limits->slots->pool_count * limits->slots->streams,
                     limits->long_places,       limits->video_places};
    TAILQ_INIT(&queue->arrivals.tickets);
    TAILQ_INIT(&queue->deferred.tickets);
}

int queue_depth(const Queue *queue)
{
    return queue->arrivals.count + queue->deferred.count;
}

/* With every stream busy, one job may plan ahead; more would only move from one line to the other. */
static bool takes_arrival(const Queue *queue)
{
    return queue->free_workers && (queue->free_streams || !queue->deferred.count);
}

bool queue_has_room(const Queue *queue)
{
    return queue_depth(queue) < queue->limits.capacity + takes_arrival(queue);
}

int64_t queue_backlog_ns(const Queue *queue)
{
    return queue->arrivals.count * queue->mean_busy_ns / queue->limits.workers +
           queue->deferred.busy_ns / queue->limits.long_places;
}

static void line_add(WaitingLine *line, Ticket *ticket, bool goes_first)
{
    if (goes_first)
        TAILQ_INSERT_HEAD(&line->tickets, ticket, link);
    else
        TAILQ_INSERT_TAIL(&line->tickets, ticket, link);
    line->count++;
    line->sparing_count += ticket->claim.spares_a_stream;
    line->busy_ns += (int64_t)ticket->claim.need.busy_ns;
    ticket->line = line;
}

static void line_remove(Ticket *ticket)
{
    WaitingLine *line = ticket->line;
    TAILQ_REMOVE(&line->tickets, ticket, link);
    line->count--;
    line->sparing_count -= ticket->claim.spares_a_stream;
    line->busy_ns -= (int64_t)ticket->claim.need.busy_ns;
    ticket->line = NULL;
}

static unsigned large_needs(const QueueLimits *limits, const Need *need)
{
    return (need->host_bytes > heap_size_bytes(limits->heap) / SMALL_FRACTION) * MEMORY_HOST |
           (need->library_bytes > limits->library_bytes / SMALL_FRACTION) * MEMORY_LIBRARIES |
           (need->slot_bytes > slots_largest_bytes(limits->slots) / SMALL_ARENA_FRACTION) * MEMORY_ARENA;
}

static size_t large_library_share(const QueueLimits *limits)
{
    return limits->library_bytes - limits->library_bytes / LIBRARY_RESERVE_FRACTION;
}

/* Grants all of the claim, or none of it and says what is lacking, so that jobs cannot deadlock. */
static unsigned meet_claim(Queue *queue, Ticket *ticket)
{
    const QueueLimits *limits = &queue->limits;
    const Claim *claim = &ticket->claim;
    size_t *held = queue->library_bytes, library_bytes = claim->need.library_bytes;
    ticket->is_large = claim->is_long || large_needs(limits, &claim->need) & MEMORY_LIBRARIES;
    if (held[false] + held[true] + library_bytes > limits->library_bytes ||
        (ticket->is_large && held[true] + library_bytes > large_library_share(limits)))
        return MEMORY_LIBRARIES;
    if (!(ticket->block = heap_take(limits->heap, claim->need.host_bytes)).data)
        return MEMORY_HOST;
    if (!(ticket->slot = slots_take(limits->slots, claim->need.slot_bytes))) {
        heap_keep(limits->heap, &ticket->block, (Bytes){0});
        return MEMORY_ARENA;
    }
    queue->free_streams--;
    queue->free_long_places -= claim->is_long;
    queue->free_video_places -= claim->is_video;
    held[ticket->is_large] += library_bytes;
    ticket->is_met = true;
    return 0;
}

static void call(Queue *queue, Ticket *ticket)
{
    line_remove(ticket);
    queue->free_workers--;
    ticket->has_worker = true;
    pthread_cond_signal(&ticket->is_called);
}

/* A job that waits for its lane holds nobody back. One that waits for memory holds back long jobs that need
 * much of the same kind; and short ones too once no long job runs, since its wait is then short. */
static void call_deferred(Queue *queue)
{
    unsigned awaited = 0;
    Ticket *next = TAILQ_FIRST(&queue->deferred.tickets);
    while (next && queue->free_workers &&
           queue->free_streams > (queue->deferred.sparing_count == queue->deferred.count)) {
        Ticket *ticket = next;
        const Claim *claim = &ticket->claim;
        bool is_held_back = claim->is_long || queue->free_long_places == queue->limits.long_places;
        next = TAILQ_NEXT(ticket, link);
        if (claim->is_long > queue->free_long_places || claim->is_video > queue->free_video_places ||
            claim->spares_a_stream >= queue->free_streams ||
            (is_held_back && awaited && awaited & large_needs(&queue->limits, &claim->need)))
            continue;
        awaited |= meet_claim(queue, ticket);
        if (ticket->is_met)
            call(queue, ticket);
    }
}

/* Every change ends here, so no job waits for what is free. */
static void call_waiters_and_unlock(Queue *queue)
{
    call_deferred(queue);
    while (queue->arrivals.count && takes_arrival(queue))
        call(queue, TAILQ_FIRST(&queue->arrivals.tickets));
    pthread_mutex_unlock(&queue->lock);
}

bool queue_join(Queue *queue, Ticket *ticket)
{
    *ticket = (Ticket){.is_called = PTHREAD_COND_INITIALIZER};
    pthread_mutex_lock(&queue->lock);
    bool has_room = queue_has_room(queue);
    if (has_room)
        line_add(&queue->arrivals, ticket, false);
    call_waiters_and_unlock(queue);
    return has_room;
}

bool queue_wait(Queue *queue, Ticket *ticket, int64_t deadline_ns)
{
    pthread_mutex_lock(&queue->lock);
    while (!ticket->has_worker && clock_wait(&ticket->is_called, &queue->lock, deadline_ns))
        continue;
    bool has_worker = ticket->has_worker;
    pthread_mutex_unlock(&queue->lock);
    return has_worker;
}

/* Memory goes back before the lock is taken, since that can take long. The job is in no line. */
static void lock_and_give_back_slot(Queue *queue, Ticket *ticket)
{
    if (ticket->slot)
        slots_free_memory(queue->limits.slots, ticket->slot);
    pthread_mutex_lock(&queue->lock);
    if (ticket->slot) {
        slots_give_back(queue->limits.slots, ticket->slot);
        queue->free_streams++;
        queue->free_video_places += ticket->claim.is_video;
    }
    ticket->slot = NULL;
}

static void lock_and_give_back(Queue *queue, Ticket *ticket, Bytes kept)
{
    heap_keep(queue->limits.heap, &ticket->block, kept);
    lock_and_give_back_slot(queue, ticket);
    queue->library_bytes[ticket->is_large] -= ticket->is_met ? ticket->claim.need.library_bytes : 0;
    queue->free_workers += ticket->has_worker;
    queue->free_long_places += ticket->has_worker && ticket->claim.is_long;
    ticket->is_met = ticket->has_worker = false;
}

Verdict queue_claim(Queue *queue, Ticket *ticket, Claim claim)
{
    const QueueLimits *limits = &queue->limits;
    const Claim old = ticket->claim;
    claim.need.library_bytes = min_size(claim.need.library_bytes, large_library_share(limits));
    claim.need = need_max(claim.need, old.need);
    claim.is_long |= old.is_long;
    if (ticket->slot && claim.need.host_bytes == old.need.host_bytes &&
        claim.need.slot_bytes == old.need.slot_bytes && claim.need.library_bytes == old.need.library_bytes &&
        claim.is_long == old.is_long && claim.is_video == old.is_video)
        return CLAIM_HELD;

    lock_and_give_back(queue, ticket, (Bytes){0});
    ticket->claim = claim;
    queue->mean_busy_ns = (3 * queue->mean_busy_ns + (int64_t)claim.need.busy_ns) / 4;
    line_add(&queue->deferred, ticket, old.is_long); /* A long job has waited for its place once. */
    call_deferred(queue);
    Verdict verdict = ticket->is_met ? CLAIM_GRANTED : CLAIM_DEFERRED;
    bool is_small = !claim.is_long && !(large_needs(limits, &claim.need) & ~MEMORY_ARENA);
    int places = is_small ? limits->capacity + limits->workers : limits->capacity - limits->capacity / 4;
    if (!ticket->is_met && queue->deferred.count > places) {
        line_remove(ticket);
        verdict = CLAIM_REFUSED;
    }
    call_waiters_and_unlock(queue);
    return verdict;
}

bool queue_make_long(Queue *queue, Ticket *ticket)
{
    pthread_mutex_lock(&queue->lock);
    if (!ticket->claim.is_long && queue->free_long_places) {
        queue->free_long_places--;
        ticket->claim.is_long = true;
    }
    pthread_mutex_unlock(&queue->lock);
    return ticket->claim.is_long;
}

void queue_leave_slot(Queue *queue, Ticket *ticket)
{
    lock_and_give_back_slot(queue, ticket);
    call_waiters_and_unlock(queue);
}

void queue_leave(Queue *queue, Ticket *ticket, Bytes reply)
{
    pthread_mutex_lock(&queue->lock);
    if (ticket->line)
        line_remove(ticket);
    pthread_mutex_unlock(&queue->lock);
    lock_and_give_back(queue, ticket, reply);
    call_waiters_and_unlock(queue);
}
