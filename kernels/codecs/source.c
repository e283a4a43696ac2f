#include "kernels/codecs/source.h"

#include <string.h>

#include "kernels/codecs/format.h"
#include "kernels/passes/colour/ramp.h"
#include "kernels/passes/layout/unpack.h"

static Status blame(const Source *source, Error *err)
{
    Error cause = *err;
    if (!source->part_name)
        return cause.status;
    return error_set(err, cause.status, "form part '%s': %s", source->part_name, cause.detail);
}

static bool have_same_layout(const Raster *a, const Raster *b)
{
    return a->stride == b->stride && a->shape.channels == b->shape.channels &&
           a->pixel_bytes == b->pixel_bytes && a->is_bgr == b->is_bgr && a->orientation == b->orientation;
}

typedef struct {
    Source *source;
    Raster planned; /* what the nodes after this one expect */
} Decode;

static Status decode_on_host(const NodeIo *io, const void *params, Error *err)
{
    const Decode *decode = params;
    Source *source = decode->source;
    Picture picture = source->picture;
    if (picture_decode(&picture, io->dst.pixels, err))
        return blame(source, err);
    bool has_new_range =
        picture_seeks_range(&picture) && (!source->rows.is_known || picture.range.low != source->range.low ||
                                          picture.range.high != source->range.high);
    io->report->has_fact = has_new_range || !have_same_layout(&picture.raster, &decode->planned);
    source->raster = picture.raster;
    source->range = picture.range;
    source->decoder = picture.decoder;
    source->warnings |= picture.warnings;
    source->no_data_pixels = picture.no_data_pixels;
    source->units = picture.units;
    return STATUS_OK;
}

static const Kernel kernel_decode = {"decode", STAGE_DECODE, .before_slot = decode_on_host};

/* The file's values for black and white. Extremes that have yet to be found come with the next plan. */
static Range range_in_use(const Source *source, Range of_type)
{
    const DecodeOptions *options = &source->picture.options;
    bool is_found = source->rows.is_known && picture_seeks_range(&source->picture);
    return options->range_kind == RANGE_GIVEN ? options->range : is_found ? source->range : of_type;
}

static Status plan_array(const Source *source, Cursor *cursor, Error *err)
{
    const StoredArray *stored = &source->picture.array;
    Shape shape = source->picture.raster.shape;
    Range range = range_in_use(source, stored->full);
    Range alpha = stored->has_alpha ? stored->full : range;
    Array array = {stored->layout, line_between(range.low, range.high, shape.sample),
                   line_between(alpha.low, alpha.high, shape.sample)};
    Node node = {&kernel_array, NODE_PARAMS(array), .out = shape,
                 .cost.work_ns = 4.0 * shape.channels * (double)shape_pixels(shape)};
    return plan_borrow(cursor, stored->numbers, (Shape){0}, err) ? err->status
                                                                 : plan_append(cursor, &node, err);
}

/* Brings the decoded samples to the depth and the range that the request asks for. */
static Status plan_levels(const Source *source, Cursor *cursor, Error *err)
{
    const Picture *picture = &source->picture;
    SampleType in = cursor->out.sample, out = picture->options.sample;
    if (picture->applies_range || picture->array.numbers.size ||
        (in == out && picture->options.range_kind == RANGE_OF_TYPE))
        return STATUS_OK;
    double unit = picture_level_unit(picture);
    Range range = range_in_use(source, (Range){0, unit * sample_white(in)});
    return ramp_append_range(cursor, unit, range.low, range.high, out, err);
}

static Status plan_on_host(Source *source, Cursor *cursor, Error *err)
{
    const Picture *picture = &source->picture;
    Raster raster = source->rows.is_known ? source->raster : picture->raster;
    /* Rows in the upload may lie at any address, so only a copy across the bus makes them an image. */
    bool is_image = raster_is_plain(&raster) && (picture->buffer_bytes || cursor->program->has_device);
    Shape shape = is_image ? raster.shape : (Shape){0};
    Decode decode = {source, raster};
    Node node = {&kernel_decode,
                 NODE_PARAMS(decode),
                 .out = shape,
                 .out_bytes = picture->buffer_bytes,
                 .used_bytes = raster_bytes(&raster),
                 .cost = {picture->work_ns, .library_bytes = picture->library_bytes},
                 .fact = &source->rows,
                 .is_done = &source->is_decoded};
    if (!picture->buffer_bytes)
        node.out = (Shape){0};
    if (picture_seeks_range(picture))
        node.cost.work_ns += 2.0 * raster.shape.channels * (double)shape_pixels(raster.shape);
    if (plan_append(cursor, &node, err))
        return err->status;
    if (picture->array.numbers.size)
        return plan_array(source, cursor, err);
    if (!picture->buffer_bytes && plan_borrow(cursor, (Bytes){raster.data, node.used_bytes}, shape, err))
        return err->status;
    Node unpack = {&kernel_unpack, NODE_PARAMS(raster), .out = raster_upright_shape(&raster),
                   .cost.work_ns = 0.5 * (double)node.used_bytes};
    return is_image ? STATUS_OK : plan_append(cursor, &unpack, err);
}

