/* Section numbers are those of ISO/IEC 14496-12. */
#include "kernels/codecs/heif/track.h"

#include "kernels/codecs/format.h"

enum { TABLE_HEAD_BYTES = FULL_BOX_BYTES + 4 }; /* with the count of entries */
enum { VISUAL_ENTRY_BYTES = 78, TRACK_SIZE_FROM_DURATION = 52, EDITS_REPEAT = 1 };

/* A track whose edit list repeats lasts longer than that list, or has no end. Without a list, browsers loop.
 */
static int count_plays(Bytes edit_list, uint64_t duration, bool is_endless)
{
    Fields fields = {edit_list};
    uint64_t head = take_number(&fields, FULL_BOX_BYTES);
    take_bytes(&fields, 4);
    uint64_t once = take_number(&fields, head >> 24 ? 8 : 4);
    if (edit_list.size && !(head & EDITS_REPEAT))
        return 1;
    if (!once || is_endless || duration / once >= INT32_MAX)
        return 0;
    return (int)(duration / once) + (duration % once != 0);
}

/* tkhd (8.3.2) and mdhd (8.4.2) start with two dates. Returns the bytes of a time. */
static int skip_dates(Fields *header)
{
    int time_bytes = take_version(header) ? 8 : 4;
    take_bytes(header, 2 * (uint64_t)time_bytes);
    return time_bytes;
}

HeifTrack heif_track(Bytes body)
{
    Bytes media = find_box(body, "mdia"), references = find_box(body, "tref");
    HeifTrack track = {.table = find_box(find_box(media, "minf"), "stbl")};
    Bytes entry = find_box(bytes_from(find_box(track.table, "stsd"), TABLE_HEAD_BYTES), "av01");
    track.properties = bytes_from(entry, VISUAL_ENTRY_BYTES);

    Fields header = {find_box(body, "tkhd")}, timing = {find_box(media, "mdhd")};
    int time_bytes = skip_dates(&header);
    track.id = (uint32_t)take_number(&header, 4);
    take_bytes(&header, 4);
    uint64_t duration = take_number(&header, time_bytes);
    take_bytes(&header, TRACK_SIZE_FROM_DURATION);
    track.width = (int)(take_number(&header, 4) >> 16);
    track.height = (int)(take_number(&header, 4) >> 16);
    track.plays = count_plays(find_box(find_box(body, "edts"), "elst"), duration,
                              duration == UINT64_MAX >> (64 - 8 * time_bytes));
    skip_dates(&timing);
    track.timescale = (uint32_t)take_number(&timing, 4);

    /* Early writers leave out the auxi box, which tells alpha from a depth map. */
    Bytes kind = find_box(track.properties, "auxi");
    uint32_t owner = (uint32_t)take_number(&(Fields){find_box(references, "auxl")}, 4);
    track.is_auxiliary = owner;
    track.alpha_of = !kind.size || names_alpha(kind) ? owner : 0;
    track.is_premultiplied = find_box(references, "prem").size;
    Fields count = {bytes_from(find_box(track.table, "stsz"), FULL_BOX_BYTES + 4)};
    track.sample_count = (int)min_size(take_number(&count, 4), MAX_COUNTED_FRAMES);
    return track;
}

HeifTrack heif_find_av1_track(Bytes movie, uint32_t alpha_of)
{
    Fields boxes = {movie};
    for (HeifBox box; take_box(&boxes, &box);) {
        if (!is_type(box.type, "trak"))
            continue;
        HeifTrack track = heif_track(box.body);
        if (track.id && track.properties.size &&
            (alpha_of ? track.alpha_of == alpha_of : !track.is_auxiliary))
            return track;
    }
    return (HeifTrack){0};
}

static Fields entries(const HeifTrack *track, const char type[4])
{
    return (Fields){bytes_from(find_box(track->table, type), TABLE_HEAD_BYTES)};
}

HeifSamples heif_samples(const HeifTrack *track, Bytes file)
{
    bool is_wide = find_box(track->table, "co64").size;
    HeifSamples samples = {file,
                           {bytes_from(find_box(track->table, "stsz"), FULL_BOX_BYTES)},
                           entries(track, is_wide ? "co64" : "stco"),
                           entries(track, "stsc"),
                           entries(track, "stts"),
                           .offset_bytes = is_wide ? 8 : 4};
    samples.common_size = (uint32_t)take_number(&samples.sizes, 4);
    take_bytes(&samples.sizes, 4);
    return samples;
}

/* 8.7.4: an entry gives the first chunk of a run, the samples in each, and their description. */
static void open_chunk(HeifSamples *samples)
{
    Fields run = samples->chunk_runs;
    if (take_number(&run, 4) == ++samples->chunk_number) {
        samples->samples_per_chunk = (uint32_t)take_number(&run, 4);
        take_bytes(&run, 4);
        samples->chunk_runs = run;
    }
    samples->left_in_chunk = samples->samples_per_chunk;
    samples->chunk = (Fields){samples->file};
    take_bytes(&samples->chunk, take_number(&samples->offsets, samples->offset_bytes));
}

Bytes heif_next_sample(HeifSamples *samples)
{
    /* 8.6.1.2: an entry gives a count of samples and their duration. The last holds for any that remain. */
    while (!samples->left_in_time_run && samples->time_runs.rest.size) {
        samples->left_in_time_run = (uint32_t)take_number(&samples->time_runs, 4);
        samples->ticks = (uint32_t)take_number(&samples->time_runs, 4);
    }
    samples->left_in_time_run--;
    if (!samples->left_in_chunk)
        open_chunk(samples);
    if (!samples->left_in_chunk-- || samples->offsets.has_failed)
        return (Bytes){0};
    return take_bytes(&samples->chunk,
                      samples->common_size ? samples->common_size : take_number(&samples->sizes, 4));
}
