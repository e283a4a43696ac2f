/* The device's PNG decoder gives the host's pixels or declines, on many writers' streams and on damaged ones.
 * Files named as arguments are checked in place of generated ones. DAMAGED=N sets the number of damaged
 * files.
 */
#include <libdeflate.h>
#include <string.h>
#include <zlib.h>

#include "kernels/codecs/png/chunks.h"
#include "kernels/codecs/png/deflate.h"
#include "kernels/codecs/png/device.h"
#include "kernels/codecs/png/filter.h"
#include "kernels/codecs/png/inflate_job.h"
#include "tests/twins/twins.h"

typedef enum { NOT_OFFERED, DECLINED, EXACT, OUTCOME_COUNT } Outcome;

static Outcome compare_probed(Picture *picture)
{
    Picture on_host = *picture;
    Cursor cursor = twins_plan(&backend_cuda, NULL);
    Error err;
    Bytes pixels;
    CHECK(!png_plan_any_size(picture, &cursor, &err), "%s", err.detail);
    if (!cursor.image)
        return NOT_OFFERED;
    if (twins_run(&cursor, &pixels))
        return DECLINED;
    twins_check_decoded(&on_host, on_host.raster.orientation, image_at((uint8_t *)pixels.data, cursor.out));
    return EXACT;
}

static Outcome compare(Bytes file)
{
    Picture picture;
    Error err;
    DecodeOptions limits = {64 << 20,
                            .sample = file.size % 2}; /* half of the 16-bit files keep their depth */
    bool is_png = !picture_probe(file, &limits, &picture, &err) && picture.codec == &codec_png;
    Outcome outcome = is_png ? compare_probed(&picture) : NOT_OFFERED;
    picture_release(&picture);
    return outcome;
}

typedef struct {
    int width, height;
    uint8_t depth, colour_type, samples;
} Header;

static Header random_header(Random *random, int max_side)
{
    static const Header kinds[] = {
        {0, 0, 8, PNG_GREY, 1},    {0, 0, 8, PNG_GREY_ALPHA, 2}, {0, 0, 8, PNG_RGB, 3},
        {0, 0, 8, PNG_RGBA, 4},    {0, 0, 16, PNG_GREY, 1},      {0, 0, 16, PNG_GREY_ALPHA, 2},
        {0, 0, 16, PNG_RGB, 3},    {0, 0, 16, PNG_RGBA, 4},      {0, 0, 8, PNG_INDEXED, 1},
        {0, 0, 4, PNG_INDEXED, 1}, {0, 0, 2, PNG_GREY, 1},       {0, 0, 1, PNG_INDEXED, 1}};
    Header header = kinds[random_between(random, 0, sizeof kinds / sizeof *kinds - 1)];
    header.width = random_between(random, 1, max_side);
    header.height = random_between(random, 1, max_side);
    return header;
}

/* A picture's residuals under one filter are valid under any other, and still compress as a picture's do. */
static Bytes random_rows(Random *random, Header header, Pattern pattern)
{
    int row_bytes = div_up(header.width * header.samples * header.depth, 8);
    Image image =
        twins_image(random, (Shape){row_bytes / header.samples, header.height, header.samples}, pattern);
    size_t stride = row_bytes + 1;
    uint8_t *rows = twins_memory(stride * header.height),
            *zeros = memset(twins_memory(stride + 64), 0, stride + 64);
    for (int y = 0; y < header.height; y++) {
        cpu_png_filter_row(&image, png_rows_of(image.shape, false), y, zeros, rows + y * stride);
        rows[y * stride] = (uint8_t)random_between(random, 0, FILTER_PAETH);
    }
    return (Bytes){rows, stride * header.height};
}

typedef struct {
    int level, memory_level, strategy;
    int flush, parts;
} ZlibSettings;

static Bytes by_zlib(Bytes rows, ZlibSettings settings)
{
    size_t capacity = 2 * rows.size + 64 * (size_t)(settings.parts + 1);
    uint8_t *out = twins_memory(capacity);
    z_stream writer = {.next_in = (uint8_t *)rows.data, .next_out = out, .avail_out = (uInt)capacity};
    deflateInit2(&writer, settings.level, Z_DEFLATED, MAX_WBITS, settings.memory_level, settings.strategy);
    for (int part = 1; part <= settings.parts; part++) {
        writer.avail_in = (uInt)(rows.size * part / settings.parts - writer.total_in);
        deflate(&writer, settings.flush);
    }
    CHECK(deflate(&writer, Z_FINISH) == Z_STREAM_END, "zlib failed");
    deflateEnd(&writer);
    return (Bytes){out, writer.total_out};
}

