#include "kernels/codecs/gif/frames.h"

#include "kernels/codecs/gif/lzw.h"

enum { CANCEL_CHECK_BYTES = 64 << 10 };
enum {
    DISPOSE_PREVIOUS_TOO = 4
}; /* Some writers took the standard's 3 for the third bit, and browsers follow. */

/* Every walk through the file comes here, so a failed read also serves to cancel it. */
static int read_bytes(GifFileType *gif, GifByteType *out, int wanted)
{
    GifFrames *frames = gif->UserData;
    if (!bytes_hold(frames->rest, 0, wanted)) {
        frames->ran_out = true;
        return 0;
    }
    Error repeated_by_refuse;
    if (frames->rest.size % CANCEL_CHECK_BYTES < (size_t)wanted &&
        cancel_check(&frames->picture->options.cancel, &repeated_by_refuse))
        return 0;
    memcpy(out, frames->rest.data, wanted);
    frames->rest = bytes_from(frames->rest, wanted);
    return wanted;
}

static Status refuse(const GifFrames *frames, int code, Error *err)
{
    if (cancel_check(&frames->picture->options.cancel, err))
        return err->status;
    if (frames->ran_out || code == D_GIF_ERR_EOF_TOO_SOON)
        return picture_incomplete(frames->picture, err);
    if (code == D_GIF_ERR_NOT_ENOUGH_MEM)
        return picture_out_of_memory(frames->picture, err);
    /* giflib reports an impossible code size as a failed read. */
    const char *cause = code == D_GIF_ERR_READ_FAILED ? NULL : GifErrorString(code);
    return picture_damaged(frames->picture, err, "%s", cause ? cause : "a frame's header makes no sense");
}

Status gif_frames_open(GifFrames *frames, const Picture *picture, Error *err)
{
    *frames = (GifFrames){.picture = picture, .rest = picture->file, .plays = 1};
    int code = 0;
    frames->gif = DGifOpen(frames, read_bytes, &code);
    return frames->gif ? STATUS_OK : refuse(frames, code, err);
}

void gif_frames_close(GifFrames *frames)
{
    if (frames->gif)
        DGifCloseFile(frames->gif, NULL);
}

/* A block's first byte is its length. */
static bool read_extension(GifFrames *frames)
{
    int kind;
    GifByteType *block;
    if (!DGifGetExtension(frames->gif, &kind, &block))
        return false;
    if (block && kind == GRAPHICS_EXT_FUNC_CODE)
        DGifExtensionToGCB(min_i32(block[0], 4), block + 1, &frames->control);
    Bytes name = block && kind == APPLICATION_EXT_FUNC_CODE ? (Bytes){block + 1, block[0]} : (Bytes){0};
    bool is_loop =
        bytes_match(name, 0, LITERAL("NETSCAPE2.0")) || bytes_match(name, 0, LITERAL("ANIMEXTS1.0"));
    while (block) {
        if (!DGifGetExtensionNext(frames->gif, &block))
            return false;
        if (is_loop && block && block[0] >= 3 && block[1] == 1) /* it counts the plays after the first */
            frames->plays = load_le16(block + 2) ? (int)load_le16(block + 2) + 1 : 0;
    }
    return true;
}

Status gif_frames_next(GifFrames *frames, Error *err)
{
    frames->control = (GraphicsControlBlock){.TransparentColor = NO_TRANSPARENT_COLOR};
    for (GifRecordType record; DGifGetRecordType(frames->gif, &record);) {
        if (record == TERMINATE_RECORD_TYPE)
            return picture_damaged(frames->picture, err, "it ends where a frame should begin");
        if (record == IMAGE_DESC_RECORD_TYPE && DGifGetImageHeader(frames->gif))
            return STATUS_OK;
        if (record != EXTENSION_RECORD_TYPE || !read_extension(frames))
            break;
    }
    return refuse(frames, frames->gif->Error, err);
}

CanvasFrame gif_frame_place(const GifFrames *frames)
{
    const GifImageDesc *place = &frames->gif->Image;
    int mode = frames->control.DisposalMode;
    return (CanvasFrame){{place->Left, place->Top, place->Width, place->Height},
                         mode == DISPOSE_PREVIOUS || mode == DISPOSE_PREVIOUS_TOO ? DISPOSAL_RESTORE
                         : mode == DISPOSE_BACKGROUND                             ? DISPOSAL_CLEAR
                                                                                  : DISPOSAL_KEEP};
}

