/* Converts the pixels of a Ycbcr for any kernel that wants them, in registers. */
#ifndef KERNELS_PASSES_COLOUR_YCBCR_CUH
#define KERNELS_PASSES_COLOUR_YCBCR_CUH

#include "kernels/cuda/pixel_group.cuh"
#include "kernels/passes/colour/ycbcr.h"

/* A kernel's argument. Each pixel's chroma is one dot product with a square of four samples. */
struct YcbcrPlanes {
    const uint8_t *luma, *chroma[2];
    uint32_t luma_stride, chroma_stride;
    int last_row, last_chroma_row, last_chroma_column, row_shift;
    /* For a pair's upper and lower row, and for even and odd columns. They leave chroma less 128 in the
     * second byte of the sum. */
    uint32_t weights[2][2], biases[2][2];

    YcbcrPlanes(const Ycbcr &layout, uint8_t *memory)
        : luma(memory), chroma{memory + ycbcr_plane_offset(&layout, 1),
                               memory + ycbcr_plane_offset(&layout, 2)},
          luma_stride(shape_stride(layout.luma)), chroma_stride(shape_stride(layout.chroma)),
          last_row(layout.shape.height - 1), last_chroma_row(last_row >> layout.is_half_high),
          last_chroma_column((layout.shape.width - 1) >> layout.is_half_wide), row_shift(layout.is_half_high)
    {
        for (int is_lower = 0; is_lower < 2; is_lower++)
            for (int is_odd = 0; is_odd < 2; is_odd++)
                set_filter(layout, is_lower, is_odd);
    }

  private:
    /* A halved direction weighs the nearer sample 3 and the farther 1, and the rounding alternates so that it
     * has no bias. A weight of 256 fits no byte, but 255 c + 255 has the same second byte as 256 c. */
    void set_filter(const Ycbcr &layout, int is_lower, int is_odd)
    {
        int upper = layout.is_half_high ? 3 - 2 * is_lower : 4 - 4 * is_lower;
        int left = layout.is_half_wide ? 1 + 2 * is_odd : 4 - 4 * is_odd;
        uint32_t &word = weights[is_lower][is_odd] = 0;
        for (int i = 0; i < 4; i++)
            word |= (uint32_t)min_i32(16 * (i / 2 ? 4 - upper : upper) * (i % 2 ? 4 - left : left), 255)
                    << 8 * i;
        int rounding = layout.is_half_wide && layout.is_half_high ? 128 - 16 * is_odd
                       : layout.is_half_wide                      ? 64 << is_odd
                       : layout.is_half_high                      ? 128 >> is_lower
                                                                  : 255;
        biases[is_lower][is_odd] = rounding - (128 << 8);
    }
};

/* GROUP_PIXELS columns of an odd row and the next, which lie between the same two rows of halved chroma. */
template <bool IS_HALF_WIDE>
struct YcbcrPair {
    /* `x` is a multiple of GROUP_PIXELS inside the picture. Rows outside it hold anything. */
    __device__ __forceinline__ YcbcrPair(const YcbcrPlanes &planes, int x, int odd_y)
    {
        size_t rows[2];
#pragma unroll
        for (int i = 0; i < 2; i++) {
            uint32_t y = clamp_i32(odd_y + i, 0, planes.last_row);
            *(uint4 *)lumas[i] = __ldg((const uint4 *)(planes.luma + (size_t)y * planes.luma_stride + x));
            y = clamp_i32((odd_y >> planes.row_shift) + i, 0, planes.last_chroma_row);
            rows[i] = (size_t)y * planes.chroma_stride + (x >> IS_HALF_WIDE);
        }
        int last = planes.last_chroma_column - x / 2;
#pragma unroll
        for (int c = 0; c < 2; c++) {
            const uint8_t *upper = planes.chroma[c] + rows[0], *lower = planes.chroma[c] + rows[1];
            if constexpr (IS_HALF_WIDE)
                load_halved(squares[c], upper, lower, x > 0, last >= 8);
            else
                load_whole(squares[c], upper, lower);
        }
        if (IS_HALF_WIDE && last < 7) /* the planes go on beyond the picture */
#pragma unroll
            for (int i = 1; i < 8; i++)
                for (int c = 0; c < 2 && i > last; c++)
                    squares[c][i] = __byte_perm(squares[c][i], 0, 0x2200);
    }

    /* One pixel, yet to be clamped. `row` and `column` must be constants after unrolling.
     *
     * libjpeg-turbo's factors are 91881, -22554, -46802 and 116130 in 16 bits. Green's halve exactly, and the
     * 14-bit ones for red and blue round to the same level for each of the 256 values. */
    __device__ __forceinline__ void read(const YcbcrPlanes &planes, int row, int column, int *rgb) const
    {
        int square = (column + IS_HALF_WIDE) / 2,
            luma = __byte_perm(lumas[row][column / 4], 0, 0x4440 + column % 4);
        uint32_t weights = planes.weights[row][column % 2], bias = planes.biases[row][column % 2];
        int cb = __dp4a(squares[0][square], weights, bias), cr = __dp4a(squares[1][square], weights, bias);
        rgb[0] = luma + (times(22971, cr, 1 << 13) >> 14);
        rgb[1] = luma + (times(-11277, cb, times(-23401, cr, 1 << 14)) >> 15);
        rgb[2] = luma + (times(29033, cb, 1 << 13) >> 14);
    }

  private:
    static constexpr int SQUARES = GROUP_PIXELS / 2 + IS_HALF_WIDE;
    alignas(uint4) uint32_t lumas[2][GROUP_PIXELS / 4];
    uint32_t squares[2][SQUARES]; /* of Cb and Cr: two neighbours in the upper row, then those below */

    /* Adds `factor` times the second byte of `chroma`. */
    static __device__ __forceinline__ int times(int factor, int chroma, int sum)
    {
        return __dp2a_lo(factor * 65536, chroma, sum);
    }

    static __device__ __forceinline__ void load_whole(uint32_t *out, const uint8_t *upper,
                                                      const uint8_t *lower)
    {
        uint4 a = __ldg((const uint4 *)upper), b = __ldg((const uint4 *)lower);
        uint32_t above[] = {a.x, a.y, a.z, a.w}, below[] = {b.x, b.y, b.z, b.w};
#pragma unroll
        for (int i = 0; i < SQUARES; i++)
            out[i] = __byte_perm(above[i / 2], below[i / 2], i % 2 ? 0x7632 : 0x5410);
    }

    /* Square i has columns i - 1 and i. The picture's edge columns stand in for those beyond them. */
    static __device__ __forceinline__ void load_halved(uint32_t *out, const uint8_t *upper,
                                                       const uint8_t *lower, bool has_before, bool has_after)
    {
        uint2 a = __ldg((const uint2 *)upper), b = __ldg((const uint2 *)lower);
        uint32_t above[] = {a.x, a.y}, below[] = {b.x, b.y};
#pragma unroll
        for (int i = 0; i < 6; i++)
            out[i / 3 * 4 + i % 3 + 1] = __byte_perm(above[i / 3], below[i / 3], 0x5410 + i % 3 * 0x1111);
        out[4] = __byte_perm(out[3], out[5], 0x6341);
        auto column = [&](int i) { return __ldg(upper + i) | __ldg(lower + i) << 8; };
        out[0] = has_before ? __byte_perm(column(-1), out[1], 0x6140) : __byte_perm(out[1], 0, 0x2200);
        out[8] = has_after ? __byte_perm(column(8), out[7], 0x1705) : __byte_perm(out[7], 0, 0x3311);
    }
};

#endif