static Bytes by_libdeflate(Bytes rows, int level)
{
    struct libdeflate_compressor *writer = libdeflate_alloc_compressor(level);
    size_t capacity = libdeflate_zlib_compress_bound(writer, rows.size);
    uint8_t *out = twins_memory(capacity);
    Bytes stream = {out, libdeflate_zlib_compress(writer, rows.data, rows.size, out, capacity)};
    libdeflate_free_compressor(writer);
    return stream;
}

/* Fixed codes have no header to find, so only a short stream of them must succeed. */
static Bytes by_any_writer(Random *random, Bytes rows)
{
    if (random_between(random, 0, 3) == 0)
        return by_libdeflate(rows, random_between(random, 0, rows.size < 100000 ? 12 : 6));
    int strategy = random_between(random, Z_DEFAULT_STRATEGY, rows.size < 100000 ? Z_FIXED : Z_RLE);
    const int flushes[] = {Z_NO_FLUSH, Z_NO_FLUSH, Z_PARTIAL_FLUSH, Z_SYNC_FLUSH, Z_FULL_FLUSH, Z_BLOCK};
    return by_zlib(rows,
                   (ZlibSettings){random_between(random, 0, 9), random_between(random, 8, 9), strategy,
                                  flushes[random_between(random, 0, 5)], random_between(random, 1, 20)});
}

static uint8_t *start_file(uint8_t *file, Header header)
{
    uint8_t *chunk = mempcpy(file, PNG_SIGNATURE.data, PNG_SIGNATURE.size);
    store_be32(chunk + 8, header.width);
    store_be32(chunk + 12, header.height);
    memcpy(chunk + 16, (uint8_t[]){header.depth, header.colour_type, 0, 0, 0}, 5);
    return png_chunk_close(chunk, "IHDR", PNG_HEADER_BYTES);
}

/* Grey or coloured, perhaps with alpha, and perhaps shorter than the indices need. */
static uint8_t *append_palette(Random *random, uint8_t *chunk, int depth)
{
    int entries = random_between(random, 1, 1 << depth), is_grey = random_between(random, 0, 1);
    for (int i = 0; i < 3 * entries; i++)
        chunk[8 + i] = is_grey && i % 3 ? chunk[7 + i] : (uint8_t)random_next(random);
    chunk = png_chunk_close(chunk, "PLTE", 3 * entries);
    for (int i = 0; i < entries; i++)
        chunk[8 + i] = (uint8_t)random_next(random);
    return random_between(random, 0, 1) ? png_chunk_close(chunk, "tRNS", entries) : chunk;
}

static Bytes file_around(Random *random, Header header, Bytes stream)
{
    uint8_t *file = twins_memory(2 * stream.size + 2048), *chunk = start_file(file, header);
    if (header.colour_type == PNG_INDEXED)
        chunk = append_palette(random, chunk, header.depth);
    for (int cut = random_between(random, 100, 20000); stream.size; stream = bytes_from(stream, cut)) {
        cut = min_i32(cut, (int)stream.size);
        memcpy(chunk + 8, stream.data, cut);
        chunk = png_chunk_close(chunk, "IDAT", cut);
    }
    return (Bytes){file, png_chunk_close(chunk, "IEND", 0) - file};
}

static Bytes by_filterd(const Image *image)
{
    Shape shape = image->shape;
    const uint8_t types[] = {0, PNG_GREY, PNG_GREY_ALPHA, PNG_RGB, PNG_RGBA};
    PngRows rows = png_rows_of(shape, false);
    uint8_t *file = twins_memory(png_chunks_bound(rows) + 256);
    uint8_t *chunk = start_file(file, (Header){shape.width, shape.height, 8, types[shape.channels]});
    uint8_t *scratch = aligned_alloc(256, align_up(cpu_png_scratch_bytes(rows), 256));
    chunk += cpu_png_encode(image, rows, scratch, chunk);
    free(scratch);
    return (Bytes){file, png_chunk_close(chunk, "IEND", 0) - file};
}

