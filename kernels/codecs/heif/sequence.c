/* The frames of an animated AVIF. Each may depend on those before it, so they are decoded from the first. */
#ifdef FILTERD_HEIF
#include "kernels/codecs/heif/av1.h"
#include "kernels/codecs/heif/av1_units.h"
#include "kernels/codecs/heif/readers.h"
#include "kernels/codecs/player.h"

/* AV1 keeps eight frames to refer to. A sample brings one that is shown, and hidden ones to fill those. */
enum { KEPT_FRAMES = 9, MAX_FRAMES_IN_SAMPLE = 16 };
enum { NS_PER_FRAME = 20000 };

typedef struct {
    size_t bytes;
    int frames; /* hidden ones too */
} Outline;

static int count_wanted(const HeifSurvey *survey)
{
    const DecodeOptions *options = &survey->file.picture->options;
    return options->reader ? min_i32(survey->track.sample_count, ANIMATION_MAX_FRAMES) : options->page + 1;
}

/* Checks the samples up to the wanted one. */
static Status outline_track(const HeifSurvey *survey, const HeifTrack *track, Outline *outline, Error *err)
{
    const Picture *picture = survey->file.picture;
    HeifSamples samples = heif_samples(track, picture->file);
    for (int i = 0; i < count_wanted(survey); i++) {
        Bytes sample = heif_next_sample(&samples);
        if (i >= track->sample_count || !sample.size || is_interrupted_download(sample))
            return picture_incomplete(picture, err);
        outline->bytes += sample.size;
        if (outline->bytes > picture->file.size)
            return picture_damaged(picture, err, "its frames claim more bytes than it has");
        int frames = av1_count_frames(sample);
        if (frames > MAX_FRAMES_IN_SAMPLE)
            return picture_damaged(picture, err, "an image holds %d frames", frames);
        outline->frames += frames;
        if (cancel_check(&picture->options.cancel, err))
            return err->status;
    }
    return STATUS_OK;
}

static void add_cost(const HeifSurvey *survey, const HeifTrack *track, Outline outline, YuvFormat format)
{
    Picture *picture = survey->file.picture;
    size_t pixels = (size_t)track->width * track->height;
    double work_ns =
        av1_work_ns(pixels * outline.frames, outline.bytes) + (double)NS_PER_FRAME * outline.frames;
    picture->work_ns += work_ns / (picture->options.reader ? count_wanted(survey) : 1);
    picture->library_bytes +=
        av1_library_bytes(format, pixels, min_i32(outline.frames, KEPT_FRAMES)) + outline.bytes;
}

/* libavif's time for a frame grows with its number, so only so many are read. */
Status sequence_probe(HeifSurvey *survey, Error *err)
{
    Picture *picture = survey->file.picture;
    picture->format = "avif";
    picture->decoder = "libavif";
    picture->frames = survey->track.sample_count;
    picture->plays = survey->track.plays;
    if (picture_check_page(picture, err))
        return err->status;
    if (picture->options.page >= ANIMATION_MAX_FRAMES)
        return error_set(err, STATUS_TOO_MUCH_WORK, "only the first %d frames of an AVIF file can be read",
                         ANIMATION_MAX_FRAMES);
    Outline colour = {0}, alpha = {0};
    if (outline_track(survey, &survey->track, &colour, err) ||
        (survey->alpha.width && outline_track(survey, &survey->alpha_track, &alpha, err)))
        return err->status;
    Av1Decoder *decoder;
    Status status = av1_open_track(&decoder, picture, &survey->track, 1, err);
    if (status == STATUS_OK) {
        HeifLook look = av1_look(decoder, survey);
        picture->library_bytes = heif_grid_bytes(survey, look.format);
        add_cost(survey, &survey->track, colour, look.format);
        if (look.has_alpha)
            add_cost(survey, &survey->alpha_track, alpha, look.format);
        status = heif_look_describe(&look, &survey->file, err);
    }
    av1_close(decoder);
    return status;
}

typedef struct {
    HeifSurvey survey;
    HeifLook look;
    Av1Decoder *colour_decoder, *alpha_decoder;
    HeifTile colour, alpha;
    HeifSamples samples; /* for their durations */
} Player;

static void close_player(void *state)
{
    Player *player = state;
    av1_close(player->colour_decoder);
    av1_close(player->alpha_decoder);
    heif_survey_release(&player->survey);
}

static Status open_player(void *state, Picture *picture, Error *err)
{
    Player *player = state;
    const HeifSurvey *survey = &player->survey;
    if (heif_survey(&player->survey, picture, err) ||
        av1_open_track(&player->colour_decoder, picture, &survey->track, count_wanted(survey), err) ||
        (survey->alpha.width &&
         av1_open_track(&player->alpha_decoder, picture, &survey->alpha_track, count_wanted(survey), err)))
        return err->status;
    player->look = av1_look(player->colour_decoder, survey);
    player->samples = heif_samples(&survey->track, picture->file);
    return STATUS_OK;
}

static Status advance(void *state, Picture *picture, int *delay_ms, Error *err)
{
    Player *player = state;
    heif_next_sample(&player->samples);
    uint64_t ticks = player->samples.ticks, timescale = player->survey.track.timescale;
    *delay_ms = timescale ? (int)min_size((1000 * ticks + timescale / 2) / timescale, INT32_MAX) : 0;
    if (av1_next(player->colour_decoder, picture, &player->colour, err))
        return err->status;
    return player->alpha_decoder ? av1_next(player->alpha_decoder, picture, &player->alpha, err) : STATUS_OK;
}

static Status show(void *state, Picture *picture, Error *err)
{
    Player *player = state;
    player->survey.file.picture = picture;
    return heif_frame_write(&player->survey, &player->look, &player->colour, &player->alpha, err);
}

Status sequence_decode(Picture *picture, Error *err)
{
    static const PlayerKind kind = {sizeof(Player), open_player, advance, show, close_player};
    return player_decode(&kind, picture, err);
}
#endif