static Status plan_on_device(Source *source, Cursor *cursor, Error *err)
{
    Program *program = cursor->program;
    Picture *picture = &source->picture;
    if (!program->has_device || !picture->codec->plan_on_device || source->declined.is_known ||
        picture_seeks_range(picture))
        return STATUS_OK;
    BufferId first = program->count;
    Status status = picture->codec->plan_on_device(picture, cursor, err);
    for (BufferId id = first; id < program->count; id++)
        program->entries[id].node.fact = &source->declined;
    return status;
}

/* An open frame reader has been probed, and a probe walks the whole file. */
static Status probe(Source *source, const DecodeOptions *options, Error *err)
{
    if (!options->reader || !options->reader->state)
        return picture_probe(source->file, options, &source->picture, err);
    source->picture.options.page = options->page;
    return STATUS_OK;
}

Status source_plan(Source *source, const DecodeOptions *options, Program *program, Cursor *cursor, Error *err)
{
    const Picture *picture = &source->picture;
    *cursor = (Cursor){program};
    source->declined.kind = FACT_DECLINED;
    source->rows.kind = FACT_ROWS;
    if (probe(source, options, err) || plan_on_device(source, cursor, err) ||
        (!cursor->image && plan_on_host(source, cursor, err)) || plan_levels(source, cursor, err))
        return blame(source, err);
    if (!source->is_decoded)
        source->decoder = picture->decoder;
    source->warnings |= picture->warnings;
    program->held_bytes += picture->metadata.profile.size + picture->ink_profile.size;
    cursor->profile = picture->metadata.profile;
    cursor->dpi_x = picture->metadata.dpi_x;
    cursor->dpi_y = picture->metadata.dpi_y;
    return STATUS_OK;
}

static bool are_equal(Bytes a, Bytes b)
{
    return a.size == b.size && (!a.size || a.data == b.data || !memcmp(a.data, b.data, a.size));
}

/* In all that planning reads, but for the estimate of their work. */
static bool are_alike(const Picture *a, const Picture *b)
{
    const Metadata *m = &a->metadata, *n = &b->metadata;
    return have_same_layout(&a->raster, &b->raster) &&
           !memcmp(&a->raster.shape, &b->raster.shape, sizeof(Shape)) && a->buffer_bytes &&
           a->buffer_bytes == b->buffer_bytes && a->library_bytes >= b->library_bytes &&
           a->white == b->white && a->applies_range == b->applies_range &&
           picture_seeks_range(a) == picture_seeks_range(b) && m->dpi_x == n->dpi_x && m->dpi_y == n->dpi_y &&
           are_equal(m->profile, n->profile) && are_equal(m->credit.artist, n->credit.artist) &&
           are_equal(m->credit.copyright, n->credit.copyright);
}

Status source_turn_to(Source *source, int page, bool *is_alike, Error *err)
{
    Picture *picture = &source->picture, next;
    picture->options.page = page;
    source->is_decoded = false;
    if ((*is_alike = picture->codec->paging == PAGING_CANVAS))
        return STATUS_OK;
    Status status = picture_probe(source->file, &picture->options, &next, err);
    if ((*is_alike = !status && are_alike(picture, &next))) {
        /* The nodes point into the old metadata, so the new page takes that over. */
        Picture old = *picture;
        *picture = next;
        picture->metadata = old.metadata;
        next.ink_profile = old.ink_profile;
        source->warnings |= picture->warnings;
    } else {
        source->rows.is_known = false;
    }
    picture_release(&next);
    return status;
}

bool source_mixes_profiles(const Picture *first)
{
    DecodeOptions options = first->options;
    bool differs = false;
    Error ignored;
    while (!differs && first->codec->paging == PAGING_APART && ++options.page < first->frames &&
           !cancel_check(&options.cancel, &ignored)) {
        Picture page;
        differs = picture_probe(first->file, &options, &page, &ignored) ||
                  !are_equal(first->metadata.profile, page.metadata.profile);
        picture_release(&page);
    }
    return differs;
}
