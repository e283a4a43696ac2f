/* decode_cost FILE: prints the CPU milliseconds of the fastest of three host decodes, and the MiB
 * by which they raised the peak resident size. */
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>

#include "kernels/codecs/codec.h"

static double cpu_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* Not getrusage(), whose figure starts from the parent's. */
static double peak_mb(void)
{
    long kilobytes = 0;
    char line[128];
    FILE *status = fopen("/proc/self/status", "r");
    while (status && fgets(line, sizeof line, status))
        if (strncmp(line, "VmHWM:", 6) == 0)
            kilobytes = strtol(line + 6, NULL, 10);
    if (status)
        fclose(status);
    return (double)kilobytes / 1024;
}

int main(int argc, char **argv)
{
    struct stat about;
    int descriptor = argc == 2 ? open(argv[1], O_RDONLY) : -1;
    if (descriptor < 0 || fstat(descriptor, &about)) {
        fputs("usage: decode_cost FILE\n", stderr);
        return 2;
    }
    DecodeOptions limits = {64 << 20};
    Bytes file = {mmap(NULL, about.st_size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, descriptor, 0),
                  about.st_size};
    uint8_t *buffer = mmap(NULL, picture_max_buffer_bytes(limits.max_pixels), PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (file.data == MAP_FAILED || buffer == MAP_FAILED) {
        perror("mmap");
        return 1;
    }
    double before_mb = peak_mb(), best_ms = INFINITY;
    for (int round = 0; round < 3; round++) {
        Picture picture;
        Error err;
        double start_ms = cpu_ms();
        if (picture_probe(file, &limits, &picture, &err) || picture_decode(&picture, buffer, &err)) {
            fprintf(stderr, "%s\n", err.detail);
            return 1;
        }
        picture_release(&picture);
        best_ms = fmin(best_ms, cpu_ms() - start_ms);
    }
    printf("%f %f\n", best_ms, peak_mb() - before_mb);
    return 0;
}
