#include "kernels/passes/text/lettering.h"

#include <fontconfig/fontconfig.h>
#include <math.h>
#include <pango/pangocairo.h>
#include <string.h>

enum {
    /* Words are laid out at one size and then scaled, so the libraries cache nothing for each size that
     * callers try. Pango's coordinates end at 2^21 pixels, which holds the most characters at ten ems each.
     */
    LAYOUT_EM = 96,
    LAYOUT_MAX_WIDTH = 1 << 20,
    GLYPH_CELL = 3 * LAYOUT_EM, /* holds a colour glyph whose origin lies at (1, 2) ems */
};

/* A font map caches its fonts, and may be used by one thread at a time. There are as many as have ever been
 * in use at once. */
static GQueue idle_contexts = G_QUEUE_INIT;
G_LOCK_DEFINE_STATIC(idle_contexts);

/* Fontconfig stores its pointers as offsets, so LeakSanitizer would take its configuration for lost. */
const char *__lsan_default_suppressions(void) // NOLINT(bugprone-reserved-identifier)
{
    return "leak:libfontconfig";
}

static PangoContext *create_context(void)
{
    PangoFontMap *fonts = pango_cairo_font_map_new();
    PangoContext *context = pango_font_map_create_context(fonts);
    g_object_unref(fonts);
    cairo_font_options_t *options = cairo_font_options_create();
    cairo_font_options_set_hint_style(options, CAIRO_HINT_STYLE_NONE);
    cairo_font_options_set_hint_metrics(options, CAIRO_HINT_METRICS_OFF);
    pango_cairo_context_set_font_options(context, options);
    cairo_font_options_destroy(options);
    pango_context_set_round_glyph_positions(context, FALSE);
    return context;
}

static bool is_installed(const char *family)
{
    static const char *const generic[] = {"sans-serif", "sans", "serif", "monospace", NULL};
    bool is_generic = false;
    for (int i = 0; generic[i]; i++)
        is_generic |= !strcasecmp(family, generic[i]);
    FcPattern *wanted = FcPatternCreate();
    FcObjectSet *members = FcObjectSetBuild(FC_FAMILY, NULL);
    if (wanted && !is_generic)
        FcPatternAddString(wanted, FC_FAMILY, (const FcChar8 *)family);
    FcFontSet *found = wanted && members ? FcFontList(NULL, wanted, members) : NULL;
    bool is_found = found && found->nfont;
    if (found)
        FcFontSetDestroy(found);
    if (members)
        FcObjectSetDestroy(members);
    FcPatternDestroy(wanted);
    return is_found;
}

/* NULL if there is no such family. The whole name is tried first, since a family may end in "Black". */
static PangoFontDescription *describe_font(const char *name)
{
    bool is_family = is_installed(name);
    PangoFontDescription *font = pango_font_description_from_string(is_family ? "" : name);
    if (is_family)
        pango_font_description_set_family(font, name);
    const char *family = pango_font_description_get_family(font);
    PangoFontMask unwanted = PANGO_FONT_MASK_SIZE | PANGO_FONT_MASK_VARIATIONS | PANGO_FONT_MASK_GRAVITY;
    if (!is_family &&
        (!family || pango_font_description_get_set_fields(font) & unwanted || !is_installed(family))) {
        pango_font_description_free(font);
        return NULL;
    }
    pango_font_description_set_absolute_size(font, LAYOUT_EM * PANGO_SCALE);
    return font;
}

Status lettering_check_font(const char *font, Error *err)
{
    PangoFontDescription *found = describe_font(font);
    if (found) {
        pango_font_description_free(found);
        return STATUS_OK;
    }
    if (!is_installed("sans-serif"))
        return error_set(err, STATUS_BAD_PIPELINE,
                         "the server has no font; install one, such as fonts-dejavu-core");
    return error_set(
        err, STATUS_BAD_PIPELINE,
        "the font \"%.80s\" is not installed; name a family that fc-list shows on the server, or "
        "sans-serif, serif or monospace",
        font);
}

/* Chinese, Japanese and Korean share characters, but not their shapes or their fonts. Pango works out the
 * language of other scripts by itself. */
static PangoLanguage *guess_language(const char *words)
{
    const char *language = "en";
    for (; *words; words = g_utf8_next_char(words)) {
        GUnicodeScript script = g_unichar_get_script(g_utf8_get_char(words));
        if (script == G_UNICODE_SCRIPT_HIRAGANA || script == G_UNICODE_SCRIPT_KATAKANA)
            return pango_language_from_string("ja");
        if (script == G_UNICODE_SCRIPT_HANGUL)
            return pango_language_from_string("ko");
        if (script == G_UNICODE_SCRIPT_HAN)
            language = "zh-cn";
    }
    return pango_language_from_string(language);
}

/* Lengths are in Pango's units. */
typedef struct {
    const Lettering *lettering;
    PangoLayout *layout;
    double pixels_per_unit;
    double width, height;
} Block;

