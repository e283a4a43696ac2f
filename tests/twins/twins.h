/* Runs a task on both back ends and ends the program unless their outputs are equal. */
#ifndef TESTS_TWINS_TWINS_H
#define TESTS_TWINS_TWINS_H

#include "kernels/backend.h"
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

/* Prints how many tasks were compared and returns main()'s status. */
int twins_finish(void);

/* `on_gpu` on real hardware and `emulated` on the emulator, which is a thousand times slower. The variable
 * TWINS_LIGHT=1 asks for the smaller figure on a GPU too, for compute-sanitizer. */
int twins_effort(int emulated, int on_gpu);

/* Pinned memory that lasts until twins_recycle(). The calls below take theirs from it. */
uint8_t *twins_memory(size_t size_bytes);
void twins_recycle(void);

/* The rows' padding is noise. */
Image twins_image(Random *random, Shape shape, Pattern pattern);

/* Runs the task on one back end, in a slot of just the size that it asks for; sets task->out. */
Status twins_run(const Backend *backend, Task *task, TaskResult *result);

/* For OUTPUT_PIXELS and OUTPUT_ANALYSIS. */
void twins_compare(Task *task, const char *label);

/* Parses, plans and compares `steps` as written in a path, with `part` (or NULL) as the one other form part
 * and `analysis` (or NULL) at the end. Returns the refusal, if the steps or the analysis are refused. */
Status twins_compare_steps(const Image *image, const char *steps, const Image *part,
                           const Analysis *analysis);

#endif
