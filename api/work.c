#include "api/work.h"

#include <string.h>

#include "api/analysis_json.h"
#include "api/options.h"
#include "api/text.h"
#include "kernels/codecs/encode.h"
#include "kernels/ops/profile.h"

enum { RESULTS_PIXEL_FACTOR = 4 }; /* the results together may have this many times the pixel limit */

static Reading reading_of(const Request *request, const Output *output)
{
    bool reads_labels = output->kind == ROUTE_BLOBS && option_value(request, output, OPTION_LABELS).choice;
    if (request->step_count || output->step_count)
        return (request->step_count ? request->steps : output->steps)->op->takes_bands ? READ_BANDS
                                                                                       : READ_PICTURE;
    return output->kind == ROUTE_STATS || reads_labels ? READ_MEASURES : READ_PICTURE;
}

unsigned work_warnings(const Work *work, int result)
{
    const Request *request = work->request;
    unsigned warnings = 0;
    for (int i = result ? result - 1 : 0; i < (result ? result : request->output_count); i++)
        warnings |= work->step_warnings[i] | work->read[reading_of(request, &request->outputs[i])]->warnings;
    return warnings;
}

typedef struct {
    Analysis analysis;
    Shape shape;
    const Work *work;
    int result;
} Measurement;

static Status write_json(const NodeIo *io, const void *params, Error *err)
{
    const Measurement *measured = params;
    Text text = {(char *)io->dst.pixels, io->dst_bytes};
    Analysis analysis = measured->analysis;
    const Work *work = measured->work;
    if (analysis.left_out)
        analysis.units = work->read[READ_MEASURES]->units;
    if (analysis_check_units(&analysis, err))
        return err->status;
    text.size = analysis_json_write(&analysis, measured->shape, io->src.pixels, text.data);
    unsigned warnings = work_warnings(work, measured->result);
    if (warnings) {
        text.size -= strlen("}\n");
        text_add(&text, ",\"warnings\":");
        text_add_warnings(&text, warnings);
        text_add(&text, "}\n");
    }
    io->report->size = text.size;
    return STATUS_OK;
}

static const Kernel kernel_json = {"json", STAGE_ENCODE, .after_slot = write_json};

static Status plan_measurement(const Work *work, const Output *output, Cursor *cursor, Error *err)
{
    static const AnalysisKind kinds[] = {
        [ROUTE_STATS] = ANALYSIS_STATS, [ROUTE_BLOBS] = ANALYSIS_BLOBS, [ROUTE_HOG] = ANALYSIS_HOG};
    Analysis analysis = {kinds[output->kind],
                         (int)option_value(work->request, output, OPTION_MIN_AREA).number,
                         (int)option_value(work->request, output, OPTION_LIMIT).number,
                         .max_area = (int)option_value(work->request, output, OPTION_MAX_AREA).number};
    if (analysis.kind == ANALYSIS_BLOBS && option_value(work->request, output, OPTION_LABELS).choice)
        analysis.kind = ANALYSIS_LABELS;
    if (reading_of(work->request, output) == READ_MEASURES)
        analysis.left_out = &work->read[READ_MEASURES]->no_data_pixels;
    if (analysis_plan(&analysis, cursor, err))
        return err->status;
    Measurement measured = {analysis, cursor->out, work, cursor->program->result};
    size_t bound = analysis_json_bound(&analysis, cursor->out) + TEXT_WARNINGS_BYTES;
    return plan_append(
        cursor, &(Node){&kernel_json, NODE_PARAMS(measured), .out_bytes = bound, .cost.work_ns = 0.5 * bound},
        err);
}

static Status plan_file(Work *work, const Output *output, Cursor *cursor, Result *result, Error *err)
{
    const Picture *source = &work->sources[0].picture;
    const Encoder *encoder =
        options_encoder(work->request, output, source, work->writer.count ? NULL : cursor);
    EncodeOptions options = options_for_encoder(work->request, output, encoder, source);
    *result = (Result){encoder->name, encoder->content_type};
    options.writer = work->writer.count ? &work->writer : NULL;
    Cursor without_profile = {.out = cursor->out};
    if ((encoder->holds_only_srgb || work->needs_srgb) && cursor->out.sample == SAMPLE_U8 &&
        profile_match(cursor, &without_profile, err))
        return err->status;
    return encode_plan(encoder, &options, cursor, err);
}

