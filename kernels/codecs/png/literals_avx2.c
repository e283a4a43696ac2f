/* A photograph's literals alternate with short runs, so loops that follow its tokens mostly wait for
 * mispredicted branches. These take every byte and mask out those in matches. Vectors handle the residuals
 * near zero, which are nearly all, and a plain loop the rest. */
#include "kernels/codecs/png/literals_avx2.h"

#ifdef __x86_64__
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2,bmi,bmi2")))

enum {
    VECTOR_BYTES = 32,
    BATCH_PIECES = 32, /* they stay in the first cache, and a byte can count their vectors */
    BATCH_BYTES = BATCH_PIECES * PIECE_BYTES,
    COUNTED_REACH = 8, /* residuals from minus this to just below it are counted in vectors */
    CODED_REACH = 16,  /* and these are looked up by two shuffles */
    SLOT_BITS = 16,
    MATCH_SLOTS = MIN_MATCH, /* a match has at most 15 + 5 + 15 + 13 bits */
    JOINED_SLOTS = VECTOR_BYTES * 8 / SLOT_BITS,
    PUT_MAX_BITS = 56,
};

AVX2 static inline __m256i load(const void *at)
{
    return _mm256_loadu_si256(at);
}

/* For 32 bytes: residual + reach for the literals within reach, and 255 for any other byte. */
AVX2 static inline __m256i near_places(const uint8_t *bytes, uint32_t literals, int reach)
{
    const __m256i byte_of_bit =
        _mm256_setr_epi64x(0, 0x0101010101010101, 0x0202020202020202, 0x0303030303030303);
    __m256i bits = _mm256_shuffle_epi8(_mm256_set1_epi32((int)literals), byte_of_bit) &
                   _mm256_set1_epi64x((long long)0x8040201008040201);
    __m256i places = _mm256_add_epi8(load(bytes), _mm256_set1_epi8((char)reach));
    __m256i is_far = _mm256_cmpeq_epi8(_mm256_max_epu8(places, _mm256_set1_epi8((char)(2 * reach))), places);
    return places | is_far | _mm256_cmpeq_epi8(bits, _mm256_setzero_si256());
}

/* Fills two vectors with a piece's near_places(), and returns its other literals. */
AVX2 static inline uint64_t place_piece(const uint8_t *bytes, uint64_t literals, int reach, __m256i *places)
{
    places[0] = near_places(bytes, (uint32_t)literals, reach);
    places[1] = near_places(bytes + VECTOR_BYTES, (uint32_t)(literals >> 32), reach);
    return literals &
           ((uint64_t)_mm256_movemask_epi8(places[1]) << 32 | (uint32_t)_mm256_movemask_epi8(places[0]));
}

AVX2 static inline void count_places(const __m256i *places, int vectors, uint32_t *counts)
{
    enum { TOGETHER = 4 };
    for (int first = 0; first < 2 * COUNTED_REACH; first += TOGETHER) {
        __m256i tallies[TOGETHER] = {0};
        for (int v = 0; v < vectors; v++)
            for (int i = 0; i < TOGETHER; i++)
                tallies[i] = _mm256_sub_epi8(
                    tallies[i], _mm256_cmpeq_epi8(places[v], _mm256_set1_epi8((char)(first + i))));
        for (int i = 0; i < TOGETHER; i++) {
            __m256i sums = _mm256_sad_epu8(tallies[i], _mm256_setzero_si256());
            counts[(uint8_t)(first + i - COUNTED_REACH)] += sums[0] + sums[1] + sums[2] + sums[3];
        }
    }
}

AVX2 void png_count_literals_avx2(const uint8_t *bytes, const Tokens *tokens, int pieces, uint32_t *counts)
{
    for (int p = 0; p < pieces;) {
        __m256i places[BATCH_BYTES / VECTOR_BYTES];
        int vectors = 0;
        for (; p < pieces && vectors < BATCH_BYTES / VECTOR_BYTES; p++, bytes += PIECE_BYTES) {
            if (!tokens[p].literals)
                continue;
            uint64_t far = place_piece(bytes, tokens[p].literals, COUNTED_REACH, places + vectors);
            for (vectors += 2; far; far &= far - 1)
                counts[bytes[lowest_one(far)]]++;
        }
        count_places(places, vectors, counts);
    }
}

