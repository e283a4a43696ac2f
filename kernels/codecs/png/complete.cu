/* Fills in the periodic spans from the resolved ones, and verifies the whole stream's Adler-32. */
#include "kernels/codecs/png/decode.cuh"

#include "kernels/codecs/png/stream.h"
#include "kernels/cuda/block.cuh"

enum { THREADS = 128, ROUND_BYTES = THREADS * sizeof(uint4) };

static __device__ __forceinline__ uint4 repeat(const uint8_t *out, Period period, int at)
{
    int end = period_start(period), distance = period_distance(period), source = period_source(period, at);
    if (distance == 1) {
        uint32_t word = 0x01010101u * out[source];
        return make_uint4(word, word, word, word);
    }
    uint32_t words[4] = {};
#pragma unroll
    for (int i = 0; i < (int)sizeof words; i++) {
        words[i / 4] |= (uint32_t)out[source] << i % 4 * 8;
        source = source + 1 == end ? end - distance : source + 1;
    }
    return make_uint4(words[0], words[1], words[2], words[3]);
}

/* `weighted` counts each byte once for every byte from it to the end of the tile. Over a tile it stays within
 * 2^33 and `sum` within 2^21, so the two share a word. */
static __device__ void verify_adler(const InflateJob &job, int first, uint32_t sum, uint32_t weighted)
{
    uint64_t both = block_total((uint64_t)weighted << 24 | sum, Add()), tile_sum = both % (1 << 24);
    InflateCounters *all = job.counters;
    if (threadIdx.x == 0) {
        /* The last tile reaches past the end, where its bytes are 0. */
        uint64_t total = (both >> 24) + tile_sum * (job.out_bytes - first) - tile_sum * INFLATE_TILE_BYTES;
        atomicAdd(&all->adler_sum, (uint32_t)(tile_sum % ADLER_MODULUS));
        atomicAdd(&all->adler_weighted, (uint32_t)(total % ADLER_MODULUS));
        __threadfence();
        if (atomicAdd(&all->tile_arrivals, 1u) != gridDim.x - 1)
            return;
        __threadfence();
        const uint8_t *stated = (const uint8_t *)job.in.words + job.in.end_bit / 8;
        if (adler_of_sums(job.out_bytes, __ldcg(&all->adler_sum), __ldcg(&all->adler_weighted)) !=
            ((uint32_t)stated[0] << 24 | stated[1] << 16 | stated[2] << 8 | stated[3]))
            *job.is_irregular = 1;
    }
}

static __global__ __launch_bounds__(THREADS) void complete_kernel(const __grid_constant__ InflateJob job)
{
    if (!job.counters->is_chained)
        return;
    int first = blockIdx.x * INFLATE_TILE_BYTES;
    uint32_t sum = 0, weighted = 0;
#pragma unroll 2
    for (int place = threadIdx.x * sizeof(uint4); place < INFLATE_TILE_BYTES; place += ROUND_BYTES) {
        uint4 *own = (uint4 *)(job.out + first + place);
        Period period = __ldg(&job.periods[(first + place) / MARK_SPAN]);
        uint4 bytes = period ? *own = repeat(job.out, period, first + place) : *own;
        uint32_t words[4] = {bytes.x, bytes.y, bytes.z, bytes.w}, own_sum = 0, by_position = 0;
#pragma unroll
        for (int w = 0; w < 4; w++) {
            own_sum = __dp4a(words[w], 0x01010101u, own_sum);
            by_position = __dp4a(words[w], 0x03020100u + 0x04040404u * w, by_position);
        }
        sum += own_sum;
        weighted += own_sum * (INFLATE_TILE_BYTES - place) - by_position;
    }
    verify_adler(job, first, sum, weighted);
}

void cuda_png_complete(const InflateJob *job, Stream *stream)
{
    launch(complete_kernel, div_up(job->out_bytes, INFLATE_TILE_BYTES), THREADS, 0, stream, *job);
}
