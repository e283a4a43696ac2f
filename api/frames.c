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
        error_set(err, STATUS_CANNOT_APPLY,
                  "%s: its result's size depends on the pixels, so it cannot go with %s; use crop, or "
                  "take one frame, as with page=1",
                  op->name,
                  request->options[OPTION_FRAMES].given ? "frames=all"
                                                        : "an animation, which format=auto keeps whole");
        err->step = i + 1;
        return err->status;
    }
    return STATUS_OK;
}

/* Leaves writer.count at 0 if only the first frame can be read or written. */
static Status count_frames(Work *work, const Limits *limits, Error *err)
{
    const Request *request = work->request;
    DecodeOptions decoding = options_decoding(request, limits);
    decoding.reader = &work->writer.reader;
    Picture picture;
    Status status = picture_probe(work->sources[0].file, &decoding, &picture, err);
    work->needs_srgb = !status && request->options[OPTION_FRAMES].given &&
                       picture.frames <= ANIMATION_MAX_FRAMES &&
                       options_encoder(request, request->outputs, &picture, NULL) == &encoder_webp &&
                       source_mixes_profiles(&picture);
    picture_release(&picture);
    /* format=auto keeps an animation whole unasked, but not the pages of a document. */
    if (!request->options[OPTION_FRAMES].given && (status || picture.codec->paging != PAGING_CANVAS))
        return STATUS_OK;
    if (status || picture.frames == 1 || picture.codec->paging == PAGING_NONE ||
        !options_encoder(request, request->outputs, &picture, NULL)->plan_frame)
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

/* A frame whose steps survey it has facts of its own, and so programs of its own. */
static Status turn_to(Task *task, int frame, Error *err)
{
    Work *work = (Work *)task;
    bool is_alike;
    work->writer.index = frame;
    if (source_turn_to(&work->sources[0], frame, &is_alike, err))
        return err->status;
    if (!is_alike || task->surveys_ns) {
        task_forget_pixels(task, 0);
        task_unplan(task);
        memset(work->facts[0], 0, sizeof work->facts[0]);
        task->surveys_ns = 0;
    }
    return STATUS_OK;
}

/* Leaves the frame's last program, whose work includes that of the surveys before it. Each of those counts as
 * having found something to do. */
static Status plan_past_surveys(Work *work, const Lender *lender, Error *err)
{
    Status status;
    while (!(status = task_plan(&work->task, lender, err)) && work->awaited) {
        *work->awaited = (Fact){.is_known = true, .found = {1}};
        work->task.surveys_ns = work->task.program.work_ns;
        task_unplan(&work->task);
    }
    return status;
}

/* What all frames come to. */
typedef struct {
    size_t pixels, file_bytes;
    double work_ns;
    Need need; /* without room for the file */
    Raster first_raster;
} Tally;

static void add_to_tally(Work *work, Tally *tally)
{
    const Program *program = &work->task.program;
    const Result *result = &work->results[0];
    const Raster *raster = &work->sources[0].picture.raster;
    if (!work->writer.index) {
        work->writer.first_shape = result->shape;
        tally->first_raster = *raster;
    }
    size_t room_bytes = program->entries[result->bytes].node.out_bytes;
    Need own = program->need;
    own.host_bytes -= room_bytes;
    own.busy_ns += tally->need.busy_ns;
    tally->need = need_max(tally->need, own);
    tally->file_bytes += room_bytes;
    tally->work_ns += program->work_ns;
    tally->pixels += max_size(shape_pixels(raster->shape), shape_pixels(result->shape));
}

static Status check_tally(const Work *work, const Tally *tally, const Limits *limits, Error *err)
{
    size_t max_pixels = FRAMES_PIXEL_FACTOR * limits->max_pixels;
    if (tally->pixels > max_pixels)
        return error_set(err, STATUS_IMAGE_TOO_LARGE,
                         "the %d frames or their results have %zu pixels, and the limit is %zu, %d times "
                         "--max-megapixels; use fewer or smaller ones",
                         work->writer.count, tally->pixels, max_pixels, FRAMES_PIXEL_FACTOR);
    if (tally->work_ns > limits->max_work_ns)
        return error_set(
            err, STATUS_TOO_MUCH_WORK,
            "the work on the %d frames is estimated at %.1f seconds of one CPU core, and the limit is %g "
            "(--max-work-seconds); shrink them first, or use fewer frames or steps",
            work->writer.count, tally->work_ns / 1e9, limits->max_work_ns / 1e9);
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

/* Frames on one canvas have the same program, so the first stands for all. */
static Status tally_frames(Work *work, const Lender *lender, Tally *tally, Error *err)
{
    Task *task = &work->task;
    FrameWriter *writer = &work->writer;
    const Picture *picture = &work->sources[0].picture;
    for (; writer->index < writer->count; writer->index++) {
        bool is_apart = writer->index && picture->codec->paging == PAGING_APART;
        if ((is_apart && turn_to(task, writer->index, err)) || plan_past_surveys(work, lender, err))
            return blame_frame(writer->index, err);
        add_to_tally(work, tally);
    }
    if (check_tally(work, tally, &lender->limits, err))
        return err->status;
    writer->room_bytes = tally->file_bytes;
    if (options_encoder(work->request, work->request->outputs, picture, NULL)->is_lossy)
        writer->room_bytes = min_size(writer->room_bytes, LOSSY_ROOM_BYTES * lender->limits.max_pixels);
    task->least_need = tally->need;
    task->least_need.host_bytes += writer->room_bytes + SPARE_HOST_BYTES;
    task->least_need.library_bytes += FILE_COPIES * writer->room_bytes;
    task->frame_count = writer->count;
    task->turn_to = turn_to;
    task->surveys_ns = writer->index = 0;
    task_unplan(task);
    memset(work->facts[0], 0, sizeof work->facts[0]);
    return STATUS_OK;
}

Status frames_run(Work *work, Lender *lender, Error *err)
{
    FrameWriter *writer = &work->writer;
    Tally tally = {0};
    const Value *options = work->request->options;
    if ((options[OPTION_FRAMES].given || (options_are_auto(work->request) && !options[OPTION_PAGE].given)) &&
        (count_frames(work, &lender->limits, err) ||
         (writer->count && tally_frames(work, lender, &tally, err))))
        return err->status;
    Status status = task_run(&work->task, lender, err);
    if (writer->count) { /* Pages may differ, and the answer describes the first. */
        work->sources[0].picture.raster = tally.first_raster;
        work->results[0].shape = writer->first_shape;
    }
    if (writer->state)
        writer->close(writer->state);
    if (writer->reader.state)
        writer->reader.close(writer->reader.state);
    writer->state = writer->reader.state = NULL;
    return status;
}
