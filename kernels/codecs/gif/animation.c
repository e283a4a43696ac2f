/* A frame draws only the pixels that have changed, with a palette fitted to those, so what stands still
 * cannot flicker. To make pixels transparent again, a GIF must clear the whole rectangle of the frame before.
 * That one is therefore written late, and still pixels inside it are drawn again in the colours that they
 * had. A frame thus depends on what the last one showed, so the host runs the quantiser. */
#include "kernels/codecs/gif/animation.h"

#include <stdlib.h>
#include <string.h>

#include "kernels/codecs/gif/writer.h"
#include "kernels/passes/palette/fit.h"
#include "kernels/passes/palette/quantise.h"

enum {
    STILL_SPREAD = 6, /* a lossy source's noise, over a pixel's channels, that does not count as a change */
    DRIFT_MIN_SHARE = 16,  /* a drift moves at least one pixel in this many */
    MIN_STEADY_STEPS = 32, /* fewer may be chance */
    MIN_DELAY_CS = 2,      /* browsers take a shorter delay for 100 ms */
    /* Old colours are kept unless the new pixels' error then grows by more than this factor and margin. */
    KEEPING_FACTOR = 4,
    KEEPING_MARGIN = 400,
    COMPARING_NS_PER_PIXEL = 30,
};

typedef struct {
    FrameWriter *writer;
    int colours;
    Dither dither;
} Settings;

/* A pixel of the last source, and the way in which each channel took its last faint step: -1, 1, or 0 before
 * any. */
typedef struct {
    Rgba pixel;
    int8_t headings[3];
} Trend;

typedef struct {
    GifWriter writer;
    GifFrame frame;  /* the last one, which is not written yet */
    Shape shape;     /* of the four images below, which have no padding */
    Rgba *shown;     /* what a viewer shows after `frame` */
    Rgba *drawn_for; /* each pixel's source when it last changed */
    Rgba *changed;   /* the pixels that need new colours; the rest are 0 */
    Trend *trends;
    int64_t end_ms, written_cs;
    uint32_t usual_error; /* of the last palette that kept no colours */
    Fitting fitting;
} Recorder;

/* How a frame differs from what is shown. */
typedef struct {
    const Image *source;
    bool is_exact; /* the palette has room for all its colours */
    bool has_transparency;
    Region changed, erased;
} Change;

static size_t recorder_bytes(Shape shape)
{
    return sizeof(Recorder) + (3 * sizeof(Rgba) + sizeof(Trend)) * shape_pixels(shape) +
           shape_bytes((Shape){shape.width, shape.height, 1});
}

static void close_recorder(void *state)
{
    gif_writer_release(&((Recorder *)state)->writer);
    free(state);
}

static Recorder *open_recorder(Shape shape, int plays)
{
    Recorder *recorder = calloc(1, recorder_bytes(shape));
    if (!recorder)
        return NULL;
    size_t pixels = shape_pixels(shape);
    recorder->writer.plays = plays;
    recorder->shape = (Shape){shape.width, shape.height, 4};
    recorder->shown = (Rgba *)(recorder + 1);
    recorder->drawn_for = recorder->shown + pixels;
    recorder->changed = recorder->drawn_for + pixels;
    recorder->trends = (Trend *)(recorder->changed + pixels);
    recorder->frame.indices = image_at(recorder->trends + pixels, (Shape){shape.width, shape.height, 1});
    return recorder;
}

static Region region_union(Region a, Region b)
{
    if (!a.width || !b.width)
        return a.width ? a : b;
    int x = min_i32(a.x, b.x), y = min_i32(a.y, b.y);
    return (Region){x, y, max_i32(a.x + a.width, b.x + b.width) - x,
                    max_i32(a.y + a.height, b.y + b.height) - y};
}

static Region whole_canvas(const Recorder *recorder)
{
    return (Region){0, 0, recorder->shape.width, recorder->shape.height};
}

static Image changed_in(const Recorder *recorder, Region region)
{
    size_t width = recorder->shape.width;
    return (Image){(uint8_t *)(recorder->changed + region.y * width + region.x),
                   width * sizeof(Rgba),
                   {region.width, region.height, 4}};
}

/* Whether the faint differences move each channel one way, as in a fade to black. Those of noise cancel out.
 */
static bool is_drifting(const Recorder *recorder, const Image *source)
{
    int64_t drift[3] = {0}, total_spread = 0;
    size_t moved = 0;
    for (int y = 0; y < source->shape.height; y++) {
        const Rgba *before = recorder->drawn_for + (size_t)y * source->shape.width;
        for (int x = 0; x < source->shape.width; x++) {
            Rgba pixel = palette_pixel(source, x, y, true);
            uint32_t spread = rgba_spread(pixel, before[x]);
            if (!spread || spread > STILL_SPREAD)
                continue;
            moved++;
            total_spread += spread;
            for (int c = 0; c < 3; c++)
                drift[c] += rgba_channel(pixel, c) - rgba_channel(before[x], c);
        }
    }
    return DRIFT_MIN_SHARE * moved >= shape_pixels(source->shape) &&
           8 * (llabs(drift[0]) + llabs(drift[1]) + llabs(drift[2])) >= 7 * total_spread;
}

