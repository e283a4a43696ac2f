#include "api/about.h"

#include <lcms2.h>
#include <math.h>
#include <stdlib.h>

#include "api/reply.h"
#include "kernels/codecs/format.h"

enum { DESCRIPTION_BYTES = 256 };

static void add_image(Text *text, const char *format, Shape shape, int depth, int frames)
{
    text_add(text, "\"format\":\"%s\",\"width\":%d,\"height\":%d,\"channels\":%d,\"depth\":%d,\"frames\":%d",
             format, shape.width, shape.height, shape.channels, depth, frames);
}

static void add_picture(Text *text, const Picture *picture)
{
    add_image(text, picture->format, raster_upright_shape(&picture->raster), picture->depth, picture->frames);
}

static void add_string(Text *text, const char *bytes)
{
    json_auto_t *string = reply_json_text(bytes);
    char *quoted = json_dumps(string, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
    text_add(text, "%s", quoted ? quoted : "\"\"");
    free(quoted);
}

static void add_source(Text *text, const Picture *picture, unsigned warnings)
{
    text_add(text, "\"source\":{");
    add_picture(text, picture);
    text_add(text, "},\"warnings\":");
    text_add_warnings(text, warnings);
}

/* The upload, and the warnings of the parts that a result names; 0 stands for all results. */
static void add_sources(Text *text, const Work *work, int result)
{
    add_source(text, &work->sources[0].picture, work_warnings(work, result));
    unsigned named = result ? work->request->outputs[result - 1].files_named : ~0U;
    int count = 0;
    for (int i = 1; i <= work->request->part_count; i++) {
        if (!(named >> i & 1) || !work->sources[i].warnings)
            continue;
        text_add(text, count++ ? "," : ",\"parts\":{");
        add_string(text, work->sources[i].part_name);
        text_add(text, ":");
        text_add_warnings(text, work->sources[i].warnings);
    }
    text_add(text, "%s", count ? "}" : "");
}

static void add_finding(Text *text, int step, const Op *op, const char *const *names, const int32_t *found)
{
    double unit = pow(10, op->survey ? op->survey->decimals : op->decimals);
    text_separate(text);
    text_add(text, "{\"step\":%d,\"op\":\"%s\"", step, op->name);
    for (int i = 0; i < NODE_MAX_FOUND && names[i]; i++)
        text_add(text, ",\"%s\":%.10g", names[i], found[i] / unit);
    text_add(text, "}");
}

static void add_found(Text *text, const Work *work, int result)
{
    const Request *request = work->request;
    const Output *output = &request->outputs[result - 1];
    const Program *program = &work->task.program;
    text_add(text, "\"found\":[");
    for (int i = 0; i < request->step_count + output->step_count; i++) {
        int owner = i < request->step_count ? 0 : result;
        const Op *op = owner ? output->steps[i - request->step_count].op : request->steps[i].op;
        if (op->survey || op->found)
            add_finding(text, i + 1, op, op->found ? op->found : op->survey->kernel->found,
                        work->facts[owner][i].found);
        for (BufferId id = 0; id < program->count; id++) {
            const Entry *entry = &program->entries[id];
            if (entry->step == i + 1 && entry->result == owner && entry->node.kernel->found[0])
                add_finding(text, i + 1, op, entry->node.kernel->found, program_report(program, id)->found);
        }
    }
    text_add(text, "]");
}

static void add_result(Text *text, const Work *work, int result)
{
    const Result *made = &work->results[result - 1];
    add_image(text, made->format, made->shape, shape_depth(made->shape),
              work->writer.count ? work->writer.written : 1);
    text_add(text, ",");
    add_sources(text, work, result);
    text_add(text, ",");
    add_found(text, work, result);
}

void about_header(const Work *work, Text *text)
{
    text_add(text, "{");
    if (work->request->route == ROUTE_MULTI)
        add_sources(text, work, 0);
    else
        add_result(text, work, 1);
    text_add(text, "}");
}

void about_manifest(const Work *work, Text *text)
{
    text_add(text, "{");
    add_sources(text, work, 0);
    text_add(text, ",\"outputs\":[");
    for (int i = 0; i < work->request->output_count; i++) {
        text_separate(text);
        text_add(text, "{\"name\":\"%s\",\"bytes\":%zu,", work->request->outputs[i].name,
                 program_report(&work->task.program, work->results[i].bytes)->size);
        add_result(text, work, i + 1);
        text_add(text, "}");
    }
    text_add(text, "]}\n");
}

static void add_description(Text *text, Bytes icc)
{
    cmsHPROFILE profile = icc.size ? cmsOpenProfileFromMem(icc.data, icc.size) : NULL;
    char description[DESCRIPTION_BYTES] = "";
    if (!profile) {
        text_add(text, "null");
        return;
    }
    cmsGetProfileInfoASCII(profile, cmsInfoDescription, "en", "US", description, sizeof description);
    cmsCloseProfile(profile);
    add_string(text, description);
}

static void add_info(Text *text, const Picture *picture)
{
    const Metadata *metadata = &picture->metadata;
    text_add(text, "{");
    add_picture(text, picture);
    text_add(text, ",\"orientation\":%d,\"dpi\":",
             picture->codec->has_no_orientation_tag ? ORIENT_UPRIGHT : picture->raster.orientation);
    if (metadata->dpi_x > 0)
        text_add(text, "[%g,%g]", metadata->dpi_x, metadata->dpi_y);
    else
        text_add(text, "null");
    text_add(text, ",\"profile\":");
    add_description(text, picture->ink_profile.size ? picture->ink_profile : metadata->profile);
    text_add(text, "}\n");
}

Status about_file(Bytes file, Cancel cancel, Text *header, Text *body, Error *err)
{
    Picture picture;
    size_t no_limit = (size_t)IMAGE_MAX_SIDE * IMAGE_MAX_SIDE * IMAGE_MAX_BANDS;
    Status status =
        picture_probe(file, &(DecodeOptions){no_limit, .allow_bands = true, .cancel = cancel}, &picture, err);
    if (!status) {
        add_info(body, &picture);
        text_add(header, "{");
        add_image(header, "json", raster_upright_shape(&picture.raster), picture.depth, picture.frames);
        text_add(header, ",");
        add_source(header, &picture, 0);
        text_add(header, ",\"found\":[]}");
    }
    picture_release(&picture);
    return status;
}
