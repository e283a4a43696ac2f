/* The DCT, ADST and identity transforms of section 7.13. The inverse ones are the decoder's, bit for bit. A
 * forward one is its inverse run backwards, which transposes the matrix. */
#ifndef KERNELS_CODECS_AVIF_TRANSFORM_H
#define KERNELS_CODECS_AVIF_TRANSFORM_H

#include "kernels/codecs/avif/symbols.h"
#include "kernels/codecs/avif/warp.h"

typedef enum { KERNEL_DCT, KERNEL_ADST, KERNEL_IDENTITY } TransformKernel;

/* H(a, b, 0), B(a, b, angle, 0) and B(a, b, angle, 1) of 7.13.2.1. */
enum { HADAMARD, TURN, FLIP };

typedef struct {
    uint8_t a, b, kind, angle;
} Butterfly;

// clang-format off
/* The steps of 7.13.2.3, 7.13.2.7 and 7.13.2.8. Each DCT goes on from the one of half its size. */
WARP_TABLE Butterfly butterflies[] = {
    /* DCT4 */
    {0, 1, FLIP, 32}, {2, 3, TURN, 48}, {0, 3}, {1, 2},
    /* DCT8 */
    {4, 7, TURN, 56}, {5, 6, TURN, 24}, {4, 5}, {7, 6}, {6, 5, FLIP, 32}, {0, 7}, {1, 6}, {2, 5}, {3, 4},
    /* DCT16 */
    {8, 15, TURN, 60}, {9, 14, TURN, 28}, {10, 13, TURN, 44}, {11, 12, TURN, 12}, {8, 9}, {11, 10}, {12, 13},
    {15, 14}, {14, 9, FLIP, 48}, {13, 10, FLIP, 112}, {8, 11}, {9, 10}, {15, 12}, {14, 13},
    {13, 10, FLIP, 32}, {12, 11, FLIP, 32}, {0, 15}, {1, 14}, {2, 13}, {3, 12}, {4, 11}, {5, 10}, {6, 9},
    {7, 8},
    /* DCT32 */
    {16, 31, TURN, 62}, {17, 30, TURN, 30}, {18, 29, TURN, 46}, {19, 28, TURN, 14}, {20, 27, TURN, 54},
    {21, 26, TURN, 22}, {22, 25, TURN, 38}, {23, 24, TURN, 6}, {16, 17}, {19, 18}, {20, 21}, {23, 22},
    {24, 25}, {27, 26}, {28, 29}, {31, 30}, {30, 17, FLIP, 56}, {29, 18, FLIP, 120}, {26, 21, FLIP, 24},
    {25, 22, FLIP, 88}, {16, 19}, {17, 18}, {23, 20}, {22, 21}, {24, 27}, {25, 26}, {31, 28}, {30, 29},
    {29, 18, FLIP, 48}, {28, 19, FLIP, 48}, {27, 20, FLIP, 112}, {26, 21, FLIP, 112}, {16, 23}, {17, 22},
    {18, 21}, {19, 20}, {31, 24}, {30, 25}, {29, 26}, {28, 27}, {27, 20, FLIP, 32}, {26, 21, FLIP, 32},
    {25, 22, FLIP, 32}, {24, 23, FLIP, 32}, {0, 31}, {1, 30}, {2, 29}, {3, 28}, {4, 27}, {5, 26}, {6, 25},
    {7, 24}, {8, 23}, {9, 22}, {10, 21}, {11, 20}, {12, 19}, {13, 18}, {14, 17}, {15, 16},
    /* ADST8 */
    {0, 1, FLIP, 60}, {2, 3, FLIP, 44}, {4, 5, FLIP, 28}, {6, 7, FLIP, 12}, {0, 4}, {1, 5}, {2, 6}, {3, 7},
    {4, 5, FLIP, 48}, {7, 6, FLIP, 16}, {0, 2}, {4, 6}, {1, 3}, {5, 7}, {2, 3, FLIP, 32}, {6, 7, FLIP, 32},
    /* ADST16 */
    {0, 1, FLIP, 62}, {2, 3, FLIP, 54}, {4, 5, FLIP, 46}, {6, 7, FLIP, 38}, {8, 9, FLIP, 30},
    {10, 11, FLIP, 22}, {12, 13, FLIP, 14}, {14, 15, FLIP, 6}, {0, 8}, {1, 9}, {2, 10}, {3, 11}, {4, 12},
    {5, 13}, {6, 14}, {7, 15}, {8, 9, FLIP, 56}, {13, 12, FLIP, 8}, {10, 11, FLIP, 24}, {15, 14, FLIP, 40},
    {0, 4}, {8, 12}, {1, 5}, {9, 13}, {2, 6}, {10, 14}, {3, 7}, {11, 15}, {4, 5, FLIP, 48},
    {12, 13, FLIP, 48}, {7, 6, FLIP, 16}, {15, 14, FLIP, 16}, {0, 2}, {4, 6}, {8, 10}, {12, 14}, {1, 3},
    {5, 7}, {9, 11}, {13, 15}, {2, 3, FLIP, 32}, {6, 7, FLIP, 32}, {10, 11, FLIP, 32}, {14, 15, FLIP, 32},
};
enum { DCT4_END = 4, DCT8_END = 13, DCT16_END = 37, DCT32_END = 97, ADST8_END = 113, ADST16_END = 157 };

