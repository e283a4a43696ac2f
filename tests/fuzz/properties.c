#include "tests/fuzz/properties.h"

#include <stdio.h>
#include <stdlib.h>

#include "kernels/codecs/png/frame.h"
#include "tests/unit/plans.h"

enum { DECODE_MAX_PIXELS = 1 << 15, PLAN_MAX_PIXELS = 1 << 20 };

_Noreturn void property_failed(const char *condition, const char *file, int line)
{
    fprintf(stderr, "%s:%d: %s does not hold\n", file, line, condition);
    abort();
}

void check_refusal(Status status, const Error *err)
{
    REQUIRE(status == err->status && status != STATUS_INTERNAL && err->detail[0]);
}

/* The pixels alone: the padding may hold anything. */
__attribute__((no_sanitize("coverage"))) static uint64_t hash_pixels(const Raster *raster)
{
    uint64_t hash = 0;
    for (int y = 0; y < raster->shape.height; y++)
        for (int x = 0; x < raster->shape.width; x++)
            for (int c = 0; c < raster->shape.channels << raster->shape.sample; c++)
                hash = hash * 1099511628211u + raster->data[raster->stride * y + x * raster->pixel_bytes + c];
    return hash;
}

static void check_png_frame(const Picture *picture)
{
    PngFrame frame = {picture->raster.shape, 8, .metadata = picture->metadata};
    size_t head_bytes = png_head_bytes(&frame);
    uint8_t *out = malloc(head_bytes + PNG_TAIL_BYTES);
    REQUIRE(out);
    Bytes file = png_frame(out + head_bytes, 0, &frame, NULL);
    REQUIRE(file.data >= out && file.data + file.size == out + head_bytes + PNG_TAIL_BYTES);
    free(out);
}

/* Decodes into a buffer of exactly the size asked for, filled with `dirt`. */
static Status decode_over(Picture *picture, uint8_t dirt, uint64_t *hash, Error *err)
{
    Shape probed = raster_upright_shape(&picture->raster);
    REQUIRE(picture->buffer_bytes <= picture_max_buffer_bytes(DECODE_MAX_PIXELS)
                                         << picture->raster.shape.sample);
    uint8_t *buffer = malloc(max_size(picture->buffer_bytes, 1));
    REQUIRE(buffer);
    memset(buffer, dirt, picture->buffer_bytes);
    Status status = picture_decode(picture, buffer, err);
    if (status == STATUS_OK) {
        Shape shape = raster_upright_shape(&picture->raster);
        REQUIRE(shape.width == probed.width && shape.height == probed.height);
        REQUIRE(shape.channels >= 1 && shape.channels <= probed.channels);
        if (!picture->array.numbers.size) /* those are read by the search for their extremes */
            *hash = hash_pixels(&picture->raster);
        if (shape.channels <= 4)
            check_png_frame(picture);
    }
    free(buffer);
    return status;
}

static Status read_over(Bytes file, uint8_t dirt, uint64_t *hash)
{
    DecodeOptions limits = {
        DECODE_MAX_PIXELS, .allow_bands = file.size % 4 == 0, .sample = file.size % 3 == 0,
        .range_kind = file.size % 5 < 2 ? RANGE_AUTO : RANGE_OF_TYPE, .page = file.size % 7 == 0 ? 2 : 0};
    Picture picture;
    Error err = {0};
    Status status = picture_probe(file, &limits, &picture, &err);
    if (status == STATUS_OK) {
        REQUIRE(picture.depth >= 1 && picture.frames >= 1 && picture.work_ns >= 0);
        status = decode_over(&picture, dirt, hash, &err);
    }
    if (status != STATUS_OK)
        check_refusal(status, &err);
    picture_release(&picture);
    return status;
}

/* As /v1/info does it. */
static void probe_without_limit(Bytes file)
{
    Picture picture;
    Error err = {0};
    Status status = picture_probe(file, &(DecodeOptions){SIZE_MAX, .allow_bands = true}, &picture, &err);
    if (status != STATUS_OK)
        check_refusal(status, &err);
    picture_release(&picture);
}

void check_decode(const Codec *codec, Bytes file)
{
    if (codec && !codec->matches(file))
        return;
    probe_without_limit(file);
    uint64_t over_black = 0, over_white = 0;
    if (read_over(file, 0, &over_black) != STATUS_OK)
        return;
    /* Equal only if nothing of the buffer's earlier contents shows. */
    REQUIRE(read_over(file, 255, &over_white) == STATUS_OK && over_black == over_white);
}

void check_plans(Request *request)
{
    static const Shape shapes[] = {{1, 1, 1}, {97, 61, 3}, {3000, 2, 2}, {5, 700, 4}};
    for (size_t i = 0; i < sizeof shapes / sizeof shapes[0]; i++) {
        Program program;
        Cursor shared = plan_without_pixels(&program, shapes[i], PLAN_MAX_PIXELS);
        Cursor part = plan_beside(&shared, (Shape){30 << i, 20, 4 - (int)i});
        Error err = {0};
        Status status = plan_steps(request, &shared, &part, &err);
        for (int o = 0; !status && o < request->output_count; o++) {
            Cursor cursor = plan_branch(&shared);
            status = steps_plan(request->outputs[o].steps, request->outputs[o].step_count, &cursor, &err);
        }
        if (status != STATUS_OK)
            check_refusal(status, &err);
        for (BufferId id = BUFFER_DEVICE_TABLES + 1; status == STATUS_OK && id < program.count; id++) {
            Shape out = program.entries[id].node.out;
            REQUIRE(out.width >= 1 && out.width <= IMAGE_MAX_SIDE && out.height >= 1 &&
                    out.height <= IMAGE_MAX_SIDE);
            REQUIRE(out.channels >= 1 && out.channels <= 4 && shape_pixels(out) <= PLAN_MAX_PIXELS);
        }
        program_release(&program);
    }
}
