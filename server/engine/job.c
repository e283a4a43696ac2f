#include "server/engine/job.h"

#include "api/frames.h"
#include "kernels/codecs/decline.h"
#include "kernels/core/clock.h"
#include "kernels/cuda/video.h"
#include "server/engine/assets.h"
#include "server/process/metrics.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A job is long if it is estimated at more than the first, or has used more of a core than the second. */
#define LONG_JOB_NS (100 * MILLISECOND_NS)
#define SMALL_ALLOWANCE_NS (120 * MILLISECOND_NS)
/* A GPU's encoders can keep a stream for tens of milliseconds, so only jobs estimated below this get its
 * last. */
#define BRIEF_JOB_NS (MILLISECOND_NS / 2)
/* How often a job reads its meter and looks for its client: when it runs, and when it is one of many that
 * wait. */
#define LOOK_EVERY_NS (40 * MILLISECOND_NS)
#define WAKE_EVERY_NS (200 * MILLISECOND_NS)
/* A job whose tables and profiles take more than this gives them up while it waits, and plans again. */
enum { WAITING_PLAN_BYTES = 128 << 10 };

typedef struct {
    Lender lender;
    Engine *engine;
    Job *job;
    int64_t start_cpu_ns, next_look_ns, waited_ns;
    bool is_overworked;
    bool must_start_again; /* it has outrun its place among the small jobs, and the long lane is full */
} Run;

static bool must_stop(void *context)
{
    Run *run = context;
    Job *job = run->job;
    int64_t now_ns = clock_now_ns();
    if (now_ns >= run->next_look_ns && !job->is_abandoned) {
        run->next_look_ns = now_ns + LOOK_EVERY_NS;
        job->is_abandoned = job->client.is_cancelled(job->client.context);
        int64_t used_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - run->start_cpu_ns;
        run->is_overworked = used_ns > run->engine->config->max_work_ns;
        run->must_start_again |=
            used_ns > SMALL_ALLOWANCE_NS && !queue_make_long(&run->engine->queue, &job->ticket);
    }
    return job->is_abandoned || run->is_overworked || run->must_start_again;
}

/* All of a job's waits together may take --timeout. */
static Status await_turn(Run *run, Error *err)
{
    Engine *engine = run->engine;
    Job *job = run->job;
    int64_t start_ns = clock_now_ns();
    while (!queue_wait(&engine->queue, &job->ticket, clock_now_ns() + WAKE_EVERY_NS)) {
        if ((job->is_abandoned = job->client.is_cancelled(job->client.context)))
            return cancel_check(&run->lender.limits.cancel, err);
        if (engine_check_open(engine, err))
            return err->status;
        if (run->waited_ns + clock_now_ns() - start_ns > engine->config->timeout_ns)
            return error_set(err, STATUS_BUSY, "the request did not get its turn within %g s; retry shortly",
                             clock_seconds(engine->config->timeout_ns));
    }
    run->waited_ns += clock_now_ns() - start_ns;
    return engine_check_sound(engine, err);
}

static Status await_verdict(Run *run, Verdict verdict, Error *err)
{
    if (verdict == CLAIM_REFUSED)
        return error_set(err, STATUS_BUSY, "too many large requests are waiting; retry shortly");
    return verdict == CLAIM_DEFERRED ? await_turn(run, err) : STATUS_OK;
}

static Status check_fit(Need need, Need most, Error *err)
{
    if (need.host_bytes > most.host_bytes)
        return error_set(err, STATUS_IMAGE_TOO_LARGE,
                         "this request needs %.0f MiB for its pixels and its reply, and the server's "
                         "--host-memory-mb leaves %.0f; send a smaller image or raise that",
                         config_mega(need.host_bytes), config_mega(most.host_bytes));
    if (need.slot_bytes > most.slot_bytes)
        return error_set(
            err, STATUS_IMAGE_TOO_LARGE,
            "this request needs %.0f MiB of working memory, and one may have %.0f; send a smaller "
            "image, or raise the server's --gpu-memory-mb, or on the CPU its --max-megapixels",
            config_mega(need.slot_bytes), config_mega(most.slot_bytes));
    return STATUS_OK;
}

static Status admit(Lender *lender, Task *task, Need need, Error *err)
{
    Run *run = (Run *)lender;
    Ticket *ticket = &run->job->ticket;
    if (check_fit(need, lender->most, err))
        return err->status;
    bool can_spare = lender->backend->has_device && run->engine->slots.streams > 2;
    Claim claim = {need, need.busy_ns > LONG_JOB_NS, video_is_used_by(&task->program),
                   can_spare && need.busy_ns > BRIEF_JOB_NS};
    Verdict verdict = queue_claim(&run->engine->queue, ticket, claim);
    if (verdict != CLAIM_HELD)
        task_forget_pixels(task, 0);
    if (verdict == CLAIM_DEFERRED && task->program.held_bytes > WAITING_PLAN_BYTES)
        task_unplan(task);
    if (await_verdict(run, verdict, err))
        return err->status;
    lender->place = (Place){ticket->block.data, ticket->slot->block.data, ticket->slot->pool};
    lender->stream = ticket->slot->stream;
    return STATUS_OK;
}

static Status run_in_slot(Lender *lender, const Program *program, Error *err)
{
    Run *run = (Run *)lender;
    Slot *slot = run->job->ticket.slot;
    Timing *timing = &run->job->timing;
    timing->device = run->engine->slots.pools[slot->pool].device;
    timing->stream = slot->number;
    if (engine_check_sound(run->engine, err))
        return err->status;
    slot->running_since_ns = clock_now_ns();
    Status status = lender->backend->run(slot->stream, program, &lender->times, err);
    slot->running_since_ns = 0;
    if (status == STATUS_DEVICE_LOST)
        engine_lose_device(run->engine, timing->device, err->detail);
    return status;
}

