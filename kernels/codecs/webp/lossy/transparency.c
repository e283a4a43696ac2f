/* The plane is filtered, and becomes the green of a lossless picture: literals and copies in one
 * set of prefix codes. Those are built and stated as deflate's are, so the PNG encoder's builder makes them.
 */
#include "kernels/codecs/webp/lossy/transparency.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/codecs/webp/lossy/copies.h"
#include "kernels/codecs/webp/writer.h"
#include "kernels/cpu/vector.h"

typedef enum { PREDICT_NOTHING, PREDICT_LEFT, PREDICT_ABOVE, PREDICT_GRADIENT, PREDICTOR_COUNT } Filter;
enum { STORED = 0, COMPRESSED = 1, FILTER_SHIFT = 2 };

enum { BAND_ROWS = 12 };
enum { GREEN_SYMBOLS = 280, USED_DISTANCES = SYMBOLS - FIRST_DISTANCE, ALL_DISTANCES = 40 };

VECTORISED static void filter_row(const Image *plane, int y, Filter filter, uint8_t *restrict out)
{
    const uint8_t *row = image_row(plane, y), *above = y ? row - plane->stride : NULL;
    int width = plane->shape.width;
    out[0] = row[0] - (filter != PREDICT_NOTHING && y ? above[0] : 0);
    if (filter == PREDICT_NOTHING)
        memcpy(out, row, width);
    else if (filter == PREDICT_LEFT || !y)
        for (int x = 1; x < width; x++)
            out[x] = row[x] - row[x - 1];
    else if (filter == PREDICT_ABOVE)
        for (int x = 1; x < width; x++)
            out[x] = row[x] - above[x];
    else
        for (int x = 1; x < width; x++)
            out[x] = row[x] - clamp_i32(row[x - 1] + above[x] - above[x - 1], 0, 255);
}

/* Its first bit is the lowest. It stops at `end`, and may store eight bytes there. */
typedef struct {
    uint8_t *at, *end;
    uint64_t held;
    int count;
} BitWriter;

static void put(BitWriter *writer, uint32_t value, int bits)
{
    writer->held |= (value & bits_below(bits)) << writer->count;
    writer->count += bits;
    memcpy(writer->at, &writer->held, sizeof writer->held);
    writer->at += min_size(writer->count / 8, writer->end - writer->at);
    writer->held >>= writer->count & ~7;
    writer->count %= 8;
}

static void put_symbol(BitWriter *writer, const uint32_t *codes, int symbol, uint32_t extra)
{
    put(writer, codes[symbol] >> 8, codes[symbol] & 255);
    put(writer, extra, extra_bits_of(symbol));
}

static void build_codes(const Parser *parser, CodeBuilder *builder, uint32_t *codes)
{
    /* So that a count fits its key. */
    uint32_t scale = 1 + (uint32_t)(parser->token_count >> (30 - SYMBOL_BITS));
    for (int symbol = 0; symbol < SYMBOLS; symbol++)
        code_set_count(builder, symbol, (parser->counts[symbol] + scale - 1) / scale);
    for (int symbol = 0; symbol < SYMBOLS; symbol++)
        code_rank_symbol(builder, symbol);
    code_shape_tree(builder, alphabet_of(0));
    code_shape_tree(builder, alphabet_of(FIRST_DISTANCE));
    for (int symbol = 0; symbol < SYMBOLS; symbol++)
        code_set_length(builder, symbol);
    for (int i = 0; i < LENGTH_SET_WORDS; i++)
        code_gather_length(builder, i);
    for (int symbol = 0; symbol < SYMBOLS; symbol++)
        codes[symbol] = code_of_symbol(builder, symbol);
}

