/* Runs a program on both back ends and ends the program unless their outputs are equal. */
#ifndef TESTS_TWINS_TWINS_H
#define TESTS_TWINS_TWINS_H

#include "kernels/codecs/source.h"
#include "kernels/ops/analysis.h"
#include "kernels/program/backend.h"
#include "tests/unit/check.h"

typedef enum {
    PATTERN_NOISE,
    PATTERN_SMOOTH, /* gradients with a little noise, like a photograph */
    PATTERN_BLOCKS, /* flat rectangles, like a screenshot */
    PATTERN_MASK,   /* shapes and specks of 0 and 255 */
    PATTERN_COUNT,
} Pattern;

/* Opens both back ends and returns the seeded generator. */
Random twins_start(void);

/* Prints how many programs were compared and returns main()'s status. */
int twins_finish(void);

/* `on_gpu` on real hardware and `emulated` on the emulator, which is a thousand times slower. The variable
 * TWINS_LIGHT=1 asks for the smaller figure on a GPU too, for compute-sanitizer. */
int twins_effort(int emulated, int on_gpu);

/* Pinned memory that lasts until twins_recycle(). The calls below take theirs from it. */
uint8_t *twins_memory(size_t size_bytes);
void twins_recycle(void);

Bytes twins_read_file(const char *path);

/* The rows' padding is noise. */
Image twins_image(Random *random, Shape shape, Pattern pattern);

/* Starts a program for that back end, dropping the one before. The plan's image is the raster, unpacked;
 * without one the caller supplies it. */
Cursor twins_plan(const Backend *backend, const Raster *raster);

/* Runs the cursor's program in a slot of just the size that it asks for. Returns true if a node
 * declined its input. `out` gets the last buffer: an encoder's file, or else all of it. */
bool twins_run(Cursor *cursor, Bytes *out);

/* Compares what both back ends make of the raster when `build` has added to the plan; that may be NULL.
 * Returns its refusal, if any. */
Status twins_compare(const Raster *raster, Status (*build)(Cursor *cursor, const void *context, Error *err),
                     const void *context, const char *label);

/* The host's decoder must take the probed picture and, once that is turned, give these pixels. */
void twins_check_decoded(Picture *picture, Orientation orientation, Image decoded);

/* Parses, plans and compares `steps` as written in a path, with `part` (or NULL) as the one other form part
 * and `analysis` (or NULL) at the end. Returns the refusal, if the steps or the analysis are refused. */
Status twins_compare_steps(const Image *image, const char *steps, const Image *part,
                           const Analysis *analysis);

#endif
