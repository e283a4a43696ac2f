/* Code that a team of a warp's lanes runs together for one block of samples, and that the host runs as plain
 * loops. A team is a row of a block of threads, and has at least a lane for each column of samples.
 *
 * Outside a FOR_ loop a team's lanes hold the same values, and none writes to memory. Inside, the iterations
 * are independent. A variable that they add to holds a lane's share until team_sum() joins the shares, and
 * what they write may be read after warp_sync(). Only integers are joined, so the order makes no difference.
 *
 * A warp's teams must reach each team_ and warp_ function together. So a branch around one asks any_team(),
 * and a team that has no need of it goes along and drops the result. */
#ifndef KERNELS_CODECS_AVIF_WARP_H
#define KERNELS_CODECS_AVIF_WARP_H

#include "kernels/core/bits.h"

#ifdef __cplusplus
#include <type_traits>

#include "kernels/cuda/launch.cuh"

/* A WARP_ROUTINE is too long for the host to inline, and a WARP_LONG_ROUTINE for a GPU too. Loops stay rolled
 * there, since a busy GPU is slow to fetch instructions. */
#define WARP_FN static __device__ __forceinline__
#define WARP_ROUTINE WARP_FN
#define WARP_LONG_ROUTINE static __device__ __attribute__((noinline, unused))
#define WARP_TABLE static __device__ const
#define WARP_UNROLL UNROLL
#define WARP_ROLLED _Pragma("unroll 1")

#define FOR_LANES(i, count) WARP_ROLLED for (int i = threadIdx.x; i < (count); i += blockDim.x)

/* Each lane takes one stretch, in order. */
#define FOR_STRETCHES(i, count)                                                                              \
    WARP_ROLLED for (int each = ((count) + blockDim.x - 1) / blockDim.x, i = threadIdx.x * each,             \
                     stop = min_i32(i + each, count);                                                        \
                     i < stop; i++)

/* For a count that does not exceed the team's lanes. */
#define FOR_COLUMNS(i, count) for (int i = threadIdx.x, todo = i < (count); todo; todo = 0)

/* A lane takes four in a row. The body may GET() element `i` of aligned arrays of 8 or 16 bits, and PUT()
 * that of one such array; each is then a single access for all four. */
#define FOR_FOURS(i, count)                                                                                  \
    FOR_LANES (four, (count) >> 2)                                                                           \
        for (Gathered gathered = {0}; !gathered.is_done; gathered.is_done = true)                            \
    WARP_UNROLL for (int in_four = 0, i = 4 * four; in_four < 4; in_four++, i++)

/* The same for the samples of a square, of which (x, y) is element `i`. `x` may be the index too. */
#define FOR_SAMPLES(i, x, y, log2_side)                                                                      \
    FOR_FOURS (i, 1 << 2 * (log2_side))                                                                      \
        for (int y = 4 * four >> (log2_side), x = (4 * four - (y << (log2_side))) + in_four, todo = 1; todo; \
             todo = 0)

#define GET(array, i) get_of_four(&(array)[(i)-in_four], in_four)
#define PUT(array, i, value) put_of_four(&(array)[(i)-in_four], in_four, value, &gathered)

/* Memory that other warps of the same launch write or read. */
#define WARP_LIVE volatile
#define PUT_LIVE(array, i, value) PUT((volatile uint16_t *)(array), i, value)

/* What a lane has PUT() so far. */
struct Gathered {
    uint32_t values[4];
    bool is_done;
};

template <typename T>
WARP_FN int get_of_four(const T *first, int index)
{
    if (sizeof(T) == 1)
        return __byte_perm(*(const uint32_t *)first, 0, 0x4440 + index);
    uint2 pairs = *(const uint2 *)first;
    auto pair = (std::conditional_t<std::is_signed_v<T>, int32_t, uint32_t>)(index < 2 ? pairs.x : pairs.y);
    return index % 2 ? pair >> 16 : (T)pair;
}

template <typename T>
WARP_FN void put_of_four(T *first, int index, int value, Gathered *gathered)
{
    uint32_t *v = gathered->values;
    v[index] = value;
    if (index == 3 && sizeof(T) == 1)
        *(uint32_t *)first =
            __byte_perm(__byte_perm(v[0], v[1], 0x40), __byte_perm(v[2], v[3], 0x40), 0x5410);
    else if (index == 3)
        *(std::conditional_t<std::is_volatile_v<T>, volatile uint64_t, uint64_t> *)first =
            __byte_perm(v[0], v[1], 0x5410) | (uint64_t)__byte_perm(v[2], v[3], 0x5410) << 32;
}

#define WITH_HELPFUL_SIDE(log2_side, function, ...) function(__VA_ARGS__, log2_side)
#define WITH_HELPFUL_CHOICE WITH_HELPFUL_SIDE

#define warp_sync() __syncwarp()

WARP_FN bool any_team(bool condition)
{
    return blockDim.x == WARP_LANES ? condition : __any_sync(ALL_LANES, condition);
}

WARP_FN int team_sum(int share)
{
#if __CUDA_ARCH__ >= 800
    if (blockDim.x == WARP_LANES)
        return __reduce_add_sync(ALL_LANES, share);
#endif
    for (unsigned apart = 1; apart < blockDim.x; apart *= 2)
        share += __shfl_xor_sync(ALL_LANES, share, apart);
    return share;
}

