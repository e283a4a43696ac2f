/* The device's JPEG decoder gives libjpeg-turbo's pixels or declines, on sound files and on damaged ones.
 * Files named as arguments are checked in place of generated ones. DAMAGED=N sets the number of damaged
 * files of each kind, sequential and progressive. */
#include <string.h>

#include "kernels/codecs/bytes.h"
#include "kernels/codecs/jpeg/headers.h"
#include "tests/twins/jpeg_reference.h"
#include "tests/twins/twins.h"

static Bytes random_jpeg(Random *random, int min_side, int max_side, Pattern pattern, int max_quality,
                         bool is_progressive)
{
    Shape shape = {random_between(random, min_side, max_side), random_between(random, 1, max_side),
                   random_between(random, 0, 4) ? 3 : 1};
    Image image = twins_image(random, shape, pattern);
    const int restarts[] = {0, 0, 1, random_between(random, 2, 9), random_between(random, 10, 400)};
    return jpeg_make(&image,
                     (JpegSettings){random_between(random, 1, max_quality), random_between(random, 1, 2),
                                    random_between(random, 1, 2), restarts[random_between(random, 0, 4)],
                                    random_between(random, 0, 1), is_progressive ? random : NULL});
}

/* Noise at top quality has no ends of blocks to fall into step on, so only a short scan of it must succeed.
 */
static void check_sound_files(Random *random, bool is_progressive)
{
    int count = twins_effort(160, 1500);
    for (int n = 0; n < count; n++) {
        Pattern pattern = n % PATTERN_COUNT;
        bool is_large = n % 5 == 0;
        int max_side = is_large ? twins_effort(500, 2500) : n % 5 == 1 ? 20 : 150;
        Bytes file =
            random_jpeg(random, 5, max_side, pattern, is_large && !is_progressive ? 90 : 100, is_progressive);
        CHECK(jpeg_compare(file, 1 + n / 4 % 8) == DECODED_EXACTLY, "sound file %d was declined", n);
        twins_recycle();
    }
    for (int n = 0; n < count / 20; n++) {
        CHECK(jpeg_compare(random_jpeg(random, 1, 4, PATTERN_NOISE, 100, is_progressive), 1) !=
                  DECLINED_BY_DEVICE,
              "narrow");
        Image noise = twins_image(random, (Shape){twins_effort(150, 900), 200 + n, 3}, PATTERN_NOISE);
        if (n % 8 == 0 && !is_progressive)
            jpeg_compare(jpeg_make(&noise, (JpegSettings){100, 1, 1}), ORIENT_UPRIGHT);
        twins_recycle();
    }
    printf("%d sound %s files exact\n", count, is_progressive ? "progressive" : "sequential");
}

/* Puts FFs before markers, which is allowed. The device takes only a few before a restart marker, and none
 * there in a progressive file. */
static Bytes with_fill(Random *random, Bytes file, int max_restart_fill)
{
    enum { MAX_FILL = 20000 };
    uint8_t *start = twins_memory(10 * file.size + MAX_FILL), *out = start;
    for (size_t at = 0, segment_end = 2; at < file.size; *out++ = file.data[at++]) {
        if (at < segment_end || file.data[at] != 0xff || !file.data[at + 1])
            continue;
        bool is_restart = (file.data[at + 1] & ~7) == RST0, is_end = file.data[at + 1] == EOI;
        int most = is_restart ? max_restart_fill : is_end && random_between(random, 0, 1) ? MAX_FILL : 3;
        int count = random_between(random, 0, most);
        out = (uint8_t *)memset(out, 0xff, count) + count;
        segment_end = at + 2 + (is_restart || is_end ? 0 : load_be16(file.data + at + 2));
    }
    return (Bytes){start, out - start};
}

/* As a webcam's frame is. */
static Bytes without_huffman_tables(Bytes file)
{
    uint8_t *start = twins_memory(file.size), *out = mempcpy(start, file.data, 2);
    size_t at = 2;
    for (size_t size; file.data[at + 1] != SOS; at += size) {
        size = 2 + load_be16(file.data + at + 2);
        if (file.data[at + 1] != 0xc4)
            out = mempcpy(out, file.data + at, size);
    }
    return (Bytes){start, (uint8_t *)mempcpy(out, file.data + at, file.size - at) - start};
}

static void check_unusual_files(Random *random, bool is_progressive)
{
    for (int n = 0; n < twins_effort(40, 300); n++) {
        Bytes file = random_jpeg(random, 5, n % 5 ? 100 : 400, n % PATTERN_COUNT, 90, is_progressive);
        CHECK(jpeg_compare(with_fill(random, file, is_progressive ? 0 : 16), ORIENT_UPRIGHT) ==
                  DECODED_EXACTLY,
              "filled file %d was declined", n);
        if (!is_progressive && n < 4) {
            Image image = twins_image(random, (Shape){120, 90, n % 2 ? 1 : 3}, PATTERN_NOISE);
            file = without_huffman_tables(jpeg_make(&image, (JpegSettings){30 + 20 * n, 2, 1}));
            CHECK(jpeg_compare(file, ORIENT_UPRIGHT) == DECODED_EXACTLY, "frame %d was declined", n);
        }
        twins_recycle();
    }
}

