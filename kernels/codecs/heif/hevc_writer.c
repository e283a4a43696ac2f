/* Section and table numbers are H.265's. */
#include "kernels/codecs/heif/hevc_writer.h"

#include <string.h>

#include "kernels/core/image.h"

enum { UNIT_IDR_ALONE = 20, UNIT_VPS = 32, UNIT_SPS, UNIT_PPS };
enum { LARGEST_BLOCK = 32, SMALLEST_BLOCK = 8, LAST_STATE = 62 };
enum { BLANK_QP = 26, PATTERN_QP = 51 /* at which a lone coefficient of 1 moves a block by 7 levels */ };

/* 9.3.4.3.2: the less probable value's share of the range, by state and by the range's quarter. */
static const uint8_t RARE_RANGES[LAST_STATE + 1][4] = {
    {128, 176, 208, 240}, {128, 167, 197, 227}, {128, 158, 187, 216}, {123, 150, 178, 205},
    {116, 142, 169, 195}, {111, 135, 160, 185}, {105, 128, 152, 175}, {100, 122, 144, 166},
    {95, 116, 137, 158},  {90, 110, 130, 150},  {85, 104, 123, 142},  {81, 99, 117, 135},
    {77, 94, 111, 128},   {73, 89, 105, 122},   {69, 85, 100, 116},   {66, 80, 95, 110},
    {62, 76, 90, 104},    {59, 72, 86, 99},     {56, 69, 81, 94},     {53, 65, 77, 89},
    {51, 62, 73, 85},     {48, 59, 69, 80},     {46, 56, 66, 76},     {43, 53, 63, 72},
    {41, 50, 59, 69},     {39, 48, 56, 65},     {37, 45, 54, 62},     {35, 43, 51, 59},
    {33, 41, 48, 56},     {32, 39, 46, 53},     {30, 37, 43, 50},     {29, 35, 41, 48},
    {27, 33, 39, 45},     {26, 31, 37, 43},     {24, 30, 35, 41},     {23, 28, 33, 39},
    {22, 27, 32, 37},     {21, 26, 30, 35},     {20, 24, 29, 33},     {19, 23, 27, 31},
    {18, 22, 26, 30},     {17, 21, 25, 28},     {16, 20, 23, 27},     {15, 19, 22, 25},
    {14, 18, 21, 24},     {14, 17, 20, 23},     {13, 16, 19, 22},     {12, 15, 18, 21},
    {12, 14, 17, 20},     {11, 14, 16, 19},     {11, 13, 15, 18},     {10, 12, 15, 17},
    {10, 12, 14, 16},     {9, 11, 13, 15},      {9, 11, 12, 14},      {8, 10, 12, 14},
    {8, 9, 11, 13},       {7, 9, 11, 12},       {7, 9, 10, 12},       {7, 8, 10, 11},
    {6, 8, 9, 11},        {6, 7, 9, 10},        {6, 7, 8, 9}};
/* The state after the less probable value. */
static const uint8_t STATE_AFTER_RARE[LAST_STATE + 1] = {
    0,  0,  1,  2,  2,  4,  4,  5,  6,  7,  8,  9,  9,  11, 11, 12, 13, 13, 15, 15, 16,
    16, 18, 18, 19, 19, 21, 21, 22, 22, 23, 24, 24, 25, 26, 26, 27, 27, 28, 29, 29, 30,
    30, 30, 31, 32, 32, 33, 33, 33, 34, 34, 35, 35, 35, 36, 36, 36, 37, 37, 37, 38, 38};

typedef struct {
    int state;
    bool likely;
} Context;

/* 9.3.2.2, from an initValue of tables 9-5 to 9-37. */
static Context context_at(int qp, int value)
{
    int slope = (value >> 4) * 5 - 45, offset = (value & 15) * 8 - 16;
    int state = clamp_i32((slope * qp + 16 * (offset + 256)) / 16 - 256, 1, 126);
    return state > 63 ? (Context){state - 64, true} : (Context){63 - state, false};
}

/* Writes one long binary fraction into zeroed bytes: plain fields, or an arithmetic coder's lower bound. */
typedef struct {
    uint8_t *bytes;
    size_t bit_count;
} Fraction;

