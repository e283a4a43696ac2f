#include "server/engine/job.h"

#include "api/frames.h"
#include "kernels/core/clock.h"
#include "kernels/cuda/video.h"
#include "server/engine/assets.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LONG_JOB_NS (100 * MILLISECOND_NS)
/* How often a job looks for a client that has left: when it runs, and when it is one of many that wait. */
#define LOOK_EVERY_NS (40 * MILLISECOND_NS)
#define WAKE_EVERY_NS (200 * MILLISECOND_NS)

static bool is_abandoned(void *context)
{
    Job *job = context;
    int64_t now_ns = clock_now_ns();
    if (!job->is_abandoned && now_ns >= job->next_look_ns) {
        job->next_look_ns = now_ns + LOOK_EVERY_NS;
        job->is_abandoned = job->client.is_cancelled(job->client.context);
    }
    return job->is_abandoned;
}

static Status wait_for_worker(Engine *engine, Job *job, const Cancel *cancel, Error *err)
{
    int64_t start_ns = clock_now_ns();
    while (!queue_wait(engine->queue, &job->ticket, clock_now_ns() + WAKE_EVERY_NS)) {
        if (cancel_check(cancel, err) || engine_check_open(engine, err))
            return err->status;
        if (clock_now_ns() > job->deadline_ns)
            return error_set(err, STATUS_BUSY, "the request did not get its turn within %g s; retry shortly",
                             clock_seconds(engine->config->timeout_ns));
    }
    job->timing.times.stage_ms[STAGE_QUEUE] += clock_ms_since(start_ns);
    return engine_check_sound(engine, err);
}

static Status check_fit(const Engine *engine, const Work *work, Error *err)
{
    const Program *program = &work->program;
    if (program->host_bytes > heap_largest_block_bytes(engine->work))
        return error_set(err, STATUS_IMAGE_TOO_LARGE,
                         "this request needs %.0f MiB for its pixels and its reply, and the server's "
                         "--host-memory-mb leaves %.0f; send a smaller image or raise that",
                         config_mega(program->host_bytes),
                         config_mega(heap_largest_block_bytes(engine->work)));
    if (program->slot_bytes > slots_largest_bytes(engine->slots))
        return error_set(err, STATUS_IMAGE_TOO_LARGE,
                         "this request needs a stream with %.0f MiB, and the server's --gpu-memory-mb gives "
                         "the largest %.0f; send a smaller image or raise that%s",
                         config_mega(program->slot_bytes), config_mega(slots_largest_bytes(engine->slots)),
                         work->sources[0].picture.options.sample == SAMPLE_U16
                             ? ", and --max-megapixels, which sizes streams for 8-bit pixels"
                             : "");
    return STATUS_OK;
}

/* A device's decoder takes more memory than the host's, so a program that is too large tries without. */
static Status plan(const Engine *engine, Work *work, const Cancel *cancel, Error *err)
{
    DecodeOptions limits = {engine->config->max_pixels, .cancel = *cancel};
    if (frames_tally(work, engine->backend->has_device, &limits, err) ||
        work_plan(work, engine->backend->has_device, &limits, err) ||
        program_lay_out(&work->program, archive_front_bytes(work->request), err))
        return err->status;
    frames_widen_need(work);
    Status status = check_fit(engine, work, err);
    return status && work_leave_decoding_to_host(work) ? STATUS_PLAN_AGAIN : status;
}

/* STATUS_PLAN_AGAIN if the job must wait first, which it does without its program. */
static Status admit(Engine *engine, Job *job, Work *work, Error *err)
{
    const Program *program = &work->program;
    Need need = {program->host_bytes, program->library_bytes, (int64_t)program->busy_ns};
    /* One that needs a large slot may have to wait for it. */
    need.is_long = need.busy_ns > LONG_JOB_NS || program->slot_bytes > slots_smallest_bytes(engine->slots);
    need.is_video = video_is_used_by(program);
    Claim claim = queue_claim(engine->queue, &job->ticket, need);
    for (int i = 0; claim != CLAIM_HELD && i < work->source_count; i++)
        work->sources[i].decoded_at = NULL;
    if (claim == CLAIM_REFUSED)
        return error_set(err, STATUS_BUSY, "too many large requests are waiting; retry shortly");
    bool is_stale = claim != CLAIM_HELD && frames_rewind(work);
    return claim == CLAIM_DEFERRED || is_stale ? STATUS_PLAN_AGAIN : STATUS_OK;
}

