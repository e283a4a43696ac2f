#include "kernels/codecs/gif/writer.h"

#include <stdlib.h>

#include "kernels/codecs/encode.h"

enum { BLOCKS_BYTES = 3 * COLORMAP_MAX + 128, NS_PER_PIXEL = 15, MAX_FIELD = 65535 };

/* A pixel takes at most a code of 12 bits. The rest is for clear codes and the lengths of sub-blocks. */
size_t gif_frame_bound(Shape shape)
{
    return shape_pixels(shape) * 13 / 8 + BLOCKS_BYTES;
}

double gif_frame_work_ns(Shape shape)
{
    return NS_PER_PIXEL * (double)shape_pixels(shape);
}

static Status refuse(Error *err)
{
    return error_set(err, STATUS_INTERNAL, "out of memory while writing the GIF");
}

static int write_bytes(GifFileType *gif, const GifByteType *bytes, int size)
{
    return (int)fwrite(bytes, 1, size, gif->UserData);
}

/* Netscape's extension counts the plays after the first, and without it there are none. */
static bool write_plays(GifFileType *gif, int plays)
{
    int repeats = clamp_i32(plays - 1, 0, MAX_FIELD);
    return plays == 1 || (EGifPutExtensionLeader(gif, APPLICATION_EXT_FUNC_CODE) &&
                          EGifPutExtensionBlock(gif, 11, "NETSCAPE2.0") &&
                          EGifPutExtensionBlock(gif, 3, (uint8_t[]){1, repeats, repeats >> 8}) &&
                          EGifPutExtensionTrailer(gif));
}

static bool start(GifWriter *writer, Shape canvas, const ColorMapObject *table)
{
    writer->stream = open_memstream(&writer->data, &writer->size);
    if (!writer->stream || !(writer->gif = EGifOpen(writer->stream, write_bytes, NULL)))
        return false;
    EGifSetGifVersion(writer->gif, true);
    return EGifPutScreenDesc(writer->gif, canvas.width, canvas.height, 8, 0, table) &&
           write_plays(writer->gif, writer->plays);
}

static bool write_control(GifFileType *gif, const GifFrame *frame)
{
    GraphicsControlBlock control = {frame->is_cleared ? DISPOSE_BACKGROUND : DISPOSE_DO_NOT, false,
                                    min_i32(frame->delay_cs, MAX_FIELD),
                                    frame->map.translucent_count ? 0 : NO_TRANSPARENT_COLOR};
    GifByteType fields[4];
    return EGifPutExtension(gif, GRAPHICS_EXT_FUNC_CODE, (int)EGifGCBToExtension(&control, fields), fields);
}

/* The first frame's colours are the global table, and each later frame has its own. */
Status gif_writer_add(GifWriter *writer, const GifFrame *frame, const Cancel *cancel, Error *err)
{
    GifColorType colours[COLORMAP_MAX] = {0};
    for (int i = 0; i < frame->map.count; i++)
        rgba_store((uint8_t *)&colours[i], 3, frame->map.colours[i]);
    int bits = GifBitSize(frame->map.count);
    ColorMapObject table = {1 << bits, bits, false, colours};
    Region region = frame->region;
    bool is_first = !writer->frame_count++;
    if ((is_first && !start(writer, frame->indices.shape, &table)) || !write_control(writer->gif, frame) ||
        !EGifPutImageDesc(writer->gif, region.x, region.y, region.width, region.height, false,
                          is_first ? NULL : &table))
        return refuse(err);
    for (int y = region.y; y < region.y + region.height; y++) {
        if (cancel_check(cancel, err))
            return err->status;
        if (!EGifPutLine(writer->gif, image_row(&frame->indices, y) + region.x, region.width))
            return refuse(err);
    }
    return STATUS_OK;
}

Status gif_writer_deliver(GifWriter *writer, const NodeIo *io, Error *err)
{
    EGifCloseFile(writer->gif, NULL);
    writer->gif = NULL;
    if (fflush(writer->stream) || ferror(writer->stream))
        return refuse(err);
    return encode_deliver(io, (Bytes){(const uint8_t *)writer->data, writer->size}, err);
}

void gif_writer_release(GifWriter *writer)
{
    if (writer->gif)
        EGifCloseFile(writer->gif, NULL);
    if (writer->stream)
        fclose(writer->stream);
    free(writer->data);
}
