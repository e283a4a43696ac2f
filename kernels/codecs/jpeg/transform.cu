/* From an image to quantised coefficients. A thread block converts a tile's pixels into shared memory, and
 * then each thread transforms one JPEG block in registers. */
#include "kernels/codecs/jpeg/encode.cuh"

#include "kernels/codecs/jpeg/forward.h"

/* A block's rows. The ninth spreads neighbouring blocks over the banks. */
typedef uint2 BlockRows[9];

template <int CHANNELS, int LUMA_SIDE>
struct Mcu {
    enum {
        LUMA_BLOCKS = LUMA_SIDE * LUMA_SIDE,
        BLOCKS = LUMA_BLOCKS + CHANNELS - 1,
        PER_TILE = TILE_BLOCKS / BLOCKS,
        SIDE = 8 * LUMA_SIDE,
    };
    int x, y; /* of its first pixel; past the last MCU, y lies below the image */

    __device__ Mcu(Shape shape, int index_in_tile)
    {
        int index = blockIdx.x * PER_TILE + index_in_tile, across = div_up(shape.width, SIDE);
        x = index % across * SIDE;
        y = index / across * SIDE;
    }
};

/* Pixels x to x + 7 of a row, converted. The last pixel repeats beyond the edge. */
template <int CHANNELS>
static __device__ __forceinline__ void read_octet(const Image &image, int x, int y, int (*ycbcr)[3])
{
    const uint8_t *row = image_row(&image, y);
    uint32_t words[2 * CHANNELS] = {};
    if (x + 8 <= image.shape.width) {
#pragma unroll
        for (int i = 0; i < CHANNELS; i++) {
            uint2 pair = __ldg((const uint2 *)(row + x * CHANNELS) + i);
            words[2 * i] = pair.x;
            words[2 * i + 1] = pair.y;
        }
    } else {
#pragma unroll
        for (int at = 0; at < 8 * CHANNELS; at++) {
            uint32_t byte = row[min(x + at / CHANNELS, image.shape.width - 1) * CHANNELS + at % CHANNELS];
            words[at / 4] |= byte << at % 4 * 8;
        }
    }
#pragma unroll
    for (int i = 0; i < 8; i++) {
        int pixel[3];
#pragma unroll
        for (int c = 0, at = i * CHANNELS; c < CHANNELS; c++, at++)
            pixel[c] = words[at / 4] >> at % 4 * 8 & 255;
        if (CHANNELS == 1)
            ycbcr[i][0] = pixel[0];
        else
            rgb_to_ycbcr(pixel, ycbcr[i]);
    }
}

static __device__ __forceinline__ uint2 pack_component(const int (*ycbcr)[3], int component)
{
    uint32_t words[2] = {};
#pragma unroll
    for (int i = 0; i < 8; i++)
        words[i / 4] |= (uint32_t)ycbcr[i][component] << i % 4 * 8;
    return make_uint2(words[0], words[1]);
}

/* Converts two rows of the left or right half of a 4:2:0 MCU, which make half of chroma row `row`. Below the
 * image each plane repeats its own last row, so the chroma goes on being made from the last pair. */
static __device__ __forceinline__ void convert_halved(const Image &image, int x, int y, int half, int row,
                                                      BlockRows *blocks)
{
    int last = image.shape.height - 1, top = min(y, last & ~1), upper[8][3], lower[8][3];
    read_octet<3>(image, x, top, upper);
    read_octet<3>(image, x, min(top + 1, last), lower);
    uint2 *luma = blocks[row / 4 * 2 + half] + row % 4 * 2, lower_luma = pack_component(lower, 0);
    luma[0] = y > last ? lower_luma : pack_component(upper, 0);
    luma[1] = lower_luma;
#pragma unroll
    for (int c = 1; c < 3; c++) {
        uint32_t word = 0;
#pragma unroll
        for (int i = 0; i < 4; i++) {
            int sum = upper[2 * i][c] + upper[2 * i + 1][c] + lower[2 * i][c] + lower[2 * i + 1][c];
            word |= (uint32_t)downsample_square(sum, i) << 8 * i;
        }
        ((uint32_t *)&blocks[3 + c][row])[half] = word;
    }
}

/* A thread keeps to one column, eight pixels wide, of one MCU. */
template <int CHANNELS, int LUMA_SIDE>
static __device__ __forceinline__ void convert_tile(const Image &image, BlockRows *samples)
{
    typedef Mcu<CHANNELS, LUMA_SIDE> Unit;
    constexpr int COLUMNS = Unit::PER_TILE * LUMA_SIDE;
    int column = threadIdx.x % COLUMNS, half = column % LUMA_SIDE;
    Unit mcu(image.shape, column / LUMA_SIDE);
    BlockRows *blocks = samples + column / LUMA_SIDE * Unit::BLOCKS;
    for (int row = threadIdx.x / COLUMNS; row < 8 && mcu.y < image.shape.height;
         row += TILE_BLOCKS / COLUMNS) {
        if constexpr (LUMA_SIDE == 2) {
            convert_halved(image, mcu.x + 8 * half, mcu.y + 2 * row, half, row, blocks);
        } else {
            int ycbcr[8][3];
            read_octet<CHANNELS>(image, mcu.x, min(mcu.y + row, image.shape.height - 1), ycbcr);
#pragma unroll
            for (int c = 0; c < CHANNELS; c++)
                blocks[c][row] = pack_component(ycbcr, c);
        }
    }
}

