#include "kernels/codecs/jpeg/dc.h"

#include "kernels/codecs/jpeg/intervals.h"
#include "kernels/codecs/jpeg/samples.h"
#include "kernels/cpu/vector.h"

typedef struct {
    const BandCodes *codes;
    int predictor, place; /* `place` in the frame's MCU */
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
    size_t at = interval->at, index = interval_window(interval->data, at) >> (64 - CODE_LOOKUP_BITS);
    int predictors[3] = {0}, scale = 1 << target->band.shift;
    for (; mcu < interval->end_mcu; mcu++) {
        int16_t *values = mcu_values(target, (int)mcu);
        for (const DcBlock *block = target->blocks; block < target->blocks + target->block_count; block++) {
            uint64_t window = interval_window(interval->data, at);
            uint32_t symbol = block->codes->lookup[index];
            if (__builtin_expect(!symbol, 0))
                symbol = symbol_at(block->codes, target->band, window >> 32);
            int value = (predictors[block->predictor] += symbol_value(symbol, window >> 32)) * scale;
            if (symbol_zeros(symbol) || value != (int16_t)value)
                return interval->end_bit + 1;
            values[block->place] = (int16_t)value;
            at += symbol_bits(symbol);
            index = window << symbol_bits(symbol) >> (64 - CODE_LOOKUP_BITS);
        }
    }
    return at;
}

bool jpeg_dc_read(const JpegScan *frame, const ScriptScan *scan, int16_t *values, uint8_t *scratch)
{
    BandCodes codes[3];
    for (int i = 0; i < scan->count && !scan->band.refines; i++)
        band_codes_fill(&codes[i], scan->tables[i], scan->band);
    /* Luma alone comes row by row. Otherwise the frame's MCUs apply, less the components that are absent. */
    bool is_lone_luma = scan->count == 1 && !scan->components[0];
    Shape mcus = is_lone_luma ? jpeg_coded_blocks(frame, 0) : (Shape){frame->mcus_across, frame->mcus_down};
    DcTarget target = {frame, scan->band, values, mcus.width, is_lone_luma};
    for (int i = 0; i < scan->count; i++)
        for (int place = 0; place < (is_lone_luma ? 1 : frame->mcu_blocks); place++)
            if (jpeg_block_component(frame, place) == scan->components[i])
                target.blocks[target.block_count++] = (DcBlock){&codes[i], i, place};

    Intervals intervals = intervals_begin(scan, shape_pixels(mcus), scratch, 0);
    for (size_t mcu = 0; mcu < intervals.mcus; mcu += intervals.restart_mcus) {
        intervals.at = (scan->band.refines ? refine : read_first)(&target, &intervals, mcu);
        if (!intervals_advance(&intervals))
            return false;
    }
    return true;
}
