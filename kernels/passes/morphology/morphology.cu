/* Every kernel erodes; dilation is erosion of the complement. A small square takes one launch, a larger
 * one a launch along the rows and a launch down the columns. Other elements, and deeper samples, take
 * one launch of a plainer kernel. */
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/neighbours.cuh"
#include "kernels/passes/morphology/morphology.h"

namespace
{

constexpr int DIRECT_MAX_SIZE = 7;

/* Four bytes as the high halves of 16-bit lanes, which GPUs compare faster. The low halves only break ties.
 */
struct Minima {
    uint32_t odd, even;

    __device__ __forceinline__ Minima(uint32_t word = ~0U) : odd(word), even(word << 8)
    {
    }

    __device__ __forceinline__ void include(Minima other)
    {
        odd = __vminu2(odd, other.odd);
        even = __vminu2(even, other.even);
    }

    __device__ __forceinline__ uint32_t word() const
    {
        return __byte_perm(even, odd, 0x7351);
    }
};

struct Sweep {
    int size;
    uint32_t flip;           /* all ones to dilate */
    const uint8_t *original; /* if set, the result is the distance from it; laid out like the output */
};

__device__ __forceinline__ void finish_word(const Image &dst, int x, int y, Minima minima, const Sweep &sweep)
{
    if (y >= dst.shape.height)
        return;
    size_t offset = y * dst.stride + x;
    uint32_t word = minima.word() ^ sweep.flip;
    if (sweep.original)
        word = __vabsdiffu4(word & ~alpha_bytes(dst.shape.channels),
                            __ldg((const uint32_t *)(sweep.original + offset)));
    *(uint32_t *)(dst.pixels + offset) = word;
}

template <int SIZE>
__global__ void __launch_bounds__(WordRun<SIZE>::THREADS) direct_kernel(Image dst, Image src, Sweep sweep)
{
    WordRun<SIZE> run;
    if (!run.stage(src))
        return;
    Minima rows[run.RUN + SIZE - 1];
#pragma unroll
    for (int j = 0; j < run.RUN + SIZE - 1; j++) {
        rows[j] = run.at(j, 0) ^ sweep.flip;
#pragma unroll
        for (int k = -SIZE / 2; k <= SIZE / 2; k++)
            if (k)
                rows[j].include(run.at(j, k * src.shape.channels) ^ sweep.flip);
    }
#pragma unroll
    for (int j = 0; j < run.RUN; j++) {
#pragma unroll
        for (int k = 1; k < SIZE; k++)
            rows[j].include(rows[j + k]);
        finish_word(dst, run.x, run.top + j, rows[j], sweep);
    }
}

constexpr int ROW_THREADS = 256, ROW_BYTES = 16 * ROW_THREADS;

/* In bytes, on either side of the stretch that a block makes. */
__host__ __device__ int row_margin(int size, int channels)
{
    return div_up(size / 2 * channels, 16) * 16;
}

/* Each round makes every sample stand for a span four times as long, up to the size: four rounds at most. */
__global__ void __launch_bounds__(ROW_THREADS) rows_kernel(Image dst, Image src, Sweep sweep)
{
    __shared__ uint4 lines[2][ROW_THREADS + 1]; /* word_at() reads one word more */
    int channels = src.shape.channels, margin = row_margin(sweep.size, channels),
        reach = sweep.size / 2 * channels;
    int first = blockIdx.x * (ROW_BYTES - 2 * margin);
    int made = min_i32(ROW_BYTES - 2 * margin, (int)dst.stride - first);
    stage_tile<ROW_THREADS, 1, ROW_THREADS>(lines[0], src, first - margin, blockIdx.y, reach);

    int skip = margin - reach;
    uint32_t flip = sweep.flip;
    for (int span = 1, turn = 0; span < sweep.size; span *= 4, turn ^= 1, skip = 0, flip = 0) {
        const uint32_t *in = (const uint32_t *)lines[turn];
        int next = min_i32(4 * span, sweep.size), length = made + (sweep.size - next) * channels;
        for (int w = threadIdx.x; 4 * w < length; w += ROW_THREADS) {
            Minima minima = word_at(in + w, skip) ^ flip;
#pragma unroll
            for (int k = 1; k < 4; k++)
                minima.include(word_at(in + w, skip + min_i32(k * span, next - span) * channels) ^ flip);
            if (next == sweep.size)
                ((uint32_t *)(image_row(&dst, blockIdx.y) + first))[w] = minima.word();
            else
                ((uint32_t *)lines[turn ^ 1])[w] = minima.word();
        }
        __syncthreads();
    }
}

constexpr int WORDS = 16, CHUNKS = 64, CHUNK = 8; /* a block is WORDS wide and CHUNKS * CHUNK rows tall */
static_assert(DIRECT_MAX_SIZE + 2 > CHUNK, "a window must leave the chunk that it starts in");

__host__ __device__ int rows_made(int size)
{
    return CHUNKS * CHUNK - (size - 1);
}

/* A thread holds a chunk of a column. A window is the end of that chunk, some whole chunks, and the start
 * of another. rows_kernel() has left its input flipped. */
__global__ void __launch_bounds__(WORDS *CHUNKS) columns_kernel(Image dst, Image src, Sweep sweep)
{
    __shared__ uint32_t starts[CHUNK][CHUNKS][WORDS];
    int word = threadIdx.x % WORDS, chunk = threadIdx.x / WORDS, x = 4 * (blockIdx.x * WORDS + word);
    int top = blockIdx.y * rows_made(sweep.size) + chunk * CHUNK;

    Minima ends[CHUNK], start;
#pragma unroll
    for (int j = 0; j < CHUNK; j++)
        ends[j] = __ldg(
            (const uint32_t *)(clamped_row(src, top + j - sweep.size / 2) + min_i32(x, src.stride - 4)));
#pragma unroll
    for (int j = 0; j < CHUNK; j++) {
        start.include(ends[j]);
        starts[j][chunk][word] = start.word();
    }
#pragma unroll
    for (int j = CHUNK - 2; j >= 0; j--)
        ends[j].include(ends[j + 1]);
    __syncthreads();

    int count = rows_made(sweep.size) - chunk * CHUNK;
    if (x >= (int)dst.stride || count <= 0 || top >= dst.shape.height)
        return;
    Minima between;
    int last_chunk = chunk + (sweep.size - 1) / CHUNK, last_row = (sweep.size - 1) % CHUNK;
    for (int whole = chunk + 1; whole < last_chunk; whole++)
        between.include(starts[CHUNK - 1][whole][word]);
#pragma unroll
    for (int j = 0; j < CHUNK; j++) {
        if (j >= count)
            break;
        uint32_t row = last_row + j;
        Minima tail = starts[row % CHUNK][last_chunk + row / CHUNK][word];
        ends[j].include(between);
        ends[j].include(tail);
        finish_word(dst, x, top + j, ends[j], sweep);
        if (row == CHUNK - 1)
            between.include(tail);
    }
}

constexpr int ANY_THREADS = 256;

/* For each thread, so that the margins take at most half of a stretch. */
__host__ __device__ constexpr int any_words(SampleType sample)
{
    return sample == SAMPLE_F32 ? 8 : 4;
}

__host__ __device__ int any_margin(const Morphology &element, Shape shape)
{
    return row_margin(2 * element.reach[0], shape.channels << shape.sample);
}

template <SampleType SAMPLE>
__device__ __forceinline__ uint32_t least(uint32_t a, uint32_t b)
{
    return SAMPLE == SAMPLE_U8 ? __vminu4(a, b) : SAMPLE == SAMPLE_U16 ? __vminu2(a, b) : a < b ? a : b;
}

/* A word whose samples compare as unsigned numbers, the winner being the least; and the reverse. */
template <SampleType SAMPLE>
__device__ __forceinline__ uint32_t ranked(const uint8_t *at, const Sweep &sweep)
{
    uint32_t word = __ldg((const uint32_t *)at);
    return (SAMPLE == SAMPLE_F32 ? float_rank(word) ^ 1U << 31 : word) ^ sweep.flip;
}

template <SampleType SAMPLE>
__device__ __forceinline__ uint32_t unranked(uint32_t word, const Sweep &sweep)
{
    return SAMPLE == SAMPLE_F32 ? float_rank(word ^ sweep.flip ^ 1U << 31) : word ^ sweep.flip;
}

/* Each round triples the span that a sample stands for. What comes in from beyond the stretch is arbitrary,
 * and gets no further than its margins. The whole block calls this. */
template <SampleType SAMPLE, int ANY_WORDS>
__device__ __forceinline__ void spread(uint32_t (&words)[ANY_WORDS], int radius, int pixel_bytes)
{
    constexpr int ANY_BYTES = 4 * ANY_WORDS * ANY_THREADS;
    __shared__ uint32_t line[ANY_BYTES / 4 + 3]; /* a word before, and two after for word_at() */
    for (int reached = 0; reached < radius;) {
        int step = min_i32(2 * reached + 1, radius - reached);
        reached += step;
#pragma unroll
        for (int i = 0; i < ANY_WORDS; i++)
            line[1 + i * ANY_THREADS + threadIdx.x] = words[i];
        __syncthreads();
#pragma unroll
        for (int i = 0; i < ANY_WORDS; i++) {
            int own = 4 * (1 + i * ANY_THREADS + threadIdx.x);
            words[i] = least<SAMPLE>(words[i], word_at(line, max_i32(own - step * pixel_bytes, 0)));
            words[i] =
                least<SAMPLE>(words[i], word_at(line, min_i32(own + step * pixel_bytes, 4 + ANY_BYTES)));
        }
        __syncthreads();
    }
}

/* A block makes a stretch of one row, as the host's sweep_outwards() does. Bytes beyond the row's ends are
 * all ones, which never win. */
template <SampleType SAMPLE>
__global__ void __launch_bounds__(ANY_THREADS)
    any_kernel(Image dst, Image src, Morphology element, Sweep sweep)
{
    constexpr int ANY_WORDS = any_words(SAMPLE), ANY_BYTES = 4 * ANY_WORDS * ANY_THREADS;
    int channels = src.shape.channels, row_bytes = shape_row_bytes(src.shape), y = blockIdx.y;
    int margin = any_margin(element, src.shape), left = blockIdx.x * (ANY_BYTES - 2 * margin) - margin;
    uint32_t words[ANY_WORDS];
    for (uint32_t &word : words)
        word = ~0U;
    for (int away = 0, radius = element.height / 2; away <= radius; away++) {
        const uint8_t *above = clamped_row(src, y - away), *below = clamped_row(src, y + away);
#pragma unroll
        for (int i = 0; i < ANY_WORDS; i++) {
            int x = left + 4 * (i * ANY_THREADS + threadIdx.x);
            if (x < 0 || x >= row_bytes)
                continue;
            uint32_t pair = least<SAMPLE>(ranked<SAMPLE>(above + x, sweep), ranked<SAMPLE>(below + x, sweep));
            words[i] = least<SAMPLE>(words[i], x + 4 > row_bytes ? pair | ~0U << 8 * (row_bytes - x) : pair);
        }
        spread<SAMPLE>(words, element.reach[away] - (away < radius ? element.reach[away + 1] : 0),
                       channels << SAMPLE);
    }
#pragma unroll
    for (int i = 0; i < ANY_WORDS; i++) {
        int at = 4 * (i * ANY_THREADS + threadIdx.x), x = left + at;
        if (at < margin || at >= ANY_BYTES - margin || x >= row_bytes)
            continue;
        size_t offset = y * dst.stride + x;
        uint32_t word = unranked<SAMPLE>(words[i], sweep);
        if (sweep.original)
            word = word_distance<SAMPLE>(word & ~alpha_mask(src.shape, x),
                                         __ldg((const uint32_t *)(sweep.original + offset)));
        *(uint32_t *)(dst.pixels + offset) = word;
    }
}

void sweep_any(const Image &dst, const Image &src, const Morphology &element, const Sweep &sweep,
               Stream *stream)
{
    SampleType sample = src.shape.sample;
    int made_bytes = 4 * any_words(sample) * ANY_THREADS - 2 * any_margin(element, src.shape);
    auto kernel = sample == SAMPLE_U8    ? &any_kernel<SAMPLE_U8>
                  : sample == SAMPLE_U16 ? &any_kernel<SAMPLE_U16>
                                         : &any_kernel<SAMPLE_F32>;
    launch(kernel, dim3(div_up(shape_row_bytes(src.shape), made_bytes), src.shape.height), ANY_THREADS, 0,
           stream, dst, src, element, sweep);
}

void sweep_direct(const Image &dst, const Image &src, const Sweep &sweep, Stream *stream)
{
    auto kernel = sweep.size == 1   ? &direct_kernel<1>
                  : sweep.size == 3 ? &direct_kernel<3>
                  : sweep.size == 5 ? &direct_kernel<5>
                                    : &direct_kernel<7>;
    launch(kernel, WordRun<1>::grid(src.shape), WordRun<1>::THREADS, 0, stream, dst, src, sweep);
}

/* `dst` may be `src`. */
void sweep_separately(const Image &dst, const Image &src, const Image &spare, const Sweep &sweep,
                      Stream *stream)
{
    int stride = src.stride, height = src.shape.height;
    dim3 rows(div_up(stride, ROW_BYTES - 2 * row_margin(sweep.size, src.shape.channels)), height);
    launch(rows_kernel, rows, ROW_THREADS, 0, stream, spare, src, sweep);
    dim3 columns(div_up(stride, 4 * WORDS), div_up(height, rows_made(sweep.size)));
    launch(columns_kernel, columns, WORDS * CHUNKS, 0, stream, dst, spare, sweep);
}

} // namespace

