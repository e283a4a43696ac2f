/* What the tokenising kernel hands to the emitting one: each segment as a list of 16-bit symbols, every one
 * of which stands for at most MAX_CODE_BITS bits. Beyond deflate's own, they spell out a match's extra bits.
 * So counting and writing treat all alike, and no thread waits while its neighbour handles a match. */
#ifndef KERNELS_CODECS_PNG_SYMBOLS_CUH
#define KERNELS_CODECS_PNG_SYMBOLS_CUH

#include "kernels/codecs/png/encode.cuh"
#include "kernels/cuda/block.cuh"

#define FOR_EACH_SYMBOL(s) _Pragma("unroll 1") for (int s = threadIdx.x; s < SYMBOLS; s += SEGMENT_PIECES)

enum {
    NO_BITS = SYMBOLS + 1,
    TABLE_SYMBOLS = 512, /* only the extra bits of far distances lie beyond */
    VECTOR_SYMBOLS = 8,  /* a list is padded with NO_BITS to whole vectors */
};

/* A leading one marks how many bits there are. */
static __device__ __forceinline__ uint16_t symbol_of_bits(uint32_t value, int count)
{
    return (uint16_t)(SYMBOLS + (1 << count) + value);
}

/* Puts the table's last symbol for any beyond it. */
static __device__ __forceinline__ uint4 within_table(uint4 vector)
{
    const uint32_t last = (TABLE_SYMBOLS - 1) * 0x10001;
    return make_uint4(__vminu2(vector.x, last), __vminu2(vector.y, last), __vminu2(vector.z, last),
                      __vminu2(vector.w, last));
}

/* Symbol `i` of a vector, times `scale`, in one instruction. */
static __device__ __forceinline__ uint32_t symbol_in(uint4 vector, int i, uint32_t scale = 1)
{
    const uint32_t pairs[] = {vector.x, vector.y, vector.z, vector.w};
    return __dp2a_lo(pairs[i / 2], scale << i % 2 * 8, 0u);
}

static __device__ __forceinline__ uint32_t *entry_for(uint32_t *table, uint4 vector, int i)
{
    return (uint32_t *)((uint8_t *)table + symbol_in(vector, i, sizeof *table));
}

/* Scans the warps' sums, which their last lanes bring, in a block of SEGMENT_PIECES. Contains barriers. */
static __device__ __forceinline__ Scanned<uint32_t> sum_of_warps(uint32_t sum)
{
    __shared__ uint32_t sums[SEGMENT_PIECES / WARP_LANES];
    uint32_t lane = threadIdx.x % WARP_LANES, warp = threadIdx.x / WARP_LANES;
    __syncthreads(); /* the last call's have been read */
    if (lane == WARP_LANES - 1)
        sums[warp] = sum;
    __syncthreads();
    sum = lane < SEGMENT_PIECES / WARP_LANES ? sums[lane] : 0;
    return {warp_total(lane < warp ? sum : 0, Add()), warp_total(sum, Add())};
}

/* What block_scan() gives for sums, in half the instructions. Contains barriers. */
static __device__ __forceinline__ Scanned<uint32_t> segment_scan(uint32_t own)
{
    uint32_t lane = threadIdx.x % WARP_LANES, sum = own;
#pragma unroll
    for (int by = 1; by < WARP_LANES; by *= 2) {
        uint32_t earlier = __shfl_up_sync(ALL_LANES, sum, by);
        if ((int)lane >= by)
            sum += earlier;
    }
    Scanned<uint32_t> warps = sum_of_warps(sum);
    return {warps.before + sum - own, warps.total};
}

/* Contains barriers. */
static __device__ __forceinline__ uint32_t segment_total(uint32_t own)
{
    return sum_of_warps(warp_total(own, Add())).total;
}

#endif
