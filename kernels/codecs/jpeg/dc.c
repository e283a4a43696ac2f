#include "kernels/codecs/jpeg/dc.h"

#include "kernels/codecs/jpeg/intervals.h"
#include "kernels/codecs/jpeg/samples.h"
#include "kernels/cpu/vector.h"

enum { DC_LOOKUP_BITS = 8 };

/* Once a symbol's code and sign are known, its difference is all its bits, read as a number, plus `offset`.
 */
typedef struct {
    int32_t offset;
    uint32_t bits; /* 0 if they are not known, or if it is unsound */
} DcSymbol;

typedef struct {
    DcSymbol lookup[1 << DC_LOOKUP_BITS];
    BandCodes all;
    int64_t predictor;
} DcComponent;

/* The symbol at the top of `window`, of which `known_bits` are true. */
static DcSymbol dc_symbol(const BandCodes *codes, Band band, uint32_t window, int known_bits)
{
    uint32_t symbol = symbol_at(codes, band, window);
    int bits = symbol_bits(symbol);
    if (symbol_zeros(symbol) || bits - symbol_extra_bits(symbol) >= known_bits)
        return (DcSymbol){0};
    return (DcSymbol){symbol_value(symbol, window) - (int32_t)(window >> (32 - bits)), bits};
}

typedef struct {
    DcComponent *component;
    size_t place; /* in the frame's MCU */
} DcBlock;

typedef struct {
    const JpegScan *frame;
    Band band;
    int16_t *values;
    int mcus_across;
    bool is_lone_luma;
    int block_count;
    DcBlock blocks[6];
} DcTarget;

/* The first block of the frame's MCU, or a lone luma block itself. */
ALWAYS_INLINE int16_t *mcu_values(const DcTarget *target, int mcu)
{
    return target->values +
           (target->is_lone_luma
                ? jpeg_block_index(target->frame, 0, mcu % target->mcus_across, mcu / target->mcus_across)
                : mcu * target->frame->mcu_blocks);
}

/* These two return the bit after the interval's last MCU, or some bit past its end if it is unsound. */
VECTORISED static size_t refine(const DcTarget *target, const Intervals *interval, size_t mcu)
{
    size_t at = interval->at;
    for (; mcu < interval->end_mcu && at <= interval->end_bit; mcu++, at += target->block_count) {
        int16_t *values = mcu_values(target, (int)mcu);
        uint64_t bits = interval_window(interval->data, at), shift = target->band.shift;
        for (int i = 0; i < target->block_count; i++, bits <<= 1)
            values[target->blocks[i].place] |= (int16_t)(bits >> 63 << shift);
    }
    return at;
}

/* Each lookup's index is cut from the window of the symbol before, so that it does not wait for a load. */
VECTORISED static size_t read_first(const DcTarget *target, const Intervals *interval, size_t mcu)
{
    const uint8_t *data = interval->data;
    const DcBlock *end = target->blocks + target->block_count;
    size_t at = interval->at, index = interval_window(data, at) >> (64 - DC_LOOKUP_BITS);
    uint64_t range = 0, shift = target->band.shift;
    for (const DcBlock *block = target->blocks; block < end; block++)
        block->component->predictor = 0;
    for (; mcu < interval->end_mcu; mcu++) {
        int16_t *values = mcu_values(target, (int)mcu);
        for (const DcBlock *block = target->blocks; block < end; block++) {
            DcComponent *component = block->component;
            uint64_t window = interval_window(data, at);
            DcSymbol symbol = component->lookup[index];
            if (__builtin_expect(!symbol.bits, 0))
                symbol = dc_symbol(&component->all, target->band, window >> 32, 32);
            if (!symbol.bits)
                return interval->end_bit + 1;
            component->predictor += (int64_t)(window >> (64 - symbol.bits)) + symbol.offset;
            uint64_t value = (uint64_t)component->predictor << shift;
            range |= value - INT16_MIN; /* each must fit 16 bits */
            values[block->place] = (int16_t)value;
            at += symbol.bits;
            index = window << symbol.bits >> (64 - DC_LOOKUP_BITS);
        }
    }
    return range <= UINT16_MAX ? at : interval->end_bit + 1;
}

bool jpeg_dc_read(const JpegScan *frame, const ScriptScan *scan, int16_t *values, uint8_t *scratch)
{
    DcComponent components[3];
    for (int i = 0; i < scan->count && !scan->band.refines; i++) {
        band_codes_fill(&components[i].all, scan->tables[i], scan->band);
        for (uint32_t index = 0; index < 1 << DC_LOOKUP_BITS; index++)
            components[i].lookup[index] =
                dc_symbol(&components[i].all, scan->band, index << (32 - DC_LOOKUP_BITS), DC_LOOKUP_BITS);
    }
    /* Luma alone comes row by row. Otherwise the frame's MCUs apply, less the components that are absent. */
    bool is_lone_luma = scan->count == 1 && !scan->components[0];
    Shape mcus = is_lone_luma ? jpeg_coded_blocks(frame, 0) : (Shape){frame->mcus_across, frame->mcus_down};
    DcTarget target = {frame, scan->band, values, mcus.width, is_lone_luma};
    for (int i = 0; i < scan->count; i++)
        for (int place = 0; place < (is_lone_luma ? 1 : frame->mcu_blocks); place++)
            if (jpeg_block_component(frame, place) == scan->components[i])
                target.blocks[target.block_count++] = (DcBlock){&components[i], place};

    Intervals intervals = intervals_begin(scan, shape_pixels(mcus), scratch, 0);
    for (size_t mcu = 0; mcu < intervals.mcus; mcu += intervals.restart_mcus) {
        intervals.at = (scan->band.refines ? refine : read_first)(&target, &intervals, mcu);
        if (!intervals_advance(&intervals))
            return false;
    }
    return true;
}