static Bytes joined(Bytes first, Bytes second)
{
    uint8_t *start = twins_memory(first.size + second.size);
    memcpy(mempcpy(start, first.data, first.size), second.data, second.size);
    return (Bytes){start, first.size + second.size};
}

/* Phones put a gain map or a depth map after the image, so the file's last end marker is not the image's. */
static void check_followed_files(Random *random)
{
    for (int n = 0; n < twins_effort(20, 200); n++) {
        Image image = twins_image(random, (Shape){random_between(random, 5, 400), 200, 3}, n % PATTERN_COUNT);
        Bytes file = jpeg_make(&image, (JpegSettings){random_between(random, 50, 90), 2, 2});
        Bytes map = random_jpeg(random, 5, 400, PATTERN_NOISE, 100, false);
        size_t fill = n % 2 ? 0 : random_between(random, 1, 300);
        Bytes body =
            joined((Bytes){file.data, file.size - 2}, (Bytes){memset(twins_memory(fill), 0xff, fill), fill});
        CHECK(jpeg_compare(joined(joined(body, LITERAL("\xff\xd9")), map), ORIENT_UPRIGHT) == DECODED_EXACTLY,
              "followed file %d was declined", n);
        CHECK(jpeg_compare(joined(body, map), ORIENT_UPRIGHT) != DECODED_EXACTLY, "unended file %d was taken",
              n);
        twins_recycle();
    }
}

/* A product on white. Its margins repeat a few bits over several windows, which guesses cannot enter. */
static void check_blank_margins(Random *random)
{
    for (int n = 0; n < 4; n++) {
        Image image = twins_image(random, (Shape){2000, 1500, 3}, PATTERN_NOISE);
        memset(image_row(&image, 16), 255, (image.shape.height - 32) * image.stride);
        Bytes file = jpeg_make(&image, (JpegSettings){50, 1 + n % 2, 1 + n % 2, 0, n / 2});
        CHECK(jpeg_compare(file, ORIENT_UPRIGHT) == DECODED_EXACTLY, "file %d with margins was declined", n);
        twins_recycle();
    }
}

/* Most damage keeps the markers in order, or the host would decline before a kernel saw it. */
static size_t damage(Random *random, uint8_t *bytes, size_t size)
{
    int last = (int)size - 3, at = random_between(random, 2, last), span = random_between(random, 1, 300);
    span = min_i32(span, last - at + 1);
    switch (random_between(random, 0, 5)) {
    case 0:
        bytes[at] ^= 1 << random_between(random, 0, 7);
        break;
    case 1: /* the tables and the frame */
        bytes[random_between(random, 2, min_i32(last, 620))] = (uint8_t)random_next(random);
        break;
    case 2:
        memset(bytes + at, random_between(random, 0, 1) ? 0 : random_between(random, 0, 254), span);
        break;
    case 3:
        for (int i = 0; i < span; i++)
            bytes[at + i] = (uint8_t)random_between(random, 0, 254);
        break;
    case 4:
        memmove(bytes + at, bytes + at + span, size - at - span);
        return size - span;
    default:
        memmove(bytes + at, bytes + size - 2, 2);
        return at + 2;
    }
    return size;
}

static void check_damaged_files(Random *random, bool is_progressive)
{
    int outcomes[3] = {0}, count = setting("DAMAGED", twins_effort(800, 8000));
    for (int n = 0; n < count; n += 20) {
        Bytes sound =
            random_jpeg(random, 16, n % 200 ? 120 : 420, n / 20 % PATTERN_COUNT, 95, is_progressive);
        for (int variant = 0; variant < 20; variant++) {
            uint8_t *bytes = memcpy(twins_memory(sound.size), sound.data, sound.size);
            outcomes[jpeg_compare((Bytes){bytes, damage(random, bytes, sound.size)}, ORIENT_UPRIGHT)]++;
        }
        twins_recycle();
    }
    printf("damaged files: %d declined for their headers, %d for their data, %d exact\n",
           outcomes[DECLINED_BY_HOST], outcomes[DECLINED_BY_DEVICE], outcomes[DECODED_EXACTLY]);
    CHECK(outcomes[DECLINED_BY_DEVICE] > count / 10 && outcomes[DECODED_EXACTLY] > 0,
          "too few reached the device");
}

static void check_named_file(const char *path)
{
    const char *words[] = {"left to libjpeg-turbo", "irregular", "exact"};
    printf("%s: %s\n", path, words[jpeg_compare(twins_read_file(path), ORIENT_UPRIGHT)]);
    twins_recycle();
}

int main(int argc, char **argv)
{
    Random random = twins_start();
    for (int i = 1; i < argc; i++)
        check_named_file(argv[i]);
    for (int is_progressive = 0; argc == 1 && is_progressive < 2; is_progressive++) {
        check_sound_files(&random, is_progressive);
        check_unusual_files(&random, is_progressive);
        check_damaged_files(&random, is_progressive);
    }
    if (argc == 1) {
        check_followed_files(&random);
        check_blank_margins(&random);
    }
    return twins_finish();
}
