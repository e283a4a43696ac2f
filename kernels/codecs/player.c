#include "kernels/codecs/player.h"

#include <stdlib.h>

#include "kernels/codecs/format.h"

/* Browsers give a frame with a short delay, or none, the usual one. The longest is WebP's, over four hours.
 */
enum { SHORT_DELAY_MS = 10, USUAL_DELAY_MS = 100, MAX_DELAY_MS = (1 << 24) - 1 };

typedef struct {
    const PlayerKind *kind;
    int advanced; /* frames so far */
    max_align_t state[];
} Playback;

static void close_playback(void *opened)
{
    Playback *playback = opened;
    playback->kind->close(playback->state);
    free(playback);
}

static Status play(const PlayerKind *kind, FrameReader *reader, Picture *picture, Error *err)
{
    Playback *playback = reader->state;
    if (!playback) {
        if (!(playback = calloc(1, sizeof *playback + kind->state_bytes)))
            return picture_out_of_memory(picture, err);
        playback->kind = kind;
        *reader = (FrameReader){playback, close_playback, .plays = picture->plays};
        if (kind->open(playback->state, picture, err))
            return err->status;
    }
    for (; playback->advanced <= picture->options.page; playback->advanced++) {
        int delay_ms = 0;
        if (cancel_check(&picture->options.cancel, err) ||
            kind->advance(playback->state, picture, &delay_ms, err))
            return err->status;
        reader->delay_ms = delay_ms <= SHORT_DELAY_MS ? USUAL_DELAY_MS : min_i32(delay_ms, MAX_DELAY_MS);
    }
    return kind->show(playback->state, picture, err);
}

Status player_decode(const PlayerKind *kind, Picture *picture, Error *err)
{
    FrameReader own = {0};
    Status status = play(kind, picture->options.reader ? picture->options.reader : &own, picture, err);
    if (own.state)
        close_playback(own.state);
    return status;
}