void morphology_on_device(const NodeIo *io, const void *params, Stream *stream)
{
    const Morphology *morphology = (const Morphology *)params;
    Image spare = image_at(io->scratch, io->src.shape);
    Sweep first = {morphology->height, morphology->dilates_first ? ~0U : 0, nullptr};
    Sweep back = {first.size, ~first.flip, morphology->mode == MORPHOLOGY_RESIDUE ? io->src.pixels : nullptr};
    bool goes_back = morphology->mode != MORPHOLOGY_ONCE;
    bool is_square = morphology_is_rectangle(morphology) && morphology->reach[0] == morphology->height / 2;
    if (!is_square || io->src.shape.sample != SAMPLE_U8) {
        sweep_any(goes_back ? spare : io->dst, io->src, *morphology, first, stream);
        if (goes_back)
            sweep_any(io->dst, spare, *morphology, back, stream);
    } else if (morphology->height <= DIRECT_MAX_SIZE) {
        sweep_direct(goes_back ? spare : io->dst, io->src, first, stream);
        if (goes_back)
            sweep_direct(io->dst, spare, back, stream);
    } else {
        sweep_separately(io->dst, io->src, spare, first, stream);
        if (goes_back)
            sweep_separately(io->dst, io->dst, spare, back, stream);
    }
}
