/* The PNG encoder's AVX2 loops against a token at a time, on what pictures seldom give: the longest codes,
 * and the shortest matches back to back. */
#include "kernels/codecs/png/emit.h"
#include "kernels/codecs/png/literals_avx2.h"
#include "tests/unit/check.h"

#ifdef __x86_64__
enum { MAX_DISTANCE = 32768, OUT_BYTES = 2 * SEGMENT_BYTES + 16 };

static Segment segment;
static uint32_t codes[SYMBOLS];
static uint8_t bytes[SEGMENT_BYTES], wanted[OUT_BYTES], written[OUT_BYTES];

/* They need not form a prefix code, since nothing decodes them. */
static void draw_codes(Random *random)
{
    int shortest = random_between(random, 1, MAX_CODE_BITS);
    for (int s = 0; s < SYMBOLS; s++) {
        int bits = random_between(random, shortest, min_i32(2 * shortest, MAX_CODE_BITS));
        codes[s] = (random_next(random) & (uint32_t)bits_below(bits)) << 8 | bits;
    }
}

/* Also writes each token, and counts the literals. */
static void draw_segment(Random *random, int size, BitWriter *writer)
{
    int reach = random_between(random, 1, 40), match_share = random_between(random, 0, 10);
    int longest = random_between(random, 0, 2) ? MIN_MATCH + 1 : MAX_MATCH;
    segment = (Segment){0};
    for (int at = 0; at < SEGMENT_BYTES; at++)
        bytes[at] = (uint8_t)random_between(random, -reach, reach);
    for (int at = 0, length; at < size; at += length) {
        int piece = at / PIECE_BYTES;
        length =
            random_between(random, 1, 10) <= match_share ? random_between(random, MIN_MATCH, longest) : 1;
        if (length > 1 && at + length <= size) {
            tokens_add_match(&segment.tokens[piece], segment.matches + piece * PIECE_PAIRS, at % PIECE_BYTES,
                             length, random_between(random, 1, MAX_DISTANCE));
            segment.match_starts[segment.match_count++] = (uint16_t)at;
            emit_match(writer, codes, segment.matches[at / 2]);
        } else {
            length = 1;
            segment.tokens[piece].literals |= (uint64_t)1 << at % PIECE_BYTES;
            segment.counts[bytes[at]]++;
            emit_symbol(writer, codes[bytes[at]], 0, 0);
        }
    }
}

static void check_segment(Random *random, int size)
{
    BitWriter plain = {wanted};
    draw_codes(random);
    draw_segment(random, size, &plain);
    uint32_t counts[256] = {0};
    png_count_literals_avx2(bytes, segment.tokens, div_up(size, PIECE_BYTES), counts);
    CHECK(!memcmp(counts, segment.counts, sizeof counts), "the counts of %d bytes", size);
    BitWriter fast = png_emit_avx2((BitWriter){written}, codes, bytes, &segment, div_up(size, PIECE_BYTES));
    CHECK(fast.next - written == plain.next - wanted && fast.count == plain.count &&
              fast.pending == plain.pending && !memcmp(written, wanted, plain.next - wanted),
          "the bits of %d bytes", size);
}
#endif

int main(void)
{
#ifdef __x86_64__
    Random random = random_start();
    for (int n = 0; n < 600 && png_has_avx2(); n++)
        check_segment(&random, n % 2 ? SEGMENT_BYTES : random_between(&random, 1, SEGMENT_BYTES));
#endif
    return 0;
}