static Block block_create(const Lettering *lettering)
{
    G_LOCK(idle_contexts);
    PangoContext *context = g_queue_pop_head(&idle_contexts);
    G_UNLOCK(idle_contexts);
    context = context ? context : create_context();
    pango_context_set_language(context, guess_language(lettering->words));
    Block block = {lettering, pango_layout_new(context), lettering->size / (LAYOUT_EM * PANGO_SCALE)};
    PangoFontDescription *font = describe_font(lettering->font);
    pango_layout_set_font_description(block.layout, font);
    pango_font_description_free(font);
    block.width = lettering->width / block.pixels_per_unit;
    pango_layout_set_width(block.layout, (int)fmin(block.width, (double)LAYOUT_MAX_WIDTH * PANGO_SCALE));
    pango_layout_set_wrap(block.layout, PANGO_WRAP_WORD_CHAR);
    pango_layout_set_text(block.layout, lettering->words, -1);
    PangoRectangle all, line;
    pango_layout_get_extents(block.layout, NULL, &all);
    block.height = all.height;
    int longest = 0;
    for (GSList *lines = pango_layout_get_lines_readonly(block.layout); lines; lines = lines->next) {
        pango_layout_line_get_extents(lines->data, NULL, &line);
        longest = max_i32(longest, line.width);
    }
    if (!lettering->fills_width)
        block.width = longest;
    return block;
}

static void block_destroy(Block *block)
{
    PangoContext *context = pango_layout_get_context(block->layout);
    g_object_unref(block->layout);
    G_LOCK(idle_contexts);
    g_queue_push_head(&idle_contexts, context);
    G_UNLOCK(idle_contexts);
}

/* Glyphs of one font and direction on one line. Lengths are in pixels from the block's corner. */
typedef struct {
    const PangoGlyphItem *item; /* NULL at the end of a line */
    double x, baseline;
    double ink_left, ink_top, ink_right, ink_bottom;
} Run;

/* Lines are aligned here, since Pango would mirror the alignment of right-to-left paragraphs. */
static Run run_at(const Block *block, PangoLayoutIter *at)
{
    PangoRectangle line, ink, box;
    pango_layout_iter_get_line_extents(at, NULL, &line);
    pango_layout_iter_get_run_extents(at, &ink, &box);
    double shift = (block->width - line.width) * block->lettering->align / 2 - line.x,
           scale = block->pixels_per_unit;
    return (Run){ink.width > 0 && ink.height > 0 ? pango_layout_iter_get_run_readonly(at) : NULL,
                 scale * (shift + box.x),
                 scale * pango_layout_iter_get_baseline(at),
                 scale * (shift + ink.x),
                 scale * ink.y,
                 scale * (shift + ink.x + ink.width),
                 scale * ((double)ink.y + ink.height)};
}

static bool has_colour(const PangoGlyphString *glyphs)
{
    for (int i = 0; i < glyphs->num_glyphs; i++)
        if (glyphs->glyphs[i].attr.is_color)
            return true;
    return false;
}

LetteringExtent lettering_measure(const Lettering *lettering)
{
    Block block = block_create(lettering);
    LetteringExtent extent = {(int)lround(block.width * block.pixels_per_unit),
                              (int)lround(block.height * block.pixels_per_unit),
                              .lacks_glyphs = pango_layout_get_unknown_glyphs_count(block.layout) > 0};
    double left = INFINITY, top = INFINITY, right = -INFINITY, bottom = -INFINITY;
    PangoLayoutIter *at = pango_layout_get_iter(block.layout);
    do {
        Run run = run_at(&block, at);
        if (!run.item)
            continue;
        left = fmin(left, floor(run.ink_left) - 1), right = fmax(right, ceil(run.ink_right) + 1);
        top = fmin(top, floor(run.ink_top) - 1), bottom = fmax(bottom, ceil(run.ink_bottom) + 1);
        extent.has_colour |= has_colour(run.item->glyphs);
    } while (pango_layout_iter_next_run(at));
    if (left < right)
        extent.ink = (Region){(int)left, (int)top, (int)(right - left), (int)(bottom - top)};
    pango_layout_iter_free(at);
    block_destroy(&block);
    return extent;
}

static void set_colour(cairo_t *pen, const uint8_t colour[3])
{
    cairo_set_source_rgb(pen, colour[0] / 255.0, colour[1] / 255.0, colour[2] / 255.0);
}

/* Such glyphs have no outline. Each is drawn at the layout's size, which is the only one that Cairo then
 * caches. */
