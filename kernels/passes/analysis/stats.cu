/* Histograms and the products of channels. Integer sums do not depend on the order of the atomics. */
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/pixel_group.cuh"
#include "kernels/passes/analysis/stats.h"

typedef unsigned long long Sum;

/* Every block ends by adding its sums to the result, so a grid only fills a large device. */
enum { THREADS = 256, TARGET_BLOCKS = 512 };

static __device__ Sum warp_sum(Sum sum)
{
    for (int distance = WARP_LANES / 2; distance; distance /= 2)
        sum += __shfl_down_sync(ALL_LANES, sum, distance);
    return sum;
}

template <int CHANNELS>
static __device__ void add_group(const PixelGroup<CHANNELS> &group, uint32_t *counts, Sum *sums)
{
    uint32_t products[CHANNELS * CHANNELS] = {};
#pragma unroll
    for (int index = 0; index < GROUP_PIXELS; index++) {
        if (index >= group.count)
            continue;
        uint8_t pixel[CHANNELS];
        group.read(index, pixel);
        for (int i = 0; i < CHANNELS; i++) {
            atomicAdd(&counts[i * STATS_LEVELS + pixel[i]], 1u);
            for (int j = i + 1; j < CHANNELS; j++)
                products[i * CHANNELS + j] += pixel[i] * pixel[j];
        }
    }
    for (int i = 0; i < CHANNELS * CHANNELS; i++)
        sums[i] += products[i];
}

template <int CHANNELS>
static __global__ void channels_kernel(Image image, uint32_t *histograms, Sum *products)
{
    __shared__ uint32_t counts[CHANNELS * STATS_LEVELS];
    for (int i = threadIdx.x; i < CHANNELS * STATS_LEVELS; i += THREADS)
        counts[i] = 0;
    __syncthreads();

    Sum sums[CHANNELS * CHANNELS] = {};
    int across = div_up(image.shape.width, GROUP_PIXELS), groups = across * image.shape.height;
    for (int i = blockIdx.x * THREADS + threadIdx.x; i < groups; i += gridDim.x * THREADS)
        add_group(PixelGroup<CHANNELS>(image, i % across * GROUP_PIXELS, i / across), counts, sums);
#pragma unroll
    for (int i = 0; i < CHANNELS * CHANNELS; i++)
        if (i / CHANNELS < i % CHANNELS) {
            Sum sum = warp_sum(sums[i]);
            if (threadIdx.x % WARP_LANES == 0)
                atomicAdd(&products[i], sum);
        }
    __syncthreads();
    for (int i = threadIdx.x; i < CHANNELS * STATS_LEVELS; i += THREADS)
        if (counts[i])
            atomicAdd(&histograms[i], counts[i]);
}

/* With many bands, blocks share out the image in strips: pieces of a row. A block's 32-bit products hold
 * for 65536 pixels. */
enum { STRIP_PIXELS = 64, MAX_BLOCK_STRIPS = 65536 / STRIP_PIXELS };

static __host__ __device__ int strip_count(Shape shape)
{
    return div_up(shape.width, STRIP_PIXELS) * shape.height;
}

struct Strip {
    const uint8_t *samples;
    int pixels; /* to the end of the row */

    __device__ Strip(const Image &image, int index)
    {
        int across = div_up(image.shape.width, STRIP_PIXELS), x = index % across * STRIP_PIXELS;
        samples = image_row(&image, index / across) + x * image.shape.channels;
        pixels = image.shape.width - x;
    }
};

/* blockIdx.y picks 32 bands. A lane keeps to one band, and so to one bank. */
static __global__ void band_histogram_kernel(Image image, uint32_t *histograms)
{
    enum { WARP_PIXELS = STRIP_PIXELS * WARP_LANES / THREADS };
    __shared__ uint32_t counts[STATS_LEVELS][WARP_LANES];
    int lane = threadIdx.x % WARP_LANES, warp = threadIdx.x / WARP_LANES, bands = image.shape.channels;
    int first_band = blockIdx.y * WARP_LANES, band = first_band + lane;
    for (int level = warp; level < STATS_LEVELS; level += THREADS / WARP_LANES)
        counts[level][lane] = 0;
    __syncthreads();

    for (int index = blockIdx.x; index < strip_count(image.shape) && band < bands; index += gridDim.x) {
        Strip strip(image, index);
        int levels[WARP_PIXELS]; /* all read first, so that the loads overlap */
        for (int i = 0, x = warp * WARP_PIXELS; i < WARP_PIXELS; i++, x++)
            levels[i] = x < strip.pixels ? strip.samples[x * bands + band] : -1;
        for (int i = 0; i < WARP_PIXELS; i++)
            if (levels[i] >= 0)
                atomicAdd(&counts[levels[i]][lane], 1u);
    }
    __syncthreads();
    static_assert((int)THREADS == STATS_LEVELS, "a thread for each level");
    for (int i = 0; i < WARP_LANES && first_band + i < bands; i++)
        if (uint32_t count = counts[threadIdx.x][i])
            atomicAdd(&histograms[(first_band + i) * STATS_LEVELS + threadIdx.x], count);
}