/* A group's code, in the forms that the loops below read. */
typedef struct {
    const uint32_t *codes;
    uint8_t low[2 * CODED_REACH], high[2 * CODED_REACH], lengths[2 * CODED_REACH]; /* by near_places() */
    uint8_t bits_with_extra[SYMBOLS];                                              /* from FIRST_LENGTH on */
    uint8_t slot_lengths[MATCH_SLOTS * SLOT_BITS + 1][4]; /* of a match, by its bits */
} Tables;

AVX2 static inline void tables_fill(Tables *tables, const uint32_t *codes)
{
    tables->codes = codes;
    for (int place = 0; place < 2 * CODED_REACH; place++) {
        uint32_t code = codes[(uint8_t)(place - CODED_REACH)];
        tables->lengths[place] = (uint8_t)code;
        tables->low[place] = (uint8_t)(code >> 8);
        tables->high[place] = (uint8_t)(code >> 16);
    }
    for (int s = FIRST_LENGTH; s < SYMBOLS; s++)
        tables->bits_with_extra[s] = (uint8_t)(codes[s] + symbol_extra_bits(s));
    for (int bits = 0; bits <= MATCH_SLOTS * SLOT_BITS; bits++)
        for (int i = 0; i < MATCH_SLOTS; i++)
            tables->slot_lengths[bits][i] = (uint8_t)clamp_i32(bits - i * SLOT_BITS, 0, SLOT_BITS);
}

/* The bits that each byte of a batch adds to the stream. A match spreads its own over its first bytes' slots,
 * which may lie past the batch. */
typedef struct {
    uint16_t values[BATCH_BYTES + JOINED_SLOTS];
    uint8_t lengths[BATCH_BYTES + JOINED_SLOTS];
} Slots;

/* A shuffle gives 0 where its index has the top bit set, so each half of the table answers only for itself.
 */
AVX2 static inline __m256i look_up(const uint8_t *table, __m256i places)
{
    const __m128i *halves = (const __m128i *)table;
    return _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(_mm_loadu_si128(halves)),
                               _mm256_adds_epu8(places, _mm256_set1_epi8(128 - 16))) |
           _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(_mm_loadu_si128(halves + 1)),
                               _mm256_sub_epi8(places, _mm256_set1_epi8(16)));
}

AVX2 static inline void slot_literals(Slots *slots, int at, const Tables *tables, const uint8_t *bytes,
                                      uint64_t literals)
{
    __m256i places[2];
    uint64_t far = place_piece(bytes, literals, CODED_REACH, places);
    for (int i = 0; i < 2; i++) {
        __m256i crossed = _mm256_permute4x64_epi64(places[i], 0xd8); /* unpacking works on each half alone */
        __m256i low = look_up(tables->low, crossed), high = look_up(tables->high, crossed);
        _mm256_storeu_si256((__m256i *)(slots->values + at) + 2 * i, _mm256_unpacklo_epi8(low, high));
        _mm256_storeu_si256((__m256i *)(slots->values + at) + 2 * i + 1, _mm256_unpackhi_epi8(low, high));
        _mm256_storeu_si256((__m256i *)(slots->lengths + at) + i, look_up(tables->lengths, places[i]));
    }
    for (; far; far &= far - 1) {
        uint32_t code = tables->codes[bytes[lowest_one(far)]];
        slots->values[at + lowest_one(far)] = (uint16_t)(code >> 8);
        slots->lengths[at + lowest_one(far)] = (uint8_t)code;
    }
}

AVX2 static inline uint64_t with_extra(uint32_t code, uint64_t extra)
{
    return code >> 8 | extra << (code & 63);
}

AVX2 static inline void slot_match(Slots *slots, int at, const Tables *tables, Match match)
{
    size_t length = FIRST_LENGTH + match.length_symbol, distance = FIRST_DISTANCE + match.distance_symbol;
    size_t first_bits = tables->bits_with_extra[length],
           bits = first_bits + tables->bits_with_extra[distance];
    uint64_t value = with_extra(tables->codes[length], match.length_extra) |
                     with_extra(tables->codes[distance], match.distance_extra) << first_bits;
    memcpy(slots->values + at, &value, MATCH_SLOTS * sizeof *slots->values);
    memcpy(slots->lengths + at, tables->slot_lengths[bits], MATCH_SLOTS);
}

