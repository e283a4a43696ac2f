/* Who gets a worker and memory, and in which order. A deadline of 0 only asks, so one thread plays every job.
 */
#include "server/engine/queue.h"
#include "tests/unit/check.h"

enum { MIB = 1 << 20, HEAP_BYTES = 16 * MIB, ARENA_BYTES = 64 * MIB, LIBRARY_BYTES = 640 };

static _Alignas(1 << 16) uint8_t memory[HEAP_BYTES];
static Heap *heap;
static Slots slots[1];
static Queue queue[1];
static Ticket tickets[12];

static const Claim small = {{HEAP_PAGE_BYTES}}, slow = {{HEAP_PAGE_BYTES, .busy_ns = 1000}, .is_long = true};

static void start_pools(int capacity, int workers, int pools, int streams)
{
    Error err;
    heap = heap_create(memory, HEAP_BYTES, HEAP_BYTES);
    slots_init(slots, &backend_cpu, &(DeviceList){.count = pools}, streams);
    for (int pool = 0; pool < pools; pool++)
        CHECK(!slots_fill_pool(slots, &slots->pools[pool], ARENA_BYTES, &err), "%s", err.detail);
    queue_init(queue, &(QueueLimits){capacity, workers, workers - 1, 1, heap, slots, LIBRARY_BYTES});
}

static void start(int capacity, int workers)
{
    start_pools(capacity, workers, 1, workers);
}

static void leave(int job)
{
    queue_leave(queue, &tickets[job], (Bytes){0});
}

static void finish(void)
{
    for (size_t job = 0; job < sizeof tickets / sizeof *tickets; job++)
        leave((int)job);
    CHECK(heap_used_bytes(heap) == 0 && queue_depth(queue) == 0, "something was not given back");
    CHECK(!slots->pools[0].lent && !heap_used_bytes(slots->pools[0].arena), "a slot was not given back");
    slots_release(slots);
    heap_destroy(heap);
}

static bool runs(int job)
{
    return queue_wait(queue, &tickets[job], 0);
}

static Verdict arrive(int job, Claim need)
{
    CHECK(queue_join(queue, &tickets[job]) && runs(job), "job %d found no worker", job);
    return queue_claim(queue, &tickets[job], need);
}

static void test_order_and_bound(void)
{
    start(3, 2);
    for (int job = 0; job < 5; job++)
        CHECK(queue_join(queue, &tickets[job]) && runs(job) == (job < 2), "job %d", job);
    CHECK(!queue_has_room(queue) && !queue_join(queue, &tickets[5]), "a full queue took more");
    leave(2);
    CHECK(queue_has_room(queue) && !runs(3), "a job that gave up freed no place, or a worker");
    leave(0);
    CHECK(runs(3) && !runs(4), "out of order");
    finish();
}

static void test_long_jobs_leave_a_worker_and_places(void)
{
    start(4, 2);
    CHECK(arrive(0, slow) == CLAIM_GRANTED, "the first long job");
    for (int job = 1; job <= 3; job++)
        CHECK(arrive(job, slow) == CLAIM_DEFERRED && !runs(job) && !tickets[job].block.data, "job %d", job);
    CHECK(queue_backlog_ns(queue) == 3 * slow.need.busy_ns, "the backlog is not the sum of the costs");
    CHECK(arrive(4, slow) == CLAIM_REFUSED, "long jobs took the last quarter of the places");
    leave(4);
    CHECK(arrive(5, small) == CLAIM_GRANTED, "a small job waited");
    leave(0);
    CHECK(runs(1) && !runs(2) && queue_claim(queue, &tickets[1], slow) == CLAIM_HELD, "out of order");
    finish();
}

static void test_waiting_for_memory(void)
{
    start(8, 2);
    CHECK(arrive(0, (Claim){{12 * MIB}}) == CLAIM_GRANTED, "an empty heap refused");
    queue_leave(queue, &tickets[0], (Bytes){tickets[0].block.data + MIB, 10 * MIB});
    CHECK(heap_used_bytes(heap) == 10 * MIB, "more than the reply was kept");
    CHECK(arrive(1, (Claim){{8 * MIB}}) == CLAIM_DEFERRED, "there is no room");
    CHECK(arrive(2, (Claim){{MIB}}) == CLAIM_DEFERRED, "a large job passed an earlier one");
    CHECK(arrive(3, small) == CLAIM_GRANTED && arrive(4, small) == CLAIM_GRANTED, "waiters hold workers");
    leave(3);
    leave(4);
    CHECK(!runs(1) && !runs(2), "the unread reply is still there");
    leave(0);
    CHECK(runs(1) && runs(2) && tickets[1].block.size == 8 * MIB, "the waiters were not served");
    finish();
}

static void test_library_memory_and_growing_needs(void)
{
    start(8, 3);
    CHECK(arrive(3, (Claim){{1, 0, 10}}) == CLAIM_GRANTED &&
              arrive(0, (Claim){{1, 0, 10 * LIBRARY_BYTES}}) == CLAIM_GRANTED,
          "a job over the bound cannot run beside a small one");
    leave(3);
    CHECK(arrive(1, (Claim){{1, 0, 20}}) == CLAIM_DEFERRED, "a large job took the reserve");
    CHECK(arrive(2, (Claim){{HEAP_PAGE_BYTES, 0, 10}}) == CLAIM_GRANTED, "a small job found no reserve");
    CHECK(queue_claim(queue, &tickets[2], (Claim){{1}}) == CLAIM_HELD, "a smaller need lost its block");
    CHECK(queue_claim(queue, &tickets[2], (Claim){{1, 0, 20}}) == CLAIM_DEFERRED && !tickets[2].block.data &&
              !tickets[2].slot,
          "a job waits while it holds memory");
    leave(0);
    CHECK(runs(1) && runs(2), "the waiters were not served");
    finish();
}

