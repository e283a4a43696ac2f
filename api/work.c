#include "api/work.h"

#include <string.h>

#include "api/analysis_json.h"
#include "api/options.h"
#include "api/text.h"
#include "kernels/codecs/encode.h"

enum { RESULTS_PIXEL_FACTOR = 4 }; /* the results together may have this many times the pixel limit */

void work_init(Work *work, const Request *request, const Bytes *files)
{
    *work = (Work){request, 2 + request->part_count};
    for (int i = 0; i <= request->part_count; i++)
        work->sources[i] = (Source){files[i], i ? request->parts[i - 1].name : NULL};
    work->sources[work->source_count - 1] = (Source){files[0]};
}

/* Such a result is of the file's bands, less its no-data pixels, and not of the picture that they make. */
static bool measures_bands(const Request *request, const Output *output)
{
    bool reads_labels = output->kind == ROUTE_BLOBS && option_value(request, output, OPTION_LABELS).choice;
    return (output->kind == ROUTE_STATS || reads_labels) && !request->step_count && !output->step_count;
}

static unsigned warnings_of_parts(const Work *work, const Step *steps, int count)
{
    unsigned warnings = 0;
    for (const Step *step = steps; count--; step++)
        for (int i = 0; step->op->params && step->op->params[i].name; i++)
            if (step->op->params[i].type == PARAM_PART && step->args[i].given)
                warnings |= work->sources[1 + step->args[i].part].warnings;
    return warnings;
}

unsigned work_warnings(const Work *work, int result)
{
    const Request *request = work->request;
    unsigned warnings =
        work->sources[0].warnings | warnings_of_parts(work, request->steps, request->step_count);
    for (int i = 0; i < request->output_count; i++)
        if (!result || result == i + 1)
            warnings |= work->step_warnings[i] |
                        warnings_of_parts(work, request->outputs[i].steps, request->outputs[i].step_count);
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
    if (measures_bands(work->request, &work->request->outputs[measured->result - 1])) {
        analysis.left_out = work->sources[work->bands_source].no_data_pixels;
        analysis.units = work->sources[work->bands_source].units;
    }
    if (analysis_check_units(&analysis, err))
        return err->status;
    text.size = analysis_json_write(&analysis, measured->shape, io->src.pixels, text.data);
    unsigned warnings = work_warnings(work, measured->result);
    if (warnings) {
        text.size -= strlen("}\n");
        text_add(&text, ",");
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
    int format = options_format(work->request, output, &work->sources[0].picture);
    EncodeOptions options = options_for_encoder(work->request, output, &work->sources[0].picture);
    *result = (Result){encoder_formats[format], encoders[format]->content_type};
    if (encoders[format]->is_lossy && plan_require_8_bits(cursor, encoder_formats[format], err))
        return err->status;
    options.writer = work->writer.count ? &work->writer : NULL;
    return (options.writer ? encoders[format]->plan_frame : encoders[format]->plan)(&options, cursor, err);
}

static Status plan_result(Work *work, const Output *output, Cursor *cursor, Result *result, Error *err)
{
    Program *program = cursor->program;
    if (steps_plan(output->steps, output->step_count, cursor, err))
        return err->status;
    program->step = 0;
    if (steps_finish(cursor, err))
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
        if (output->steps[i].op->survey && !work->facts[result][work->request->step_count + i].plan_again)
            return true;
    return false;
}

static Cursor branch_for(Work *work, const Cursor *shared, int result)
{
    Cursor cursor = plan_branch(shared);
    cursor.facts = work->facts[result];
    work->program.step = work->request->step_count;
    work->program.result = result;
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

static Status plan_results(Work *work, const Cursor *cursors, Error *err)
{
    const Request *request = work->request;
    Program *program = &work->program;
    size_t pixels = 0, max_pixels = RESULTS_PIXEL_FACTOR * program->max_pixels;
    for (int i = 0; i < request->output_count; i++) {
        int source = measures_bands(request, &request->outputs[i]) ? work->bands_source : 0;
        Cursor cursor = branch_for(work, &cursors[source], i + 1);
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

static int count_measures_of_bands(const Request *request)
{
    int count = 0;
    for (int i = 0; i < request->output_count; i++)
        count += measures_bands(request, &request->outputs[i]);
    return count;
}

/* Decodes the image a second time if some results need its picture and others its bands, and those differ. */
static Status plan_bands(Work *work, DecodeOptions decoding, Cursor *cursor, Error *err)
{
    if (decoding.allow_bands || !work->sources[0].picture.differs_as_bands ||
        !count_measures_of_bands(work->request))
        return STATUS_OK;
    decoding.allow_bands = true;
    work->bands_source = work->source_count - 1;
    return source_plan(&work->sources[work->bands_source], &decoding, &work->program, cursor, err);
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

static Status plan_source(Work *work, int index, const DecodeOptions *limits, Cursor *cursor, Error *err)
{
    const Asset *asset = work->assets[index];
    const AssetPixels *pixels = asset ? asset_pixels_for(asset, limits) : NULL;
    if (!pixels)
        return source_plan(&work->sources[index], limits, &work->program, cursor, err);
    work->sources[index].warnings =
        asset->depths[asset->picture.depth > 8 && limits->sample == SAMPLE_U16].warnings;
    *cursor = (Cursor){&work->program};
    return asset_plan(asset, limits, cursor, err);
}

Status work_plan(Work *work, bool has_device, const DecodeOptions *limits, Error *err)
{
    const Request *request = work->request;
    DecodeOptions decoding = options_decoding(request, *limits);
    decoding.allow_bands = count_measures_of_bands(request) == request->output_count;
    if (work->writer.count) {
        decoding.page = work->writer.index;
        decoding.reader = &work->writer.reader;
    }
    Cursor cursors[WORK_MAX_SOURCES];
    if (program_init(&work->program, has_device, limits->max_pixels, err))
        return err->status;
    work->program.work_ns = work->surveys_ns;
    for (int i = 0; i <= request->part_count; i++) {
        DecodeOptions own = i ? decoding_of_parts(decoding, &work->sources[0]) : decoding;
        if (plan_source(work, i, &own, &cursors[i], err))
            return err->status;
    }
    cursors[0].parts = cursors + 1;
    cursors[0].facts = work->facts[0];
    if (plan_bands(work, decoding, &cursors[work->source_count - 1], err) ||
        steps_plan(request->steps, request->step_count, &cursors[0], err))
        return err->status;
    work->awaited = cursors[0].awaited;
    if (!work->awaited && plan_surveys(work, &cursors[0], err))
        return err->status;
    return work->awaited ? STATUS_OK : plan_results(work, cursors, err);
}

bool work_leave_decoding_to_host(Work *work)
{
    bool is_news = false;
    for (int i = 0; work->program.has_device && i < work->source_count; i++) {
        is_news |= !work->sources[i].declined.plan_again;
        work->sources[i].declined.plan_again = true;
    }
    return is_news;
}

void work_unplan(Work *work)
{
    if (work->awaited && work->awaited->plan_again)
        work->surveys_ns = work->program.work_ns;
    work->awaited = NULL;
    program_release(&work->program);
    /* While a frame reader is open, the image's probe holds for every frame. */
    for (int i = work->writer.reader.state ? 1 : 0; i < work->source_count; i++)
        picture_release(&work->sources[i].picture);
}
