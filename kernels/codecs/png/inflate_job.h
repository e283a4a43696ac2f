/* The PNG decoder on the device: six launches from the zlib stream to pixels, with no wait between them.
 *
 *   find      looks in each section of the stream for something that reads as a dynamic block's header
 *   skim      decodes a run of blocks from each such start to the next, and notes its windows; then follows
 *             the runs from the first, which drops false starts and gives each run its place in the output
 *   mark      decodes each window again, and writes its tokens where their bytes belong
 *   resolve   follows the matches back to their literals, except in periodic spans
 *   complete  fills those in, and verifies Adler-32
 *   unfilter  undoes the row filters, and narrows samples or looks them up in the palette
 *
 * Any of them may set *is_irregular, in pinned memory. The pixels are then wrong, and the host must decide.
 */
#ifndef KERNELS_CODECS_PNG_INFLATE_JOB_H
#define KERNELS_CODECS_PNG_INFLATE_JOB_H

#include "kernels/codecs/png/block_tokens.h"
#include "kernels/core/arena.h"
#include "kernels/program/node.h"

/* The most that the stream and the inflated rows may each be. It keeps a bit's position within an int, and
 * bounds the scratch, which is about 5.1 times the rows plus 1.4 times the stream. */
enum { PNG_DEVICE_MAX_BYTES = 64 << 20 };

typedef struct {
    size_t stream_bytes; /* of the joined IDAT chunks, whose zlib header the host checks */
    int row_bytes, height;
    int depth, samples;
    bool has_palette;
    uint8_t palette[256][4]; /* RGBA */
    SampleType kept;         /* the image's samples */
} DeviceRows;

/* The parameters are DeviceRows, and `src` is the zlib stream. */
DECLARE_KERNEL(png_decode);

enum {
    SECTION_BYTES = 4096,
    SECTION_BITS = 8 * SECTION_BYTES,
    NO_START = INT32_MAX,
    INFLATE_PIECES = 256,      /* in a window; a thread takes one */
    INFLATE_PIECE_WORDS = 17,  /* odd, so that a warp's threads start in different banks */
    INFLATE_TILE_BYTES = 8192, /* of output, for a block of threads */
    WAVEFRONT_ROWS = 32,       /* in a band, which a warp unfilters */
};

typedef struct {
    uint32_t windows, steps, skim_arrivals, is_chained;
    uint32_t span_tickets, tile_arrivals, adler_sum, adler_weighted;
    uint32_t band_tickets;
} InflateCounters;

/* The blocks from one section's start up to the next start that they meet. */
typedef struct {
    int next; /* that start's section, or RUN_FAILED or RUN_FINAL */
    int bytes;
    int out_end; /* where its bytes end in the output; 0 unless the chain of runs reaches it */
} BlockRun;
enum { RUN_FAILED = 0, RUN_FINAL = -1 };

/* A stored block, or as much of a coded one as a block of threads takes at once. */
typedef struct {
    int run, out_in_run;
    int first_bit, bits;
    bool is_stored;
    uint8_t lengths[INFLATE_SYMBOLS];
    uint32_t pieces[INFLATE_PIECES]; /* its bytes << 8 | the bits before its first token */
} InflateWindow;

typedef struct {
    Deflated in;
    uint32_t *is_irregular;
    int out_bytes, sections, max_windows;
    int *starts; /* the first bit in each section at which a block may start, or NO_START */
    InflateWindow *windows;
    uint8_t *out;        /* whole tiles */
    size_t zeroed_bytes; /* from `marks` to the end of `edges` */
    uint32_t *marks;     /* whole tiles */
    Period *periods;     /* one for each span */
    InflateCounters *counters;
    BlockRun *runs;  /* one for each section */
    uint16_t *edges; /* the last row of each band and plane, a word for each column */
} InflateJob;

/* The filters work on whole bytes, so pixels that share a byte make one column. */
PIXEL_FN int png_filter_columns(const DeviceRows *rows)
{
    return rows->row_bytes / div_up(rows->samples * rows->depth, 8);
}

/* The bytes of a column that are unfiltered: an 8-bit image needs only the high bytes of 16-bit samples. */
PIXEL_FN int png_filter_planes(const DeviceRows *rows)
{
    return rows->samples << rows->kept;
}

/* Leaves `in` and `is_irregular` to the caller. */
static inline InflateJob inflate_lay_out(const DeviceRows *rows, Arena *arena)
{
    InflateJob job = {0};
    job.out_bytes = (rows->row_bytes + 1) * rows->height;
    job.sections = div_up((int)rows->stream_bytes, SECTION_BYTES);
    /* Blocks that average under 1 KiB, and inflate to under 32 KiB, are left to the host. */
    job.max_windows = 4 * job.sections + job.out_bytes / 32768 + 64;
    size_t tiled_bytes = align_up(job.out_bytes, INFLATE_TILE_BYTES);
    job.starts = (int *)arena_take(arena, job.sections * sizeof(int));
    job.windows = (InflateWindow *)arena_take(arena, job.max_windows * sizeof(InflateWindow));
    job.out = (uint8_t *)arena_take(arena, tiled_bytes);

    /* One buffer, so that one call clears it. */
    size_t edge_count =
        (size_t)png_filter_columns(rows) * div_up(rows->height, WAVEFRONT_ROWS) * png_filter_planes(rows);
    job.zeroed_bytes = tiled_bytes * sizeof(uint32_t) + tiled_bytes / MARK_SPAN * sizeof(Period) +
                       edge_count * sizeof(uint16_t) + sizeof(InflateCounters) +
                       job.sections * sizeof(BlockRun);
    job.marks = (uint32_t *)arena_take(arena, job.zeroed_bytes);
    if (job.marks) {
        job.periods = job.marks + tiled_bytes;
        job.counters = (InflateCounters *)(job.periods + tiled_bytes / MARK_SPAN);
        job.runs = (BlockRun *)(job.counters + 1);
        job.edges = (uint16_t *)(job.runs + job.sections);
    }
    return job;
}

#endif
