/* PNG's row filters, four bytes to an instruction. A warp takes a row. It writes Paeth's residuals while it
 * prices every filter, and goes over the row again only if another is cheaper. */
#include "kernels/codecs/png/encode.cuh"

#include "kernels/codecs/png/predict.cuh"
#include "kernels/cuda/block.cuh"

enum { THREADS = 64, BLOCK_ROWS = THREADS / WARP_LANES, VECTOR_BYTES = 16 };

/* The stream's rows start anywhere. So a row is `head` bytes, then vectors that are aligned in the stream,
 * then the remaining bytes. */
struct Row {
    const uint8_t *pixels, *above; /* the first row has NULL above it */
    uint8_t *out;
    int bytes, back_bytes, head, vectors;
};

/* A vector's bytes, after the BACK words that hold the pixel before. */
template <int BACK>
struct Span {
    uint32_t words[BACK + 4] = {};

    /* Reads from up to 4 BACK + 4 bytes before `at`. */
    __device__ void load(const uint8_t *line, uint32_t at)
    {
        const uint32_t *first = (const uint32_t *)(line + (at - 1) / 4 * 4) - BACK;
        uint32_t aligned[BACK + 5];
#pragma unroll
        for (int i = 0; i < BACK + 5; i++)
            aligned[i] = __ldg(first + i);
#pragma unroll
        for (int i = 0; i < BACK + 4; i++)
            words[i] = __byte_perm(aligned[i], aligned[i + 1], 0x4321 + 0x1111 * ((at - 1) % 4));
    }

    __device__ uint32_t left_of(int word, int back_bytes) const
    {
        return __funnelshift_r(words[word], words[word + 1], 8 * (4 * BACK - back_bytes));
    }
};

/* Adds each filter's distances to `costs`, unless that is NULL. */
static __device__ __forceinline__ uint32_t residuals_of(uint32_t own, Neighbours neighbours, int filter,
                                                        uint32_t *costs)
{
#pragma unroll
    for (int priced = 0; costs && priced < FILTER_COUNT; priced++)
        costs[priced] = __dp4a(__vabsdiffu4(own, predict(priced, neighbours)), 0x01010101u, costs[priced]);
    return __vsub4(own, predict(filter, neighbours));
}

template <int BACK>
static __device__ __forceinline__ void filter_row(const Row &row, int filter, uint32_t *costs)
{
    int lane = threadIdx.x % WARP_LANES, body = row.vectors * VECTOR_BYTES;
#pragma unroll 1
    for (int i = lane; i < row.bytes - body; i += WARP_LANES) {
        int at = i < row.head ? i : i + body, left = at - row.back_bytes;
        Neighbours neighbours = {left >= 0 ? row.pixels[left] : 0u, row.above ? row.above[at] : 0u,
                                 row.above && left >= 0 ? row.above[left] : 0u};
        row.out[at] = (uint8_t)residuals_of(row.pixels[at], neighbours, filter, costs);
    }
    Span<BACK> own, above;
#pragma unroll 1
    for (int at = row.head + lane * VECTOR_BYTES; at < row.head + body; at += WARP_LANES * VECTOR_BYTES) {
        own.load(row.pixels, at);
        if (row.above)
            above.load(row.above, at);
        uint32_t residuals[4];
#pragma unroll
        for (int w = 0; w < 4; w++) {
            Neighbours neighbours = {own.left_of(w, row.back_bytes), above.words[BACK + w],
                                     above.left_of(w, row.back_bytes)};
            residuals[w] = residuals_of(own.words[BACK + w], neighbours, filter, costs);
        }
        *(uint4 *)(row.out + at) = make_uint4(residuals[0], residuals[1], residuals[2], residuals[3]);
    }
}

template <int BACK>
static __global__ __launch_bounds__(THREADS) void filter_kernel(PngJob job, Image image, const Colormap *map)
{
    PngRows rows = png_rows_under(job.rows, map);
    int thread = blockIdx.x * THREADS + threadIdx.x, y = thread / WARP_LANES;
    for (int group = thread; group < png_group_count(rows); group += gridDim.x * THREADS)
        job.groups[group].sums = {};
    if (y >= rows.height)
        return;

    const int least_head = 4 * BACK + 1; /* so that no Span starts before the row */
    Row row = {image_row(&image, y), y ? image_row(&image, y - 1) : nullptr,
               job.stream + (size_t)y * (rows.row_bytes + 1) + 1, rows.row_bytes, rows.back_bytes};
    row.head = min(row.bytes, least_head + (int)(-(uintptr_t)(row.out + least_head) % VECTOR_BYTES));
    row.vectors = (row.bytes - row.head) / VECTOR_BYTES;

    int filter = rows.filter;
    if (filter >= FILTER_PAETH) {
        uint32_t costs[FILTER_COUNT] = {};
        filter_row<BACK>(row, FILTER_PAETH, costs);
#pragma unroll
        for (uint32_t &cost : costs)
            cost = warp_total(cost, Add());
        filter = filter == FILTER_CHEAPEST ? png_cheapest_filter(costs) : filter;
    }
    if (filter < FILTER_PAETH)
        filter_row<BACK>(row, filter, nullptr);
    if (threadIdx.x % WARP_LANES == 0)
        row.out[-1] = (uint8_t)filter;
}

static __global__ void pack_mask_kernel(Image packed, Image mask)
{
    int index = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y;
    if (index < packed.shape.width)
        image_row(&packed, y)[index] = png_pack_mask(image_row(&mask, y), mask.shape.width, index);
}

void cuda_png_filter(const PngJob *job, const Image *image, const Colormap *map, Stream *stream)
{
    PngRows rows = job->rows;
    Image source = *image;
    if (rows.is_mask) {
        source = image_at(job->packed_mask, png_packed_shape(rows));
        launch(pack_mask_kernel, dim3(div_up(rows.row_bytes, THREADS), rows.height), THREADS, 0, stream,
               source, *image);
    }
    launch(rows.back_bytes > 4 ? filter_kernel<2> : filter_kernel<1>, div_up(rows.height, BLOCK_ROWS),
           THREADS, 0, stream, *job, source, map);
}