Status gif_frame_palette(const GifFrames *frames, Palette *palette, Error *err)
{
    const GifFileType *gif = frames->gif;
    const ColorMapObject *map = gif->Image.ColorMap ? gif->Image.ColorMap : gif->SColorMap;
    palette_init(palette);
    if (!map)
        return picture_damaged(frames->picture, err, "it has no palette");
    for (int i = 0; i < map->ColorCount; i++)
        memcpy(palette->colours[i],
               (uint8_t[]){map->Colors[i].Red, map->Colors[i].Green, map->Colors[i].Blue}, 3);
    if (frames->control.TransparentColor != NO_TRANSPARENT_COLOR)
        memset(palette->colours[frames->control.TransparentColor], 0, 4);
    return STATUS_OK;
}

/* The indices that have been decoded and not yet drawn lie from `first` to `end`. */
typedef struct {
    Lzw lzw;
    int first, end;
    uint8_t indices[UINT16_MAX + LZW_SPARE_BYTES];
} Rows;

/* Leaves a whole row at `first`. */
static Status read_row(GifFrames *frames, Rows *rows, Error *err)
{
    int width = frames->gif->Image.Width;
    if (rows->end - rows->first >= width)
        return STATUS_OK;
    memmove(rows->indices, rows->indices + rows->first, rows->end - rows->first);
    rows->end -= rows->first;
    rows->first = 0;
    for (LzwStop stop; (stop = lzw_decode(&rows->lzw, rows->indices, &rows->end, width)) != LZW_FILLED;) {
        GifByteType *block = NULL;
        if (stop == LZW_NEEDS_INPUT && !DGifGetCodeNext(frames->gif, &block))
            return refuse(frames, frames->gif->Error, err);
        if (!block)
            return refuse(frames, stop == LZW_ENDED ? D_GIF_ERR_EOF_TOO_SOON : D_GIF_ERR_IMAGE_DEFECT, err);
        rows->lzw.input = (Bytes){block + 1, block[0]};
    }
    return STATUS_OK;
}

static Status draw_row(GifFrames *frames, Rows *rows, const Palette *palette, const Image *canvas, int y,
                       Error *err)
{
    int left = frames->gif->Image.Left, width = frames->gif->Image.Width;
    if (cancel_check(&frames->picture->options.cancel, err) || read_row(frames, rows, err))
        return err->status;
    const uint8_t *indices = rows->indices + rows->first;
    rows->first += width;
    if (y >= canvas->shape.height)
        return STATUS_OK;
    uint8_t *row = image_row(canvas, y);
    for (int x = 0, shown = min_i32(width, canvas->shape.width - left); x < shown; x++)
        if (palette->colours[indices[x]][3])
            memcpy(row + 4 * (left + x), palette->colours[indices[x]], 4);
    return STATUS_OK;
}

Status gif_frame_draw(GifFrames *frames, const Image *canvas, Error *err)
{
    /* Four passes for an interlaced frame, then the single one for a plain frame. */
    static const uint8_t first_y[] = {0, 4, 2, 1, 0}, step_y[] = {8, 8, 4, 2, 1};
    const GifImageDesc *place = &frames->gif->Image;
    if (!place->Width || !place->Height)
        return gif_frame_skip(frames, err);
    Palette palette;
    Status status = gif_frame_palette(frames, &palette, err);
    Rows rows;
    rows.first = rows.end = 0;
    lzw_start(&rows.lzw, frames->rest.data[-1]); /* the code size, which giflib has just read and checked */
    for (int pass = place->Interlace ? 0 : 4; pass < (place->Interlace ? 4 : 5); pass++)
        for (int y = first_y[pass]; status == STATUS_OK && y < place->Height; y += step_y[pass])
            status = draw_row(frames, &rows, &palette, canvas, place->Top + y, err);
    return status ? status : gif_frame_skip(frames, err);
}

Status gif_frame_skip(GifFrames *frames, Error *err)
{
    for (GifByteType *block; DGifGetCodeNext(frames->gif, &block);)
        if (!block)
            return STATUS_OK;
    return refuse(frames, frames->gif->Error, err);
}
