/* Writes each group's IDAT chunk across the bus. One block copies its data, while another works out the rest.
 *
 * CRC-32 is a remainder of polynomials, so it splits: each thread takes every THREADS-th word, multiplying by
 * x^(32 THREADS) as it goes, then by the power of x that its last word lies from the end. Bit 31 is x^0. */
#include "kernels/codecs/png/encode.cuh"

#include "kernels/cuda/block.cuh"
#include "kernels/cuda/block_copy.cuh"

enum { THREADS = 512 };

static constexpr __host__ __device__ uint32_t times_x(uint32_t a, int power)
{
    for (int i = 0; i < power; i++)
        a = a >> 1 ^ (a & 1 ? 0xedb88320 : 0);
    return a;
}

static constexpr __host__ __device__ uint32_t times(uint32_t a, uint32_t b)
{
    uint32_t product = 0;
    for (int bit = 31; bit >= 0; bit--, a = times_x(a, 1))
        product ^= b >> bit & 1 ? a : 0;
    return product;
}

struct CrcTables {
    uint32_t word_powers[THREADS]; /* x^(32 (i + 1)) */
    uint32_t stride[4 * 256];      /* each byte of a word, times x^(32 THREADS) */

    constexpr CrcTables() : word_powers(), stride()
    {
        for (int i = 0; i < THREADS; i++)
            word_powers[i] = times_x(i ? word_powers[i - 1] : 1u << 31, 32);
        for (uint32_t i = 1; i < 4 * 256; i++) {
            uint32_t byte = i % 256, lowest = byte & (0 - byte);
            stride[i] = byte == lowest ? times(word_powers[THREADS - 1], byte << i / 256 * 8)
                                       : stride[i - lowest] ^ stride[i - byte + lowest];
        }
    }
};

static __device__ const CrcTables crc_tables = CrcTables();

/* `bytes` is word-aligned and at least a word long. */
static __device__ uint32_t block_crc(const uint8_t *bytes, int size)
{
    __shared__ uint32_t stride[4 * 256];
    for (int i = threadIdx.x; i < 4 * 256; i += THREADS)
        stride[i] = crc_tables.stride[i];
    __syncthreads();

    int last = size / 4 - 1 - (int)threadIdx.x;
    uint32_t crc = 0;
#pragma unroll 8
    for (int i = last & (THREADS - 1); i <= last; i += THREADS)
        crc = stride[crc & 255] ^ stride[256 + (crc >> 8 & 255)] ^ stride[512 + (crc >> 16 & 255)] ^
              stride[768 + (crc >> 24)] ^ ((const uint32_t *)bytes)[i] ^ (i ? 0 : ~0u);
    crc = block_total(times(crc, crc_tables.word_powers[threadIdx.x]), Xor());
    for (int i = size & ~3; i < size; i++)
        crc = times_x(crc ^ bytes[i], 8);
    return ~crc;
}

static __device__ uint32_t block_adler(const PngJob &job)
{
    uint64_t sum = 0, weighted = 0;
    for (int group = threadIdx.x; group < (int)gridDim.x; group += THREADS) {
        PngSums sums = job.groups[group].sums;
        size_t to_end = png_stream_bytes(job.rows) - (size_t)group * GROUP_BYTES;
        sum += sums.bytes;
        weighted += (to_end * sums.bytes - sums.by_position) % ADLER_MODULUS;
    }
    sum = block_total(sum, Add());
    return adler_of_sums(png_stream_bytes(job.rows), sum, block_total(weighted, Add()));
}

/* Without the Adler-32 that ends the last. */
static __device__ int deflate_bytes(const PngJob &job, int group)
{
    return job.groups[group].starts[png_group_segments(job.rows, group)] / 8;
}

static __global__ __launch_bounds__(THREADS) void deliver_kernel(PngJob job, uint8_t *out, size_t *out_bytes)
{
    int group = blockIdx.x, data_bytes = deflate_bytes(job, group);
    bool is_last = blockIdx.x == gridDim.x - 1;
    uint64_t offset = 0;
    for (int earlier = threadIdx.x; earlier < group; earlier += THREADS)
        offset += CHUNK_HEAD_BYTES + deflate_bytes(job, earlier) + 4;
    offset = block_total(offset, Add());

    uint8_t *chunk = job.chunks + (size_t)group * GROUP_CHUNK_BYTES;
    int data_end = CHUNK_HEAD_BYTES + data_bytes, crc_at = data_end + (is_last ? 4 : 0);
    if (crc_at + 4 > GROUP_CHUNK_BYTES || offset + crc_at + 4 > png_chunks_bound(job.rows))
        __trap(); /* Only a faulty device leaves such a length, and this makes it a lost one. */
    if (blockIdx.y == 0)
        return block_copy(out + offset + CHUNK_HEAD_BYTES, chunk + CHUNK_HEAD_BYTES, data_bytes);

    uint32_t adler = is_last ? block_adler(job) : 0;
    if (threadIdx.x == 0) {
        png_chunk_head(chunk, crc_at - CHUNK_HEAD_BYTES);
        if (is_last) {
            store_big_endian(chunk + data_end, adler);
            *out_bytes = offset + crc_at + 4;
        }
    }
    __syncthreads();
    uint32_t crc = block_crc(chunk + 4, crc_at - 4);
    if (threadIdx.x == 0)
        store_big_endian(chunk + crc_at, crc);
    __syncthreads();
    int at = threadIdx.x + (threadIdx.x < CHUNK_HEAD_BYTES ? 0 : data_bytes);
    if (at < crc_at + 4)
        out[offset + at] = chunk[at];
}

void cuda_png_deliver(const PngJob *job, uint8_t *out, size_t *out_bytes, Stream *stream)
{
    launch(deliver_kernel, dim3(png_group_count(job->rows), 2), THREADS, 0, stream, *job, out, out_bytes);
}
