#include "tests/twins/twins.h"

#include <string.h>

#include "api/request_path.h"
#include "kernels/core/sample.h"
#include "kernels/passes/layout/unpack.h"

enum { POOL_BYTES = 1600 << 20, GUARD_BYTES = 64, GUARD = 0x6B };

typedef struct {
    SlotMemory *slot;
    size_t size_bytes;
} HeldSlot;

static uint8_t *pool;
static size_t pool_used;
static HeldSlot held[2];
static bool is_light;
static int compared;
static Program program;
static Report facts[2][PLAN_MAX_STEPS]; /* of the CPU's steps, then of the device's */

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
    program_release(&program);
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
    FILE *stream = fopen(path, "rb");
    CHECK(stream, "cannot open %s", path);
    uint8_t *bytes = twins_memory(CAPACITY);
    Bytes file = {bytes, fread(bytes, 1, CAPACITY, stream)};
    fclose(stream);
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
            sample_store(image, i, y, high << 8 | (is_flat ? high : sample_load(image, i, y) & 255));
        }
    }
}

Image twins_image(Random *random, Shape shape, Pattern pattern)
{
    Image image = image_at(twins_memory(shape_bytes(shape)), shape);
    for (size_t i = 0; i < shape_bytes(shape); i++)
        image.pixels[i] = (uint8_t)(random_next(random) >> 24);
    Image drawn = image;
    if (shape.sample == SAMPLE_U16)
        drawn = image_at(memcpy(twins_memory(shape_bytes(shape)), image.pixels, shape_bytes(shape)),
                         (Shape){shape.width, shape.height, shape.channels});
    if (pattern == PATTERN_SMOOTH)
        draw_gradients(&drawn);
    else if (pattern != PATTERN_NOISE)
        draw_rectangles(random, &drawn, pattern == PATTERN_MASK);
    if (shape.sample == SAMPLE_U16 && pattern != PATTERN_NOISE)
        deepen(&image, &drawn, pattern != PATTERN_SMOOTH);
    return image;
}

/* A slot that ends with the program's memory lets compute-sanitizer see an overrun. Heavy runs keep a larger
 * one instead, which is faster and leaves it dirty. */
static SlotMemory *slot_for(const Backend *backend, size_t size_bytes)
{
    HeldSlot *own = &held[backend == &backend_cuda];
    if (!own->slot || size_bytes > own->size_bytes || (is_light && size_bytes + 4096 < own->size_bytes)) {
        Error err;
        backend->slot_destroy(own->slot);
        CHECK(!backend->slot_create(0, max_size(size_bytes, 1), &own->slot, &err), "%s", err.detail);
        own->size_bytes = size_bytes;
    }
    return own->slot;
}

static Cursor add_input(const Raster *raster)
{
    Cursor cursor = {&program};
    Error err;
    Node unpack = {&kernel_unpack, NODE_PARAMS(*raster), .out = raster_upright_shape(raster)};
    Bytes rows = {raster->data, raster_bytes(raster)};
    bool is_image = raster_is_plain(raster) && (uintptr_t)rows.data % IMAGE_ROW_ALIGN == 0;
    CHECK(!plan_borrow(&cursor, rows, is_image ? raster->shape : (Shape){0}, &err) &&
              (is_image || !plan_append(&cursor, &unpack, &err)),
          "%s", err.detail);
    return cursor;
}

Cursor twins_plan(const Backend *backend, const Raster *raster)
{
    Error err;
    program_release(&program);
    CHECK(!program_init(&program, backend->has_device, 64 << 20, &err), "%s", err.detail);
    return raster ? add_input(raster) : (Cursor){&program};
}

static Status take_buffer(const NodeIo *io, const void *params, Error *err)
{
    (void)err;
    **(Bytes *const *)params = (Bytes){io->src.pixels, io->src_bytes};
    return STATUS_OK;
}

/* Reading a buffer after the slot is given back brings it to the host. */
static const Kernel kernel_take = {"take", STAGE_ENCODE, .after_slot = take_buffer};

Status twins_run(Cursor *cursor, Bytes *out)
{
    const Backend *backend = program.has_device ? &backend_cuda : &backend_cpu;
    BufferId last = cursor->image;
    bool is_file = program.entries[last].part == PART_AFTER_SLOT;
    Error err;
    if (is_file)
        plan_reply(cursor);
    CHECK((is_file || cursor->awaited ||
           !plan_append(cursor, &(Node){&kernel_take, &out, sizeof(Bytes *)}, &err)) &&
              !program_lay_out(&program, 0, &err),
          "%s", err.detail);
    size_t size = program.host_bytes;
    program_place(&program, memset(twins_memory(size + GUARD_BYTES), GUARD, size + GUARD_BYTES));
    Cancel cancel = {0};
    Times times = {0};
    Status status = program_run_on_host(&program, PART_BEFORE_SLOT, NULL, &cancel, &times, &err);
    if (!status)
        status = backend->run(slot_for(backend, program.slot_bytes), &program, &cancel, &times, &err);
    if (!status)
        status = program_run_on_host(&program, PART_AFTER_SLOT, NULL, &cancel, &times, &err);
    CHECK(!status || status == STATUS_PLAN_AGAIN, "%s", err.detail);
    for (const Entry *entry = program.entries; entry < program.entries + program.count; entry++)
        CHECK(entry->home < HOME_DECODED || program.host[entry->offset + entry->node.out_bytes] == GUARD,
              "%s: %s wrote past its output", backend->name, entry->node.kernel->name);
    if (is_file)
        *out = program_bytes(&program, last);
    compared += program.has_device;
    return status;
}

Status twins_compare(const Raster *raster, Status (*build)(Cursor *cursor, const void *context, Error *err),
                     const void *context, const char *label)
{
    size_t mark = pool_used;
    Bytes got[2];
    Shape in = raster->shape, out = {0};
    memset(facts, 0, sizeof facts);
    for (int i = 0; i < 2;) {
        Error err;
        Cursor cursor = twins_plan(i ? &backend_cuda : &backend_cpu, raster);
        cursor.facts = facts[i];
        if (build && build(&cursor, context, &err))
            return err.status;
        out = program.entries[cursor.image].node.out;
        CHECK(!twins_run(&cursor, &got[i]) || cursor.awaited, "%s was declined", label);
        i += !cursor.awaited;
    }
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
    const Request *request;
    const Image *part;
    const Analysis *analysis;
} Steps;

static Status build_steps(Cursor *cursor, const void *context, Error *err)
{
    const Steps *steps = context;
    static Cursor part;
    if (steps->part) {
        Raster raster = raster_of_image(*steps->part, ORIENT_UPRIGHT);
        part = add_input(&raster);
        cursor->parts = &part;
    }
    Status status = steps_plan(steps->request->steps, steps->request->step_count, cursor, err);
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
