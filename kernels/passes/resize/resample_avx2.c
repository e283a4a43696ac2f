/* Opaque images, two taps to a multiply-add. Compilers do not find this form by themselves. */
#include "kernels/passes/resize/resample_avx2.h"

#ifdef __x86_64__
#include <immintrin.h>
#include <string.h>

#define AVX2 __attribute__((target("avx2")))

/* Rows that share each load of weights. */
enum { BAND_ROWS = 4 };

typedef struct {
    const uint8_t *in[BAND_ROWS];
    uint8_t *out[BAND_ROWS];
    int width;
} Band;

AVX2 static inline __m256i weight_pair(const int16_t *weights)
{
    return _mm256_broadcastd_epi32(_mm_loadu_si32(weights));
}

AVX2 static inline __m256i add_products(__m256i sums, __m256i samples, __m256i weights)
{
    return _mm256_add_epi32(sums, _mm256_madd_epi16(samples, weights));
}

/* Saturating packs do the clamping. */
AVX2 static inline __m256i narrow(__m256i low, __m256i high, int bits)
{
    return _mm256_packs_epi32(_mm256_srai_epi32(low, bits), _mm256_srai_epi32(high, bits));
}

/* Each half of a vector holds one row's red, green and blue sums. Reads 4 bytes past a window. */
AVX2 static void across_rgb(Band band, ResampleAxis axis, const uint8_t *tables)
{
    const __m256i front =
        _mm256_broadcastsi128_si256(_mm_setr_epi8(0, -1, 3, -1, 1, -1, 4, -1, 2, -1, 5, -1, -1, -1, -1, -1));
    const __m256i back = _mm256_broadcastsi128_si256(
        _mm_setr_epi8(6, -1, 9, -1, 7, -1, 10, -1, 8, -1, 11, -1, -1, -1, -1, -1));
    for (int x = 0; x < band.width; x++) {
        const int16_t *weights = resample_weights(&axis, tables, x);
        size_t at = 3 * resample_start(&axis, tables, x);
        __m256i sums[2] = {_mm256_set1_epi32(1 << (axis.bits - 1)), _mm256_set1_epi32(1 << (axis.bits - 1))};
        for (int t = 0; t < axis.taps; t += RESAMPLE_GROUP, at += 3 * RESAMPLE_GROUP) {
            for (int i = 0; i < 2; i++) {
                __m256i pixels = _mm256_loadu2_m128i((const __m128i *)(band.in[i + 2] + at),
                                                     (const __m128i *)(band.in[i] + at));
                sums[i] = add_products(sums[i], _mm256_shuffle_epi8(pixels, front), weight_pair(weights + t));
                sums[i] =
                    add_products(sums[i], _mm256_shuffle_epi8(pixels, back), weight_pair(weights + t + 2));
            }
        }
        __m256i words = narrow(sums[0], sums[1], axis.bits), bytes = _mm256_packus_epi16(words, words);
        uint32_t pixels[BAND_ROWS] = {_mm256_extract_epi32(bytes, 0), _mm256_extract_epi32(bytes, 1),
                                      _mm256_extract_epi32(bytes, 4), _mm256_extract_epi32(bytes, 5)};
        for (int i = 0; i < BAND_ROWS; i++) {
            if (x + 1 < band.width) /* one store, whose spare byte the next pixel overwrites */
                memcpy(band.out[i] + 3 * x, &pixels[i], 4);
            else
                memcpy(band.out[i] + 3 * x, &pixels[i], 3);
        }
    }
}

