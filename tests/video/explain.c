/* explain FILE...: says what the GPU's video decoders make of each file, and which check or call declines it.
 */
#include "kernels/codecs/video/decoders.h"
#include "kernels/core/clock.h"
#include "kernels/cuda/video.h"
#include "kernels/cuda/video_pool.h"
#include "tests/twins/twins.h"

static void print_differences(Shape shape, const Bytes got[2])
{
    size_t count = 0;
    for (int y = 0; y < shape.height; y++)
        for (int i = 0; i < shape_row_bytes(shape); i++) {
            size_t at = y * shape_stride(shape) + i;
            if (got[0].data[at] != got[1].data[at] && !count++)
                printf("first at (%d, %d), %d for the host's %d; ", i / shape.channels, y, got[0].data[at],
                       got[1].data[at]);
        }
    printf("%zu of %zu samples differ\n", count, shape_pixels(shape) * shape.channels);
}

static void explain(Bytes file)
{
    Bytes got[2];
    Cursor cursor;
    for (int i = 0; i < 2; i++) {
        Source source = {file};
        Error err;
        cursor = twins_plan(i ? &backend_cpu : &backend_cuda, NULL);
        Status status = source_plan(&source, &(DecodeOptions){64 << 20}, cursor.program, &cursor, &err);
        picture_release(&source.picture);
        if (status || (!i && !video_is_used_by(cursor.program))) {
            puts(status ? err.detail : "planned for the host");
            return;
        }
        int64_t start_ns = clock_now_ns();
        if (twins_run(&cursor, &got[i])) {
            const int32_t *found = source.declined.found;
            printf("declined: %s; code %d, before picture %d (-1 is the blank)\n",
                   i ? "by the host's decoder" : video_fault_text(found[0]), found[1], found[2]);
            return;
        }
        printf("%s %.1f ms, ", source.decoder, clock_ms_since(start_ns));
    }
    print_differences(cursor.out, got);
}

static long free_device_mib(void)
{
    DeviceInfo device;
    Error err;
    CHECK(!backend_cuda.open_device(0, &device, &err), "%s", err.detail);
    return (long)(device.free_bytes >> 20);
}

int main(int argc, char **argv)
{
    twins_start();
    long free_mib = free_device_mib();
    int64_t start_ns = clock_now_ns();
    VideoPoolInfo pool = video_decoders_add(0, (VideoMemory){SIZE_MAX, SIZE_MAX}, setting("DECODERS", 1));
    double ms = clock_ms_since(start_ns);
    printf("%d decoders in %.0f ms, charged %zu MiB, took %ld; missing: %s\n", pool.count, ms,
           pool.device_bytes >> 20, free_mib - free_device_mib(), pool.missing[0] ? pool.missing : "nothing");
    for (int i = 1; i < argc; i++) {
        printf("%s: ", argv[i]);
        explain(twins_read_file(argv[i]));
        fflush(stdout);
        twins_recycle();
    }
    printf("after use they, and a slot, take %ld MiB\n", free_mib - free_device_mib());
    video_pool_destroy();
    return twins_finish();
}
