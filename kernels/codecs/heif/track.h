/* The tracks of an image sequence (ISO/IEC 14496-12, and 23008-12 clause 7), and their samples. */
#ifndef KERNELS_CODECS_HEIF_TRACK_H
#define KERNELS_CODECS_HEIF_TRACK_H

#include "kernels/codecs/heif/boxes.h"

typedef struct {
    uint32_t id;
    uint32_t alpha_of; /* the id of the track whose alpha this is, or 0 */
    bool is_auxiliary, is_premultiplied;
    int width, height;
    int sample_count;   /* up to MAX_COUNTED_FRAMES */
    uint32_t timescale; /* ticks in a second */
    int plays;          /* 0 for ever */
    Bytes table;        /* the stbl box */
    Bytes properties;   /* the boxes in its av01 sample entry; empty if it is not AV1 */
} HeifTrack;

/* `body` is a trak box's. */
HeifTrack heif_track(Bytes body);

/* The first AV1 track of colour, or with an id that track's alpha. Zeroed if there is none. */
HeifTrack heif_find_av1_track(Bytes movie, uint32_t alpha_of);

/* A walk through a track's samples. */
typedef struct {
    Bytes file;
    Fields sizes, offsets, chunk_runs, time_runs; /* the rest of each table */
    uint32_t common_size;                         /* or 0 */
    int offset_bytes;
    uint32_t chunk_number, samples_per_chunk, left_in_chunk;
    Fields chunk; /* the file from the next sample on */
    uint32_t left_in_time_run;
    uint32_t ticks; /* for which the last sample is shown */
} HeifSamples;

HeifSamples heif_samples(const HeifTrack *track, Bytes file);

/* Empty if the tables or the file end too soon. */
Bytes heif_next_sample(HeifSamples *samples);

#endif
