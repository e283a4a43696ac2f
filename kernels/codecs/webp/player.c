#include "kernels/codecs/webp/player.h"

#include <webp/demux.h>

#include "kernels/codecs/player.h"
#include "kernels/codecs/samples.h"
#include "kernels/codecs/webp/groups.h"

enum { NS_PER_PIXEL = 25, CANVAS_COUNT = 2, LOSSLESS_BYTES_PER_PIXEL = 6 };

/* Adds up the cost of the frames up to the last, and finds whether they may leave a pixel transparent. */
static Status outline_frames(const Picture *picture, const WebPDemuxer *demuxer, int last, Cost *cost,
                             bool *has_alpha, Error *err)
{
    Shape canvas = picture->raster.shape;
    bool is_bare = true;
    WebPIterator frame;
    for (int number = 1; number <= last && WebPDemuxGetFrame(demuxer, number, &frame); number++) {
        bool hides_canvas = !frame.has_alpha && frame.width == canvas.width && frame.height == canvas.height;
        *has_alpha |=
            (is_bare && !hides_canvas) || (frame.has_alpha && frame.blend_method == WEBP_MUX_NO_BLEND);
        is_bare = frame.dispose_method == WEBP_MUX_DISPOSE_BACKGROUND;
        Bytes stream = {frame.fragment.bytes, frame.fragment.size};
        WebPDemuxReleaseIterator(&frame);
        Cost own = {NS_PER_PIXEL * (double)shape_pixels(canvas)};
        if (cancel_check(&picture->options.cancel, err) || webp_add_groups_cost(picture, stream, &own, err))
            return err->status;
        cost->work_ns += own.work_ns;
        cost->library_bytes = max_size(cost->library_bytes, own.library_bytes);
    }
    return STATUS_OK;
}

/* libwebp finds each frame by walking its list from the start, so only so many are looked at. */
Status webp_probe_player(Picture *picture, Error *err)
{
    if (picture_check_page(picture, err))
        return err->status;
    if (picture->options.page >= ANIMATION_MAX_FRAMES)
        return error_set(err, STATUS_TOO_MUCH_WORK, "only the first %d frames of a WebP file can be read",
                         ANIMATION_MAX_FRAMES);
    Shape shape = picture->raster.shape;
    int last =
        picture->options.reader ? min_i32(picture->frames, ANIMATION_MAX_FRAMES) : picture->options.page + 1;
    WebPDemuxer *demuxer = WebPDemux(&(WebPData){picture->file.data, picture->file.size});
    Cost cost = {0};
    bool has_alpha = false;
    Status status = demuxer ? outline_frames(picture, demuxer, last, &cost, &has_alpha, err)
                            : picture_out_of_memory(picture, err);
    picture->plays = (int)WebPDemuxGetI(demuxer, WEBP_FF_LOOP_COUNT);
    WebPDemuxDelete(demuxer);
    if (status || picture_set_shape(picture, shape.width, shape.height, 3 + has_alpha, err))
        return err->status;
    picture->work_ns = cost.work_ns / (picture->options.reader ? last : 1);
    picture->library_bytes +=
        cost.library_bytes + (4 * CANVAS_COUNT + LOSSLESS_BYTES_PER_PIXEL) * shape_pixels(shape);
    return STATUS_OK;
}

typedef struct {
    WebPAnimDecoder *decoder;
    uint8_t *canvas; /* the decoder's */
    int drawn, end_ms;
} Player;

static void close_player(void *state)
{
    Player *player = state;
    WebPAnimDecoderDelete(player->decoder);
}

static Status open_player(void *state, Picture *picture, Error *err)
{
    Player *player = state;
    player->decoder = WebPAnimDecoderNew(&(WebPData){picture->file.data, picture->file.size}, NULL);
    return player->decoder ? STATUS_OK : picture_damaged(picture, err, "its animation cannot be read");
}

static Status advance(void *state, Picture *picture, int *delay_ms, Error *err)
{
    Player *player = state;
    unsigned start_ms = player->end_ms; /* the clock may wrap */
    player->drawn++;
    if (!WebPAnimDecoderGetNext(player->decoder, &player->canvas, &player->end_ms))
        return picture_damaged(picture, err, "frame %d cannot be decoded", player->drawn);
    *delay_ms = (int)(player->end_ms - start_ms);
    return STATUS_OK;
}

static Status show(void *state, Picture *picture, Error *err)
{
    (void)err;
    Player *player = state;
    Shape shape = picture->raster.shape;
    samples_narrow(picture,
                   &(Image){player->canvas, 4 * (size_t)shape.width, {shape.width, shape.height, 4}});
    return STATUS_OK;
}

Status webp_play(Picture *picture, Error *err)
{
    static const PlayerKind kind = {sizeof(Player), open_player, advance, show, close_player};
    return player_decode(&kind, picture, err);
}
