/* Grey morphology, and filling holes. */
#include "kernels/passes/morphology/morphology.h"

#include <math.h>

#include "kernels/ops/op.h"
#include "kernels/passes/morphology/holes.h"

enum { MORPHOLOGY_SIZE, MORPHOLOGY_HEIGHT, MORPHOLOGY_SHAPE };
enum { ELEMENT_RECT, ELEMENT_ELLIPSE, ELEMENT_CROSS };
static const Param morphology_params[] = {
    [MORPHOLOGY_SIZE] = {.name = "size",
                         .type = PARAM_ODD,
                         .min = 1,
                         .max = MORPHOLOGY_MAX_SIZE,
                         .required = true,
                         .example = "5",
                         .help = "The element's width in pixels."},
    [MORPHOLOGY_HEIGHT] = {.name = "height",
                           .type = PARAM_ODD,
                           .min = 1,
                           .max = MORPHOLOGY_MAX_SIZE,
                           .example = "1",
                           .help = "Its height, if not the same. A rect of height 1 is a line."},
    [MORPHOLOGY_SHAPE] = {.name = "shape",
                          .type = PARAM_CHOICE,
                          .choices = (const char *const[]){"rect", "ellipse", "cross", NULL},
                          .preset = "rect",
                          .help = "As OpenCV's getStructuringElement draws it."},
    {0},
};

/* An ellipse of height 1 is one pixel, as in OpenCV. */
static int element_reach(int shape, int across, int down, int away)
{
    if (shape == ELEMENT_ELLIPSE)
        return down ? (int)lrint(across * sqrt((down * down - away * away) * (1.0 / (down * down)))) : 0;
    return shape == ELEMENT_RECT || !away ? across : 0;
}

static Status append_morphology(const Value *args, bool dilates_first, MorphologyMode mode, Cursor *cursor,
                                Error *err)
{
    int width = (int)args[MORPHOLOGY_SIZE].number;
    int height = args[MORPHOLOGY_HEIGHT].given ? (int)args[MORPHOLOGY_HEIGHT].number : width;
    Morphology morphology = {height, dilates_first, mode};
    for (int away = 0; away <= height / 2; away++)
        morphology.reach[away] =
            (uint8_t)element_reach(args[MORPHOLOGY_SHAPE].choice, width / 2, height / 2, away);
    return morphology_append(cursor, &morphology, err);
}

static Status erode_plan(const Value *args, Cursor *cursor, Error *err)
{
    return append_morphology(args, false, MORPHOLOGY_ONCE, cursor, err);
}

static Status dilate_plan(const Value *args, Cursor *cursor, Error *err)
{
    return append_morphology(args, true, MORPHOLOGY_ONCE, cursor, err);
}

static Status open_plan(const Value *args, Cursor *cursor, Error *err)
{
    return append_morphology(args, false, MORPHOLOGY_AND_BACK, cursor, err);
}

static Status close_plan(const Value *args, Cursor *cursor, Error *err)
{
    return append_morphology(args, true, MORPHOLOGY_AND_BACK, cursor, err);
}

static Status tophat_plan(const Value *args, Cursor *cursor, Error *err)
{
    return append_morphology(args, false, MORPHOLOGY_RESIDUE, cursor, err);
}

static Status blackhat_plan(const Value *args, Cursor *cursor, Error *err)
{
    return append_morphology(args, true, MORPHOLOGY_RESIDUE, cursor, err);
}

static Status fillholes_plan(const Value *args, Cursor *cursor, Error *err)
{
    (void)args;
    return holes_append(cursor, err);
}

const Op ops_morphology[] = {
    {"erode", "Minimum under the element, on every channel: shrinks white.", morphology_params, erode_plan,
     .depths = DEPTHS_ALL},
    {"dilate", "Maximum under the element, on every channel: grows white.", morphology_params, dilate_plan,
     .depths = DEPTHS_ALL},
    {"open", "Erode, then dilate: removes bright specks.", morphology_params, open_plan,
     .depths = DEPTHS_8_AND_16},
    {"close", "Dilate, then erode: fills dark gaps.", morphology_params, close_plan,
     .depths = DEPTHS_8_AND_16},
    {"tophat", "The image less its opening: small bright detail. Keeps alpha.", morphology_params,
     tophat_plan, .depths = DEPTHS_8_AND_16},
    {"blackhat", "The closing less the image: small dark detail. Keeps alpha.", morphology_params,
     blackhat_plan, .depths = DEPTHS_8_AND_16},
    {"fillholes", "A mask of the pixels that are not black, and of all that they enclose.", NULL,
     fillholes_plan},
    {0},
};