WARP_TABLE int16_t cos128_lookup[65] = {
    4096, 4095, 4091, 4085, 4076, 4065, 4052, 4036, 4017, 3996, 3973, 3948, 3920, 3889, 3857, 3822, 3784,
    3745, 3703, 3659, 3612, 3564, 3513, 3461, 3406, 3349, 3290, 3229, 3166, 3102, 3035, 2967, 2896, 2824,
    2751, 2675, 2598, 2520, 2440, 2359, 2276, 2191, 2106, 2019, 1931, 1842, 1751, 1660, 1567, 1474, 1380,
    1285, 1189, 1092, 995, 897, 799, 700, 601, 501, 401, 301, 201, 101, 0
};

/* 7.13.2.6 rounds only once, so it is this matrix. */
WARP_TABLE int16_t adst4[4][4] = {
    {1321, 3344, 3803, 2482}, {2482, 3344, -1321, -3803}, {3344, 0, -3344, 3344}, {3803, -3344, 2482, -1321},
};
// clang-format on

WARP_FN int round2(int value, int bits)
{
    return (value + (1 << bits >> 1)) >> bits;
}

WARP_FN int clamp_16_bits(int value)
{
    return clamp_i32(value, INT16_MIN, INT16_MAX);
}

WARP_FN int cos128(int angle)
{
    int half = (angle & 255) > 128 ? 256 - (angle & 255) : angle & 255;
    return half > 64 ? -cos128_lookup[128 - half] : cos128_lookup[half];
}

WARP_FN int brev(int bits, int x)
{
    return ((x & 1) << 4 | (x & 2) << 2 | (x & 4) | (x & 8) >> 2 | (x & 16) >> 4) >> (5 - bits);
}

WARP_FN void butterfly(int *t, Butterfly step, bool is_inverse)
{
    int x = t[step.a], y = t[step.b], cosine = cos128(step.angle), sine = cos128(step.angle - 64);
    if (step.kind == HADAMARD) {
        t[step.a] = is_inverse ? clamp_16_bits(x + y) : x + y;
        t[step.b] = is_inverse ? clamp_16_bits(x - y) : x - y;
    } else if (step.kind == FLIP) { /* its own transpose */
        t[step.a] = round2(x * sine + y * cosine, 12);
        t[step.b] = round2(x * cosine - y * sine, 12);
    } else {
        sine = is_inverse ? sine : -sine;
        t[step.a] = round2(x * cosine - y * sine, 12);
        t[step.b] = round2(x * sine + y * cosine, 12);
    }
}

/* These run one kernel on the values `t`, in place. Every kernel has a gain of sqrt(side / 2). The
 * permutations are those of 7.13.2.2, 7.13.2.4 and 7.13.2.5. */
WARP_FN void run_butterflies(int *t, bool is_adst, bool is_inverse, int n)
{
    int side = 1 << n, wired[32];
    int first = !is_adst ? 0 : n == 3 ? DCT32_END : ADST8_END;
    int end = is_adst ? (n == 3 ? ADST8_END : ADST16_END)
                      : (n == 2   ? DCT4_END
                         : n == 3 ? DCT8_END
                         : n == 4 ? DCT16_END
                                  : DCT32_END);
    WARP_UNROLL
    for (int i = 0; i < side; i++) {
        if (is_inverse)
            wired[i] = t[!is_adst ? brev(n, i) : i & 1 ? i - 1 : side - 1 - i];
        else
            wired[is_adst ? brev(n, i ^ i >> 1) : i] = is_adst && i & 1 ? -t[i] : t[i];
    }
    WARP_UNROLL
    for (int i = 0; i < end - first; i++)
        butterfly(wired, butterflies[is_inverse ? first + i : end - 1 - i], is_inverse);
    WARP_UNROLL
    for (int i = 0; i < side; i++) {
        if (is_inverse)
            t[i] = (is_adst && i & 1 ? -1 : 1) * wired[is_adst ? brev(n, i ^ i >> 1) : i];
        else
            t[!is_adst ? brev(n, i) : i & 1 ? i - 1 : side - 1 - i] = wired[i];
    }
}