/* A normal code's lengths, in the fixed code of length_field(). */
static void put_code_lengths(BitWriter *writer, const CodeBuilder *builder, int first, int end)
{
    static const uint8_t order[] = {17, 18, 0, 1, 2, 3, 4, 5, 16, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    put(writer, (sizeof order - 4) << 1, 5);
    for (size_t i = 0; i < sizeof order; i++)
        put(writer, order[i] == 16 ? 0 : length_field(order[i], 0, 0).bits, 3);
    put(writer, 0, 1); /* every symbol's length follows */
    for (int symbol = first; symbol < end; symbol++) {
        int length = builder->lengths[symbol];
        HeaderField field =
            length ? length_field(length, 0, 0) : unused_symbol_field(builder, symbol, first, end);
        put(writer, field.value, field.bits);
    }
}

/* The transform by which a sample holds eight indices into a palette of 0 and 255. */
static void put_mask_palette(BitWriter *writer)
{
    put(writer, 1 | 3 << 1 | 1 << 3, 12); /* a transform, of this type and two colours; no colour cache */
    put(writer, 3 | 255 << 4, 12);        /* green has a simple code of 0 and 255 */
    put(writer, 0x1111, 16);              /* the four other codes are of 0 alone */
    put(writer, 2, 2);                    /* the two colours */
}

/* Returns the stream's size, or `most` if it is no shorter. */
static size_t write_stream(const Parser *parser, bool is_mask, uint8_t *out, size_t most)
{
    CodeBuilder builder;
    uint32_t codes[SYMBOLS];
    build_codes(parser, &builder, codes);
    BitWriter writer = {out, out + most};
    if (is_mask)
        put_mask_palette(&writer);
    put(&writer, 0, 3); /* no further transform, no colour cache, one set of codes */
    put_code_lengths(&writer, &builder, 0, GREEN_SYMBOLS);
    put(&writer, 0x111, 12); /* red, blue and alpha: a simple code each, whose one symbol is 0 */
    put_code_lengths(&writer, &builder, FIRST_DISTANCE, SYMBOLS);
    HeaderField unused = length_field(17, ALL_DISTANCES - USED_DISTANCES - 3, 3);
    put(&writer, unused.value, unused.bits);
    for (const Token *token = parser->tokens; token < parser->tokens + parser->token_count; token++) {
        uint32_t length = token->length_less_one, distance = token->distance_code - 1;
        put_symbol(&writer, codes, token->distance_code ? symbol_of(FIRST_COPY, length) : (int)length,
                   length);
        if (token->distance_code)
            put_symbol(&writer, codes, symbol_of(FIRST_DISTANCE, distance), distance);
    }
    put(&writer, 0, 7);
    return writer.at - out;
}

/* Parses one band of rows in `band_step`. */
static Status try_filter(Parser *parser, const Image *plane, Filter filter, int band_step, double *cost,
                         Error *err)
{
    parser->size = 0;
    for (int y = 0; y < plane->shape.height; y++)
        if (y / BAND_ROWS % band_step == band_step / 2) {
            filter_row(plane, y, filter, parser->residues + parser->size);
            parser->size += parser->width;
        }
    Status status = parser_run(parser, err);
    *cost = parser_fit_costs(parser);
    return status;
}

/* Parses the plane by the filter that does best on a sample of it. */
static Status parse_filtered(Parser *parser, const Image *plane, Filter *best, Error *err)
{
    int band_step = clamp_i32(plane->shape.height / BAND_ROWS / 4, 1, 8);
    double least = INFINITY, cost;
    parser->width = plane->shape.width;
    for (Filter filter = 0; filter < PREDICTOR_COUNT; filter++) {
        if (try_filter(parser, plane, filter, band_step, &cost, err))
            return err->status;
        *best = cost < least ? filter : *best;
        least = fmin(cost, least);
    }
    return try_filter(parser, plane, *best, 1, &cost, err);
}

static Status parse_mask(Parser *parser, const Image *plane, Error *err)
{
    parser->width = div_up(plane->shape.width, 8);
    parser->size = (size_t)parser->width * plane->shape.height;
    memset(parser->residues, 0, parser->size);
    for (int y = 0; y < plane->shape.height; y++) {
        const uint8_t *row = image_row(plane, y);
        uint8_t *packed = parser->residues + (size_t)parser->width * y;
        for (int x = 0; x < plane->shape.width; x++)
            packed[x / 8] |= row[x] & 1 << x % 8;
    }
    return parser_run(parser, err);
}

typedef enum { ALPHA_OPAQUE, ALPHA_MASK, ALPHA_GRADED } AlphaKind;

VECTORISED static AlphaKind kind_of(const Image *plane)
{
    uint8_t in_all = 255, between = 0;
    for (int y = 0; y < plane->shape.height && !between; y++) {
        const uint8_t *row = image_row(plane, y);
        for (int x = 0; x < plane->shape.width; x++)
            in_all &= row[x], between |= (uint8_t)(row[x] + 1) & 0xfe;
    }
    return between ? ALPHA_GRADED : in_all ? ALPHA_OPAQUE : ALPHA_MASK;
}

/* Writes the chunk's first byte and what follows it, which is the plane itself where that is shorter. */
static size_t write_payload(const Parser *parser, const Image *plane, AlphaKind kind, Filter filter,
                            uint8_t *out)
{
    size_t stored_bytes = shape_pixels(plane->shape);
    size_t size = write_stream(parser, kind == ALPHA_MASK, out + 1, stored_bytes);
    out[0] = size < stored_bytes ? filter << FILTER_SHIFT | COMPRESSED : STORED;
    for (int y = 0; out[0] == STORED && y < plane->shape.height; y++)
        memcpy(out + 1 + (size_t)plane->shape.width * y, image_row(plane, y), plane->shape.width);
    return 1 + size;
}

static size_t parser_bytes(Shape shape)
{
    return sizeof(Parser) + shape_pixels(shape) * (sizeof(Token) + 1) + SPARE_BYTES;
}

Cost transparency_cost(Shape shape)
{
    /* A cut-out takes a tenth of this, and a photograph as alpha four times as long. */
    const double ns_per_pixel = 20;
    return (Cost){ns_per_pixel * (double)shape_pixels(shape), .library_bytes = parser_bytes(shape)};
}

size_t transparency_room_bytes(Shape shape)
{
    return 1 + shape_pixels(shape) + sizeof(uint64_t);
}

Status transparency_encode(const Image *plane, const Cancel *cancel, uint8_t *out, size_t *size, Error *err)
{
    AlphaKind kind = kind_of(plane);
    *size = 0;
    if (kind == ALPHA_OPAQUE)
        return STATUS_OK;
    Parser *parser = malloc(parser_bytes(plane->shape));
    if (!parser)
        return webp_out_of_memory(err);
    parser->cancel = cancel;
    parser->tokens = (Token *)(parser + 1);
    parser->residues = (uint8_t *)(parser->tokens + shape_pixels(plane->shape));
    Filter filter = PREDICT_NOTHING;
    Status status =
        kind == ALPHA_MASK ? parse_mask(parser, plane, err) : parse_filtered(parser, plane, &filter, err);
    if (!status)
        *size = write_payload(parser, plane, kind, filter, out);
    free(parser);
    return status;
}
