#include "kernels/codecs/jpeg/notes.h"

#include "kernels/codecs/jpeg/ac_skim.h"
#include "kernels/codecs/jpeg/dc.h"

/* A position in bits must stay below MARK_ENDED, even after a damaged run of blocks. */
enum { MAX_DATA_BYTES = MARK_ENDED / 16 };

typedef struct {
    JpegProgression *progression;
    size_t ac_bytes, longest_dc_bytes;
} Survey;

static size_t take(size_t *used, size_t size)
{
    size_t offset = *used;
    *used += align_up(size, 16);
    return offset;
}

static size_t coded_blocks(const JpegScan *frame, int component)
{
    return shape_pixels(jpeg_coded_blocks(frame, component));
}

static bool survey_scan(const ScriptScan *scan, void *context)
{
    Survey *survey = context;
    JpegProgression *file = survey->progression;
    if (!scan->band.first) {
        survey->longest_dc_bytes = max_size(survey->longest_dc_bytes, scan->data.size);
        return true;
    }
    if (file->scan_count == MAX_AC_SCANS)
        return false;
    size_t blocks = coded_blocks(&file->frame, scan->components[0]), *used = &file->note_bytes;
    AcScan *own = &file->scans[file->scan_count++];
    *own = (AcScan){scan->band, scan->components[0]};
    own->codes_at = (uint32_t)take(used, sizeof(BandCodes));
    own->marks_at = (uint32_t)take(used, (blocks + WALK_SPARE_BLOCKS) * sizeof(uint32_t));
    survey->ac_bytes += scan->data.size + INTERVAL_SLACK_BYTES;
    return true;
}

/* The masks of non-zero coefficients end the buffer, one component after another, and then the spare ones. */
static size_t mask_bytes(const JpegScan *frame, int from_component)
{
    size_t blocks = WALK_SPARE_BLOCKS;
    for (int c = from_component; c < frame->shape.channels; c++)
        blocks += coded_blocks(frame, c);
    return blocks * sizeof(uint64_t);
}

bool jpeg_progression_read(Bytes file, JpegProgression *progression)
{
    *progression = (JpegProgression){file};
    Survey survey = {progression};
    if (!jpeg_script_walk(file, &progression->frame, survey_scan, &survey))
        return false;
    size_t *used = &progression->note_bytes;
    progression->dc_at = take(used, progression->frame.total_blocks * sizeof(int16_t));
    progression->data_at = take(used, survey.ac_bytes);
    /* Behind the notes lie the leaps, room to unstuff a DC scan, and the masks. */
    progression->skim_bytes = *used + progression->scan_count * sizeof(Leaps) +
                              align_up(survey.longest_dc_bytes + INTERVAL_SLACK_BYTES, 16) +
                              mask_bytes(&progression->frame, 0);
    return survey.ac_bytes < MAX_DATA_BYTES && *used <= UINT32_MAX;
}

typedef struct {
    const JpegProgression *file;
    uint8_t *notes;
    const Cancel *cancel;
    int ac_count;      /* met so far */
    size_t data_bytes; /* of those */
    AcSkim ac[MAX_AC_SCANS];
} Skim;

static void add_ac_scan(Skim *skim, const ScriptScan *scan)
{
    const JpegProgression *file = skim->file;
    int index = skim->ac_count++;
    const AcScan *own = &file->scans[index];
    uint8_t *notes = skim->notes;
    BandCodes *codes = (BandCodes *)(notes + own->codes_at);
    band_codes_fill(codes, scan->tables[0], scan->band);
    uint64_t *non_zero = (uint64_t *)(notes + file->skim_bytes - mask_bytes(&file->frame, own->component));
    Intervals intervals = intervals_begin(scan, coded_blocks(&file->frame, own->component),
                                          notes + file->data_at, skim->data_bytes);
    Walk walk = walk_begin(scan->band, codes, intervals, (uint32_t *)(notes + own->marks_at), non_zero);
    skim->ac[index] =
        (AcSkim){leaper_begin(walk, scan->data.size, (Leaps *)(notes + file->note_bytes) + index)};
    skim->data_bytes += scan->data.size + INTERVAL_SLACK_BYTES;
}

static bool meet_scan(const ScriptScan *scan, void *context)
{
    Skim *skim = context;
    const JpegProgression *file = skim->file;
    Error err;
    if (scan->band.first)
        add_ac_scan(skim, scan);
    else if (!jpeg_dc_read(&file->frame, scan, (int16_t *)(skim->notes + file->dc_at),
                           skim->notes + file->note_bytes + file->scan_count * sizeof(Leaps)))
        return false;
    return !cancel_check(skim->cancel, &err);
}

bool jpeg_progression_skim(const JpegProgression *progression, uint8_t *notes, const Cancel *cancel)
{
    size_t masks = mask_bytes(&progression->frame, 0);
    memset(notes + progression->dc_at, 0, progression->frame.total_blocks * sizeof(int16_t));
    memset(notes + progression->skim_bytes - masks, 0, masks);
    JpegScan frame;
    Skim skim = {progression, notes, cancel};
    return jpeg_script_walk(progression->file, &frame, meet_scan, &skim) &&
           jpeg_ac_skim(skim.ac, skim.ac_count, cancel);
}