/* Brings `trends` up to the source. Returns whether its faint steps go on as each pixel's last did, as in a
 * crossfade. Half or more of the steps of noise turn back. */
static bool follow_trends(Recorder *recorder, const Image *source)
{
    size_t steady = 0, turned = 0;
    Trend *trend = recorder->trends;
    for (int y = 0; y < source->shape.height; y++)
        for (int x = 0; x < source->shape.width; x++, trend++) {
            Rgba pixel = palette_pixel(source, x, y, true);
            uint32_t spread = rgba_spread(pixel, trend->pixel);
            for (int c = 0; c < 3 && spread && spread <= STILL_SPREAD; c++) {
                int heading = clamp_i32(rgba_channel(pixel, c) - rgba_channel(trend->pixel, c), -1, 1);
                steady += heading * trend->headings[c] > 0;
                turned += heading * trend->headings[c] < 0;
                trend->headings[c] = (int8_t)(heading ? heading : trend->headings[c]);
            }
            trend->pixel = pixel;
        }
    return steady >= 3 * turned + MIN_STEADY_STEPS;
}

/* Brings `changed` and `drawn_for` up to the source. */
static Change find_change(Recorder *recorder, const Image *source, int colours)
{
    Fit fit = fit_of(source->shape, colours, true);
    cpu_fit_survey(source, &fit, &recorder->fitting);
    Change change = {source, fit_is_exact(&fit, &recorder->fitting), recorder->fitting.transparent.count};
    bool is_steady = follow_trends(recorder, source);
    uint32_t still_spread = change.is_exact || is_steady || is_drifting(recorder, source) ? 0 : STILL_SPREAD;
    for (int y = 0; y < source->shape.height; y++) {
        for (int x = 0; x < source->shape.width; x++) {
            size_t at = (size_t)y * source->shape.width + x;
            Rgba pixel = palette_pixel(source, x, y, true);
            recorder->changed[at] = 0;
            if (rgba_spread(pixel, recorder->drawn_for[at]) <= still_spread)
                continue;
            recorder->changed[at] = recorder->drawn_for[at] = pixel;
            recorder->shown[at] = 0;
            Region *region = pixel ? &change.changed : &change.erased;
            *region = region_union(*region, (Region){x, y, 1, 1});
        }
    }
    return change;
}

/* The colours of the still pixels in `cleared`. Returns where those are. */
static Region find_kept(const Recorder *recorder, Region cleared, ColourSet *kept)
{
    Region region = {0};
    for (int y = cleared.y; y < cleared.y + cleared.height; y++) {
        const Rgba *row = recorder->shown + (size_t)y * recorder->shape.width;
        for (int x = cleared.x; x < cleared.x + cleared.width; x++) {
            if (!row[x])
                continue;
            colour_set_add(kept, row[x]);
            region = region_union(region, (Region){x, y, 1, 1});
        }
    }
    return region;
}

/* Counts the region's still pixels as changed. */
static void draw_anew(Recorder *recorder, Region region)
{
    for (int y = region.y; y < region.y + region.height; y++)
        for (size_t at = (size_t)y * recorder->shape.width + region.x, end = at + region.width; at < end;
             at++)
            recorder->changed[at] = recorder->drawn_for[at];
}

/* The transparent index, which leaves a pixel as it is, counts as a colour if the source has it, or may have
 * it in a later frame that must keep these colours. That is not worth an exact palette, or one of two
 * colours. */
static Fit survey_changed(Recorder *recorder, const Change *change, int colours)
{
    Image changed = changed_in(recorder, recorder->frame.region);
    bool counts_transparent = change->has_transparency ||
                              (shape_has_alpha(change->source->shape) && !change->is_exact && colours > 2);
    Fit fit = fit_of(changed.shape, min_i32(colours + !counts_transparent, COLORMAP_MAX), false);
    cpu_fit_survey(&changed, &fit, &recorder->fitting);
    census_add(&recorder->fitting, 0);
    return fit;
}

static bool fit_around(Recorder *recorder, const Change *change, int colours, const ColourSet *kept)
{
    Fit fit = survey_changed(recorder, change, colours);
    Colormap *map = &recorder->frame.map;
    return (int)kept->count <= fit_room(&fit, &recorder->fitting) &&
           cpu_fit_colormap(&fit, &recorder->fitting, kept, map) <=
               KEEPING_FACTOR * recorder->usual_error + KEEPING_MARGIN &&
           (map->is_exact || !change->is_exact);
}

