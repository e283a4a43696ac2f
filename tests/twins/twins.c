#include "tests/twins/twins.h"

#include "kernels/core/arena.h"
#include "kernels/program/runner.h"
#include "tests/unit/plans.h"

#include <string.h>

#include "api/request_path.h"
#include "kernels/core/sample.h"
#include "kernels/passes/layout/unpack.h"

enum { POOL_BYTES = 1600 << 20, GUARD_BYTES = 64, GUARD = 0x6B };

typedef struct {
    uint8_t *memory;
    size_t size_bytes;
} HeldSlot;

static uint8_t *pool;
static size_t pool_used;
static HeldSlot held[2];
static bool is_light;
static int compared;
static SlotStream *stream;
static Task task;
static Fact facts[2][PLAN_MAX_STEPS]; /* of the CPU's steps, then of the device's */

Random twins_start(void)
{
    Error err;
    DeviceInfo device;
    int count;
    CHECK(!backend_cuda.count_devices(&count, &err) && !backend_cuda.open_device(0, &device, &err) &&
              !backend_cuda.stream_create(0, &stream, &err),
          "%s", err.detail);
    pool = backend_cuda.host_alloc(POOL_BYTES);
    CHECK(pool, "no pinned memory");
    is_light = strcmp(device.name, "emulator") == 0 || setting("TWINS_LIGHT", 0);
    printf("device: %s\n", device.name);
    return random_start();
}