WARP_FN int least_of_lanes(int share, unsigned lanes)
{
#if __CUDA_ARCH__ >= 800
    if (lanes == WARP_LANES)
        return __reduce_min_sync(ALL_LANES, share);
#endif
    for (unsigned apart = 1; apart < lanes; apart *= 2)
        share = min_i32(share, __shfl_xor_sync(ALL_LANES, share, apart));
    return share;
}

#define team_min(share) least_of_lanes(share, blockDim.x)

/* The length for a loop in whose last round every lane of the warp takes part. */
WARP_FN int warp_whole_rounds(int count)
{
    int longest = blockDim.x == WARP_LANES ? count : -least_of_lanes(-count, WARP_LANES);
    return (longest + blockDim.x - 1) & -blockDim.x;
}

/* In a loop of whole rounds: adds each iteration's `value` to `total`, and returns the total before it. */
WARP_FN int team_running_sum(int *total, int value)
{
    int sum = value, before = *total;
    for (unsigned apart = 1; apart < blockDim.x; apart *= 2) {
        int lower = __shfl_up_sync(ALL_LANES, sum, apart, blockDim.x);
        sum += threadIdx.x >= apart ? lower : 0;
    }
    *total += __shfl_sync(ALL_LANES, sum, blockDim.x - 1, blockDim.x);
    return before + sum - value;
}

/* Where a block of threads has a warp for each plane, this waits for all of them. */
#define any_plane(condition) __syncthreads_or(condition)

#define warp_all(condition) __all_sync(ALL_LANES, condition)
#define warp_nap() __nanosleep(256)
#else
#include "kernels/cpu/vector.h"

#define WARP_FN ALWAYS_INLINE
#define WARP_ROUTINE VECTORISED static __attribute__((unused))
#define WARP_LONG_ROUTINE WARP_ROUTINE
#define WARP_TABLE static const
#define WARP_UNROLL _Pragma("GCC unroll 128")
#define WARP_ROLLED

#ifdef __clang__
#define INDEPENDENT
#else
#define INDEPENDENT _Pragma("GCC ivdep")
#endif

// NOLINTBEGIN(bugprone-macro-parentheses): the first arguments are the names of variables
#define FOR_LANES(i, count)                                                                                  \
    for (int end_##i = (count), once_##i = 1; once_##i; once_##i = 0)                                        \
    INDEPENDENT for (int i = 0; i < end_##i; i++)

#define FOR_STRETCHES(i, count) for (int i = 0; i < (count); i++)
#define FOR_COLUMNS FOR_LANES
#define FOR_FOURS FOR_LANES
#define GET(array, i) ((array)[i])
#define PUT(array, i, value) ((array)[i] = (__typeof__(*(array)))(value))

#define FOR_SAMPLES(i, x, y, log2_side)                                                                      \
    for (int y = 0, side_##i = 1 << (log2_side); y < side_##i; y++)                                          \
    INDEPENDENT for (int x = 0, i = y * side_##i; x < side_##i; x++, i++)
// NOLINTEND(bugprone-macro-parentheses)

/* A constant side lets the host's compiler vectorise a row. On a GPU it would only lengthen the code. */
#define WITH_HELPFUL_SIDE WITH_CONSTANT_SIDE

/* The same for a last argument of 0 to 2, on which a loop's body branches. */
#define WITH_HELPFUL_CHOICE(choice, function, ...)                                                           \
    ((choice) == 0   ? function(__VA_ARGS__, 0)                                                              \
     : (choice) == 1 ? function(__VA_ARGS__, 1)                                                              \
                     : function(__VA_ARGS__, 2))

#define warp_sync() ((void)0)
#define any_team(condition) (condition)
#define team_sum(share) (share)
#define team_min(share) (share)
#define warp_whole_rounds(count) (count)
#define WARP_LIVE
#define PUT_LIVE PUT
#define any_plane(condition) (condition)
#define warp_all(condition) (condition)
#define warp_nap() ((void)0) /* the host codes in order, and so never waits */

WARP_FN int team_running_sum(int *total, int value)
{
    *total += value;
    return *total - value;
}
#endif

#define team_max(share) (-team_min(-(share)))

/* Hints for a GPU's compiler, which makes shorter code of them. */
#ifdef __CUDA_ARCH__
#define ASSUME(fact) __builtin_assume(fact)
#define ALIGNED(pointer) ((__typeof__(&*(pointer)))__builtin_assume_aligned(pointer, 16))
#else
#define ASSUME(fact)
#define ALIGNED(pointer) (pointer)
#endif

/* Calls a function whose last argument is the logarithm of a side, 2 to 5, with that as a constant. */
#define WITH_CONSTANT_SIDE(log2_side, function, ...)                                                         \
    ((log2_side) == 2   ? function(__VA_ARGS__, 2)                                                           \
     : (log2_side) == 3 ? function(__VA_ARGS__, 3)                                                           \
     : (log2_side) == 4 ? function(__VA_ARGS__, 4)                                                           \
                        : function(__VA_ARGS__, 5))

#endif
