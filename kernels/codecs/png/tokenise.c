/* Finds a segment's tokens on the CPU, and counts their symbols. */
#include "kernels/codecs/png/tokenise.h"

#include <string.h>

#include "kernels/codecs/png/literals_avx2.h"
#include "kernels/codecs/png/period.h"
#include "kernels/cpu/vector.h"

/* Masks of a segment's pieces. Those that runs are found in have a 0 on either side. */
typedef struct {
    int pieces;
    uint64_t equal[SEGMENT_PIECES + 2], runs[SEGMENT_PIECES];
    uint64_t periodic[SEGMENT_PIECES + 2], period_runs[SEGMENT_PIECES];
} Masks;

/* Writes `first` plus the number of each bit that is set, and returns how many. It always writes whole
 * batches, to save the branch that would find the last bit. */
ALWAYS_INLINE int list_ones(uint64_t bits, int first, int batch, uint16_t *list)
{
    int count = count_ones(bits);
    do {
        for (int i = 0; i < batch; i++, bits &= bits - 1)
            *list++ = (uint16_t)(first + lowest_one(bits | (uint64_t)1 << 63));
    } while (bits);
    return count;
}

/* Cuts runs of bytes that equal those `distance` before into matches of MAX_MATCH, from their starts. */
ALWAYS_INLINE void add_runs(const uint64_t *run_bytes, int pieces, int distance, Segment *segment)
{
    uint16_t edges[SEGMENT_BYTES + 1]; /* each run's start, then its end */
    int count = 0;
    uint64_t before = 0;
    for (int p = 0; p < pieces; before = run_bytes[p++]) {
        count +=
            list_ones(run_bytes[p] ^ (run_bytes[p] << 1 | before >> 63), p * PIECE_BYTES, 8, edges + count);
        segment->tokens[p].literals &= ~run_bytes[p];
    }
    edges[count] = (uint16_t)(pieces * PIECE_BYTES);
    for (int i = 0; i < count; i += 2) {
        unsigned at = edges[i], end = edges[i + 1];
        for (; at + MIN_MATCH <= end; at += MAX_MATCH)
            tokens_add_match(&segment->tokens[at / PIECE_BYTES],
                             segment->matches + at / PIECE_BYTES * PIECE_PAIRS, (int)(at % PIECE_BYTES),
                             min_i32((int)(end - at), MAX_MATCH), distance);
        for (; at < end; at++)
            segment->tokens[at / PIECE_BYTES].literals |= (uint64_t)1 << at % PIECE_BYTES;
    }
}

/* Starts the tokens afresh. */
ALWAYS_INLINE void take_runs(const Masks *masks, int size, Segment *segment)
{
    for (int p = 0; p < masks->pieces; p++)
        segment->tokens[p] = tokens_of_literals(PIECE_BYTES);
    segment->tokens[masks->pieces - 1] = tokens_of_literals((size - 1) % PIECE_BYTES + 1);
    add_runs(masks->runs, masks->pieces, 1, segment);
}

ALWAYS_INLINE Texture find_runs(const uint32_t *words, int size, Masks *masks, Segment *segment)
{
    uint64_t *equal = masks->equal;
    for (int p = 0; p < masks->pieces; p++) {
        const uint32_t *own = words + p * PIECE_WORDS;
        equal[p + 1] =
            piece_equal_bytes(own, p ? own[-1] : ~own[0] << 24) & bits_below(size - p * PIECE_BYTES);
    }
    for (int p = 0; p < masks->pieces; p++)
        masks->runs[p] = piece_run_bytes(equal[p], equal[p + 1], equal[p + 2]);
    take_runs(masks, size, segment);

    Texture total = {0};
    for (int p = 0; p < masks->pieces; p++) {
        Texture texture = piece_texture(words + p * PIECE_WORDS, equal[p + 1], segment->tokens[p].literals);
        total.literals += texture.literals;
        total.sharp_words += texture.sharp_words;
        total.echoes += texture.echoes;
    }
    return total;
}

