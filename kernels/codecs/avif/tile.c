#include "kernels/codecs/avif/tile.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/codecs/bytes.h"

/* The fraction stays below 1, so a carry ends within the tile. */
static void write_digit(Room *room, uint64_t digit)
{
    uint8_t *byte = room->next;
    store_be32(byte, (uint32_t)digit);
    for (uint64_t carry = digit >> DIGIT_BITS; carry; carry >>= 8) {
        carry += *--byte;
        *byte = (uint8_t)carry;
    }
    room->next += DIGIT_BITS / 8;
}

/* Ends on a value in the range whose window is a 1 and then zeros (8.2.4). */
static void write_last_digit(Room *room, RangeCoder coder)
{
    range_add(&coder, (1 << (WINDOW_BITS - 1)) - 1);
    write_digit(room, coder.digit);
    int unused_bits = DIGIT_BITS - 1 - coder.position % DIGIT_BITS + WINDOW_BITS - 1;
    room->next -= unused_bits / 8;
    room->next[-1] = (uint8_t)((room->next[-1] >> unused_bits % 8 | 1) << unused_bits % 8);
}

static Status check_room(const Room *room, size_t size_bytes, Error *err)
{
    if ((size_t)(room->end - room->next) >= size_bytes + AV1_HEADERS_MAX_BYTES)
        return STATUS_OK;
    return error_set(err, STATUS_IMAGE_TOO_LARGE,
                     "the AVIF has outgrown its room; add a fit step or lower the quality");
}

static Status write_coded_tile(const CodedTile *tile, Room *room, bool *is_opaque, Error *err)
{
    const uint64_t *digits = (const uint64_t *)(tile + 1);
    if (check_room(room, tile->position / 8, err))
        return err->status;
    for (size_t i = 0; i < tile->position / DIGIT_BITS; i++)
        write_digit(room, digits[i]);
    write_last_digit(room, (RangeCoder){.position = tile->position, digits[tile->position / DIGIT_BITS]});
    *is_opaque &= tile->is_opaque;
    return STATUS_OK;
}

typedef uint16_t Chances __attribute__((vector_size(32)));
typedef int16_t Steps __attribute__((vector_size(32)));

typedef union {
    alignas(32) Chances vector;
    struct {
        uint16_t chances[MAX_CHANCES], uses;
    };
} Adapting;

typedef struct {
    Adapting cdfs[CDF_KEYS];
    SyntaxMemory syntax;
    Token tokens[UNIT_MAX_TOKENS];
} HostScratch;

_Static_assert(sizeof(HostScratch) <= TILE_HOST_BYTES, "the plan allows for less");

/* Returns the symbol's interval. A target of 2^rate - 1 rounds a fall's step down. */
ALWAYS_INLINE Token adapt(Adapting *cdf, const Cdfs *defaults, Token token)
{
    if (!cdf->uses)
        for (int symbol = 0; symbol < MAX_CHANCES; symbol++)
            cdf->chances[symbol] = (uint16_t)default_chance(defaults, token, symbol);
    Token interval = token_interval(token, cdf->chances);
    if (token_adapts(token)) {
        const Steps symbols = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
        int rate =
            cdf->uses < SETTLED_USES ? token_rate(token, cdf->uses++) : token_rate(token, SETTLED_USES);
        Chances falls = (Chances)(symbols > (int16_t)token_symbol(token));
        Chances targets = falls >> (16 - rate) | (~falls & (uint16_t)CDF_ONE);
        cdf->vector += (Chances)((Steps)(targets - cdf->vector) >> rate);
    }
    return interval;
}

VECTORISED static RangeCoder code_tokens(RangeCoder coder, HostScratch *scratch, int count,
                                         const Cdfs *defaults, Room *room)
{
    for (int i = 0; i < count; i++) {
        Token token = scratch->tokens[i];
        if (token & IS_SYMBOL)
            token = adapt(&scratch->cdfs[token_key(token)], defaults, token);
        if (range_put(&coder, token)) {
            write_digit(room, coder.digit);
            coder.digit = 0;
        }
    }
    return coder;
}

VECTORISED static Status code_tile(const Tile *tile, HostScratch *scratch, Room *room, bool *is_opaque,
                                   const Cancel *cancel, Error *err)
{
    memset(scratch->cdfs, 0, sizeof scratch->cdfs);
    RangeCoder coder = range_start();
    for (int unit = 0; unit < tile_units(tile); unit++) {
        UnitTally tally = spell_unit((Speller){tile, &scratch->syntax, .tokens = scratch->tokens}, unit);
        if ((unit % 256 == 0 && cancel_check(cancel, err)) ||
            check_room(room, (size_t)tally.tokens * TOKEN_MAX_BYTES, err))
            return err->status;
        *is_opaque &= !tally.uncovered;
        coder = code_tokens(coder, scratch, tally.tokens, tile->cdfs, room);
    }
    write_last_digit(room, coder);
    return STATUS_OK;
}

Status av1_tile_write(const NodeIo *io, const Frame *frame, int index, Room *room, bool *is_opaque,
                      Error *err)
{
    if (frame->first_coded_tile) {
        const CodedTile *coded = (const CodedTile *)(io->src.pixels + coded_tile_offset(frame, index));
        if (coded->position)
            return write_coded_tile(coded, room, is_opaque, err);
    }
    Tile tile = tile_of(frame, index, (const Word *)io->src.pixels, io->tables);
    HostScratch *scratch = aligned_alloc(alignof(HostScratch), sizeof *scratch);
    if (!scratch)
        return error_set(err, STATUS_BUSY, "no memory is free to write the AVIF");
    Status status = code_tile(&tile, scratch, room, is_opaque, io->cancel, err);
    free(scratch);
    return status;
}

const Kernel kernel_av1_tiles = {"cuda-av1", STAGE_ENCODE, .on_device = ON_DEVICE(av1_tiles_on_device),
                                 .writes_to_host = true};
