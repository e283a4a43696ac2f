/* dav1d and libaom decode every AVIF of a seeded sweep to the encoder's own picture, with the loop filters
 * off, and to each other's with them on. libavif reads the container and calls them. CASES= lengthens the
 * sweep. */
#include "tests/unit/check.h"

#ifdef FILTERD_HEIF
#include <avif/avif.h>
#include <string.h>

#include "kernels/codecs/avif/job.h"
#include "kernels/codecs/avif/obu.h"
#include "kernels/codecs/encode.h"

typedef enum { NOISE, HARD_NOISE, RAMPS, STRIPES, PATCHES, FLAT, CONTENTS } Content;

typedef struct {
    Shape shape;
    Content content;
    EncodeOptions options;
} Case;

/* Which predictors and transforms the sweep has met, for each side of luma and of chroma. */
static uint64_t predictors_met[PLANE_TYPES][TX_SIZES];
static unsigned tx_types_met[TX_SIZES];

static int sample_of(Random *random, Content content, int x, int y, int channel, uint32_t patch)
{
    int across = (int)(patch % 61) - 30, down = (int)(patch / 61 % 61) - 30,
        shade = (int)(patch >> 8 * channel & 255);
    int wave = abs(((x * across + y * down) & 511) - 256);
    switch (content) {
    case NOISE:
        return random_between(random, 0, 255);
    case HARD_NOISE:
        return 255 * random_between(random, 0, 1);
    case RAMPS:
        return abs(((x * (across + channel) + y * down + x * y / 4) / 8 & 511) - 256) +
               random_between(random, 0, 3);
    case STRIPES:
        return (abs(((x * across + y * down + 80 * channel) & 511) - 256) + wave) * (shade + 100) / 600;
    case PATCHES:
        return patch % 3 ? 2 * shade - 128 : 255 * (random_between(random, 0, 30) > 0);
    default:
        return 90 * channel;
    }
}

/* The content changes from one patch to the next. */
static Image paint(Random *random, const Case *test)
{
    Image image = image_at(aligned_alloc(IMAGE_ROW_ALIGN, shape_bytes(test->shape)), test->shape);
    int side = random_between(random, 11, 150), channels = test->shape.channels;
    uint32_t salt = random_next(random);
    for (int y = 0; y < test->shape.height; y++)
        for (int x = 0; x < test->shape.width; x++) {
            uint32_t patch = (salt + x / side * 7919 + y / side * 104729) * 2654435761u;
            for (int c = 0; c < channels; c++)
                image_row(&image, y)[x * channels + c] =
                    (uint8_t)clamp_i32(sample_of(random, test->content, x, y, c, patch), 0, 255);
        }
    return image;
}

static avifImage *decode(Bytes file, avifCodecChoice codec)
{
    avifDecoder *decoder = avifDecoderCreate();
    avifImage *image = avifImageCreateEmpty();
    decoder->codecChoice = codec;
    avifResult result = avifDecoderReadMemory(decoder, image, file.data, file.size);
    CHECK(result == AVIF_RESULT_OK, "decoder %d: %s; %s", codec, avifResultToString(result),
          decoder->diag.error);
    avifDecoderDestroy(decoder);
    return image;
}

/* An alpha that is left out is opaque. */
static int decoded_at(const avifImage *image, bool is_alpha, int plane, int x, int y)
{
    if (is_alpha)
        return image->alphaPlane ? image->alphaPlane[(size_t)y * image->alphaRowBytes + x] : 255;
    return image->yuvPlanes[plane][(size_t)y * image->yuvRowBytes[plane] + x];
}

static void compare_plane(const Job *job, int plane, avifImage *const *decoded, bool is_filtered)
{
    Plane own = job->planes[plane];
    int shift = frame_shift(&job->frame, plane);
    for (int y = 0; y << shift < job->frame.height; y++)
        for (int x = 0; x << shift < job->frame.width; x++) {
            int dav1d = decoded_at(decoded[0], job->frame.is_alpha, plane, x, y);
            int libaom = decoded_at(decoded[1], job->frame.is_alpha, plane, x, y);
            int coded = (uint8_t)*plane_at(own, x, y);
            CHECK(dav1d == libaom && (is_filtered || dav1d == coded),
                  "plane %d at (%d, %d): dav1d has %d, libaom %d, the encoder %d",
                  job->frame.is_alpha ? MAX_PLANES : plane, x, y, dav1d, libaom, coded);
        }
}

/* Those of the whole units. */
static void note_blocks(const Job *job, int plane)
{
    int columns = job->frame.cell_columns / UNIT_SPAN, rows = job->frame.cell_rows / UNIT_SPAN;
    for (int unit = 0; unit < columns * rows; unit++) {
        const Word *word = job->words + frame_unit_start(&job->frame, plane, unit % columns, unit / columns);
        for (int cells = UNIT_CELLS; cells > 0;) {
            BlockHead head = head_at(word);
            int size = TX_8X8 + head.span_log2 - frame_shift(&job->frame, plane);
            predictors_met[plane > 0][size] |= (uint64_t)1 << head.predictor;
            tx_types_met[size] |= (head.eob > 0) << head.tx_type;
            cells -= 1 << 2 * head.span_log2;
            word += HEAD_WORDS + head.eob;
        }
    }
}