/* Whether a voter votes for any period, which in a photograph is quickly denied. */
static bool recurs(const uint8_t *bytes, int at)
{
    int first = max_i32(at - (MIN_PERIOD + PERIODS - 1), 0);
    return memmem(bytes + first, at - first + PIECE_BYTES - MIN_PERIOD, bytes + at, PIECE_BYTES) != NULL;
}

/* Returns 0 if the segment has none, and otherwise leaves its runs in masks->period_runs. */
ALWAYS_INLINE int find_period(const uint8_t *bytes, PngRows rows, int index, Texture texture,
                              const Tokens *tokens, Masks *masks)
{
    if (texture.literals < PIECE_BYTES)
        return 0;
    int voters[PERIOD_VOTERS], ballot = 0, explained = 0;
    for (int v = 0, p = 0, before = 0; v < PERIOD_VOTERS; v++) {
        while (!piece_has_voter(v, tokens[p].literals, before, texture))
            before += count_ones(tokens[p++].literals);
        voters[v] = voter_place(p, tokens[p].literals, png_segment_bytes(rows, index));
    }
    if (!recurs(bytes, voters[0]) && !recurs(bytes, voters[1]))
        return 0;
    for (int i = 0; i < PERIODS; i++)
        ballot = max_i32(ballot, period_ballot(bytes, voters, MIN_PERIOD + i));
    if (!ballot)
        return 0;
    int period = period_of_ballot(ballot);
    uint64_t *periodic = masks->periodic;
    for (int p = 0; p < masks->pieces; p++)
        periodic[p + 1] = piece_periodic_bytes(rows, bytes, index, p, period);
    for (int p = 0; p < masks->pieces; p++) {
        masks->period_runs[p] = piece_run_bytes(periodic[p], periodic[p + 1], periodic[p + 2]);
        explained += count_ones(piece_long_run_bytes(periodic[p], periodic[p + 1], periodic[p + 2]) &
                                tokens[p].literals);
    }
    return texture_is_periodic(texture, explained) ? period : 0;
}

ALWAYS_INLINE void note_cell(Latest *latest, Cell cell)
{
    for (int k = 0; k < LINKS; k++)
        latest->at[k][cell.links[k]] = cell.position;
}

/* Fills only the cells in which a pixel starts. */
ALWAYS_INLINE void link_cells(const uint8_t *bytes, PngRows rows, const uint64_t *starts, int pieces,
                              Cell *cells, Latest *latest)
{
    Cell batch[LINK_BATCH];
    int used = 0, batch_end = 0;
    for (int p = 0; p < pieces; p++) {
        for (uint64_t left = starts[p]; left; left &= left - 1) {
            int at = p * PIECE_BYTES + lowest_one(left), cell = at >> cell_shift(rows);
            if (cell >= batch_end) {
                for (int i = 0; i < used; i++)
                    note_cell(latest, batch[i]);
                used = 0, batch_end = (cell / LINK_BATCH + 1) * LINK_BATCH;
            }
            batch[used] = cell_at(rows, bytes, at);
            for (int k = 0; k < LINKS; k++)
                cells[cell].links[k] = (uint16_t)latest->at[k][batch[used].links[k]];
            used++;
        }
    }
}

ALWAYS_INLINE void find_repeats(const uint8_t *bytes, PngRows rows, int index, Texture texture, bool is_drawn,
                                Segment *segment)
{
    Cell cells[SEGMENT_BYTES];
    uint64_t starts[SEGMENT_PIECES];
    uint8_t costs[256];
    int pieces = div_up(png_segment_bytes(rows, index), PIECE_BYTES);
    for (int byte = 0; byte < 256; byte++)
        costs[byte] = literal_cost(segment->counts[byte], texture);
    for (int p = 0; p < pieces; p++)
        starts[p] = piece_match_starts(rows, index, p, segment->tokens[p].literals);
    Latest latest = {0};
    for (int p = 0; is_drawn && p < SEGMENT_PIECES; p++)
        for (uint64_t left = earlier_piece_starts(rows, bytes, index, p); left; left &= left - 1)
            note_cell(&latest, cell_at(rows, bytes, p * PIECE_BYTES + lowest_one(left) - SEGMENT_BYTES));
    link_cells(bytes, rows, starts, pieces, cells, &latest);
    Haystack haystack = {bytes, bytes, 0, starts, cells, cell_shift(rows), costs};
    for (int p = 0, span = is_drawn ? DRAWN_SPAN : 1; p < pieces; p += span)
        span_find_repeats(&haystack, p, min_i32(p + span, pieces), segment->tokens, segment->matches);
}

