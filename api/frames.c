#include "api/frames.h"

#include <string.h>

#include "api/options.h"
#include "kernels/codecs/format.h"

enum {
    FRAMES_PIXEL_FACTOR = 4, /* the frames together may have this many times the pixel limit */
    PAGE_DELAY_MS = 100,     /* for pages, which have none of their own */
    FILE_COPIES = 2,         /* an encoder may hold the coded frames, and the file that it joins them in */
    /* A lossy file is far below its bound, so it gets this much room for each pixel of the limit at most. */
    LOSSY_ROOM_BYTES = 4,
    SPARE_HOST_BYTES = 64 << 10, /* for the few nodes that a late fact adds to a program */
};

static Status refuse_changing_size(const Request *request, Error *err)
{
    for (int i = 0; i < request->step_count; i++) {
        const Op *op = request->steps[i].op;
        if (!op->survey || !op->survey->decides_size)
            continue;
        error_set(
            err, STATUS_CANNOT_APPLY,
            "%s: its result's size depends on the pixels, so it cannot go with frames=all; use crop, or "
            "take one frame with page=N",
            op->name);
        err->step = i + 1;
        return err->status;
    }
    return STATUS_OK;
}

/* Leaves writer.count at 0 if only the first frame can be read or written. */
static Status count_frames(Work *work, const DecodeOptions *limits, Error *err)
{
    const Request *request = work->request;
    DecodeOptions decoding = options_decoding(request, *limits);
    decoding.reader = &work->writer.reader;
    Picture picture;
    Status status = picture_probe(work->sources[0].file, &decoding, &picture, err);
    picture_release(&picture);
    if (status || picture.frames == 1 || picture.codec->paging == PAGING_NONE ||
        !encoders[options_format(request, request->outputs, &picture)]->plan_frame)
        return status;
    if (picture.frames > ANIMATION_MAX_FRAMES)
        return error_set(err, STATUS_IMAGE_TOO_LARGE,
                         "the %s file has %s%d frames, and frames=all takes up to %d; split it, or take one "
                         "frame with page=N",
                         picture.codec->name, picture.frames == MAX_COUNTED_FRAMES ? "at least " : "",
                         picture.frames, ANIMATION_MAX_FRAMES);
    work->writer = (FrameWriter){.reader.delay_ms = PAGE_DELAY_MS, .count = picture.frames};
    return refuse_changing_size(request, err);
}

/* The program stands for `copies` frames. */
static void add_to_tally(Work *work, int copies)
{
    const Program *program = &work->program;
    const Result *result = &work->results[0];
    const Raster *raster = &work->sources[0].picture.raster;
    Tally *tally = &work->tally;
    if (!work->writer.index) {
        work->writer.first_shape = result->shape;
        tally->first_raster = *raster;
    }
    size_t room_bytes = program->entries[result->bytes].node.out_bytes;
    tally->pixels += copies * max_size(shape_pixels(raster->shape), shape_pixels(result->shape));
    tally->work_ns += copies * program->work_ns;
    tally->busy_ns += copies * program->busy_ns;
    tally->file_bytes += copies * room_bytes;
    tally->host_bytes = max_size(tally->host_bytes, program->host_bytes - room_bytes);
    tally->slot_bytes = max_size(tally->slot_bytes, program->slot_bytes);
    tally->library_bytes = max_size(tally->library_bytes, program->library_bytes);
}

static Status check_tally(const Work *work, size_t max_pixels, Error *err)
{
    const Tally *tally = &work->tally;
    if (tally->pixels > FRAMES_PIXEL_FACTOR * max_pixels)
        return error_set(
            err, STATUS_IMAGE_TOO_LARGE,
            "the %d frames or their results have %zu pixels or more, and the limit is %zu, %d times "
            "--max-megapixels; use fewer or smaller ones",
            work->writer.count, tally->pixels, FRAMES_PIXEL_FACTOR * max_pixels, FRAMES_PIXEL_FACTOR);
    if (tally->work_ns / 1e9 > PLAN_MAX_WORK_SECONDS)
        return error_set(
            err, STATUS_TOO_MUCH_WORK,
            "the work on the %d frames is estimated at %.1f seconds of one CPU core or more, and the "
            "limit is %d; shrink them first, or use fewer frames or steps",
            work->writer.count, tally->work_ns / 1e9, PLAN_MAX_WORK_SECONDS);
    return STATUS_OK;
}