/* Noise gets codes that are nearly all of one length, and so hardly fall into step. */
static void check_sound_files(Random *random)
{
    int exact = 0, count = twins_effort(100, 300);
    for (int n = 0; n < count; n++) {
        Header header = random_header(random, n % 5 == 0 ? twins_effort(300, 1500) : n % 5 == 1 ? 5 : 90);
        Bytes stream = by_any_writer(random, random_rows(random, header, n % PATTERN_COUNT));
        bool may_decline = n % PATTERN_COUNT == PATTERN_NOISE && stream.size > 50000;
        Outcome outcome = compare(file_around(random, header, stream));
        CHECK(outcome == EXACT || may_decline, "sound file %d was declined", n);
        exact += outcome == EXACT;
        twins_recycle();
    }
    for (int n = 0; n < twins_effort(1, 2) * PATTERN_COUNT; n++) {
        Shape shape = {twins_effort(300, 2500) + n, twins_effort(300, 1600), 1 + (n + n / PATTERN_COUNT) % 4};
        Image image = twins_image(random, shape, n % PATTERN_COUNT);
        CHECK(compare(by_filterd(&image)) == EXACT, "filterd's own file %d was declined", n);
        twins_recycle();
    }
    printf("%d of %d sound files exact\n", exact, count);
}

static Outcome compare_grey(Random *random, int width, int height, Bytes stream)
{
    return compare(file_around(random, (Header){width, height, 8, PNG_GREY, 1}, stream));
}

static void check_extremes(Random *random)
{
    const ZlibSettings best = {9, 9, Z_DEFAULT_STRATEGY, Z_NO_FLUSH, 1}, stored = {0, 9, 0, Z_NO_FLUSH, 1};
    int height = twins_effort(300, 16000);
    size_t size = 1000 * (size_t)height;
    uint8_t *rows = memset(twins_memory(size), FILTER_SUB, size);
    Bytes flat = by_zlib((Bytes){rows, size}, best);
    CHECK(compare_grey(random, 999, height, flat) == EXACT, "one chain through every span");
    CHECK(compare_grey(random, 999, height - 1, flat) == DECLINED, "a stream that goes on");
    CHECK(compare_grey(random, 999, 2, flat) == DECLINED, "a stream that goes on for long");
    CHECK(compare_grey(random, 1000, height, flat) != EXACT, "a stream that ends early");

    for (size_t i = 0; i < size; i++)
        rows[i] = i % 1000 == 0 ? FILTER_UP : i < 32000 ? (uint8_t)random_next(random) : rows[i - 32000];
    CHECK(compare_grey(random, 999, height, by_libdeflate((Bytes){rows, size}, 6)) == EXACT, "far matches");

    /* libspng reads 16 bits through zlib, which could hold a stream to the window that its header names. */
    Header deep = {200, 100, 16, PNG_GREY, 1};
    Bytes far = by_libdeflate(random_rows(random, deep, PATTERN_SMOOTH), 6);
    memcpy((uint8_t *)far.data, (uint8_t[]){0x08, 0x1d}, 2);
    CHECK(compare(file_around(random, deep, far)) == EXACT, "a window of 256 bytes");

    ZlibSettings crumbs = {6, 8, Z_DEFAULT_STRATEGY, Z_SYNC_FLUSH, 20};
    CHECK(compare_grey(random, 999, 4, by_zlib((Bytes){rows, 4000}, crumbs)) == EXACT, "a few tiny blocks");
    crumbs.parts = 200;
    CHECK(compare_grey(random, 999, 4, by_zlib((Bytes){rows, 4000}, crumbs)) == DECLINED, "many tiny blocks");
    Bytes thin = by_zlib((Bytes){memset(rows + 4000, FILTER_PAETH, 8000), 8000}, best);
    CHECK(compare_grey(random, 1, 4000, thin) == EXACT, "many bands");
    rows[3000] = FILTER_COUNT;
    CHECK(compare_grey(random, 999, 4, by_zlib((Bytes){rows, 4000}, best)) == DECLINED, "an unknown filter");

    /* Pixels that are themselves a stream are full of false starts. */
    Bytes inner = by_zlib(random_rows(random, (Header){200, 150, 8, PNG_RGB, 3}, PATTERN_SMOOTH),
                          (ZlibSettings){6, 8, Z_DEFAULT_STRATEGY, Z_BLOCK, 8});
    rows[0] = FILTER_NONE;
    memcpy(rows + 1, inner.data, inner.size);
    CHECK(compare_grey(random, (int)inner.size, 1, by_zlib((Bytes){rows, inner.size + 1}, stored)) == EXACT,
          "false starts");
    twins_recycle();
}