/* Adds to `totals`. Four tables, because neighbours are often equal and would wait on each other's
 * increments. */
ALWAYS_INLINE void count_literals(const uint8_t *bytes, const Tokens *tokens, int pieces, Texture texture,
                                  uint32_t *totals)
{
#ifdef __x86_64__
    if (png_has_avx2() &&
        texture.sharp_words < pieces * PIECE_WORDS / 8) { /* it is slow on large residuals */
        png_count_literals_avx2(bytes, tokens, pieces, totals);
        return;
    }
#else
    (void)texture;
#endif
    uint32_t counts[4][256] = {0};
    for (int p = 0; p < pieces; p++, bytes += PIECE_BYTES) {
        uint64_t literals = tokens[p].literals;
        if (count_ones(literals) > PIECE_BYTES / 2) { /* cheaper to count all and take the rest back */
#pragma GCC unroll 64
            for (int i = 0; i < PIECE_BYTES; i++)
                counts[i % 4][bytes[i]]++;
            for (uint64_t left = ~literals; left; left &= left - 1)
                counts[lowest_one(left) % 4][bytes[lowest_one(left)]]--;
        } else {
            for (uint64_t left = literals; left; left &= left - 1)
                counts[lowest_one(left) % 4][bytes[lowest_one(left)]]++;
        }
    }
    for (int byte = 0; byte < 256; byte++)
        totals[byte] += counts[0][byte] + counts[1][byte] + counts[2][byte] + counts[3][byte];
}

ALWAYS_INLINE void count_symbols(const uint8_t *bytes, int pieces, Texture texture, Segment *segment)
{
    memset(segment->counts, 0, sizeof segment->counts);
    count_literals(bytes, segment->tokens, pieces, texture, segment->counts);
    int count = 0;
    for (int p = 0; p < pieces; p++)
        count += list_ones(segment->tokens[p].matches, p * PIECE_BYTES, 4, segment->match_starts + count);
    segment->match_count = count;
    for (int i = 0; i < count; i++) {
        Match match = segment->matches[segment->match_starts[i] / 2];
        segment->counts[FIRST_LENGTH + match.length_symbol]++;
        segment->counts[FIRST_DISTANCE + match.distance_symbol]++;
    }
}

VECTORISED void cpu_png_tokenise(uint32_t *words, PngRows rows, int index, Segment *segment)
{
    uint8_t *bytes = (uint8_t *)words;
    int size = png_segment_bytes(rows, index);
    memset(bytes + size, 0, -size & (PIECE_BYTES - 1));
    Masks masks = {div_up(size, PIECE_BYTES)};
    Texture texture = find_runs(words, size, &masks, segment);
    int period = find_period(bytes, rows, index, texture, segment->tokens, &masks);
    bool has_edges = texture_has_edges(texture, size), is_drawn = texture_is_drawn(texture, size);
    if (period || is_drawn) {
        for (int p = 0; p < masks.pieces; p++)
            masks.runs[p] =
                period ? masks.runs[p] & ~masks.period_runs[p]
                       : piece_long_run_bytes(masks.equal[p], masks.equal[p + 1], masks.equal[p + 2]);
        take_runs(&masks, size, segment);
    }
    if (period)
        add_runs(masks.period_runs, masks.pieces, period, segment);
    count_symbols(bytes, masks.pieces, texture, segment);
    texture.literals = 0;
    for (int byte = 0; byte < 256; byte++) {
        texture.literals += (int)segment->counts[byte];
        texture.count_squares += (int)(segment->counts[byte] * segment->counts[byte]);
    }
    if (!period && (has_edges || texture_has_echoes(texture, rows))) {
        find_repeats(bytes, rows, index, texture, is_drawn, segment);
        count_symbols(bytes, masks.pieces, texture, segment);
    }
}
