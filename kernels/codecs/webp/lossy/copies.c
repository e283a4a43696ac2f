#include "kernels/codecs/webp/lossy/copies.h"

#include <math.h>
#include <string.h>

/* The first distance codes stand for places nearby, and the rest for plain distances. */
enum { MAX_COPY = 4096, NEARBY_CODES = 120, MAX_DISTANCE = (1 << 16) - NEARBY_CODES, NEARBY_TRIED = 10 };
static const int8_t nearby[NEARBY_TRIED][2] = {{0, 1}, {1, 0}, {1, 1},  {-1, 1}, {0, 2},
                                               {2, 0}, {1, 2}, {-1, 2}, {2, 1},  {-2, 1}};

enum { COST_PER_BIT = 8, GUESSED_BITS = 4 };

static uint64_t load_eight(const uint8_t *at)
{
    uint64_t word;
    return *(uint64_t *)memcpy(&word, at, sizeof word);
}

typedef struct {
    int length, distance_code, saving;
} Copy;

/* Literals cost at least a bit each, so past the first few that is all that they are taken to. */
static void try_copy(const Parser *parser, size_t at, size_t distance, int distance_code, Copy *best)
{
    enum { PRICED_LITERALS = 32 };
    const uint8_t *here = parser->residues + at;
    if (distance - 1 >= at || here[0] != here[-distance])
        return;
    int most = (int)min_size(parser->size - at, MAX_COPY), length = 0;
    uint64_t unlike = 0;
    while (length < most && !(unlike = load_eight(here + length) ^ load_eight(here + length - distance)))
        length += 8;
    length = min_i32(length + (unlike ? lowest_one(unlike) / 8 : 0), most);
    int saving = COST_PER_BIT * max_i32(length - PRICED_LITERALS, 0) -
                 parser->costs[symbol_of(FIRST_COPY, length - 1)] -
                 parser->costs[symbol_of(FIRST_DISTANCE, distance_code - 1)];
    for (int i = 0; i < min_i32(length, PRICED_LITERALS); i++)
        saving += parser->costs[here[i]];
    if (saving > best->saving)
        *best = (Copy){length, distance_code, saving};
}

/* Tries the places nearby, and the last that began with the same 3, 8 and 24 residues. */
static Copy find_copy(Parser *parser, size_t at)
{
    const uint64_t mix = 0x9e3779b97f4a7c15, first = load_eight(parser->residues + at);
    const uint64_t keys[HASH_COUNT] = {first << 40, first,
                                       (first * mix + load_eight(parser->residues + at + 8)) * mix +
                                           load_eight(parser->residues + at + 16)};
    Copy best = {0};
    for (int i = 0; i < NEARBY_TRIED && best.length < MAX_COPY; i++)
        try_copy(parser, at, max_i32(nearby[i][0] + nearby[i][1] * parser->width, 1), 1 + i, &best);
    for (int i = 0; i < HASH_COUNT; i++) {
        uint32_t *latest = &parser->latest[i][keys[i] * mix >> (64 - HASH_BITS)];
        if (at - *latest < MAX_DISTANCE)
            try_copy(parser, at, at - *latest, NEARBY_CODES + (int)(at - *latest), &best);
        *latest = (uint32_t)at;
    }
    return best;
}

double parser_fit_costs(Parser *parser)
{
    double totals[2] = {1, 1}, cost = 0;
    for (int symbol = 0; symbol < SYMBOLS; symbol++)
        totals[symbol >= FIRST_DISTANCE] += parser->counts[symbol];
    for (int symbol = 0; symbol < SYMBOLS; symbol++) {
        float rarity = (float)(totals[symbol >= FIRST_DISTANCE] / (parser->counts[symbol] + 0.5));
        parser->costs[symbol] =
            clamp_i32((int)(COST_PER_BIT * log2f(rarity)), COST_PER_BIT, COST_PER_BIT * MAX_CODE_BITS) +
            COST_PER_BIT * extra_bits_of(symbol);
        cost += (double)parser->counts[symbol] * parser->costs[symbol];
    }
    return cost;
}

/* Prices the literals by the residues outside long runs, and all else alike. */
static void guess_costs(Parser *parser)
{
    memset(parser->counts, 0, sizeof parser->counts);
    for (const uint8_t *at = parser->residues; at < parser->residues + parser->size; at += 8) {
        bool is_run = load_eight(at) == *at * 0x0101010101010101u;
        for (int i = 0; i < 8 && !is_run; i++)
            parser->counts[at[i]]++;
    }
    parser_fit_costs(parser);
    for (int symbol = FIRST_COPY; symbol < SYMBOLS; symbol++)
        parser->costs[symbol] = COST_PER_BIT * (GUESSED_BITS + extra_bits_of(symbol));
}

Status parser_run(Parser *parser, Error *err)
{
    memset(parser->residues + parser->size, 0, SPARE_BYTES);
    guess_costs(parser);
    memset(parser->counts, 0, sizeof parser->counts);
    memset(parser->latest, 0, sizeof parser->latest);
    parser->token_count = 0;
    for (size_t at = 0; at < parser->size;) {
        if (parser->token_count % 0x10000 == 0 && cancel_check(parser->cancel, err))
            return err->status;
        Copy copy = find_copy(parser, at);
        if (!copy.length) {
            parser->tokens[parser->token_count++] = (Token){parser->residues[at]};
            parser->counts[parser->residues[at++]]++;
            continue;
        }
        parser->tokens[parser->token_count++] = (Token){copy.length - 1, copy.distance_code};
        parser->counts[symbol_of(FIRST_COPY, copy.length - 1)]++;
        parser->counts[symbol_of(FIRST_DISTANCE, copy.distance_code - 1)]++;
        at += copy.length;
    }
    return STATUS_OK;
}
