/* PNG's row filters, four bytes to an instruction. A block takes a row: it prices every filter, then writes
 * the cheapest one's residuals. */
#include "kernels/codecs/png/encode.cuh"

#include "kernels/codecs/png/predict.cuh"
#include "kernels/cuda/block.cuh"

enum { ROW_THREADS = 128 };

/* Sixteen bytes of a row and of the one above, each after the BACK words that hold the pixel before. */
template <int BACK>
struct Span {
    uint32_t row[BACK + 4], above[BACK + 4];

    __device__ Span(const Image &image, int y, int index)
    {
        load(row, image_row(&image, y), index, true);
        load(above, image_row(&image, max(y - 1, 0)), index, y > 0);
    }

    static __device__ void load(uint32_t *words, const uint8_t *line, int index, bool exists)
    {
        uint4 vector = exists ? __ldg((const uint4 *)line + index) : make_uint4(0, 0, 0, 0);
#pragma unroll
        for (int i = 0; i < BACK; i++)
            words[i] = exists && index ? __ldg((const uint32_t *)line + 4 * index - BACK + i) : 0;
        words[BACK] = vector.x, words[BACK + 1] = vector.y, words[BACK + 2] = vector.z,
        words[BACK + 3] = vector.w;
    }

    __device__ Neighbours neighbours(int word, int pixel_bytes) const
    {
        uint32_t selector = 0x7654 - 0x1111 * (pixel_bytes - 4 * (BACK - 1));
        return {__byte_perm(row[word], row[word + 1], selector), above[word + BACK],
                __byte_perm(above[word], above[word + 1], selector)};
    }
};

template <bool IS_PARTIAL, int BACK>
static __device__ __forceinline__ void add_costs(const Span<BACK> &span, int bytes, int pixel_bytes,
                                                 uint32_t *costs)
{
#pragma unroll
    for (int w = 0; w < 4; w++) {
        Neighbours neighbours = span.neighbours(w, pixel_bytes);
        uint32_t valid = IS_PARTIAL ? (uint32_t)bits_below(8 * (bytes - 4 * w)) : ~0u;
#pragma unroll
        for (int filter = 0; filter < FILTER_COUNT; filter++)
            costs[filter] += __vsadu4(span.row[w + BACK] & valid, predict(filter, neighbours) & valid);
    }
}

template <int BACK>
static __device__ int choose_filter(const Image &image, PngRows rows, int y)
{
    __shared__ uint32_t totals[FILTER_COUNT];
    if (threadIdx.x < FILTER_COUNT)
        totals[threadIdx.x] = 0;
    __syncthreads();
    uint32_t costs[FILTER_COUNT] = {};
    int whole = rows.row_bytes / 16;
    for (int index = threadIdx.x; index < whole; index += ROW_THREADS)
        add_costs<false>(Span<BACK>(image, y, index), 16, rows.back_bytes, costs);
    if (threadIdx.x == ROW_THREADS - 1 && rows.row_bytes % 16)
        add_costs<true>(Span<BACK>(image, y, whole), rows.row_bytes % 16, rows.back_bytes, costs);
#pragma unroll
    for (int filter = 0; filter < FILTER_COUNT; filter++) {
        uint32_t total = warp_total(costs[filter], Add());
        if (threadIdx.x % WARP_LANES == 0)
            atomicAdd(&totals[filter], total);
    }
    __syncthreads();
    return png_cheapest_filter(totals);
}

/* The stream's rows start anywhere, so residuals are gathered in shared memory and leave as aligned words. */
template <int BACK>
static __global__ __launch_bounds__(ROW_THREADS) void filter_kernel(PngJob job, Image image,
                                                                    const Colormap *map)
{
    __shared__ uint4 staged[ROW_THREADS];
    PngRows rows = png_rows_under(job.rows, map);
    int y = blockIdx.x,
        filter = rows.filter == FILTER_CHEAPEST ? choose_filter<BACK>(image, rows, y) : rows.filter;
    uint8_t *out = job.stream + (size_t)y * (rows.row_bytes + 1) + 1;
    if (threadIdx.x == 0)
        out[-1] = (uint8_t)filter;
    for (int group = y * ROW_THREADS + threadIdx.x; group < png_group_count(rows);
         group += gridDim.x * ROW_THREADS)
        job.groups[group].arrivals = job.groups[group].adler_sum = job.groups[group].adler_weighted = 0;

    for (int done = 0; done < rows.row_bytes; done += sizeof staged) {
        int bytes = min(rows.row_bytes - done, (int)sizeof staged);
        if (16 * (int)threadIdx.x < bytes) {
            Span<BACK> span(image, y, done / 16 + threadIdx.x);
            uint32_t residuals[4];
#pragma unroll
            for (int w = 0; w < 4; w++)
                residuals[w] =
                    __vsub4(span.row[w + BACK], predict(filter, span.neighbours(w, rows.back_bytes)));
            staged[threadIdx.x] = make_uint4(residuals[0], residuals[1], residuals[2], residuals[3]);
        }
        __syncthreads();
        const uint32_t *words = (const uint32_t *)staged;
        int head = min(bytes, (int)(-(uintptr_t)out & 3)), body = (bytes - head) / 4;
        for (int i = threadIdx.x; i < body; i += ROW_THREADS)
            ((uint32_t *)(out + done + head))[i] = __funnelshift_r(words[i], words[i + (head > 0)], 8 * head);
        int loose = (int)threadIdx.x < head ? threadIdx.x : threadIdx.x + 4 * body;
        if (loose < bytes)
            out[done + loose] = ((const uint8_t *)staged)[loose];
        __syncthreads();
    }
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
        launch(pack_mask_kernel, dim3(div_up(rows.row_bytes, ROW_THREADS), rows.height), ROW_THREADS, 0,
               stream, source, *image);
    }
    launch(rows.back_bytes > 4 ? filter_kernel<2> : filter_kernel<1>, rows.height, ROW_THREADS, 0, stream,
           *job, source, map);
}
