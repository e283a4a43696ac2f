/* A sweep over sizes, qualities and content: libwebp, with its loop filter off, must decode each frame to
 * just what the encoder took it to be. */
#include <string.h>
#include <webp/decode.h>

#include "kernels/codecs/webp/lossy/frame.h"
#include "tests/unit/check.h"

typedef enum { NOISE, EXTREMES, SLOPES, SQUARES, SPECKS, CONTENT_COUNT } Content;

static int sample_of(Random *random, Content content, int scale, int x, int y, int channel)
{
    switch (content) {
    case NOISE:
        return random_between(random, 0, 255);
    case EXTREMES:
        return 255 * random_between(random, 0, 1);
    case SLOPES:
        return (x * (channel + 1) + y * (3 - channel)) * 4 / scale + random_between(random, 0, 3);
    case SQUARES:
        return (x / scale + y / scale + channel / 2) % 2 * 255;
    default:
        return random_between(random, 0, 200 * scale) ? 30 * channel + scale : 255;
    }
}

static Image make_picture(Random *random, Shape shape, Content content)
{
    Image picture = image_at(malloc(shape_bytes(shape)), shape);
    int scale = random_between(random, 1, 20);
    for (int y = 0; y < shape.height; y++)
        for (int i = 0; i < shape_row_bytes(shape); i++)
            image_row(&picture, y)[i] =
                sample_of(random, content, scale, i / shape.channels, y, i % shape.channels);
    return picture;
}

static void check_decoded(const Vp8Job *job, const Vp8Result *result, const char *label)
{
    uint8_t *frame = malloc(sizeof result->head + result->partitions.size);
    uint8_t *end = mempcpy(mempcpy(frame, result->head, sizeof result->head), result->partitions.data,
                           result->partitions.size);
    WebPDecoderConfig config;
    CHECK(WebPInitDecoderConfig(&config), "libwebp does not suit this build");
    config.output.colorspace = MODE_YUV;
    config.options.bypass_filtering = true;
    CHECK(WebPDecode(frame, end - frame, &config) == VP8_STATUS_OK, "%s: libwebp refuses it", label);
    Shape shape = job->params.shape;
    CHECK(config.output.width == shape.width && config.output.height == shape.height, "%s: another size",
          label);
    const WebPYUVABuffer *got = &config.output.u.YUVA;
    const uint8_t *planes[] = {got->y, got->u, got->v};
    for (int plane = 0; plane < YCBCR_PLANES; plane++) {
        int step = plane ? 2 : 1, stride = plane ? got->u_stride : got->y_stride;
        for (int y = 0; y < div_up(shape.height, step); y++)
            CHECK(!memcmp(planes[plane] + (size_t)stride * y, sample_at(job, &job->decoded, plane, 0, y),
                          div_up(shape.width, step)),
                  "%s: row %d of plane %d differs", label, y, plane);
    }
    WebPFreeDecBuffer(&config.output);
    free(frame);
}

static void check_frame(Random *random, Shape shape, Content content, int quality)
{
    static Setup setup;
    Vp8Params params = {shape, .is_thorough = random_between(random, 0, 1)};
    Arena arena = {0};
    Vp8Sizes sizes = job_lay_out(&params, &arena).sizes;
    arena = (Arena){memset(aligned_alloc(ARENA_ALIGN, arena.used), 0xa5, arena.used)};
    uint8_t *output = malloc(sizes.output_bytes), *decoded = malloc(YCBCR_PLANES * sizes.luma_bytes);
    Vp8Job job = job_lay_out(&params, &arena);
    job_attach(&job, (const uint8_t *)&setup, output);
    job.decoded = (SamplePlanes){{decoded, decoded + sizes.luma_bytes, decoded + 2 * sizes.luma_bytes}};
    setup_fill(&setup, quality, params.is_thorough, sizes.columns * sizes.rows);
    NodeIo io = {make_picture(random, shape, content), .cancel = &(Cancel){0}};
    vp8_code_on_host(&io, &job);

    char label[80];
    snprintf(label, sizeof label, "content %d, %dx%dx%d, quality %d", content, shape.width, shape.height,
             shape.channels, quality);
    Vp8Result result;
    CHECK(vp8_result(&params, output, &result), "%s does not fit", label);
    check_decoded(&job, &result, label);
    free(io.src.pixels), free(decoded), free(output), free(arena.base);
}

/* Either partition may be the one that is too large. */
static void check_refusals(void)
{
    Vp8Params params = {{4000, 4000, 3}};
    size_t room = vp8_sizes(&params).partitions_room;
    const size_t cases[][3] = {{MAX_FIRST_BYTES - 3, 4, true},
                               {MAX_FIRST_BYTES + 1, 4, false},
                               {4, room - 8, true},
                               {4, room - 4, false}};
    uint8_t *output = malloc(vp8_sizes(&params).output_bytes);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        *(Vp8Outcome *)output = (Vp8Outcome){.partition_bytes = {cases[i][0], cases[i][1]}};
        CHECK(vp8_result(&params, output, &(Vp8Result){0}) == cases[i][2], "case %zu", i);
    }
    free(output);
}

int main(void)
{
    Random random = random_start();
    for (int n = 0; n < setting("FRAMES", 300); n++) {
        int side = n % 3 ? 50 : 300, quality = clamp_i32(random_between(&random, -5, 115), 1, 100);
        Shape shape = {random_between(&random, 1, side), random_between(&random, 1, side), 1 + n % 4};
        check_frame(&random, shape, n % CONTENT_COUNT, quality);
    }
    const Shape extremes[] = {{1, 1, 3}, {16383, 17, 3}, {17, 16383, 1}, {256, 256, 3}};
    for (size_t i = 0; i < sizeof extremes / sizeof *extremes; i++)
        check_frame(&random, extremes[i], EXTREMES, 100);
    check_refusals();
    return 0;
}
