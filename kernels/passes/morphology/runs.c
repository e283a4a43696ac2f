#include "kernels/passes/morphology/runs.h"

#include <string.h>

#include "kernels/cpu/vector.h"

ALWAYS_INLINE void cover_layout(const uint8_t *row, int width, int channels, uint8_t *restrict covered)
{
    for (int x = 0; x < width; x++)
        covered[x] = blob_covers(row + x * channels, channels);
}

VECTORISED static void cover_row(const uint8_t *row, Shape shape, uint8_t *covered)
{
    if (shape.channels == 1)
        cover_layout(row, shape.width, 1, covered);
    else if (shape.channels == 3)
        cover_layout(row, shape.width, 3, covered);
    else
        cover_layout(row, shape.width, shape.channels, covered);
}

/* The first x from `from` on that holds `wanted`, or `width`. */
static int seek(const uint8_t *covered, int from, int width, int wanted)
{
    if (from < width && covered[from] == wanted)
        return from;
    const uint8_t *found = memchr(covered + from, wanted, width - from);
    return found ? (int)(found - covered) : width;
}

/* Returns the new number of runs. */
static int append_runs(const uint8_t *covered, int width, int wanted, Run *runs, int count)
{
    for (int x = seek(covered, 0, width, wanted); x < width; count++) {
        int end = seek(covered, x + 1, width, !wanted);
        runs[count] = (Run){(uint16_t)x, (uint16_t)(end - 1), count, end - x};
        x = seek(covered, min_i32(end + 1, width), width, wanted);
    }
    return count;
}

static int find_root(Run *runs, int run)
{
    while (runs[run].parent != run)
        run = runs[run].parent = runs[runs[run].parent].parent;
    return run;
}

/* The row above is the runs from `above` to `start`; this one goes from there to `end`. A `reach` of 1
 * joins runs that meet at a corner. */
static void join_rows(Run *runs, int above, int start, int end, int reach)
{
    for (int run = start; above < start && run < end;) {
        if (runs[above].first <= runs[run].last + reach && runs[run].first <= runs[above].last + reach) {
            int a = find_root(runs, above), b = find_root(runs, run);
            runs[max_i32(a, b)].parent = min_i32(a, b);
        }
        if (runs[above].last < runs[run].last)
            above++;
        else
            run++;
    }
}

Runs runs_find(const Image *image, RunsOf of, uint8_t *memory)
{
    _Static_assert(sizeof(Run) == 12, "as runs_host_bytes() counts it");
    Run *runs = (Run *)memory;
    int *starts = (int *)(runs + blob_runs_most(image->shape)), is_foreground = of == RUNS_FOREGROUND;
    uint8_t *covered = (uint8_t *)(starts + image->shape.height + 1);
    starts[0] = 0;
    for (int y = 0; y < image->shape.height; y++) {
        cover_row(image_row(image, y), image->shape, covered);
        starts[y + 1] = append_runs(covered, image->shape.width, is_foreground, runs, starts[y]);
        if (y)
            join_rows(runs, starts[y - 1], starts[y], starts[y + 1], is_foreground);
    }
    int count = starts[image->shape.height];
    for (int run = 0; run < count; run++)
        if (runs[run].parent != run) {
            runs[run].parent = runs[runs[run].parent].parent;
            runs[runs[run].parent].tally += runs[run].tally;
        }
    return (Runs){runs, starts};
}
