/* Each frame is decoded as an image of its own, and then drawn on the canvas. */
#include "kernels/codecs/png/player.h"

#include <stdlib.h>

#include "kernels/codecs/canvas.h"
#include "kernels/codecs/player.h"
#include "kernels/codecs/png/image.h"
#include "kernels/codecs/samples.h"

enum { ACTL_BYTES = 8, FCTL_BYTES = 26, BLEND_OVER = 1, DEFAULT_DELAY_DENOMINATOR = 100 };
enum { DRAWING_NS_PER_PIXEL = 12, NS_PER_FRAME = 5000 };

/* A walk through the frames. */
typedef struct {
    PngChunks png; /* with the present frame's size and data */
    CanvasFrame place;
    bool blends;
    int delay_ms;
    int number; /* of the present frame, from 1 */
    Bytes rest;
    bool is_past_idat;
    uint32_t sequence; /* the number that the next fcTL or fdAT chunk must have */
} Frames;

static uint32_t announced_frames(const PngChunks *png)
{
    return png->animation.size == ACTL_BYTES ? load_be32(png->animation.data) : 0;
}

int png_count_frames(const PngChunks *png)
{
    return (int)min_size(min_size(announced_frames(png), png->frame_count), MAX_COUNTED_FRAMES);
}

static Frames frames_start(const Picture *picture, const PngChunks *png)
{
    return (Frames){*png, .rest = bytes_from(picture->file, PNG_SIGNATURE.size)};
}

static Status read_control(const Picture *picture, Frames *frames, const PngChunk *chunk, Error *err)
{
    const uint8_t *at = chunk->data.data;
    if (png_chunk_verify(picture, chunk, err))
        return err->status;
    if (chunk->data.size != FCTL_BYTES || at[24] > DISPOSAL_RESTORE || at[25] > BLEND_OVER)
        return picture_damaged(picture, err, "the fcTL chunk of frame %d is malformed", frames->number);
    Shape canvas = picture->raster.shape;
    int64_t width = load_be32(at + 4), height = load_be32(at + 8);
    int64_t x = load_be32(at + 12), y = load_be32(at + 16);
    bool fills_canvas = width == canvas.width && height == canvas.height;
    if (!width || !height || x + width > canvas.width || y + height > canvas.height ||
        (!frames->is_past_idat && !fills_canvas))
        return picture_damaged(picture, err, "frame %d does not fit the image", frames->number);
    frames->place = (CanvasFrame){{(int)x, (int)y, (int)width, (int)height}, at[24]};
    frames->blends = at[25] == BLEND_OVER;
    uint32_t denominator = load_be16(at + 22) ? load_be16(at + 22) : DEFAULT_DELAY_DENOMINATOR;
    frames->delay_ms = (int)((1000 * load_be16(at + 20) + denominator / 2) / denominator);
    frames->png.width = (uint32_t)width;
    frames->png.height = (uint32_t)height;
    frames->png.is_in_fdat = frames->is_past_idat;
    return STATUS_OK;
}

/* Reads an fcTL chunk, and the chunks up to the next. */
static Status frames_next(const Picture *picture, Frames *frames, Error *err)
{
    PngChunks *png = &frames->png;
    png->data_chunks = (Bytes){0};
    png->data_bytes = 0;
    frames->number++;
    bool has_control = false;
    PngChunk chunk;
    for (Bytes rest = frames->rest; png_chunk_next(&rest, &chunk); frames->rest = rest) {
        bool is_control = png_chunk_is(&chunk, "fcTL"), is_fdat = png_chunk_is(&chunk, "fdAT");
        if (png_chunk_is(&chunk, "IEND") || (is_control && has_control))
            break;
        if ((is_control || is_fdat) &&
            (chunk.data.size < PNG_SEQUENCE_BYTES || load_be32(chunk.data.data) != frames->sequence++))
            return picture_damaged(picture, err, "the chunks of frame %d are out of sequence",
                                   frames->number);
        if (cancel_check(&picture->options.cancel, err) ||
            (is_control && read_control(picture, frames, &chunk, err)))
            return err->status;
        has_control |= is_control;
        frames->is_past_idat |= png_chunk_is(&chunk, "IDAT");
        if (has_control && png_chunk_is(&chunk, png->is_in_fdat ? "fdAT" : "IDAT"))
            png_chunks_add_data(png, &chunk);
    }
    return png->data_bytes ? STATUS_OK : picture_incomplete(picture, err);
}

/* `frame` gets the next one's shape and cost, and borrows the picture's metadata. */
static Status describe_next(const Picture *picture, Frames *frames, Picture *frame, Error *err)
{
    *frame = *picture;
    return frames_next(picture, frames, err) ? err->status : png_image_describe(frame, &frames->png, err);
}