static void test_video_jobs_leave_the_other_workers(void)
{
    const Claim video = {{HEAP_PAGE_BYTES}, .is_video = true};
    start(8, 3);
    CHECK(arrive(0, video) == CLAIM_GRANTED && arrive(1, video) == CLAIM_DEFERRED, "the bound was passed");
    CHECK(arrive(2, small) == CLAIM_GRANTED, "a small job waits behind a video job");
    CHECK(queue_claim(queue, &tickets[0], small) == CLAIM_GRANTED && runs(1),
          "a job that was left to the host kept its turn");
    finish();
}

static void test_arena(void)
{
    const Claim third = {{1, 20 * MIB}}, all = {{1, 60 * MIB}};
    start(8, 6);
    CHECK(slots_largest_bytes(slots) == all.need.slot_bytes, "%zu", slots_largest_bytes(slots));
    CHECK(arrive(0, third) == CLAIM_GRANTED && arrive(1, third) == CLAIM_GRANTED,
          "two do not share the arena");
    CHECK(tickets[1].slot->block.data >= tickets[0].slot->block.data + 20 * MIB, "their blocks overlap");
    CHECK(arrive(2, all) == CLAIM_DEFERRED && !tickets[2].block.data, "a job waits while it holds memory");
    CHECK(arrive(3, third) == CLAIM_DEFERRED, "a large job passed an earlier one");
    CHECK(arrive(4, (Claim){{MIB}}) == CLAIM_GRANTED,
          "a job waits behind one that lacks another kind of memory");
    leave(4);
    queue_leave_slot(queue, &tickets[0]);
    queue_leave_slot(queue, &tickets[1]);
    CHECK(runs(2) && !runs(3), "jobs that had left their slots held the largest back");
    CHECK(arrive(5, small) == CLAIM_GRANTED, "the largest left no reserve");
    finish();
}

static void test_short_jobs_pass_those_that_wait_for_a_long_one(void)
{
    const Claim most = {{1, 40 * MIB}, .is_long = true}, photo = {{1, 4 * MIB}};
    start(8, 6);
    CHECK(arrive(0, most) == CLAIM_GRANTED && arrive(1, most) == CLAIM_DEFERRED, "both fit");
    CHECK(arrive(2, (Claim){{1, 30 * MIB}}) == CLAIM_DEFERRED, "there is no room");
    CHECK(arrive(3, photo) == CLAIM_GRANTED, "a short job waits for as long as a long one runs");
    CHECK(arrive(4, (Claim){photo.need, .is_long = true}) == CLAIM_DEFERRED,
          "a long job passed an earlier one");
    leave(0);
    CHECK(runs(1), "the earlier long job was not served");
    finish();
}

static void test_the_last_stream_is_for_brief_jobs(void)
{
    const Claim encode = {{HEAP_PAGE_BYTES}, .spares_a_stream = true};
    start(2, 3);
    CHECK(arrive(0, encode) == CLAIM_GRANTED && arrive(1, encode) == CLAIM_GRANTED,
          "two streams are open to them");
    CHECK(arrive(2, encode) == CLAIM_DEFERRED && arrive(3, encode) == CLAIM_DEFERRED,
          "the last stream was taken");
    CHECK(arrive(4, small) == CLAIM_GRANTED, "a brief job waited");
    leave(4);
    CHECK(arrive(5, encode) == CLAIM_DEFERRED && !queue_has_room(queue), "the queue has no bound");
    leave(0);
    CHECK(runs(2) && !runs(3), "out of order");
    finish();
}

static void test_streams(void)
{
    start_pools(8, 8, 2, 2);
    for (int job = 0; job < 4; job++)
        CHECK(arrive(job, small) == CLAIM_GRANTED && tickets[job].slot->pool == job % 2,
              "pools take no turns");
    CHECK(arrive(4, small) == CLAIM_DEFERRED, "there are only four streams");
    CHECK(queue_join(queue, &tickets[5]) && !runs(5), "a second job planned ahead");
    const Slot *freed = tickets[3].slot;
    leave(3);
    CHECK(runs(4) && tickets[4].slot == freed && runs(5), "the stream was not passed on");
    finish();
}

static void test_job_that_outruns_its_estimate(void)
{
    start(8, 2);
    CHECK(arrive(0, small) == CLAIM_GRANTED && queue_make_long(queue, &tickets[0]), "the long lane is empty");
    CHECK(queue_claim(queue, &tickets[0], small) == CLAIM_HELD, "it lost its memory");
    CHECK(arrive(1, small) == CLAIM_GRANTED && !queue_make_long(queue, &tickets[1]), "the long lane is full");
    CHECK(queue_claim(queue, &tickets[1], slow) == CLAIM_DEFERRED && arrive(2, small) == CLAIM_GRANTED,
          "its place among the small jobs stayed taken");
    leave(0);
    CHECK(runs(1), "it did not go on");
    finish();
}

int main(void)
{
    test_arena();
    test_short_jobs_pass_those_that_wait_for_a_long_one();
    test_the_last_stream_is_for_brief_jobs();
    test_streams();
    test_job_that_outruns_its_estimate();
    test_order_and_bound();
    test_long_jobs_leave_a_worker_and_places();
    test_video_jobs_leave_the_other_workers();
    test_waiting_for_memory();
    test_library_memory_and_growing_needs();
}
