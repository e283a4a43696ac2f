/* Picks the largest sets of runs with a heap, and measures those. */
#include "kernels/passes/analysis/blobs.h"

#include "kernels/passes/colour/ramp.h"

#include <string.h>

/* Both are for a heap whose top is its smallest key. */
static void heap_push(uint64_t *heap, uint32_t size, uint64_t key)
{
    uint32_t at = size;
    for (; at && heap[(at - 1) / 2] > key; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = key;
}

static void heap_replace_top(uint64_t *heap, uint32_t size, uint64_t key)
{
    uint32_t at = 0;
    for (uint32_t child = 1; child < size; at = child, child = 2 * child + 1) {
        child += child + 1 < size && heap[child + 1] < heap[child];
        if (heap[child] > key)
            break;
        heap[at] = heap[child];
    }
    heap[at] = key;
}

/* Leaves the keys to list in the heap, and every tally 0. A listed root's will be its place plus 1. */
static BlobTotals choose(const BlobChoice *choice, Run *runs, int run_count, uint64_t *heap)
{
    BlobTotals totals = {0};
    for (int run = 0; run < run_count; run++) {
        uint32_t area = runs[run].tally;
        runs[run].tally = 0;
        if (runs[run].parent != run || !blob_is_chosen(choice, area))
            continue;
        totals.count++;
        if (totals.listed < (uint32_t)choice->limit)
            heap_push(heap, totals.listed++, blob_key(area, run));
        else if (totals.listed && blob_key(area, run) > heap[0])
            heap_replace_top(heap, totals.listed, blob_key(area, run));
    }
    return totals;
}

static void measure_run(const Run *run, int y, Blob *blob)
{
    blob->sum_x += blob_run_sum(run->first, run->last);
    blob->sum_y += (uint64_t)y * (run->last - run->first + 1);
    BlobSquares squares = blob_run_squares(run->first, run->last, y);
    for (int i = 0; i < BLOB_SQUARES; i++)
        blob->squares.sums[i] += squares.sums[i];
    blob->left = min_i32(blob->left, run->first);
    blob->right = max_i32(blob->right, run->last);
    blob->top = min_i32(blob->top, y);
    blob->bottom = y;
}

static void blobs_on_host(const NodeIo *io, const void *params)
{
    const BlobChoice *choice = params;
    const Image *image = &io->src;
    uint8_t *result = io->dst.pixels;
    uint64_t *keys = (uint64_t *)io->scratch;
    Runs found =
        runs_find(image, RUNS_FOREGROUND, (uint8_t *)(keys + blobs_listed_most(image->shape, choice->limit)));
    Run *runs = found.runs;
    BlobTotals totals = choose(choice, runs, found.row_starts[image->shape.height], keys);

    memset(result, 0, io->dst_bytes);
    *(BlobTotals *)result = totals;
    Blob *blobs = (Blob *)(result + sizeof totals);
    for (uint32_t place = totals.listed; place; place--) {
        blobs[place - 1] = blob_from_key(keys[0]);
        runs[blob_key_root(keys[0])].tally = place;
        heap_replace_top(keys, place - 1, keys[place - 1]);
    }
    for (int y = 0; y < image->shape.height; y++)
        for (int run = found.row_starts[y]; run < found.row_starts[y + 1]; run++) {
            uint32_t place = runs[runs[run].parent].tally;
            if (place)
                measure_run(&runs[run], y, &blobs[place - 1]);
        }
}

const Kernel kernel_blobs = {"blobs", STAGE_FILTER, blobs_on_host, ON_DEVICE(blobs_on_device)};

Status blobs_append(Cursor *cursor, BlobChoice choice, Error *err)
{
    Shape shape = cursor->out;
    /* Every sample above 0 stays so in 8 bits, while the cursor goes on describing the image measured. */
    if (shape.sample == SAMPLE_U16 &&
        ramp_append(cursor, ramp_between(0, 1, SAMPLE_U16, SAMPLE_U8), false, err))
        return err->status;
    cursor->out = shape;
    Node node = {&kernel_blobs, NODE_PARAMS(choice),
                 .out_bytes = sizeof(BlobTotals) + sizeof(Blob) * blobs_listed_most(shape, choice.limit),
                 .cost = {4.0 * shape_pixels(shape), blobs_scratch_bytes(shape, choice.limit)}};
    return plan_append(cursor, &node, err);
}