static void fit_afresh(Recorder *recorder, const Change *change, int colours)
{
    Fit fit = survey_changed(recorder, change, colours);
    if (change->is_exact && !fit_is_exact(&fit, &recorder->fitting)) {
        /* 256 opaque colours leave no index to be transparent, so every pixel is drawn. */
        draw_anew(recorder, recorder->frame.region = whole_canvas(recorder));
        fit = fit_of(change->source->shape, colours, true);
        cpu_fit_survey(change->source, &fit, &recorder->fitting);
    } else if (change->has_transparency && !fit_is_exact(&fit, &recorder->fitting)) {
        fit.max_colours -= fit.max_colours / 8; /* room for the next frames, which may have to keep these */
    }
    recorder->usual_error = cpu_fit_colormap(&fit, &recorder->fitting, NULL, &recorder->frame.map);
}

/* Makes the frame that follows one which left `cleared` transparent. */
static void draw_frame(Recorder *recorder, const Change *change, Region cleared, const Settings *settings)
{
    GifFrame *frame = &recorder->frame;
    ColourSet kept = {{0}};
    Region redrawn = find_kept(recorder, cleared, &kept);
    frame->is_cleared = false;
    /* Not every reader shows the canvas around a first frame as transparent. */
    frame->region =
        recorder->writer.frame_count ? region_union(change->changed, redrawn) : whole_canvas(recorder);
    if (!frame->region.width)
        frame->region = (Region){0, 0, 1, 1};
    if (!kept.count || !fit_around(recorder, change, settings->colours, &kept)) {
        draw_anew(recorder, redrawn);
        fit_afresh(recorder, change, settings->colours);
    }
    Image changed = changed_in(recorder, whole_canvas(recorder));
    cpu_dither(&changed, &frame->indices, &settings->dither, &frame->map);
    for (int y = frame->region.y; y < frame->region.y + frame->region.height; y++) {
        uint8_t *indices = image_row(&frame->indices, y);
        for (int x = frame->region.x; x < frame->region.x + frame->region.width; x++) {
            size_t at = (size_t)y * recorder->shape.width + x;
            if (recorder->changed[at])
                recorder->shown[at] = frame->map.colours[indices[x]];
            else if (region_holds(redrawn, x, y))
                indices[x] = (uint8_t)colormap_find(&frame->map, recorder->shown[at]);
        }
    }
}

/* A GIF counts hundredths of a second, so each delay makes up for the rounding of those before it. */
static Status write_frame(Recorder *recorder, const Cancel *cancel, Error *err)
{
    int64_t due_cs = (recorder->end_ms + 5) / 10 - recorder->written_cs;
    recorder->frame.delay_cs = due_cs < MIN_DELAY_CS ? MIN_DELAY_CS : (int)due_cs;
    recorder->written_cs += recorder->frame.delay_cs;
    return gif_writer_add(&recorder->writer, &recorder->frame, cancel, err);
}

static Status add_frame(const NodeIo *io, const void *params, Error *err)
{
    const Settings *settings = params;
    FrameWriter *writer = settings->writer;
    bool is_first = !writer->state;
    if (is_first && !(writer->state = open_recorder(io->src.shape, writer->reader.plays)))
        return error_set(err, STATUS_INTERNAL, "out of memory while writing the GIF");
    writer->close = close_recorder;
    Recorder *recorder = writer->state;
    GifFrame *last = &recorder->frame;

    Change change = find_change(recorder, &io->src, settings->colours);
    if (is_first || change.changed.width || change.erased.width) { /* else the last frame stays for longer */
        last->is_cleared = change.erased.width;
        last->region = region_union(last->region, change.erased);
        if (!is_first && write_frame(recorder, io->cancel, err))
            return err->status;
        draw_frame(recorder, &change, last->is_cleared ? last->region : (Region){0}, settings);
    }
    recorder->end_ms += writer->reader.delay_ms;
    if (writer->index + 1 < writer->count)
        return STATUS_OK;
    if (write_frame(recorder, io->cancel, err))
        return err->status;
    writer->written = recorder->writer.frame_count;
    return gif_writer_deliver(&recorder->writer, io, err);
}

static const Kernel kernel_frame = {"giflib", STAGE_ENCODE, .after_slot = add_frame};

Status gif_plan_frame(const EncodeOptions *options, int colours, Dither dither, Cursor *cursor, Error *err)
{
    Shape shape = cursor->out;
    Settings settings = {options->writer, colours, dither};
    double work_ns = COMPARING_NS_PER_PIXEL * (double)shape_pixels(shape) + quantise_work_ns(shape) +
                     gif_frame_work_ns(shape);
    Node node = {&kernel_frame, NODE_PARAMS(settings),
                 .out_bytes = max_size(gif_frame_bound(shape), options->writer->room_bytes),
                 .cost = {work_ns, .library_bytes = recorder_bytes(shape)}};
    return encode_check_frame(options->writer, shape, "a GIF", err) ? err->status
                                                                    : plan_append(cursor, &node, err);
}
