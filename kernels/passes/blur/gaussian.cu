/* The opaque Gaussian in one launch. A block filters the columns of a tile and its side margins straight
 * from the image into shared memory, then filters the rows from there. Radii round up to a few unrolled
 * sizes, the extra taps having weight 0. */
#include "kernels/cuda/neighbours.cuh"
#include "kernels/passes/blur/gaussian.cuh"

namespace
{

constexpr int THREADS = 128, ROWS = 16;
constexpr int SPAN = 4 * THREADS; /* samples in a tile's row, margins included */
/* One vector more puts the eight rows that a quarter warp reads in different banks. */
constexpr int PITCH = SPAN + 8;

template <int RADIUS, int CHANNELS>
constexpr int MARGIN = (RADIUS * CHANNELS + 7) / 8 * 8;
template <int RADIUS, int CHANNELS>
constexpr int WIDTH = SPAN - 2 * MARGIN<RADIUS, CHANNELS>;

template <int RADIUS>
struct Weights {
    ColumnWeights<2 * RADIUS + 1> column;
    uint32_t row[RADIUS + 1];
};

template <int RADIUS>
__device__ __forceinline__ void blur_columns(uint16_t *tile, const Image &src, int left, int top,
                                             const Weights<RADIUS> &weights)
{
    uint32_t words[ROWS + 2 * RADIUS], sums[ROWS][4], stride = src.stride;
    const uint8_t *column = src.pixels + clamp_i32(left + 4 * threadIdx.x, 0, stride - 4);
#pragma unroll
    for (int j = 0; j < ROWS + 2 * RADIUS; j++) {
        uint32_t y = clamp_i32(top - RADIUS + j, 0, src.shape.height - 1);
        words[j] = __ldg((const uint32_t *)(column + (size_t)y * stride));
    }
#pragma unroll
    for (int i = 0; i < ROWS * 4; i++)
        sums[i / 4][i % 4] = GAUSSIAN_COLUMN_HALF;
    filter_columns(sums, words, weights.column);
    static_assert(GAUSSIAN_COLUMN_SHIFT == 8, "taking the middle bytes does the shift");
#pragma unroll
    for (int j = 0; j < ROWS; j++)
        ((uint2 *)(tile + j * PITCH))[threadIdx.x] = make_uint2(__byte_perm(sums[j][0], sums[j][1], 0x6521),
                                                                __byte_perm(sums[j][2], sums[j][3], 0x6521));
}

/* Replaces what was filtered beyond the ends of the image's rows. */
template <int RADIUS, int CHANNELS>
__device__ __forceinline__ void repeat_borders(uint16_t *tile, int left, int row_bytes)
{
    constexpr int REACH = RADIUS * CHANNELS;
    uint16_t *row = tile + threadIdx.x % ROWS * PITCH;
    for (int k = threadIdx.x / ROWS; k < 2 * REACH; k += THREADS / ROWS) {
        int x = k < REACH ? -1 - k : row_bytes + k - REACH;
        if (x >= left && x < left + SPAN)
            row[x - left] = row[clamp_sample(x, row_bytes, CHANNELS) - left];
    }
}

/* Sixteen neighbouring samples; `line` starts a margin before the first. */
template <int RADIUS, int CHANNELS>
__device__ __forceinline__ void blur_row(int (&blurred_q8)[16], const uint16_t *line,
                                         const Weights<RADIUS> &weights)
{
    constexpr int BEFORE = MARGIN<RADIUS, CHANNELS>, COUNT = 16 + 2 * BEFORE;
    uint32_t samples[COUNT];
#pragma unroll
    for (int v = 0; v < COUNT / 8; v++) {
        Samples<uint32_t, 4> vector = ((const Samples<uint32_t, 4> *)line)[v];
#pragma unroll
        for (int i = 0; i < 8; i++)
            samples[8 * v + i] = i % 2 ? vector.at[i / 2] >> 16 : vector.at[i / 2] & 0xffff;
    }
#pragma unroll
    for (int i = 0; i < 16; i++) {
        uint32_t sum = weights.row[0] * samples[BEFORE + i];
#pragma unroll
        for (int k = 1; k <= RADIUS; k++)
            sum += weights.row[k] * (samples[BEFORE + i - k * CHANNELS] + samples[BEFORE + i + k * CHANNELS]);
        blurred_q8[i] = sum >> GAUSSIAN_ROW_SHIFT;
    }
}

__device__ __forceinline__ void finish_vector(uint8_t *out, const uint8_t *own, const int (&blurred_q8)[16],
                                              int amount)
{
    uint32_t levels[16];
    if (amount) {
        Samples<uint32_t, 4> words = *(const Samples<uint32_t, 4> *)own;
#pragma unroll
        for (int i = 0; i < 16; i++)
            levels[i] = gaussian_sharpen(byte_of(words.at, i), blurred_q8[i], amount);
    } else {
#pragma unroll
        for (int i = 0; i < 16; i++)
            levels[i] = round_q8(blurred_q8[i]);
    }
    *(uint4 *)out = pack_vector(levels);
}

template <int RADIUS, int CHANNELS>
__global__ void __launch_bounds__(THREADS)
    gaussian_kernel(Image dst, Image src, Weights<RADIUS> weights, int amount)
{
    __shared__ uint4 memory[ROWS * PITCH / 8];
    uint16_t *tile = (uint16_t *)memory;
    int row_bytes = src.shape.width * CHANNELS, first = blockIdx.x * WIDTH<RADIUS, CHANNELS>;
    int left = first - MARGIN<RADIUS, CHANNELS>, top = blockIdx.y * ROWS;

    blur_columns(tile, src, left, top, weights);
    __syncthreads();
    if (left < 0 || left + SPAN > row_bytes) {
        repeat_borders<RADIUS, CHANNELS>(tile, left, row_bytes);
        __syncthreads();
    }

    int row = threadIdx.x % ROWS, y = top + row, end = min_i32(WIDTH<RADIUS, CHANNELS>, row_bytes - first);
    if (y >= src.shape.height)
        return;
#pragma unroll 1
    for (int x = threadIdx.x / ROWS * 16; x < end; x += THREADS / ROWS * 16) {
        int blurred_q8[16];
        blur_row<RADIUS, CHANNELS>(blurred_q8, tile + row * PITCH + x, weights);
        finish_vector(image_row(&dst, y) + first + x, image_row(&src, y) + first + x, blurred_q8, amount);
    }
}

template <int RADIUS, int CHANNELS>
void blur_opaque(const NodeIo *io, const Gaussian *gaussian, Stream *stream)
{
    Weights<RADIUS> weights = {};
    for (int k = -RADIUS; k <= RADIUS; k++) {
        int distance = k < 0 ? -k : k;
        weights.row[distance] = gaussian->taps.weight[distance];
        weights.column.set(RADIUS + k, weights.row[distance]);
    }
    Shape shape = io->src.shape;
    dim3 grid(div_up(shape_row_bytes(shape), WIDTH<RADIUS, CHANNELS>), div_up(shape.height, ROWS));
    launch(gaussian_kernel<RADIUS, CHANNELS>, grid, THREADS, 0, stream, io->dst, io->src, weights,
           gaussian->amount);
}

template <int RADIUS, int... LARGER>
void blur_with_first_radius_that_fits(const NodeIo *io, const Gaussian *gaussian, Stream *stream)
{
    if constexpr (sizeof...(LARGER) > 0)
        if (gaussian->taps.radius > RADIUS)
            return blur_with_first_radius_that_fits<LARGER...>(io, gaussian, stream);
    if (io->src.shape.channels == 1)
        blur_opaque<RADIUS, 1>(io, gaussian, stream);
    else
        blur_opaque<RADIUS, 3>(io, gaussian, stream);
}

} // namespace

void gaussian_on_device(const NodeIo *io, const void *params, Stream *stream)
{
    const Gaussian *gaussian = (const Gaussian *)params;
    if (gaussian->knot_shift)
        cuda_gaussian_coarse(io, gaussian, stream);
    else if (shape_has_alpha(io->src.shape))
        cuda_gaussian_with_alpha(io, gaussian, stream);
    else
        blur_with_first_radius_that_fits<3, 6, 10, 16, GAUSSIAN_OPAQUE_MAX_RADIUS>(io, gaussian, stream);
}