static void leave_slot(Lender *lender)
{
    Run *run = (Run *)lender;
    queue_leave_slot(&run->engine->queue, &run->job->ticket);
}

static void take_reply(Job *job, const Work *work)
{
    job->timing.decoder = work->sources[0].decoder;
    job->timing.encoder = work->results[0].encoder;
    for (int i = 0; job->timing.is_on_gpu && i <= job->request->part_count; i++) {
        const char *reason = decline_reason(&work->sources[i]);
        if (reason)
            metrics_count_declined(work->sources[i].picture.format, reason);
    }
    about_header(work, &(Text){job->x_image, sizeof job->x_image});
    if (job->request->route == ROUTE_MULTI) {
        job->reply = archive_write(work, job->wants_form, job->content_type);
    } else {
        job->reply = program_bytes(&work->task.program, work->results[0].bytes);
        snprintf(job->content_type, sizeof job->content_type, "%s", work->results[0].content_type);
    }
}

static Status produce(Run *run, Error *err)
{
    Job *job = run->job;
    Work work;
    work_init(&work, job->request, job->files);
    work.task.front_bytes = archive_front_bytes(job->request);
    for (int i = 1; i <= job->request->part_count; i++)
        if (!job->files[i].size) {
            work.assets[i] = assets_acquire(job->request->parts[i - 1].name);
            work.sources[i].file = work.assets[i]->file;
        }
    Status status = frames_run(&work, &run->lender, err);
    if (!status)
        take_reply(job, &work);
    task_unplan(&work.task);
    for (int i = 1; i <= job->request->part_count; i++)
        assets_release(work.assets[i]);
    return status;
}

static Status keep_small_reply(Job *job, Bytes reply, Error *err)
{
    job->small_reply = malloc(reply.size);
    if (!job->small_reply)
        return error_set(err, STATUS_BUSY, "no memory is free for the reply; retry shortly");
    job->reply = (Bytes){memcpy(job->small_reply, reply.data, reply.size), reply.size};
    return STATUS_OK;
}

static Status describe(Run *run, Error *err)
{
    Job *job = run->job;
    char body[ABOUT_BYTES];
    Text text = {body, sizeof body};
    if (about_file(job->files[0], run->lender.limits.cancel, &(Text){job->x_image, sizeof job->x_image},
                   &text, err))
        return err->status;
    snprintf(job->content_type, sizeof job->content_type, "application/json");
    job->timing.decoder = "none";
    job->timing.encoder = "json";
    job->timing.is_on_gpu = false;
    return keep_small_reply(job, (Bytes){(uint8_t *)body, text.size}, err);
}

/* A job that finds the long lane full drops its tenth of a second's work, so that it can wait holding
 * nothing. */
static Status run_metered(Run *run, Error *err)
{
    Status (*answer)(Run *, Error *) = run->job->request->route == ROUTE_INFO ? describe : produce;
    Status status = await_turn(run, err) ? err->status : answer(run, err);
    if (status && run->must_start_again) {
        run->must_start_again = false;
        run->lender.times = (Times){0};
        Verdict verdict = queue_claim(&run->engine->queue, &run->job->ticket, (Claim){.is_long = true});
        status = await_verdict(run, verdict, err) ? err->status : answer(run, err);
    }
    if (status && run->is_overworked)
        return error_set(
            err, STATUS_TOO_MUCH_WORK,
            "the request has taken more than %g seconds of one CPU core, the limit (--max-work-seconds); "
            "shrink the image first, or use fewer frames or steps",
            clock_seconds(run->engine->config->max_work_ns));
    return status;
}

Status job_run(Engine *engine, Job *job, Error *err)
{
    int64_t start_ns = clock_now_ns();
    job->timing = (Timing){.backend = engine->backend->name, .is_on_gpu = engine->backend->has_device};
    if (!queue_join(&engine->queue, &job->ticket))
        return engine_refuse_as_full(engine, err);
    Run run = {{engine->backend,
                {engine->config->max_pixels, (double)engine->config->max_work_ns, {must_stop, &run}},
                {heap_largest_block_bytes(engine->work), slots_largest_bytes(&engine->slots)},
                admit,
                run_in_slot,
                leave_slot},
               engine,
               job,
               clock_read_ns(CLOCK_THREAD_CPUTIME_ID),
               start_ns + LOOK_EVERY_NS};
    Status status = run_metered(&run, err);
    /* Small blocks may lie in the heap's reserve, which a client that is slow to read must not hold. */
    if (!status && !job->small_reply && job->ticket.block.size <= HEAP_SMALL_BYTES)
        status = keep_small_reply(job, job->reply, err);
    queue_leave(&engine->queue, &job->ticket, status || job->small_reply ? (Bytes){0} : job->reply);
    job->timing.times = run.lender.times;
    job->timing.times.stage_ms[STAGE_QUEUE] = (double)run.waited_ns / MILLISECOND_NS;
    job->timing.times.stage_ms[STAGE_TOTAL] = clock_ms_since(start_ns);
    return status;
}

void job_release(Engine *engine, Job *job)
{
    if (job->ticket.block.data)
        queue_leave(&engine->queue, &job->ticket, (Bytes){0});
    free(job->small_reply);
}