int twins_finish(void)
{
    backend_cpu.drop(0, held[0].memory, held[0].size_bytes);
    backend_cuda.drop(0, held[1].memory, held[1].size_bytes);
    backend_cuda.stream_destroy(stream);
    task_unplan(&task);
    backend_cuda.host_free(pool, POOL_BYTES);
    printf("%d programs ran on the device\n", compared);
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

Bytes twins_read_file(const char *path)
{
    enum { CAPACITY = 32 << 20 };
    FILE *opened = fopen(path, "rb");
    CHECK(opened, "cannot open %s", path);
    uint8_t *bytes = twins_memory(CAPACITY);
    Bytes file = {bytes, fread(bytes, 1, CAPACITY, opened)};
    fclose(opened);
    return file;
}

void twins_check_decoded(Picture *picture, Orientation orientation, Image decoded)
{
    Error err;
    CHECK(!picture_decode(picture, twins_memory(picture->buffer_bytes), &err), "only the host refused: %s",
          err.detail);
    CHECK(!(picture->warnings & WARNING_REPAIRED), "only the host repaired the file");
    picture->raster.orientation = orientation;
    Shape shape = raster_upright_shape(&picture->raster);
    CHECK(memcmp(&shape, &decoded.shape, sizeof shape) == 0, "the shapes differ");
    for (int y = 0; y < shape.height; y++) {
        for (int x = 0; x < shape.width; x++) {
            for (int c = 0, pixel_bytes = shape.channels << shape.sample; c < pixel_bytes; c++) {
                int got = image_row(&decoded, y)[x * pixel_bytes + c];
                int wanted = picture->raster.data[raster_offset(&picture->raster, x, y, c)];
                CHECK(got == wanted, "%dx%dx%d: (%d, %d) is %d, not %d", shape.width, shape.height,
                      shape.channels, x, y, got, wanted);
            }
        }
    }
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

/* Flat areas stay flat; elsewhere the low byte is noise. */
static void deepen(const Image *image, const Image *shallow, bool is_flat)
{
    for (int y = 0; y < image->shape.height; y++) {
        for (int i = 0; i < shape_row_bytes(shallow->shape); i++) {
            int high = sample_load(shallow, i, y);
            int low = is_flat ? high : image_row(image, y)[i << image->shape.sample];
            if (image->shape.sample == SAMPLE_F32) /* of either sign, zeros too */
                image_row_float(image, y)[i] = (float)((high >> 2) - 20) * (float)(low - 99) / 7;
            else
                sample_store(image, i, y, high << 8 | low);
        }
    }
}

Image twins_image(Random *random, Shape shape, Pattern pattern)
{
    Image image = image_at(twins_memory(shape_bytes(shape)), shape);
    for (size_t i = 0; i < shape_bytes(shape); i++)
        image.pixels[i] = (uint8_t)(random_next(random) >> 24);
    Image drawn = image;
    if (shape.sample != SAMPLE_U8)
        drawn = image_at(memcpy(twins_memory(shape_bytes(shape)), image.pixels, shape_bytes(shape)),
                         (Shape){shape.width, shape.height, shape.channels});
    if (pattern == PATTERN_SMOOTH)
        draw_gradients(&drawn);
    else if (pattern != PATTERN_NOISE)
        draw_rectangles(random, &drawn, pattern == PATTERN_MASK);
    if (shape.sample == SAMPLE_F32 || (shape.sample == SAMPLE_U16 && pattern != PATTERN_NOISE))
        deepen(&image, &drawn, pattern > PATTERN_SMOOTH);
    return image;
}

/* A slot that ends with the program's memory lets compute-sanitizer see an overrun. Heavy runs keep a larger
 * one instead, which is faster and leaves it dirty. */
static uint8_t *slot_for(const Backend *backend, size_t size_bytes)
{
    HeldSlot *own = &held[backend == &backend_cuda];
    if (!own->memory || size_bytes > own->size_bytes || (is_light && size_bytes + 4096 < own->size_bytes)) {
        Error err;
        ASAN_UNPOISON_MEMORY_REGION(own->memory, own->size_bytes);
        backend->drop(0, own->memory, own->size_bytes);
        own->size_bytes = max_size(size_bytes, 1);
        CHECK(!backend->keep(0, (Bytes){NULL, own->size_bytes}, &own->memory, &err), "%s", err.detail);
    }
    return own->memory;
}

static Cursor add_input(const Raster *raster)
{
    Cursor cursor = {&task.program};
    Error err;
    Node unpack = {&kernel_unpack, NODE_PARAMS(*raster), .out = raster_upright_shape(raster)};
    Bytes rows = {raster->data, raster_bytes(raster)};
    bool is_image = raster_is_plain(raster) && (uintptr_t)rows.data % IMAGE_ROW_ALIGN == 0;
    CHECK(!plan_borrow(&cursor, rows, is_image ? raster->shape : (Shape){0}, &err) &&
              (is_image || !plan_append(&cursor, &unpack, &err)),
          "%s", err.detail);
    return cursor;
}

static const Limits limits = {64 << 20, 90e9};

Cursor twins_plan(const Backend *backend, const Raster *raster)
{
    Error err;
    task_unplan(&task);
    CHECK(!program_init(&task.program, backend->has_device, &limits, &err), "%s", err.detail);
    return raster ? add_input(raster) : (Cursor){&task.program};
}

static Status take_buffer(const NodeIo *io, const void *params, Error *err)
{
    (void)err;
    **(Bytes *const *)params = (Bytes){io->src.pixels, io->src_bytes};
    return STATUS_OK;
}

/* Reading a buffer after the slot is given back brings it to the host. */
static const Kernel kernel_take = {"take", STAGE_ENCODE, .after_slot = take_buffer};

/* Pinned memory with guard bytes around every buffer, and a slot of just the size that is asked for. */
static Status lend(Lender *lender, Task *planned, Need need, Error *err)
{
    (void)err;
    size_t size = need.host_bytes + GUARD_BYTES;
    task_forget_pixels(planned, 0);
    lender->place =
        (Place){memset(twins_memory(size), GUARD, size), slot_for(lender->backend, need.slot_bytes)};
    return STATUS_OK;
}

static void check_guards(const Program *program, NodePhase last_phase)
{
    for (const Entry *entry = program->entries; entry < program->entries + program->count; entry++)
        CHECK(entry->home < HOME_DECODED || entry->phase > last_phase ||
                  program->place.host[entry->offset + entry->node.out_bytes] == GUARD,
              "%s: %s wrote past its output", program->has_device ? "cuda" : "cpu", entry->node.kernel->name);
}

static Status run_in_slot(Lender *lender, const Program *program, Error *err)
{
    Status status = lender->backend->run(stream, program, &lender->times, err);
    check_guards(program, PHASE_IN_SLOT);
    compared += program->has_device;
    return status;
}

/* What the task is to do, and where its result is. */
static struct {
    const Raster *raster;
    Status (*build)(Cursor *cursor, const void *context, Error *err);
    const void *context;
    BufferId last;
    Shape shape;
    Bytes *out;
} wanted;

/* Makes the cursor's buffer the result, unless the program only surveys. */
static Status finish_plan(Cursor *cursor, Error *err)
{
    wanted.last = cursor->image;
    wanted.shape = task.program.entries[cursor->image].node.out;
    if (task.program.entries[cursor->image].phase == PHASE_AFTER_SLOT)
        plan_reply(cursor);
    else if (!cursor->awaited)
        return plan_append(cursor, &(Node){&kernel_take, &wanted.out, sizeof(Bytes *)}, err);
    return STATUS_OK;
}

static Status run_task(const Backend *backend, Error *err)
{
    Lender lender = {backend, limits, NEED_UNBOUNDED, lend, run_in_slot};
    if (task_run(&task, &lender, err))
        return err->status;
    check_guards(&task.program, PHASE_AFTER_SLOT);
    if (task.program.entries[wanted.last].phase == PHASE_AFTER_SLOT)
        *wanted.out = program_bytes(&task.program, wanted.last);
    return STATUS_OK;
}

static Status refuse_to_plan(Task *planned, Error *err)
{
    (void)planned;
    return error_set(err, STATUS_CANNOT_APPLY, "declined");
}

bool twins_run(Cursor *cursor, Bytes *out)
{
    static Fact declined = {FACT_DECLINED};
    Program *program = &task.program;
    Error err;
    for (Entry *entry = program->entries; entry < program->entries + program->count; entry++)
        entry->node.fact = entry->node.fact ? entry->node.fact : &declined;
    task.plan = refuse_to_plan;
    wanted.out = out;
    CHECK(!finish_plan(cursor, &err) && !program_lay_out(program, 0, &err), "%s", err.detail);
    Status status = run_task(program->has_device ? &backend_cuda : &backend_cpu, &err);
    CHECK(!status || !strcmp(err.detail, "declined"), "%s", err.detail);
    return status != STATUS_OK;
}

static bool is_refused;

static Status plan_wanted(Task *planned, Error *err)
{
    Cursor cursor = add_input(wanted.raster);
    cursor.facts = facts[planned->program.has_device];
    is_refused = wanted.build && wanted.build(&cursor, wanted.context, err);
    return is_refused ? err->status : finish_plan(&cursor, err);
}

Status twins_compare(const Raster *raster, Status (*build)(Cursor *cursor, const void *context, Error *err),
                     const void *context, const char *label)
{
    size_t mark = pool_used;
    Bytes got[2];
    memset(facts, 0, sizeof facts);
    wanted.raster = raster;
    wanted.build = build;
    wanted.context = context;
    for (int i = 0; i < 2; i++) {
        Error err;
        task_unplan(&task);
        task = (Task){plan_wanted};
        wanted.out = &got[i];
        if (run_task(i ? &backend_cuda : &backend_cpu, &err)) {
            CHECK(is_refused && !i, "%s: %s", label, err.detail);
            return err.status;
        }
    }
    Shape in = raster->shape, out = wanted.shape;
    for (int step = 0; step < PLAN_MAX_STEPS; step++)
        CHECK(!memcmp(facts[0][step].found, facts[1][step].found, sizeof facts[0][step].found),
              "%s on %dx%dx%d: the back ends found different things at step %d", label, in.width, in.height,
              in.channels, step + 1);
    CHECK(got[0].size == got[1].size, "%s on %dx%dx%d: %zu bytes on the CPU, %zu on CUDA", label, in.width,
          in.height, in.channels, got[0].size, got[1].size);
    size_t row_bytes = out.width ? (size_t)shape_row_bytes(out) : got[0].size;
    for (int y = 0; y < max_i32(out.height, 1); y++) {
        for (size_t i = 0, at = y * shape_stride(out); i < row_bytes; i++, at++)
            CHECK(got[0].data[at] == got[1].data[at],
                  "%s on %dx%dx%d: row %d, byte %zu is %d on the CPU, %d on CUDA", label, in.width, in.height,
                  in.channels, y, i, got[0].data[at], got[1].data[at]);
    }
    pool_used = mark;
    return STATUS_OK;
}

typedef struct {
    Request *request;
    const Image *part;
    const Analysis *analysis;
} Steps;

static Status build_steps(Cursor *cursor, const void *context, Error *err)
{
    const Steps *steps = context;
    Cursor part = {0};
    if (steps->part) {
        Raster raster = raster_of_image(*steps->part, ORIENT_UPRIGHT);
        part = add_input(&raster);
    }
    Status status = plan_steps(steps->request, cursor, &part, err);
    return status || cursor->awaited || !steps->analysis ? status
                                                         : analysis_plan(steps->analysis, cursor, err);
}

Status twins_compare_steps(const Image *image, const char *steps, const Image *part, const Analysis *analysis)
{
    static Request request;
    Error err;
    Raster raster = raster_of_image(*image, ORIENT_UPRIGHT);
    request_init(&request, ROUTE_FILTER);
    Status status = request_parse_path(&request, word_of(steps), &err);
    if (!status)
        status = twins_compare(&raster, build_steps, &(Steps){&request, part, analysis}, steps);
    request_release(&request);
    return status;
}