/* Each quarter of a vector holds two partial sums of one row. */
AVX2 static void across_grey(Band band, ResampleAxis axis, const uint8_t *tables)
{
    for (int x = 0; x < band.width; x++) {
        const int16_t *weights = resample_weights(&axis, tables, x);
        int start = resample_start(&axis, tables, x);
        __m256i sums = _mm256_setzero_si256();
        for (int t = 0; t < axis.taps; t += RESAMPLE_GROUP) {
            int32_t groups[BAND_ROWS];
            for (int i = 0; i < BAND_ROWS; i++)
                memcpy(&groups[i], band.in[i] + start + t, RESAMPLE_GROUP);
            __m256i samples =
                _mm256_cvtepu8_epi16(_mm_setr_epi32(groups[0], groups[1], groups[2], groups[3]));
            sums = add_products(sums, samples, _mm256_broadcastq_epi64(_mm_loadu_si64(weights + t)));
        }
        __m128i rows = _mm_hadd_epi32(_mm256_castsi256_si128(sums), _mm256_extracti128_si256(sums, 1));
        rows = _mm_srai_epi32(_mm_add_epi32(rows, _mm_set1_epi32(1 << (axis.bits - 1))), axis.bits);
        rows = _mm_packs_epi32(rows, rows);
        uint32_t bytes = _mm_cvtsi128_si32(_mm_packus_epi16(rows, rows));
        for (int i = 0; i < BAND_ROWS; i++)
            band.out[i][x] = (uint8_t)(bytes >> (8 * i));
    }
}

/* Reading past a row lands in the next, so the last is read from a copy in `spare_row`. */
static void across(const Image *src, const Image *dst, uint8_t *spare_row, ResampleAxis axis,
                   const uint8_t *tables)
{
    int last = src->shape.height - 1;
    memcpy(spare_row, image_row(src, last), shape_row_bytes(src->shape));
    for (int y = 0; y <= last; y += BAND_ROWS) {
        Band band = {.width = dst->shape.width};
        for (int i = 0; i < BAND_ROWS; i++) {
            band.in[i] = y + i < last ? image_row(src, y + i) : spare_row;
            band.out[i] = image_row(dst, min_i32(y + i, last));
        }
        (src->shape.channels == 1 ? across_grey : across_rgb)(band, axis, tables);
    }
}

AVX2 static void down_row(uint8_t *out, Image src, int start, const int16_t *weights, ResampleAxis axis)
{
    int last = src.shape.height - 1;
    for (int x = 0; x < shape_row_bytes(src.shape); x += IMAGE_ROW_ALIGN) {
        __m256i low = _mm256_set1_epi32(1 << (axis.bits - 1)), high = low;
        for (int t = 0; t < axis.taps; t += 2) {
            const uint8_t *above = image_row(&src, min_i32(start + t, last)) + x;
            const uint8_t *below = image_row(&src, min_i32(start + t + 1, last)) + x;
            __m256i a = _mm256_cvtepu8_epi16(_mm_load_si128((const __m128i *)above));
            __m256i b = _mm256_cvtepu8_epi16(_mm_load_si128((const __m128i *)below));
            low = add_products(low, _mm256_unpacklo_epi16(a, b), weight_pair(weights + t));
            high = add_products(high, _mm256_unpackhi_epi16(a, b), weight_pair(weights + t));
        }
        __m256i words = narrow(low, high, axis.bits);
        _mm_store_si128((__m128i *)(out + x),
                        _mm_packus_epi16(_mm256_castsi256_si128(words), _mm256_extracti128_si256(words, 1)));
    }
}

void cpu_resample_avx2(const NodeIo *io, const Resample *resample)
{
    const ResampleAxis *down = &resample->down;
    Image src = resample_source(resample, io->src);
    Image middle = resample_middle(resample, io->scratch, io->dst.shape, 1);
    uint8_t *spare_row = image_row(&middle, middle.shape.height);
    across(&src, down->copies ? &io->dst : &middle, spare_row, resample->across, io->tables);
    for (int y = 0; y < io->dst.shape.height && !down->copies; y++)
        down_row(image_row(&io->dst, y), middle, resample_start(down, io->tables, y),
                 resample_weights(down, io->tables, y), *down);
}
#endif