/* A block multiplies 64 bands by 64, and each of its threads 4 by 4. A word of a tile holds four pixels of
 * one band, which is what __dp4a() multiplies. */
enum {
    TILE_BANDS = 64,
    THREAD_BANDS = 4,
    TILE_THREADS = TILE_BANDS / THREAD_BANDS,
    STRIP_WORDS = STRIP_PIXELS / 4
};
typedef uint4 BandTile[STRIP_WORDS][TILE_THREADS];

static __device__ void load_tile(const Strip &strip, int bands, int first_band, BandTile tile)
{
    int column = threadIdx.x % TILE_BANDS, band = first_band + column;
#pragma unroll
    for (int step = 0; step < STRIP_WORDS; step += THREADS / TILE_BANDS) {
        int row = step + threadIdx.x / TILE_BANDS;
        uint32_t word = 0;
        for (int i = 0, x = 4 * row; i < 4; i++, x++)
            if (x < strip.pixels && band < bands)
                word |= (uint32_t)strip.samples[x * bands + band] << 8 * i;
        ((uint32_t *)tile[row])[column] = word;
    }
}

static __device__ void multiply_words(uint4 row_words, uint4 column_words, uint32_t sums[][THREAD_BANDS])
{
    uint32_t rows[] = {row_words.x, row_words.y, row_words.z, row_words.w};
    uint32_t columns[] = {column_words.x, column_words.y, column_words.z, column_words.w};
    for (int i = 0; i < THREAD_BANDS; i++)
        for (int j = 0; j < THREAD_BANDS; j++)
            sums[i][j] = __dp4a(rows[i], columns[j], sums[i][j]);
}

/* blockIdx.x and .y pick the tiles, so that blocks that read the same strips run together. */
static __global__ void __launch_bounds__(THREADS, 2) band_product_kernel(Image image, Sum *products)
{
    __shared__ BandTile rows, columns;
    if (blockIdx.x < blockIdx.y)
        return;
    int bands = image.shape.channels, row = threadIdx.x / TILE_THREADS, column = threadIdx.x % TILE_THREADS;
    uint32_t sums[THREAD_BANDS][THREAD_BANDS] = {};
    for (int index = blockIdx.z; index < strip_count(image.shape); index += gridDim.z) {
        Strip strip(image, index);
        load_tile(strip, bands, blockIdx.y * TILE_BANDS, rows);
        load_tile(strip, bands, blockIdx.x * TILE_BANDS, columns);
        __syncthreads();
#pragma unroll
        for (int word = 0; word < STRIP_WORDS; word++)
            multiply_words(rows[word][row], columns[word][column], sums);
        __syncthreads();
    }
    int top = blockIdx.y * TILE_BANDS + row * THREAD_BANDS,
        left = blockIdx.x * TILE_BANDS + column * THREAD_BANDS;
#pragma unroll
    for (int i = 0; i < THREAD_BANDS; i++)
        for (int j = 0; j < THREAD_BANDS; j++)
            if (top + i < left + j && left + j < bands)
                atomicAdd(&products[(top + i) * bands + left + j], (Sum)sums[i][j]);
}

static void sum_bands(const Image *image, uint32_t *histograms, Sum *products, Stream *stream)
{
    int strips = strip_count(image->shape), worthwhile = div_up(strips, 8);
    int warps = div_up(image->shape.channels, WARP_LANES), tiles = div_up(image->shape.channels, TILE_BANDS);
    launch(band_histogram_kernel, dim3(min_i32(TARGET_BLOCKS / warps, worthwhile), warps), THREADS, 0, stream,
           *image, histograms);
    int shares = min_i32(TARGET_BLOCKS / (tiles * (tiles + 1) / 2), worthwhile);
    shares = max_i32(shares, div_up(strips, MAX_BLOCK_STRIPS));
    launch(band_product_kernel, dim3(tiles, tiles, shares), THREADS, 0, stream, *image, products);
}

void stats_on_device(const NodeIo *io, const void *, Stream *stream)
{
    const Image *image = &io->src;
    uint8_t *result = io->dst.pixels;
    Shape shape = image->shape;
    uint32_t *histograms = (uint32_t *)result;
    Sum *products = (Sum *)(result + stats_products_offset(shape.channels));
    stream_zero(stream, result, stats_result_bytes(shape.channels));
    if (shape.channels > 4)
        return sum_bands(image, histograms, products, stream);
    void (*const kernels[])(Image, uint32_t *, Sum *) = {channels_kernel<1>, channels_kernel<2>,
                                                         channels_kernel<3>, channels_kernel<4>};
    int blocks = div_up(div_up(shape.width, GROUP_PIXELS) * shape.height, 2 * THREADS);
    launch(kernels[shape.channels - 1], min_i32(blocks, TARGET_BLOCKS), THREADS, 0, stream, *image,
           histograms, products);
}
