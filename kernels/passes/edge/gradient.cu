/* A thread turns 16 pixels of a few rows into packed luma in registers; each row of a 3x3 kernel is then
 * one dot product. */
#include "kernels/cuda/each.cuh"
#include "kernels/cuda/neighbours.cuh"
#include "kernels/passes/edge/gradient.h"

namespace
{

constexpr int THREADS = 128, PIXELS = 16, ROWS = 4;
/* Flipping them makes the bytes signed; the kernels sum to 0, so the 128 that each loses cancels. */
constexpr uint32_t SIGN_BITS = 0x80808080;

struct PackedKernels {
    int first[3], second[3];
};

template <int CHANNELS>
struct Run {
    uint32_t words[4 * CHANNELS + 1]; /* the last is 0, for word_at() */

    __device__ __forceinline__ Run(const Image &src, int x, int y) : words{}
    {
#pragma unroll
        for (int v = 0; v < CHANNELS; v++) {
            int offset = min_i32(x * CHANNELS + 16 * v, (int)src.stride - 16);
            uint4 vector = __ldg((const uint4 *)(clamped_row(src, y) + offset));
            words[4 * v] = vector.x, words[4 * v + 1] = vector.y;
            words[4 * v + 2] = vector.z, words[4 * v + 3] = vector.w;
        }
    }

    /* Pixels 4 * group to 4 * group + 3. */
    __device__ __forceinline__ uint32_t lumas(int group) const
    {
        if constexpr (CHANNELS == 1)
            return words[group];
        else if constexpr (CHANNELS == 2)
            return __byte_perm(words[2 * group], words[2 * group + 1], 0x6420);
        else
            return pack_bytes(luma(4 * group), luma(4 * group + 1), luma(4 * group + 2), luma(4 * group + 3));
    }

    __device__ __forceinline__ uint32_t luma(int pixel) const
    {
        uint32_t rgb = word_at(words, pixel * CHANNELS), half = 1U << (LUMA_BITS - 1);
        uint32_t sum = __dp2a_lo((uint32_t)LUMA_RED | LUMA_GREEN << 16, rgb, half);
        return __dp2a_hi((uint32_t)LUMA_BLUE, rgb, sum) >> LUMA_BITS;
    }
};

/* Signed luma from x - 1 (the last byte of the first word) to x + 16, with the borders repeated. */
template <int CHANNELS>
__device__ __forceinline__ void load_lumas(uint32_t (&lumas)[6], const Image &src, int x, int y)
{
    Run<CHANNELS> run(src, x, y);
    lumas[0] = (uint32_t)luma_of_pixel(load_pixel<CHANNELS>(src, x - 1, y).at, CHANNELS) << 24 ^ SIGN_BITS;
    lumas[5] = luma_of_pixel(load_pixel<CHANNELS>(src, x + PIXELS, y).at, CHANNELS) * 0x01010101U ^ SIGN_BITS;
#pragma unroll
    for (int group = 0; group < 4; group++) {
        uint32_t inside = __funnelshift_lc(~0U, 0, 8 * max_i32(src.shape.width - x - 4 * group, 0));
        lumas[group + 1] = ((run.lumas(group) ^ SIGN_BITS) & inside) | (lumas[5] & ~inside);
    }
}

/* gradient_root() in the low byte. The root of an integer up to 255^2 is over 4e-4 away from any half, ten
 * times the error of the hardware's; adding 2^23 rounds it to the nearest integer. */
__device__ __forceinline__ uint32_t nearest_root(int square)
{
    constexpr float TWO_TO_23 = 8388608;
    float value = __uint_as_float(__float_as_uint(TWO_TO_23) | square) - TWO_TO_23;
    return __float_as_uint(fmaf(value, rsqrtf(fmaxf(value, 1)), TWO_TO_23));
}

template <int CHANNELS>
__device__ __forceinline__ void store_run(const Image &dst, const Image &src, int x, int y,
                                          const uint32_t (&levels)[PIXELS])
{
    if constexpr (CHANNELS % 2) {
        *(uint4 *)(image_row(&dst, y) + x) = pack_vector(levels);
    } else {
        Run<CHANNELS> own(src, x, y);
        uint32_t samples[2 * PIXELS];
#pragma unroll
        for (int i = 0; i < PIXELS; i++) {
            samples[2 * i] = levels[i];
            samples[2 * i + 1] = byte_of(own.words, (i + 1) * CHANNELS - 1);
        }
        uint4 *out = (uint4 *)(image_row(&dst, y) + 2 * x);
        out[0] = pack_vector(samples);
        if (x + PIXELS / 2 < src.shape.width)
            out[1] = pack_vector(samples + PIXELS);
    }
}

template <int CHANNELS>
__global__ void __launch_bounds__(THREADS) gradient_kernel(Image dst, Image src, PackedKernels kernels)
{
    unsigned index = blockIdx.x * THREADS + threadIdx.x, runs = div_up(src.shape.width, PIXELS);
    int x = index % runs * PIXELS, top = index / runs * ROWS;
    if (top >= src.shape.height)
        return;
    uint32_t lumas[ROWS + 2][6];
#pragma unroll
    for (int j = 0; j < ROWS + 2; j++)
        load_lumas<CHANNELS>(lumas[j], src, x, top + j - 1);
#pragma unroll
    for (int j = 0; j < ROWS; j++) {
        uint32_t levels[PIXELS];
#pragma unroll
        for (int i = 0; i < PIXELS; i++) {
            int first = 0, second = 0;
#pragma unroll
            for (int k = 0; k < 3; k++) {
                int three = word_at(lumas[j + k], i + 3);
                first = __dp4a(three, kernels.first[k], first);
                second = __dp4a(three, kernels.second[k], second);
            }
            levels[i] = nearest_root(gradient_square(first, second));
        }
        if (top + j < src.shape.height)
            store_run<CHANNELS>(dst, src, x, top + j, levels);
    }
}

int pack_row(const int8_t row[3])
{
    return (uint8_t)row[0] | (uint8_t)row[1] << 8 | (uint8_t)row[2] << 16;
}

} // namespace

void gradient_on_device(const NodeIo *io, const void *params, Stream *stream)
{
    if (io->src.shape.sample == SAMPLE_U16)
        return launch_each_pixel<Gradient, gradient_16_at>(io, params, stream);
    const Gradient *gradient = (const Gradient *)params;
    PackedKernels kernels;
    for (int k = 0; k < 3; k++) {
        kernels.first[k] = pack_row(gradient->first[k]);
        kernels.second[k] = pack_row(gradient->second[k]);
    }
    Shape shape = io->src.shape;
    int blocks = div_up(div_up(shape.width, PIXELS) * div_up(shape.height, ROWS), THREADS);
    launch(KERNEL_FOR_CHANNELS(gradient_kernel, shape.channels), blocks, THREADS, 0, stream, io->dst, io->src,
           kernels);
}