static void check_case(Random *random, const Case *test, bool is_filtered)
{
    printf("%dx%dx%d, content %d, quality %d\n", test->shape.width, test->shape.height, test->shape.channels,
           test->content, test->options.quality);
    Image image = paint(random, test);
    Program program;
    Cursor cursor = {&program};
    Error err;
    CHECK(!program_init(&program, false, &(Limits){SIZE_MAX, 90e9}, &err) &&
              !plan_borrow(&cursor, (Bytes){image.pixels, shape_bytes(image.shape)}, image.shape, &err) &&
              !encode_plan(&encoder_avif, &test->options, &cursor, &err) &&
              !program_lay_out(&program, 0, &err),
          "%s", err.detail);
    /* The last node's parameters start with the frames too. */
    Frames *frames = (Frames *)program.entries[cursor.image].node.params;
    if (!is_filtered)
        frames->frames[0].filters = (LoopFilters){0};

    program.place = (Place){aligned_alloc(ARENA_ALIGN, program.need.host_bytes),
                            aligned_alloc(ARENA_ALIGN, program.need.slot_bytes)};
    memcpy(program.place.host + program.entries[BUFFER_TABLES].offset, program.tables,
           program.entries[BUFFER_TABLES].node.out_bytes);
    for (NodePhase phase = PHASE_IN_SLOT; phase <= PHASE_AFTER_SLOT; phase++)
        CHECK(!program_run_on_host(&program, phase, &(Times){0}, &err), "%s", err.detail);
    Bytes file = program_bytes(&program, cursor.image);
    avifImage *decoded[] = {decode(file, AVIF_CODEC_CHOICE_DAV1D), decode(file, AVIF_CODEC_CHOICE_AOM)};
    NodeIo io = program_io(&program, cursor.image - 1);
    Job jobs[2];
    jobs_lay_out(&io, frames, jobs);
    for (const Job *job = jobs; job < jobs + frames->count; job++)
        for (int plane = 0; plane < job->frame.plane_count; plane++) {
            compare_plane(job, plane, decoded, is_filtered);
            note_blocks(job, plane);
        }
    avifImageDestroy(decoded[0]);
    avifImageDestroy(decoded[1]);
    free(program.place.slot);
    free(program.place.host);
    program_release(&program);
    free(image.pixels);
}

static void check_coverage(void)
{
    for (int size = TX_4X4; size < TX_SIZES; size++) {
        int luma = count_ones(predictors_met[0][size]), chroma = count_ones(predictors_met[1][size]);
        printf("side %d: %d predictors of luma, %d of chroma\n", 4 << size, luma, chroma);
        CHECK((size == TX_4X4 || luma >= DIRECTIONS) && chroma >= DIRECTIONS / 4, "the sweep is too narrow");
        CHECK(size == TX_32X32 || count_ones(tx_types_met[size]) == TX_TYPES - (size == TX_4X4),
              "a transform was not used");
    }
}

int main(void)
{
    Random random = random_start();
    for (int n = 0; n < setting("CASES", 400); n++) {
        int side = n % 5 ? 260 : 20, quality = n % 7 == 0   ? 1
                                               : n % 7 == 1 ? 100
                                                            : random_between(&random, 2, 99);
        Case test = {{random_between(&random, 1, side), random_between(&random, 1, side),
                      random_between(&random, 1, 4)},
                     n % 2 ? STRIPES : random_between(&random, 0, CONTENTS - 1),
                     {quality, .keeps_full_chroma = random_between(&random, 0, 1),
                      .is_subsampling_given = true,
                      .effort = random_between(&random, EFFORT_FAST, EFFORT_BEST)}};
        check_case(&random, &test, n % 8 == 3);
    }
    check_coverage();

    /* The widest tile and the longest sides, and two rows of tiles. */
    const Shape tiled[] = {{4096, 9, 1}, {4097, 70, 4}, {32768, 1, 3}, {1, 32768, 2}, {4096, 2305, 1}};
    for (size_t i = 0; i < sizeof tiled / sizeof *tiled; i++)
        check_case(&random, &(Case){tiled[i], STRIPES, {40}}, false);

    /* The fewest tiles that its area allows would each have 33 by 70 superblocks, which is 6 too many. */
    Frame rounded_up = {65 * 64, 70 * 64};
    av1_frame_divide(&rounded_up);
    CHECK(rounded_up.across.count == 2 && rounded_up.down.count == 2, "its tiles are too large");
    return 0;
}
#else
int main(void)
{
    puts("a build with HEIF=0 has no AV1 decoder");
    return 0;
}
#endif