/* Adds to the last bits, with carry. */
static void fraction_add(Fraction *fraction, uint32_t value)
{
    size_t at = (fraction->bit_count + 7) / 8;
    for (uint64_t sum = (uint64_t)value << (8 * at - fraction->bit_count); sum; sum >>= 8) {
        sum += fraction->bytes[--at];
        fraction->bytes[at] = (uint8_t)sum;
    }
}

static void fraction_append(Fraction *fraction, uint32_t value, int bits)
{
    fraction->bit_count += bits;
    fraction_add(fraction, value);
}

/* The contexts for the first coefficient of a largest block. */
typedef struct {
    Context last_x, last_y, above_one;
} Residue;

typedef struct {
    Fraction *out;
    uint32_t range;
    Context split, partition, luma_mode, chroma_mode, chroma_residue, luma_residue;
    Residue luma, chroma;
    uint32_t signs; /* a random generator's state; 0 for no residues */
} Coder;

static void narrow(Coder *coder, uint32_t range)
{
    for (coder->range = range; coder->range < 256; coder->range *= 2)
        coder->out->bit_count++;
}

static void put_bin(Coder *coder, Context *context, bool bin)
{
    uint32_t rare = RARE_RANGES[context->state][coder->range >> 6 & 3];
    if (bin == context->likely) {
        narrow(coder, coder->range - rare);
        context->state = min_i32(context->state + 1, LAST_STATE);
        return;
    }
    fraction_add(coder->out, coder->range - rare);
    narrow(coder, rare);
    context->likely ^= !context->state;
    context->state = STATE_AFTER_RARE[context->state];
}

static void put_bypassed(Coder *coder, bool bin)
{
    fraction_append(coder->out, bin ? coder->range : 0, 1);
}

/* 7.3.8.11: the first coefficient is 1 or -1, and is the last. */
static void put_residue(Coder *coder, Residue *residue)
{
    put_bin(coder, &residue->last_x, false);
    put_bin(coder, &residue->last_y, false);
    put_bin(coder, &residue->above_one, false);
    coder->signs *= 741103597; /* a full period for odd states; the top bit is the most random */
    put_bypassed(coder, coder->signs >> 31);
}

/* 7.3.8.4. Only the picture's edge splits a block, so no earlier neighbour is smaller, and one context
 * serves.
 */
// NOLINTNEXTLINE(misc-no-recursion): three deep
static void put_block(Coder *coder, int side, int columns_left, int rows_left)
{
    if (columns_left <= 0 || rows_left <= 0)
        return;
    if (side > columns_left || side > rows_left) {
        for (int i = 0, half = side / 2; i < 4; i++)
            put_block(coder, half, columns_left - i % 2 * half, rows_left - i / 2 * half);
        return;
    }
    if (side > SMALLEST_BLOCK)
        put_bin(coder, &coder->split, false);
    else
        put_bin(coder, &coder->partition, true);
    put_bin(coder, &coder->luma_mode, true);
    put_bypassed(coder, false); /* the first candidate mode */
    put_bin(coder, &coder->chroma_mode, false);
    bool has_residue = coder->signs && side == LARGEST_BLOCK;
    put_bin(coder, &coder->chroma_residue, has_residue);
    put_bin(coder, &coder->chroma_residue, has_residue);
    put_bin(coder, &coder->luma_residue, has_residue);
    for (int plane = 0; plane < 3 && has_residue; plane++)
        put_residue(coder, plane ? &coder->chroma : &coder->luma);
}

/* Fields as digits, with spaces between them. An Exp-Golomb code for 0 is "1". */
static void put_digits(Fraction *out, const char *digits)
{
    for (; *digits; digits++)
        if (*digits != ' ')
            fraction_append(out, *digits == '1', 1);
}

static void put_code(Fraction *out, uint32_t value)
{
    fraction_append(out, value + 1, 2 * (31 - __builtin_clz(value + 1)) + 1);
}

/* 7.3.3: Main or Main 10, progressive frames, level 6.2. */
static void put_profile(Fraction *out, VideoFormat format)
{
    fraction_append(out, format.bits > 8 ? 2 : 1, 8);
    fraction_append(out, format.bits > 8 ? 0x20000000 : 0x60000000, 32);
    put_digits(out, "1 0 0 1");
    fraction_append(out, 186, 44 + 8);
}