WARP_FN void run_adst4(int *t, bool is_inverse)
{
    int in[4] = {t[0], t[1], t[2], t[3]};
    WARP_UNROLL
    for (int i = 0; i < 4; i++) {
        int sum = 0;
        WARP_UNROLL
        for (int j = 0; j < 4; j++)
            sum += in[j] * (is_inverse ? adst4[i][j] : adst4[j][i]);
        t[i] = round2(sum, 12);
    }
}

/* Only luma, whose side is at least 8, uses it. */
WARP_FN void run_identity(int *t, int n)
{
    int side = 1 << n;
    WARP_UNROLL
    for (int i = 0; i < side; i++)
        t[i] = round2(t[i] * (n == 3 ? 8192 : 11586), 12);
}

/* A forward pass turns each column into a row, and an inverse one each row into a column. So the second pass
 * is the same code as the first. It drops `shift` bits. */
WARP_FN void run_lines(const int16_t *__restrict__ from, int16_t *__restrict__ to, bool is_inverse, int shift,
                       int n, TransformKernel kernel)
{
    int side = 1 << n;
    FOR_COLUMNS (line, side) {
        int t[32];
        WARP_UNROLL
        for (int i = 0; i < side; i++)
            t[i] = ALIGNED(from)[is_inverse ? line * side + i : i * side + line];
        if (kernel == KERNEL_DCT || n == 5)
            run_butterflies(t, false, is_inverse, n);
        else if (n == 2)
            run_adst4(t, is_inverse);
        else if (kernel == KERNEL_ADST)
            run_butterflies(t, true, is_inverse, n);
        else
            run_identity(t, n);
        WARP_UNROLL
        for (int i = 0; i < side; i++) {
            int value = round2(t[i], shift);
            ALIGNED(to)
            [is_inverse ? i * side + line : line * side + i] =
                (int16_t)(is_inverse ? clamp_16_bits(value) : value);
        }
    }
}

WARP_FN TransformKernel kernel_of(int tx_type, bool is_vertical)
{
    bool is_adst = tx_type == ADST_ADST || tx_type == (is_vertical ? ADST_DCT : DCT_ADST);
    return tx_type == IDTX ? KERNEL_IDENTITY : is_adst ? KERNEL_ADST : KERNEL_DCT;
}

WARP_FN void run_passes(int16_t *values, int16_t *spare, int tx_type, bool is_inverse, int n)
{
    ASSUME(__isShared(values) && __isShared(spare));
    int first_shift = is_inverse ? min_i32(n - 2, 2) : max_i32(n - 3, 0);
    int second_shift = is_inverse ? 4 : digit_of(0x322100, n);
    WARP_ROLLED
    for (int pass = 0; pass < 2; pass++) {
        TransformKernel kernel = kernel_of(tx_type, pass == is_inverse);
        WITH_HELPFUL_CHOICE(kernel, run_lines, pass ? spare : values, pass ? values : spare, is_inverse,
                            pass ? second_shift : first_shift, n);
        warp_sync();
    }
}

enum { RESIDUAL_BITS = 3 };

/* Turns a residual, which lies within +-255 and has RESIDUAL_BITS fraction bits, into coefficients. They have
 * 8 times their orthonormal size, or 4 times for a side of 32. So they stay within 255 * 16 * 8 < 2^15, and a
 * product within 255 * 8 * 32 / sqrt(2) / 4 * 32 * 2896 < 2^31. */
WARP_LONG_ROUTINE void transform_forward(int16_t *values, int16_t *spare, int tx_type, int log2_side)
{
    WITH_CONSTANT_SIDE(log2_side, run_passes, values, spare, tx_type, false);
}

/* 7.13.3. The residual has no fraction bits. */
WARP_ROUTINE void transform_inverse(int16_t *values, int16_t *spare, int tx_type, int log2_side)
{
    WITH_CONSTANT_SIDE(log2_side, run_passes, values, spare, tx_type, true);
}

#endif
