#include "tests/twins/twins.h"

#include <string.h>

#include "api/request.h"

enum { POOL_BYTES = 1600 << 20, GUARD_BYTES = 64, GUARD = 0x6B };

typedef struct {
    Slot *slot;
    size_t size_bytes;
} HeldSlot;

static uint8_t *pool;
static size_t pool_used;
static HeldSlot held[2];
static bool is_light;
static int compared;

Random twins_start(void)
{
    Error err;
    DeviceInfo device;
    int count;
    CHECK(!backend_cuda.count_devices(&count, &err) && !backend_cuda.open_device(0, &device, &err), "%s",
          err.detail);
    pool = backend_cuda.host_alloc(POOL_BYTES);
    CHECK(pool, "no pinned memory");
    is_light = strcmp(device.name, "emulator") == 0 || setting("TWINS_LIGHT", 0);
    printf("device: %s\n", device.name);
    return random_start();
}

int twins_finish(void)
{
    backend_cpu.slot_destroy(held[0].slot);
    backend_cuda.slot_destroy(held[1].slot);
    backend_cuda.host_free(pool, POOL_BYTES);
    printf("%d tasks ran on the device\n", compared);
    return compared ? 0 : 1;
}

int twins_effort(int emulated, int on_gpu)
{
    return is_light ? emulated : on_gpu;
}

uint8_t *twins_memory(size_t size_bytes)
{
    uint8_t *memory = pool + pool_used;
    pool_used += align_up(size_bytes, 256);
    CHECK(pool_used <= POOL_BYTES, "call twins_recycle() between cases");
    return memory;
}

void twins_recycle(void)
{
    pool_used = 0;
}

static void draw_rectangles(Random *random, const Image *image, bool is_mask)
{
    Shape shape = image->shape;
    for (int n = 0; n < 40; n++) {
        int left = n ? random_between(random, 0, shape.width - 1) : 0;
        int top = n ? random_between(random, 0, shape.height - 1) : 0;
        int width = n ? random_between(random, 1, (shape.width - left + 1) / 2) : shape.width;
        int height = n ? random_between(random, 1, (shape.height - top + 1) / 2) : shape.height;
        uint32_t colour = is_mask ? -(uint32_t)(n & 1) : random_next(random);
        for (int y = top; y < top + height; y++)
            for (int i = left * shape.channels; i < (left + width) * shape.channels; i++)
                image_row(image, y)[i] = (uint8_t)(colour >> 8 * (i % shape.channels % 4));
    }
    for (size_t n = is_mask ? shape_pixels(shape) / 30 : 0; n > 0; n--) {
        uint8_t *row = image_row(image, random_between(random, 0, shape.height - 1));
        uint8_t *pixel = row + random_between(random, 0, shape.width - 1) * shape.channels;
        memset(pixel, 255 - *pixel, shape.channels);
    }
}

static void draw_gradients(const Image *image)
{
    Shape shape = image->shape;
    for (int y = 0; y < shape.height; y++) {
        for (int i = 0; i < shape_row_bytes(shape); i++) {
            int x = i / shape.channels, c = i % shape.channels;
            int ramp = abs((x * (c + 2) + y * (5 - c % 4) + 90 * c) % 560 - 280) - 16;
            uint8_t *sample = &image_row(image, y)[i];
            *sample = (uint8_t)clamp_i32(ramp + *sample % 8, 0, 255);
        }
    }
}

Image twins_image(Random *random, Shape shape, Pattern pattern)
{
    Image image = image_at(twins_memory(shape_bytes(shape)), shape);
    for (size_t i = 0; i < shape_bytes(shape); i++)
        image.pixels[i] = (uint8_t)(random_next(random) >> 24);
    if (pattern == PATTERN_SMOOTH)
        draw_gradients(&image);
    else if (pattern != PATTERN_NOISE)
        draw_rectangles(random, &image, pattern == PATTERN_MASK);
    return image;
}

/* A slot that ends with the task's memory lets compute-sanitizer see an overrun. Heavy runs keep a larger
 * one instead, which is faster and leaves it dirty. */
static Slot *slot_for(const Backend *backend, size_t size_bytes)
{
    HeldSlot *own = &held[backend == &backend_cuda];
    if (size_bytes > own->size_bytes || (is_light && size_bytes + 4096 < own->size_bytes)) {
        Error err;
        backend->slot_destroy(own->slot);
        CHECK(!backend->slot_create(0, size_bytes, &own->slot, &err), "%s", err.detail);
        own->size_bytes = size_bytes;
    }
    return own->slot;
}

Status twins_run(const Backend *backend, Task *task, TaskResult *result)
{
    size_t capacity = task_output_bytes(task);
    task->out = memset(twins_memory(capacity + GUARD_BYTES), GUARD, capacity + GUARD_BYTES);
    Error err;
    Status status = backend->run(slot_for(backend, backend->slot_bytes(task)), task, result, &err);
    CHECK(!status || status == STATUS_IRREGULAR_DATA, "%s", err.detail);
    for (int i = 0; i < GUARD_BYTES; i++)
        CHECK(task->out[capacity + i] == GUARD, "%s wrote past its output", backend->name);
    compared += backend == &backend_cuda;
    return status;
}

void twins_compare(Task *task, const char *label)
{
    TaskResult result;
    twins_run(&backend_cpu, task, &result);
    const uint8_t *cpu = task->out;
    twins_run(&backend_cuda, task, &result);

    Shape in = task->plan->in, out = task->plan->out;
    bool is_image = task->output == OUTPUT_PIXELS;
    size_t row_bytes = is_image ? (size_t)shape_row_bytes(out) : result.out_bytes;
    for (int y = 0; y < (is_image ? out.height : 1); y++) {
        for (size_t i = 0, at = y * shape_stride(out); i < row_bytes; i++, at++)
            CHECK(cpu[at] == task->out[at], "%s on %dx%dx%d: row %d, byte %zu is %d on the CPU, %d on CUDA",
                  label, in.width, in.height, in.channels, y, i, cpu[at], task->out[at]);
    }
}

Status twins_compare_steps(const Image *image, const char *steps, const Image *part, const Analysis *analysis)
{
    static Request request;
    static Plan plan;
    Error err;
    request_init(&request, NULL);
    plan_init(&plan, image->shape, 64 << 20);
    Task task = {.source = raster_of_image(*image, ORIENT_UPRIGHT), .plan = &plan, .output = OUTPUT_PIXELS};
    if (part) {
        task.parts[0] = raster_of_image(*part, ORIENT_UPRIGHT);
        plan.parts[plan.part_count++] = part->shape;
    }
    Status status = request_parse_path(&request, (Bytes){(const uint8_t *)steps, strlen(steps)}, &err);
    if (!status)
        status = steps_plan(request.steps, request.step_count, &plan, &err);
    if (!status && analysis) {
        task.output = OUTPUT_ANALYSIS;
        task.analysis = *analysis;
        status = analysis_check(analysis, plan.out, &err);
    }
    size_t mark = pool_used;
    if (!status)
        twins_compare(&task, steps);
    pool_used = mark;
    plan_release(&plan);
    request_release(&request);
    return status;
}