static void paint_colour_glyphs(cairo_t *pen, const PangoGlyphItem *item, const uint8_t colour[3])
{
    for (int i = 0; i < item->glyphs->num_glyphs; i++) {
        PangoGlyphString one = {1, &item->glyphs->glyphs[i], &item->glyphs->log_clusters[i]};
        cairo_surface_t *cell = cairo_image_surface_create(CAIRO_FORMAT_ARGB32, GLYPH_CELL, GLYPH_CELL);
        cairo_t *cell_pen = cairo_create(cell);
        set_colour(cell_pen, colour);
        cairo_move_to(cell_pen, LAYOUT_EM, 2 * LAYOUT_EM);
        pango_cairo_show_glyph_string(cell_pen, item->item->analysis.font, &one);
        cairo_destroy(cell_pen);
        cairo_set_source_surface(pen, cell, -LAYOUT_EM, -2 * LAYOUT_EM);
        cairo_paint(pen);
        cairo_surface_destroy(cell);
        cairo_translate(pen, (double)one.glyphs->geometry.width / PANGO_SCALE, 0);
    }
}

/* The outlines are traced unscaled for the same reason, on a surface without edges, since Cairo leaves out
 * glyphs that lie far beyond one. */
static void fill_outlines(cairo_t *pen, const PangoGlyphItem *item, const uint8_t colour[3])
{
    cairo_surface_t *plane = cairo_recording_surface_create(CAIRO_CONTENT_ALPHA, NULL);
    cairo_t *tracer = cairo_create(plane);
    cairo_move_to(tracer, 0, 0);
    pango_cairo_glyph_string_path(tracer, item->item->analysis.font, item->glyphs);
    cairo_path_t *outlines = cairo_copy_path(tracer);
    cairo_destroy(tracer);
    cairo_surface_destroy(plane);
    cairo_append_path(pen, outlines);
    cairo_path_destroy(outlines);
    set_colour(pen, colour);
    cairo_fill(pen);
}

static Rgba unpremultiplied(uint32_t argb)
{
    int alpha = (int)(argb >> 24), rgb[3] = {0};
    for (int c = 0; alpha && c < 3; c++)
        rgb[c] = min_i32(((int)(argb >> (16 - 8 * c) & 255) * 255 + alpha / 2) / alpha, 255);
    return rgba_make(rgb[0], rgb[1], rgb[2], alpha);
}

static void store_tile(cairo_surface_t *surface, Region tile, const Image *image)
{
    cairo_surface_flush(surface);
    const uint8_t *row = cairo_image_surface_get_data(surface);
    int channels = image->shape.channels;
    for (int y = 0; y < tile.height; y++, row += cairo_image_surface_get_stride(surface))
        for (int x = 0; x < tile.width; x++)
            rgba_store(image_row(image, tile.y + y) + (tile.x + x) * channels, channels,
                       unpremultiplied(((const uint32_t *)row)[x]));
}

static Status draw_tile(const Block *block, Region tile, const NodeIo *io, Error *err)
{
    const Lettering *lettering = block->lettering;
    cairo_surface_t *surface = cairo_image_surface_create(CAIRO_FORMAT_ARGB32, tile.width, tile.height);
    cairo_t *pen = cairo_create(surface);
    double x = lettering->left - tile.x, y = lettering->top - tile.y;
    PangoLayoutIter *at = pango_layout_get_iter(block->layout);
    Status status;
    do {
        Run run = run_at(block, at);
        if (!run.item || y + run.ink_bottom < -1 || y + run.ink_top > tile.height + 1 ||
            x + run.ink_right < 0 || x + run.ink_left > tile.width)
            continue;
        cairo_identity_matrix(pen);
        cairo_translate(pen, x + run.x, round(y + run.baseline)); /* on a pixel's edge, so that it is sharp */
        cairo_scale(pen, lettering->size / LAYOUT_EM, lettering->size / LAYOUT_EM);
        (has_colour(run.item->glyphs) ? paint_colour_glyphs : fill_outlines)(pen, run.item,
                                                                             lettering->colour);
    } while (!(status = cancel_check(io->cancel, err)) && pango_layout_iter_next_run(at));
    if (!status && cairo_status(pen))
        status = error_set(err, STATUS_INTERNAL, "cannot draw the words: %s",
                           cairo_status_to_string(cairo_status(pen)));
    if (!status)
        store_tile(surface, tile, &io->dst);
    pango_layout_iter_free(at);
    cairo_destroy(pen);
    cairo_surface_destroy(surface);
    return status;
}

static Status draw(const NodeIo *io, const void *params, Error *err)
{
    int width = io->dst.shape.width, height = io->dst.shape.height, side = LETTERING_TILE_SIDE;
    Block block = block_create(params);
    Status status = STATUS_OK;
    for (int y = 0; y < height && !status; y += side)
        for (int x = 0; x < width && !status; x += side)
            status = draw_tile(&block, (Region){x, y, min_i32(side, width - x), min_i32(side, height - y)},
                               io, err);
    block_destroy(&block);
    return status;
}

const Kernel kernel_lettering = {"lettering", STAGE_FILTER, .before_slot = draw};
