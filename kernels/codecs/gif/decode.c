/* A GIF's frame as a browser shows it: drawn over those before it, on a canvas that starts transparent. */
#include "kernels/codecs/gif/frames.h"
#include "kernels/codecs/player.h"

/* The longest code stands for about 4096 pixels, in 12 bits. */
enum { MAX_PIXELS_PER_BYTE = 4096 };
enum { NS_PER_PIXEL = 5, NS_PER_FRAME = 5000, GIFLIB_BYTES = 64 << 10 };

/* What the frames up to the wanted one ask of the canvas, and of the decode. */
typedef struct {
    CanvasOutline canvas;
    bool has_colour;
    double work_ns;
} Outline;

static Status outline_frame(const GifFrames *frames, Outline *outline, Error *err)
{
    const GifImageDesc *place = &frames->gif->Image;
    Palette palette;
    if (gif_frame_palette(frames, &palette, err) != STATUS_OK)
        return err->status;
    size_t pixels = (size_t)place->Width * place->Height;
    if (pixels / MAX_PIXELS_PER_BYTE > frames->rest.size)
        return picture_incomplete(frames->picture, err);
    int channels = palette_channels(&palette, &frames->picture->metadata);
    outline->has_colour |= channels >= 3;
    canvas_outline_frame(&outline->canvas, gif_frame_place(frames), channels % 2);
    outline->work_ns += NS_PER_PIXEL * (double)pixels + NS_PER_FRAME;
    return STATUS_OK;
}

/* Damage after the wanted frames only ends the count. A file may lack the mark of its end. */
static Status outline_frames(Picture *picture, GifFrames *frames, Outline *outline, Error *err)
{
    for (;; picture->frames++) {
        int wanted = picture->options.reader ? MAX_COUNTED_FRAMES : picture->options.page + 1;
        if (picture->frames <= wanted && outline_frame(frames, outline, err) != STATUS_OK)
            return err->status;
        if (picture->frames == MAX_COUNTED_FRAMES)
            return STATUS_OK;
        Status status = gif_frame_skip(frames, err);
        if (status == STATUS_OK && !frames->rest.size)
            return STATUS_OK;
        if (status != STATUS_OK || gif_frames_next(frames, err) != STATUS_OK)
            return picture->frames < wanted && frames->ran_out ? err->status
                                                               : cancel_check(&picture->options.cancel, err);
    }
}

static Status read_headers(Picture *picture, GifFrames *frames, Error *err)
{
    const GifImageDesc *place = &frames->gif->Image;
    /* As in browsers, a canvas that is too small for the first frame grows, and later frames are cut to it.
     */
    Outline outline = {{max_i32(frames->gif->SWidth, place->Left + place->Width),
                        max_i32(frames->gif->SHeight, place->Top + place->Height)}};
    if (picture_set_shape(picture, outline.canvas.width, outline.canvas.height, 4, err) != STATUS_OK)
        return err->status;
    if (!place->Width || !place->Height)
        return picture_incomplete(picture, err);
    if (outline_frames(picture, frames, &outline, err) != STATUS_OK)
        return err->status;
    Shape shape = picture_canvas(picture, (outline.has_colour ? 3 : 1) + outline.canvas.has_alpha).shape;
    picture->raster = raster_of_image(image_at(NULL, shape), ORIENT_UPRIGHT);
    picture->plays = frames->plays;
    picture_set_work(picture, 2); /* clearing and narrowing the canvas */
    picture->work_ns += outline.work_ns / (picture->options.reader ? picture->frames : 1);
    picture->library_bytes = GIFLIB_BYTES + canvas_library_bytes(&outline.canvas, picture, 4);
    return STATUS_OK;
}

static Status gif_probe(Picture *picture, Error *err)
{
    GifFrames frames;
    Status status = gif_frames_open(&frames, picture, err);
    if (status == STATUS_OK)
        status = gif_frames_next(&frames, err);
    if (status == STATUS_OK)
        status = read_headers(picture, &frames, err);
    gif_frames_close(&frames);
    return status;
}

typedef struct {
    GifFrames frames;
    Canvas canvas;
} Player;

static void close_player(void *state)
{
    Player *player = state;
    gif_frames_close(&player->frames);
    canvas_close(&player->canvas);
}

static Status open_player(void *state, Picture *picture, Error *err)
{
    Player *player = state;
    if (canvas_open(&player->canvas, picture, 4, err))
        return err->status;
    return gif_frames_open(&player->frames, picture, err);
}

static Status advance(void *state, Picture *picture, int *delay_ms, Error *err)
{
    Player *player = state;
    GifFrames *frames = &player->frames;
    frames->picture = picture;
    if (gif_frames_next(frames, err) ||
        canvas_begin_frame(&player->canvas, picture, gif_frame_place(frames), err))
        return err->status;
    *delay_ms = 10 * frames->control.DelayTime;
    return gif_frame_draw(frames, &player->canvas.image, err);
}

static Status show(void *state, Picture *picture, Error *err)
{
    (void)err;
    Player *player = state;
    (picture->options.reader ? samples_narrow : samples_narrow_to_content)(picture, &player->canvas.image);
    return STATUS_OK;
}

static Status gif_decode(Picture *picture, Error *err)
{
    static const PlayerKind kind = {sizeof(Player), open_player, advance, show, close_player};
    return player_decode(&kind, picture, err);
}

static bool gif_matches(Bytes file)
{
    return bytes_match(file, 0, LITERAL("GIF87a")) || bytes_match(file, 0, LITERAL("GIF89a"));
}

const Codec codec_gif = {"GIF", "gif", "giflib", gif_matches, gif_probe, gif_decode, .paging = PAGING_CANVAS};