static Status plan_result(Work *work, const Output *output, Cursor *cursor, Result *result, Error *err)
{
    Program *program = cursor->program;
    if (steps_plan(output->steps, output->step_count, cursor, err))
        return err->status;
    program->step = 0;
    if (output->kind == ROUTE_FILTER && steps_finish(cursor, err))
        return err->status;
    work->step_warnings[program->result - 1] |= cursor->warnings;
    BufferId first = program->count;
    *result = (Result){"json", "application/json"};
    if (output->kind == ROUTE_FILTER ? plan_file(work, output, cursor, result, err)
                                     : plan_measurement(work, output, cursor, err))
        return err->status;
    plan_reply(cursor);
    while (program->entries[first].node.kernel->stage != STAGE_ENCODE)
        first++;
    result->encoder = program->entries[first].node.kernel->name;
    result->shape = cursor->out;
    result->bytes = cursor->image;
    return STATUS_OK;
}

static bool needs_survey(const Work *work, int result)
{
    const Output *output = &work->request->outputs[result - 1];
    for (int i = 0; i < output->step_count; i++)
        if (output->steps[i].op->survey && !work->facts[result][work->request->step_count + i].is_known)
            return true;
    return false;
}

/* `shared` has the image after the request's own steps, for each Reading. */
static Cursor branch_for(Work *work, const Cursor *shared, int result)
{
    Cursor cursor = plan_branch(&shared[reading_of(work->request, &work->request->outputs[result - 1])]);
    cursor.facts = work->facts[result];
    cursor.program->step = work->request->step_count;
    cursor.program->result = result;
    return cursor;
}

/* Takes each result that has a survey to make as far as that. */
static Status plan_surveys(Work *work, const Cursor *shared, Error *err)
{
    for (int result = 1; result <= work->request->output_count; result++) {
        if (!needs_survey(work, result))
            continue;
        const Output *output = &work->request->outputs[result - 1];
        Cursor cursor = branch_for(work, shared, result);
        if (steps_plan(output->steps, output->step_count, &cursor, err)) {
            err->result = result;
            return err->status;
        }
        work->awaited = cursor.awaited;
    }
    return STATUS_OK;
}

static Status plan_results(Work *work, const Cursor *shared, Error *err)
{
    const Request *request = work->request;
    size_t pixels = 0, max_pixels = RESULTS_PIXEL_FACTOR * shared->program->limits.max_pixels;
    for (int i = 0; i < request->output_count; i++) {
        Cursor cursor = branch_for(work, shared, i + 1);
        Status status = plan_result(work, &request->outputs[i], &cursor, &work->results[i], err);
        pixels += shape_pixels(cursor.out);
        if (!status && pixels > max_pixels)
            status = error_set(err, STATUS_IMAGE_TOO_LARGE,
                               "the results up to this one have %zu pixels, and the limit is %zu, %d times "
                               "--max-megapixels; ask for fewer or smaller ones",
                               pixels, max_pixels, RESULTS_PIXEL_FACTOR);
        if (status) {
            err->result = i + 1;
            return status;
        }
    }
    return STATUS_OK;
}

static DecodeOptions decoding_as(Reading reading, DecodeOptions decoding)
{
    decoding.allow_bands = reading != READ_PICTURE;
    decoding.is_for_steps = reading == READ_BANDS;
    return decoding;
}

