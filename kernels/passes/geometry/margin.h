/* Finds the box inside an image's margin, and reports it. The parameter is an int, the tolerance in levels.
 */
#ifndef KERNELS_PASSES_GEOMETRY_MARGIN_H
#define KERNELS_PASSES_GEOMETRY_MARGIN_H

#include "kernels/core/sample.h"
#include "kernels/program/builder.h"

/* How far the content reaches from each edge towards the opposite one. Zeros mean that there is none, and
 * two are joined by taking the greater of each. */
enum { FROM_RIGHT, FROM_BOTTOM, FROM_LEFT, FROM_TOP, EDGE_COUNT };

typedef struct {
    Pixel colour;
    int tolerance; /* negative if only transparent pixels are margin */
} Margin;

/* An image with a transparent corner is a cut-out, whose subject may well reach another corner. */
PIXEL_FN Margin margin_of(const Image *image, int tolerance)
{
    for (int corner = 0; corner < 4; corner++) {
        int x = corner % 2 * (image->shape.width - 1), y = corner / 2 * (image->shape.height - 1);
        tolerance = pixel_load(image, x, y).channel[RGBA_ALPHA] ? tolerance : -1;
    }
    Margin margin = {pixel_load(image, 0, 0), tolerance};
    return margin;
}

PIXEL_FN bool margin_holds(Margin margin, Pixel pixel)
{
    bool is_alike = true;
    for (int c = 0; c < 4; c++)
        is_alike &= pixel.channel[c] - margin.colour.channel[c] <= margin.tolerance &&
                    margin.colour.channel[c] - pixel.channel[c] <= margin.tolerance;
    return is_alike || !pixel.channel[RGBA_ALPHA];
}

PIXEL_FN void margin_add_content(int *reach, Shape shape, int x, int y)
{
    reach[FROM_RIGHT] = max_i32(reach[FROM_RIGHT], shape.width - x);
    reach[FROM_BOTTOM] = max_i32(reach[FROM_BOTTOM], shape.height - y);
    reach[FROM_LEFT] = max_i32(reach[FROM_LEFT], x + 1);
    reach[FROM_TOP] = max_i32(reach[FROM_TOP], y + 1);
}

/* An image that is all margin is kept whole. */
PIXEL_FN void margin_report(const int *reach, Shape shape, Report *report)
{
    int sides[2] = {shape.width, shape.height};
    for (int axis = 0; axis < 2; axis++) {
        int start = reach[FROM_LEFT] ? sides[axis] - reach[FROM_RIGHT + axis] : 0;
        report->found[axis] = start;
        report->found[2 + axis] = reach[FROM_LEFT] ? reach[FROM_LEFT + axis] - start : sides[axis];
    }
    report->has_fact = true;
}

DECLARE_KERNEL(margin);

/* For a step's survey: it finds plan_fact(). */
EXTERN_C Status margin_append(Cursor *cursor, int tolerance, Error *err);

#endif