Status png_probe_player(Picture *picture, const PngChunks *png, Error *err)
{
    bool wants_all = picture->options.reader;
    bool lacks_frames = png->frame_count < announced_frames(png);
    if (lacks_frames && !png->has_end && (wants_all || picture->options.page >= picture->frames))
        return picture_incomplete(picture, err);
    if (picture_check_page(picture, err))
        return err->status;
    Shape shape = picture->raster.shape;
    CanvasOutline outline = {shape.width, shape.height, .has_alpha = shape_has_alpha(shape)};
    Frames frames = frames_start(picture, png);
    Cost cost = {0};
    while (frames.number < (wants_all ? picture->frames : picture->options.page + 1)) {
        Picture frame;
        if (describe_next(picture, &frames, &frame, err))
            return err->status;
        canvas_outline_frame(&outline, frames.place, !shape_has_alpha(shape));
        cost.work_ns +=
            frame.work_ns + NS_PER_FRAME + DRAWING_NS_PER_PIXEL * (double)shape_pixels(frame.raster.shape);
        cost.library_bytes = max_size(cost.library_bytes, frame.buffer_bytes + frame.library_bytes);
    }
    picture->raster.shape.channels += outline.has_alpha && !shape_has_alpha(shape);
    picture_set_sample(picture, shape.sample);
    picture_set_work(picture, 2); /* clearing and copying the canvas */
    picture->work_ns += cost.work_ns / (wants_all ? picture->frames : 1);
    picture->library_bytes =
        cost.library_bytes + canvas_library_bytes(&outline, picture, picture->raster.shape.channels);
    picture->plays = (int)min_size(load_be32(png->animation.data + 4), INT32_MAX);
    picture->warnings |= wants_all && png->frame_count != announced_frames(png) ? WARNING_REPAIRED : 0;
    return STATUS_OK;
}

/* Both have straight alpha, and `top` has some. The shares are alpha times white. */
static Pixel blend_over(Pixel top, Pixel bottom, uint64_t white)
{
    uint64_t top_share = top.channel[RGBA_ALPHA] * white;
    uint64_t bottom_share = bottom.channel[RGBA_ALPHA] * (white - top.channel[RGBA_ALPHA]);
    uint64_t total = top_share + bottom_share;
    for (int c = 0; c < 3; c++)
        top.channel[c] =
            (int)((top.channel[c] * top_share + bottom.channel[c] * bottom_share + total / 2) / total);
    top.channel[RGBA_ALPHA] = (int)((total + white / 2) / white);
    return top;
}

static void draw_row(const Image *frame, int y, const Frames *frames, const Image *canvas)
{
    Region region = frames->place.region;
    int white = sample_white(frame->shape.sample);
    bool blends = frames->blends && shape_has_alpha(frame->shape);
    if (!blends && frame->shape.channels == canvas->shape.channels) {
        size_t bytes = shape_row_bytes(frame->shape);
        memcpy(image_row(canvas, region.y + y) + bytes / region.width * region.x, image_row(frame, y), bytes);
        return;
    }
    for (int x = 0; x < region.width; x++) {
        Pixel pixel = pixel_load(frame, x, y);
        if (blends && !pixel.channel[RGBA_ALPHA])
            continue;
        if (blends && pixel.channel[RGBA_ALPHA] < white)
            pixel = blend_over(pixel, pixel_load(canvas, region.x + x, region.y + y), white);
        pixel_store(canvas, region.x + x, region.y + y, pixel);
    }
}

typedef struct {
    Frames frames;
    Canvas canvas;
} Player;

static void close_player(void *state)
{
    Player *player = state;
    canvas_close(&player->canvas);
}

static Status open_player(void *state, Picture *picture, Error *err)
{
    Player *player = state;
    PngChunks png;
    if (png_chunks_read(picture, &png, err))
        return err->status;
    player->frames = frames_start(picture, &png);
    return canvas_open(&player->canvas, picture, picture->raster.shape.channels, err);
}

static Status advance(void *state, Picture *picture, int *delay_ms, Error *err)
{
    Player *player = state;
    Picture frame;
    if (describe_next(picture, &player->frames, &frame, err) ||
        canvas_begin_frame(&player->canvas, picture, player->frames.place, err))
        return err->status;
    uint8_t *buffer = malloc(frame.buffer_bytes);
    if (!buffer)
        return picture_out_of_memory(picture, err);
    frame.raster.data = buffer;
    Status status = png_image_decode(&frame, &player->frames.png, err);
    Image image = picture_canvas(&frame, frame.raster.shape.channels);
    for (int y = 0; !status && y < image.shape.height; y++) {
        draw_row(&image, y, &player->frames, &player->canvas.image);
        status = cancel_check(&picture->options.cancel, err);
    }
    picture->decoder = frame.decoder;
    *delay_ms = player->frames.delay_ms;
    free(buffer);
    return status;
}

static Status show(void *state, Picture *picture, Error *err)
{
    (void)err;
    Player *player = state;
    samples_narrow(picture, &player->canvas.image);
    return STATUS_OK;
}

Status png_play(Picture *picture, Error *err)
{
    static const PlayerKind kind = {sizeof(Player), open_player, advance, show, close_player};
    return player_decode(&kind, picture, err);
}