static void put_vps(Fraction *out, VideoFormat format)
{
    fraction_append(out, 0x0c01ffff, 32); /* one layer */
    put_profile(out, format);
    put_digits(out, "1 1 1 1 000000 1 0 0 1"); /* one buffer, no timing */
}

static void put_sps(Fraction *out, VideoFormat format)
{
    put_digits(out, "0000 000 1");
    put_profile(out, format);
    put_digits(out, "1 010"); /* 4:2:0 */
    put_code(out, format.width);
    put_code(out, format.height);
    put_digits(out, "0");
    put_code(out, format.bits - 8);
    put_code(out, format.bits - 8);
    put_digits(out, "1 1 1 1 1");             /* one buffer */
    put_digits(out, "1 011 1 00100 1 1");     /* blocks of 8 to 32, each with one transform */
    put_digits(out, "0 0 0 0 1 0 0 0 0 0 1"); /* no optional tool */
}

/* Every field is 0. */
static void put_pps(Fraction *out)
{
    put_digits(out, "1 1 0 0 000 0 0 1 1 1 0 0 0 1 1 0 0 0 0 0 0 0 0 0 0 1 0 0 1");
}

static void put_slice(Fraction *out, VideoFormat format, uint32_t signs)
{
    int qp = signs ? PATTERN_QP : BLANK_QP;
    put_digits(out, "1 0 1 011"); /* the first, and intra */
    put_code(out, max_i32(2 * (qp - 26) - 1, 0));
    put_digits(out, "1");
    out->bit_count = align_up(out->bit_count, 8) + 9; /* the decoder's window */
    Coder coder = {out,
                   510,
                   .split = context_at(qp, 139),
                   .partition = context_at(qp, 184),
                   .luma_mode = context_at(qp, 184),
                   .chroma_mode = context_at(qp, 63),
                   .chroma_residue = context_at(qp, 94),
                   .luma_residue = context_at(qp, 141),
                   .luma = {context_at(qp, 111), context_at(qp, 111), context_at(qp, 92)},
                   .chroma = {context_at(qp, 108), context_at(qp, 108), context_at(qp, 179)},
                   .signs = signs};
    for (int y = 0; y < format.height; y += LARGEST_BLOCK)
        for (int x = 0; x < format.width; x += LARGEST_BLOCK) {
            if (x || y) /* the slice goes on */
                narrow(&coder, coder.range - 2);
            put_block(&coder, LARGEST_BLOCK, format.width - x, format.height - y);
        }
    fraction_add(out, coder.range - 2);
    size_t last = out->bit_count - 1; /* also the unit's stop bit */
    out->bytes[last / 8] |= 0x80 >> last % 8;
}

/* Moves what `raw` holds to the packet's end, and empties it. */
static void flush_unit(Fraction *raw, uint8_t type, uint8_t *packet, size_t *size)
{
    const uint8_t head[] = {0, 0, 1, type * 2, 1};
    uint8_t *end = mempcpy(packet + *size, head, sizeof head);
    for (size_t at = 0; 8 * at < raw->bit_count; at++) {
        if (!end[-2] && !end[-1] && raw->bytes[at] <= 3) /* 7.4.2 */
            *end++ = 3;
        *end++ = raw->bytes[at];
        raw->bytes[at] = 0;
    }
    raw->bit_count = 0;
    *size = end - packet;
}

static size_t write_picture(VideoFormat format, uint32_t signs, uint8_t *packet)
{
    size_t half = blank_room_bytes(format) / 2, size = 0;
    Fraction raw = {memset(packet + half, 0, half)};
    put_vps(&raw, format);
    flush_unit(&raw, UNIT_VPS, packet, &size);
    put_sps(&raw, format);
    flush_unit(&raw, UNIT_SPS, packet, &size);
    put_pps(&raw);
    flush_unit(&raw, UNIT_PPS, packet, &size);
    put_slice(&raw, format, signs);
    flush_unit(&raw, UNIT_IDR_ALONE, packet, &size);
    return size;
}

size_t hevc_write_blank(VideoFormat format, uint8_t *packet)
{
    return write_picture(format, 0, packet);
}

size_t hevc_write_pattern(VideoFormat format, int seed, uint8_t *packet)
{
    return write_picture(format, 2 * seed + 1, packet);
}