/* For the batch that starts at byte `start`, from match number `next` on; returns the first that it left. */
AVX2 static inline int slot_matches(Slots *slots, int start, const Tables *tables, const Segment *segment,
                                    int next)
{
    for (; next < segment->match_count && segment->match_starts[next] < start + BATCH_BYTES; next++) {
        int at = segment->match_starts[next];
        slot_match(slots, at - start, tables, segment->matches[at / 2]);
    }
    return next;
}

AVX2 static inline void put_in_halves(BitWriter *writer, uint64_t value, int bits)
{
    bits_put(writer, (uint32_t)value, min_i32(bits, 32));
    bits_put(writer, value >> 32, max_i32(bits - 32, 0));
}

/* Joins the slots in twos, in fours, and where they fit one call of the writer, in eights. */
AVX2 static inline BitWriter write_slots(BitWriter writer, const Slots *slots, int count)
{
    const __m256i low_16 = _mm256_set1_epi32(UINT16_MAX), low_32 = _mm256_set1_epi64x(UINT32_MAX);
    uint64_t fours[sizeof slots->lengths / 4], four_bits[sizeof slots->lengths / 4];
    for (int at = 0; at < count; at += JOINED_SLOTS) {
        __m256i values = load(slots->values + at);
        __m256i bits = _mm256_cvtepu8_epi16(_mm_loadu_si128((const __m128i *)(slots->lengths + at)));
        __m256i twos = (values & low_16) | _mm256_sllv_epi32(_mm256_srli_epi32(values, 16), bits & low_16);
        __m256i two_bits = _mm256_madd_epi16(bits, _mm256_set1_epi16(1));
        _mm256_storeu_si256((__m256i *)(fours + at / 4),
                            (twos & low_32) |
                                _mm256_sllv_epi64(_mm256_srli_epi64(twos, 32), two_bits & low_32));
        _mm256_storeu_si256((__m256i *)(four_bits + at / 4), _mm256_sad_epu8(bits, _mm256_setzero_si256()));
    }
    for (int i = 0; i < count / 4; i += 2) {
        uint64_t bits = four_bits[i] + four_bits[i + 1];
        if (__builtin_expect(bits <= PUT_MAX_BITS, 1)) {
            bits_put(&writer, fours[i] | fours[i + 1] << four_bits[i], (int)bits);
        } else {
            put_in_halves(&writer, fours[i], (int)four_bits[i]);
            put_in_halves(&writer, fours[i + 1], (int)four_bits[i + 1]);
        }
    }
    return writer;
}

bool png_has_avx2(void)
{
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
}

/* Every byte costs the same here, even in a long run, and a literal out of reach costs several times that. */
bool png_emit_avx2_suits(const uint32_t *counts, int pieces)
{
    uint32_t all = 0, near = 0, size = pieces * PIECE_BYTES;
    for (int byte = 0; byte < 256; byte++)
        all += counts[byte];
    for (int residual = -CODED_REACH; residual < CODED_REACH; residual++)
        near += counts[(uint8_t)residual];
    return near > size / 8 && all - near < size / 8;
}

AVX2 BitWriter png_emit_avx2(BitWriter writer, const uint32_t *codes, const uint8_t *bytes,
                             const Segment *segment, int pieces)
{
    Tables tables;
    tables_fill(&tables, codes);
    for (int first = 0, next_match = 0; first < pieces; first += BATCH_PIECES) {
        Slots slots;
        int count = min_i32(BATCH_PIECES, pieces - first), size = count * PIECE_BYTES;
        for (int p = 0; p < count; p++, bytes += PIECE_BYTES)
            slot_literals(&slots, p * PIECE_BYTES, &tables, bytes, segment->tokens[first + p].literals);
        memset(slots.values + size, 0, JOINED_SLOTS * sizeof *slots.values);
        memset(slots.lengths + size, 0, JOINED_SLOTS);
        next_match = slot_matches(&slots, first * PIECE_BYTES, &tables, segment, next_match);
        writer = write_slots(writer, &slots, size + JOINED_SLOTS);
    }
    return writer;
}
#endif