static Status blame_frame(int index, Error *err)
{
    Error cause = *err;
    if (index)
        error_set(err, cause.status, "frame %d: %s", index + 1, cause.detail);
    err->step = cause.step;
    return cause.status;
}

/* Leaves the frame's last program, whose work includes that of the surveys before it. Each of those counts as
 * having found something to do. */
static Status plan_every_round(Work *work, bool has_device, const DecodeOptions *limits, Error *err)
{
    Report *facts = work->facts[0];
    memset(facts, 0, sizeof work->facts[0]);
    work->surveys_ns = 0;
    while (!cancel_check(&limits->cancel, err) && !work_plan(work, has_device, limits, err)) {
        if (!work->awaited)
            return program_lay_out(&work->program, 0, err);
        facts[work->awaited - facts] = (Report){.plan_again = true, .found = {1}};
        work_unplan(work);
    }
    return err->status;
}

/* Frames on one canvas have the same program, so the first stands for all. */
static Status tally_frames(Work *work, bool has_device, const DecodeOptions *limits, Error *err)
{
    FrameWriter *writer = &work->writer;
    while (writer->index < writer->count) {
        if (plan_every_round(work, has_device, limits, err))
            return blame_frame(writer->index, err);
        int copies = work->sources[0].picture.codec->paging == PAGING_CANVAS ? writer->count : 1;
        add_to_tally(work, copies);
        writer->index += copies;
        work_unplan(work);
        if (check_tally(work, limits->max_pixels, err))
            return err->status;
    }
    frames_rewind(work);
    return STATUS_OK;
}

Status frames_tally(Work *work, bool has_device, const DecodeOptions *limits, Error *err)
{
    if (!work->request->options[OPTION_FRAMES].given || work->tally.is_done)
        return STATUS_OK;
    work->tally.is_done = true;
    if (count_frames(work, limits, err) ||
        (work->writer.count && tally_frames(work, has_device, limits, err)))
        return err->status;
    work->writer.room_bytes = work->tally.file_bytes;
    if (work->writer.count &&
        encoders[options_format(work->request, work->request->outputs, &work->sources[0].picture)]->is_lossy)
        work->writer.room_bytes = min_size(work->writer.room_bytes, LOSSY_ROOM_BYTES * limits->max_pixels);
    return STATUS_OK;
}

void frames_widen_need(Work *work)
{
    const Tally *tally = &work->tally;
    Program *program = &work->program;
    if (!work->writer.count)
        return;
    program->host_bytes =
        max_size(program->host_bytes, tally->host_bytes + work->writer.room_bytes + SPARE_HOST_BYTES);
    program->slot_bytes = max_size(program->slot_bytes, tally->slot_bytes);
    program->library_bytes =
        max_size(program->library_bytes, tally->library_bytes) + FILE_COPIES * tally->file_bytes;
    program->busy_ns = tally->busy_ns;
}

static void go_to_frame(Work *work, int index)
{
    Source *image = &work->sources[0];
    *image = (Source){image->file, .picture = image->picture, .warnings = image->warnings};
    /* range=auto gives the parts each frame's own range. */
    for (int i = 1; i <= work->request->part_count && image->picture.options.range_kind == RANGE_AUTO; i++)
        work->sources[i].decoded_at = NULL;
    memset(work->facts[0], 0, sizeof work->facts[0]);
    work->surveys_ns = 0;
    work->writer.index = index;
}

bool frames_advance(Work *work)
{
    const FrameWriter *writer = &work->writer;
    if (writer->index + 1 < writer->count) {
        go_to_frame(work, writer->index + 1);
        return true;
    }
    if (writer->count) { /* Pages may differ, and the answer describes the first. */
        work->sources[0].picture.raster = work->tally.first_raster;
        work->results[0].shape = writer->first_shape;
    }
    return false;
}

bool frames_rewind(Work *work)
{
    FrameWriter *writer = &work->writer;
    if (!writer->index && !writer->state && !writer->reader.state)
        return false;
    if (writer->state)
        writer->close(writer->state);
    if (writer->reader.state)
        writer->reader.close(writer->reader.state);
    writer->state = writer->reader.state = NULL;
    picture_release(&work->sources[0].picture);
    go_to_frame(work, 0);
    return true;
}