/* jpeg_unzigzag() as constants, without which a block could not stay in registers. */
struct Zigzag {
    int positions[JPEG_BLOCK_SAMPLES];

    constexpr __host__ __device__ Zigzag() : positions()
    {
        for (int diagonal = 0, index = 0; diagonal < 15; diagonal++) {
            for (int along = 0; along <= diagonal; along++) {
                int row = diagonal % 2 ? along : diagonal - along, column = diagonal - row;
                if (row < 8 && column < 8)
                    positions[index++] = 8 * row + column;
            }
        }
    }
};

static __device__ __forceinline__ void clear_dead_zone(int *block, const int *reciprocals, bool is_luma)
{
    constexpr Zigzag zigzag;
    int activity = 0;
#pragma unroll
    for (int i = 1; i < JPEG_BLOCK_SAMPLES; i++)
        activity += coefficient_size(block[zigzag.positions[i]], reciprocals[i]);
    int zone = dead_zone_of_block(is_luma ? activity : 0);
#pragma unroll
    for (int i = 1; i < JPEG_BLOCK_SAMPLES; i++)
        if (is_in_dead_zone(coefficient_size(block[zigzag.positions[i]], reciprocals[i]), zone, i))
            block[zigzag.positions[i]] = 0;
}

template <bool FOR_EYE>
static __device__ __forceinline__ void transform_block(const BlockRows rows, const int *reciprocals,
                                                       bool is_luma, bool keeps_ac, JpegTile *tile)
{
    int block[JPEG_BLOCK_SAMPLES];
#pragma unroll
    for (int i = 0; i < JPEG_BLOCK_SAMPLES; i++)
        block[i] = (int)((i % 8 < 4 ? rows[i / 8].x : rows[i / 8].y) >> i % 4 * 8 & 255) - 128;
    fdct_block(block);
    if constexpr (FOR_EYE)
        clear_dead_zone(block, reciprocals, is_luma);

    constexpr Zigzag zigzag;
    uint64_t nonzero = 0;
#pragma unroll
    for (int octet = 0; octet < 8; octet++) {
        uint32_t pairs[4] = {};
#pragma unroll
        for (int i = 0, index = 8 * octet; i < 8; i++, index++) {
            int value = keeps_ac || !index ? quantise(block[zigzag.positions[index]], reciprocals[index]) : 0;
            nonzero |= (uint64_t)(value != 0) << index;
            pairs[i / 2] |= (uint32_t)(uint16_t)value << i % 2 * 16;
        }
        *(uint4 *)tile->octets[octet][threadIdx.x] = make_uint4(pairs[0], pairs[1], pairs[2], pairs[3]);
    }
    tile->nonzero[threadIdx.x] = nonzero;
}

template <int CHANNELS, int LUMA_SIDE, bool FOR_EYE>
static __global__
__launch_bounds__(TILE_BLOCKS) void transform_kernel(const __grid_constant__ JpegEncoding job, Image image)
{
    typedef Mcu<CHANNELS, LUMA_SIDE> Unit;
    __shared__ BlockRows samples[TILE_BLOCKS];
    __shared__ __align__(16) int reciprocals[JPEG_KINDS][JPEG_BLOCK_SAMPLES];
    if (int kind = threadIdx.x / JPEG_BLOCK_SAMPLES, i = threadIdx.x % JPEG_BLOCK_SAMPLES; kind < JPEG_KINDS)
        reciprocals[kind][i] = quantiser_reciprocal(&job.frame, kind, i);
    for (size_t i = threadIdx.x; blockIdx.x == 0 && i < sizeof(JpegTallies) / 4; i += TILE_BLOCKS)
        ((uint32_t *)job.tallies)[i] = 0;
    convert_tile<CHANNELS, LUMA_SIDE>(image, samples);
    __syncthreads();

    Unit mcu(image.shape, threadIdx.x / Unit::BLOCKS);
    if (mcu.y >= image.shape.height)
        return;
    /* A luma block wholly outside the image has only the DC of the last block before it that is not. */
    int own = threadIdx.x % Unit::BLOCKS, source = own;
    while (source < Unit::LUMA_BLOCKS &&
           (mcu.x + source % 2 * 8 >= image.shape.width || mcu.y + source / 2 * 8 >= image.shape.height))
        source--;
    bool is_luma = own < Unit::LUMA_BLOCKS;
    transform_block<FOR_EYE>(samples[threadIdx.x - own + source], reciprocals[!is_luma], is_luma,
                             source == own, &job.tiles[blockIdx.x]);
}

template <bool FOR_EYE>
static auto transform_kernel_for(const JpegFrame &frame)
{
    auto colour_kernel =
        frame.luma_side == 2 ? transform_kernel<3, 2, FOR_EYE> : transform_kernel<3, 1, FOR_EYE>;
    return frame.components == 1 ? transform_kernel<1, 1, FOR_EYE> : colour_kernel;
}

void cuda_jpeg_transform(const JpegEncoding *job, const Image *image, Stream *stream)
{
    const JpegFrame &frame = job->frame;
    launch(frame.rounds_for_eye ? transform_kernel_for<true>(frame) : transform_kernel_for<false>(frame),
           job->tile_count, TILE_BLOCKS, 0, stream, *job, *image);
}