/* Decodes the upload again for each of these Readings, given as bits, that differs from the first. */
static Status plan_readings(Work *work, unsigned readings, DecodeOptions decoding, Cursor *shared, Error *err)
{
    for (Reading reading = 0; reading < READ_COUNT && work->sources[0].picture.differs_as_bands; reading++) {
        DecodeOptions own = decoding_as(reading, decoding);
        if (!(readings >> reading & 1))
            continue;
        work->read[reading] = &work->again[reading];
        Cursor *parts = shared[reading].parts;
        if (source_plan(&work->again[reading], &own, &work->task.program, &shared[reading], err))
            return err->status;
        shared[reading].parts = parts;
    }
    return STATUS_OK;
}

/* Until the main image's extremes are known its decode ends the program, before any part's. */
static DecodeOptions decoding_of_parts(DecodeOptions decoding, const Source *main_image)
{
    decoding.raw = (RawRows){0};
    decoding.axes = AXES_BY_SHAPE;
    decoding.page = 0;
    decoding.asks_for_frames = false;
    decoding.reader = NULL;
    if (decoding.range_kind == RANGE_AUTO) {
        decoding.range_kind = RANGE_GIVEN;
        decoding.range = main_image->range;
    }
    return decoding;
}

static Status plan_source(Work *work, int index, const DecodeOptions *options, Cursor *cursor, Error *err)
{
    const Asset *asset = work->assets[index];
    if (!asset || !asset_pixels_for(asset, options))
        return source_plan(&work->sources[index], options, &work->task.program, cursor, err);
    work->sources[index].warnings =
        asset->depths[asset->picture.depth > 8 && options->sample != SAMPLE_U8].warnings;
    *cursor = (Cursor){&work->task.program};
    return asset_plan(asset, options, cursor, err);
}

static Status plan(Task *task, Error *err)
{
    Work *work = (Work *)task;
    const Request *request = work->request;
    DecodeOptions decoding = options_decoding(request, &task->program.limits);
    unsigned readings = 0;
    for (int i = 0; i < request->output_count; i++)
        readings |= 1U << reading_of(request, &request->outputs[i]);
    if (work->writer.count) {
        decoding.page = work->writer.index;
        decoding.reader = &work->writer.reader;
    }
    Cursor named[REQUEST_MAX_FILES + REQUEST_MAX_NAMES];
    for (int i = 0; i <= request->part_count; i++) {
        DecodeOptions own = i ? decoding_of_parts(decoding, &work->sources[0])
                              : decoding_as(__builtin_ctz(readings), decoding);
        if (i && request->parts[i - 1].is_numbers)
            own = options_as_numbers(own);
        if (plan_source(work, i, &own, &named[i], err))
            return err->status;
    }
    Cursor shared = named[0];
    for (int i = 0; i < request->output_count; i++) /* No step may change a node that `image` stands for. */
        shared = request->outputs[i].files_named & 1 ? plan_branch(named) : shared;
    shared.parts = named;
    shared.facts = work->facts[0];
    if (steps_plan(request->steps, request->step_count, &shared, err))
        return err->status;
    Cursor starts[READ_COUNT] = {shared, shared, shared};
    if (plan_readings(work, readings & (readings - 1), decoding, starts, err))
        return err->status;
    work->awaited = shared.awaited;
    if (!work->awaited && plan_surveys(work, starts, err))
        return err->status;
    return work->awaited ? STATUS_OK : plan_results(work, starts, err);
}

static void unplan(Task *task)
{
    Work *work = (Work *)task;
    /* While a frame reader is open, the upload's probe holds for every frame. */
    for (int i = work->writer.reader.state ? 1 : 0; i <= work->request->part_count; i++)
        picture_release(&work->sources[i].picture);
    for (Reading reading = 0; reading < READ_COUNT; reading++)
        picture_release(&work->again[reading].picture);
}

void work_init(Work *work, const Request *request, const Bytes *files)
{
    *work = (Work){{plan, unplan}, request};
    for (Reading reading = 0; reading < READ_COUNT; reading++) {
        work->again[reading].file = files[0];
        work->read[reading] = work->sources;
    }
    for (int i = 0; i <= request->part_count; i++)
        work->sources[i] = (Source){files[i], i ? request->parts[i - 1].name : NULL};
}
