/* Exact products of byte matrices on the tensor cores. A filter is such a product, with a band of weights;
 * wider numbers are multiplied byte by byte. */
#ifndef KERNELS_CUDA_TENSOR_CUH
#define KERNELS_CUDA_TENSOR_CUH

#include <type_traits>

#include "kernels/cuda/launch.cuh"

/* A warp filters TENSOR_LINES lines of TENSOR_DEPTH samples with each of TENSOR_FILTERS rows of weights. */
enum { TENSOR_FILTERS = 16, TENSOR_LINES = 8, TENSOR_DEPTH = 32, TENSOR_PART_BYTES = 8 };

/* For blocks whose threadIdx.x is the lane. Four lanes make a group, and hold a part of a line each. */
static __device__ __forceinline__ int tensor_group()
{
    return threadIdx.x / 4;
}

static __device__ __forceinline__ int tensor_part()
{
    return threadIdx.x % 4;
}

/* The lane's part of row tensor_group(), and of the row eight on, in the instruction's order. */
struct alignas(uint4) TensorWeights {
    uint32_t first_front, second_front, first_back, second_back;
};

/* What those two rows make of lines 2 tensor_part() and the next. */
struct TensorSums {
    int first[2], second[2];
};

/* The whole warp calls this. `samples` are the lane's part of line tensor_group(), and unsigned. `Weight` is
 * int8_t or uint8_t. */
template <typename Weight>
static __device__ __forceinline__ TensorSums tensor_add(TensorSums sums, TensorWeights weights, uint2 samples)
{
#ifdef __CUDACC__
#if __CUDA_ARCH__ >= 800
#define PRODUCT(type)                                                                                        \
    "mma.sync.aligned.m16n8k32.row.col.s32." type ".u8.s32"                                                  \
    "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
#else /* Turing's instruction does a quarter of that. */
#define PRODUCT(type)                                                                                        \
    "mma.sync.aligned.m8n8k16.row.col.s32." type ".u8.s32 {%0, %1}, {%4}, {%8}, {%0, %1};"                   \
    "mma.sync.aligned.m8n8k16.row.col.s32." type ".u8.s32 {%2, %3}, {%5}, {%8}, {%2, %3};"                   \
    "mma.sync.aligned.m8n8k16.row.col.s32." type ".u8.s32 {%0, %1}, {%6}, {%9}, {%0, %1};"                   \
    "mma.sync.aligned.m8n8k16.row.col.s32." type ".u8.s32 {%2, %3}, {%7}, {%9}, {%2, %3};"
#endif
#define MULTIPLY(type)                                                                                       \
    asm volatile(PRODUCT(type)                                                                               \
                 : "+r"(sums.first[0]), "+r"(sums.first[1]), "+r"(sums.second[0]), "+r"(sums.second[1])      \
                 : "r"(weights.first_front), "r"(weights.second_front), "r"(weights.first_back),             \
                   "r"(weights.second_back), "r"(samples.x), "r"(samples.y))
    if constexpr (std::is_signed_v<Weight>)
        MULTIPLY("s8");
    else
        MULTIPLY("u8");
#undef MULTIPLY
#undef PRODUCT
#else /* the emulator */
    uint8_t lines[2][TENSOR_DEPTH];
    memcpy(lines, emulator::meet_warp(same_bits<uint64_t>(samples)).value + 8 * tensor_part(), sizeof lines);
    auto add_row = [&](int *row_sums, uint2 part) {
        auto row =
            (const Weight *)(emulator::meet_warp(same_bits<uint64_t>(part)).value + 4 * tensor_group());
        for (int i = 0; i < TENSOR_DEPTH; i++)
            row_sums[0] += row[i] * lines[0][i], row_sums[1] += row[i] * lines[1][i];
    };
    add_row(sums.first, {weights.first_front, weights.first_back});
    add_row(sums.second, {weights.second_front, weights.second_back});
#endif
    return sums;
}

#endif