static Status run_in_slot(Engine *engine, Job *job, Program *program, const Cancel *cancel, Error *err)
{
    Timing *timing = &job->timing;
    int64_t start_ns = clock_now_ns();
    Slot *slot = slots_acquire(engine->slots, program->slot_bytes, job->deadline_ns, cancel);
    timing->times.stage_ms[STAGE_QUEUE] += clock_ms_since(start_ns);
    if (!slot && cancel_check(cancel, err))
        return err->status;
    if (!slot)
        return error_set(err, STATUS_BUSY, "no stream became free in time; retry shortly");
    program->pool = slot->pool;
    timing->device = slot->device;
    timing->stream = slot->stream;
    Status status = engine_check_sound(engine, err);
    if (!status)
        status = engine->backend->run(slot->memory, program, cancel, &timing->times, err);
    if (status == STATUS_DEVICE_LOST)
        engine_lose_device(engine, slot->device, err->detail);
    slots_release(engine->slots, slot);
    return status;
}

static Status run(Engine *engine, Job *job, Work *work, const Cancel *cancel, Error *err)
{
    Program *program = &work->program;
    Times *times = &job->timing.times;
    program_place(program, job->ticket.block.data);
    if (program_run_on_host(program, PART_BEFORE_SLOT, NULL, cancel, times, err) ||
        run_in_slot(engine, job, program, cancel, err) ||
        program_run_on_host(program, PART_AFTER_SLOT, NULL, cancel, times, err))
        return err->status;

    if (frames_advance(work)) {
        job->deadline_ns = clock_now_ns() + engine->config->timeout_ns; /* each frame waits for a slot anew */
        return STATUS_PLAN_AGAIN;
    }
    job->timing.decoder = work->sources[0].decoder;
    job->timing.encoder = work->results[0].encoder;
    about_header(work, &(Text){job->x_image, sizeof job->x_image});
    if (job->request->route == ROUTE_MULTI) {
        job->reply = archive_write(work, job->wants_form, job->content_type);
    } else {
        job->reply = program_bytes(program, work->results[0].bytes);
        snprintf(job->content_type, sizeof job->content_type, "%s", work->results[0].content_type);
    }
    return STATUS_OK;
}

/* Each fact can be learned only once, and a wait ends with the need met, so a frame takes few rounds. */
static Status produce(Engine *engine, Job *job, const Cancel *cancel, Error *err)
{
    Work work;
    work_init(&work, job->request, job->files);
    for (int i = 1; i <= job->request->part_count; i++)
        if (!job->files[i].size) {
            work.assets[i] = assets_acquire(job->request->parts[i - 1].name);
            work.sources[i].file = work.assets[i]->file;
        }
    Status status;
    do {
        if (!(status = wait_for_worker(engine, job, cancel, err)) &&
            !(status = plan(engine, &work, cancel, err)) && !(status = admit(engine, job, &work, err)))
            status = run(engine, job, &work, cancel, err);
        work_unplan(&work);
    } while (status == STATUS_PLAN_AGAIN);
    frames_rewind(&work);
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

static Status describe(Engine *engine, Job *job, const Cancel *cancel, Error *err)
{
    char body[ABOUT_BYTES];
    Text text = {body, sizeof body};
    if (wait_for_worker(engine, job, cancel, err) ||
        about_file(job->files[0], &(Text){job->x_image, sizeof job->x_image}, &text, err))
        return err->status;
    snprintf(job->content_type, sizeof job->content_type, "application/json");
    job->timing.decoder = "none";
    job->timing.encoder = "json";
    job->timing.is_on_gpu = false;
    return keep_small_reply(job, (Bytes){(uint8_t *)body, text.size}, err);
}

Status job_run(Engine *engine, Job *job, Error *err)
{
    int64_t start_ns = clock_now_ns();
    job->deadline_ns = start_ns + engine->config->timeout_ns;
    job->next_look_ns = start_ns + LOOK_EVERY_NS;
    job->timing = (Timing){.backend = engine->backend->name, .is_on_gpu = engine->backend->has_device};
    if (!queue_join(engine->queue, &job->ticket))
        return engine_refuse_as_full(engine, err);
    Cancel cancel = {is_abandoned, job};
    Status status = (job->request->route == ROUTE_INFO ? describe : produce)(engine, job, &cancel, err);
    /* Small blocks may lie in the heap's reserve, which a client that is slow to read must not hold. */
    if (!status && !job->small_reply && job->ticket.block.size <= HEAP_SMALL_BYTES)
        status = keep_small_reply(job, job->reply, err);
    queue_leave(engine->queue, &job->ticket, status || job->small_reply ? (Bytes){0} : job->reply);
    job->timing.times.stage_ms[STAGE_TOTAL] = clock_ms_since(start_ns);
    return status;
}

void job_release(Engine *engine, Job *job)
{
    if (job->ticket.block.data)
        queue_leave(engine->queue, &job->ticket, (Bytes){0});
    free(job->small_reply);
}
