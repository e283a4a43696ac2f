/* The step that draws words. */
#include <math.h>
#include <string.h>

#include "kernels/core/warning.h"
#include "kernels/ops/compose.h"
#include "kernels/ops/layout.h"
#include "kernels/passes/text/lettering.h"

enum { TEXT_WORDS, TEXT_SIZE, TEXT_COLOR, TEXT_AT, TEXT_MARGIN, TEXT_WIDTH, TEXT_ALIGN, TEXT_FONT };
static const Param text_params[] = {
    [TEXT_WORDS] = {.name = "words",
                    .type = PARAM_TEXT,
                    .max = LETTERING_MAX_CHARACTERS,
                    .required = true,
                    .example = "(Hello)",
                    .help = "Plain text, never markup. In parentheses it may hold a slash, a comma or =. "
                            "words64 takes it in base64url."},
    [TEXT_SIZE] = {.name = "size",
                   .type = PARAM_REAL,
                   .min = 1,
                   .max = 4096,
                   .preset = "32",
                   .help = "Pixels to the em."},
    [TEXT_COLOR] = {.name = "color",
                    .type = PARAM_COLOR,
                    .preset = "000",
                    .help = "The letters' colour, which may have alpha."},
    [TEXT_AT] = {.name = "at",
                 .type = PARAM_CHOICE,
                 .choices = anchor_names,
                 .preset = "center",
                 .help = "Where the lines go."},
    [TEXT_MARGIN] = {.name = "margin",
                     .type = PARAM_INT,
                     .min = 0,
                     .max = IMAGE_MAX_SIDE,
                     .preset = "0",
                     .help = "Pixels to keep clear at each edge, as far as the image allows."},
    [TEXT_WIDTH] = {.name = "width",
                    .type = PARAM_INT,
                    .min = 1,
                    .max = IMAGE_MAX_SIDE,
                    .example = "200",
                    .help = "Where lines wrap; by default the image's width, less the margins."},
    /* In the order of an anchor's columns. */
    [TEXT_ALIGN] = {.name = "align",
                    .type = PARAM_CHOICE,
                    .choices = (const char *const[]){"left", "center", "right", NULL},
                    .example = "left",
                    .help =
                        "How lines lie within width, or else within the longest. By default it follows at."},
    [TEXT_FONT] = {.name = "font",
                   .type = PARAM_TEXT,
                   .max = 80,
                   .preset = "sans-serif",
                   .help = "A family that is installed, and perhaps a style, as in DejaVu Serif Bold. Others "
                           "fill its gaps."},
    {0},
};

static Status text_check(const Value *args, Error *err)
{
    return lettering_check_font(args[TEXT_FONT].text, err);
}

static Status text_plan(const Value *args, Cursor *cursor, Error *err)
{
    Shape image = cursor->out;
    Region room = region_within_margin(image, (int)args[TEXT_MARGIN].number);
    int anchor = args[TEXT_AT].choice;
    const uint8_t *colour = args[TEXT_COLOR].color;
    Lettering lettering = {
        .words = args[TEXT_WORDS].text,
        .font = args[TEXT_FONT].text,
        .size = args[TEXT_SIZE].number,
        .width = args[TEXT_WIDTH].given ? (int)args[TEXT_WIDTH].number : room.width,
        .fills_width = args[TEXT_WIDTH].given,
        .align = args[TEXT_ALIGN].given ? args[TEXT_ALIGN].choice : anchor % 3,
        .colour = {colour[0], colour[1], colour[2]},
    };
    LetteringExtent extent = lettering_measure(&lettering);
    cursor->warnings |= extent.lacks_glyphs ? WARNING_GLYPHS_MISSING : 0;
    int left = room.x + (int)anchor_left(anchor, room.width - extent.width);
    int top = room.y + (int)anchor_top(anchor, room.height - extent.height);
    Region ink = extent.ink;
    Region shown = region_clipped((Region){left + ink.x, top + ink.y, ink.width, ink.height}, image);
    if (!shown.width)
        return STATUS_OK;
    lettering.left = left - shown.x;
    lettering.top = top - shown.y;

    bool is_grey = !extent.has_colour && colour[0] == colour[1] && colour[1] == colour[2];
    Node node = {&kernel_lettering, NODE_PARAMS(lettering),
                 .out = {shown.width, shown.height, is_grey ? 2 : 4}};
    node.cost.library_bytes =
        (size_t)4 * min_i32(shown.width, LETTERING_TILE_SIDE) * min_i32(shown.height, LETTERING_TILE_SIDE);
    node.cost.work_ns =
        5.0 * shape_pixels(node.out) + (extent.has_colour ? 3e5 : 2e4) * strlen(lettering.words);
    Cursor mark = {cursor->program};
    if (plan_append(&mark, &node, err))
        return err->status;
    return overlay_append(&mark, shown, colour[RGBA_ALPHA] / 255.0, cursor, err);
}

const Op ops_text[] = {
    {"text",
     "Draw words, shaped and wrapped, in any script that the server's fonts have. They are clipped to the "
     "image.",
     text_params, text_plan, text_check},
    {0},
};