/* Stretches of one period, from a byte to more than a span, and copies of what lies deep within them. */
static void check_periods(Random *random)
{
    enum { WIDTH = 29999, HEIGHT = 8, SIZE = (WIDTH + 1) * HEIGHT };
    for (int round = 0; round < 6; round++) {
        uint8_t *rows = twins_memory(SIZE);
        for (int at = 0; at < SIZE;) {
            int periods[] = {1, 3, 15, 17, 258, MARK_SPAN, MARK_SPAN + 1, 1 + random_next(random) % 9000};
            int period = periods[random_next(random) % 8], fresh = period > 600 ? 0 : period;
            for (int i = 0, length = random_next(random) % 6000; i < length && at < SIZE; i++, at++)
                rows[at] = i < fresh || at < period ? (uint8_t)random_next(random) : rows[at - period];
        }
        for (int y = 0; y < HEIGHT; y++)
            rows[y * (WIDTH + 1)] = FILTER_NONE;
        ZlibSettings settings = {round + 1, 8, Z_DEFAULT_STRATEGY, Z_NO_FLUSH, 1};
        Bytes plain = {rows, SIZE};
        CHECK(compare_grey(random, WIDTH, HEIGHT, by_zlib(plain, settings)) == EXACT, "zlib's periods");
        CHECK(compare_grey(random, WIDTH, HEIGHT, by_libdeflate(plain, round + 1)) == EXACT, "libdeflate's");
        twins_recycle();
    }
}

static size_t damage(Random *random, uint8_t *bytes, size_t size)
{
    int last = (int)size - 1, at = random_between(random, 0, last);
    int span = random_between(random, 1, min_i32(300, last - at + 1));
    switch (random_between(random, 0, 6)) {
    case 0:
        bytes[at] ^= 1 << random_between(random, 0, 7);
        break;
    case 1: /* the first headers */
        bytes[at % 64] ^= 1 << random_between(random, 0, 7);
        break;
    case 2: /* the last token, the unused bits after it, and the checksum */
        bytes[last - at % 6] ^= 128 >> random_between(random, 0, 2);
        break;
    case 3:
        memset(bytes + at, random_between(random, 0, 1) ? 0 : random_between(random, 0, 255), span);
        break;
    case 4:
        for (int i = 0; i < span; i++)
            bytes[at + i] = (uint8_t)random_next(random);
        break;
    case 5:
        memmove(bytes + at, bytes + at + span, size - at - span);
        return size - span;
    default:
        return at;
    }
    return size;
}

static void check_damaged_files(Random *random)
{
    int outcomes[OUTCOME_COUNT] = {0}, count = setting("DAMAGED", twins_effort(400, 4000));
    for (int n = 0; n < count; n += 20) {
        Header header = random_header(random, n % 200 ? 60 : 200);
        Bytes sound = by_any_writer(random, random_rows(random, header, n / 20 % PATTERN_COUNT));
        for (int variant = 0; variant < 20; variant++) {
            uint8_t *bytes = memcpy(twins_memory(sound.size), sound.data, sound.size);
            outcomes[compare(
                file_around(random, header, (Bytes){bytes, damage(random, bytes, sound.size)}))]++;
        }
        twins_recycle();
    }
    printf("damaged files: %d kept on the host, %d declined, %d exact\n", outcomes[NOT_OFFERED],
           outcomes[DECLINED], outcomes[EXACT]);
    CHECK(outcomes[DECLINED] > count / 2, "too few reached the device");
}

int main(int argc, char **argv)
{
    Random random = twins_start();
    for (int i = 1; i < argc; i++) {
        const char *words[] = {"kept on the host", "declined", "exact"};
        printf("%s: %s\n", argv[i], words[compare(twins_read_file(argv[i]))]);
        twins_recycle();
    }
    if (argc == 1) {
        check_sound_files(&random);
        check_extremes(&random);
        check_periods(&random);
        check_damaged_files(&random);
    }
    return twins_finish();
}
