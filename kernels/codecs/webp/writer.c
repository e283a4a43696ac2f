#include "kernels/codecs/webp/writer.h"

#include "kernels/codecs/exif_block.h"
#include "kernels/codecs/metadata.h"

enum { HEADER_BYTES = 4096, MAX_PLAYS = 65535 };

size_t webp_spare_bytes(const Cursor *cursor)
{
    return HEADER_BYTES + EXIF_BLOCK_MAX_BYTES + max_size(cursor->profile.size, MADE_PROFILE_MAX_BYTES);
}

WebPMuxAnimParams webp_animation_params(const FrameWriter *writer)
{
    return (WebPMuxAnimParams){.loop_count = min_i32(writer->reader.plays, MAX_PLAYS)};
}

Status webp_out_of_memory(Error *err)
{
    return error_set(err, STATUS_INTERNAL, "out of memory while writing the WebP");
}

static bool add_chunk(WebPMux *mux, const char *name, Bytes content)
{
    return !content.size ||
           WebPMuxSetChunk(mux, name, &(WebPData){content.data, content.size}, false) == WEBP_MUX_OK;
}

Status webp_deliver_mux(const NodeIo *io, WebPMux *mux, const Metadata *metadata, Error *err)
{
    ExifBlock exif; /* WebP has no other place for a resolution */
    exif_block_write(metadata, &exif);
    uint8_t profile_room[MADE_PROFILE_MAX_BYTES];
    WebPData file = {0};
    bool is_whole = add_chunk(mux, "ICCP", metadata_profile_as_rgb(metadata, profile_room)) &&
                    add_chunk(mux, "EXIF", (Bytes){exif.data, exif.size}) &&
                    WebPMuxAssemble(mux, &file) == WEBP_MUX_OK;
    Status status = is_whole ? encode_deliver(io, (Bytes){file.bytes, file.size}, err)
                             : error_set(err, STATUS_INTERNAL, "libwebp could not put the result together");
    WebPDataClear(&file);
    return status;
}

Status webp_deliver(const NodeIo *io, WebPData bare, const Metadata *metadata, Error *err)
{
    WebPMux *mux = WebPMuxCreate(&bare, false);
    Status status = mux ? webp_deliver_mux(io, mux, metadata, err) : webp_out_of_memory(err);
    WebPMuxDelete(mux);
    return status;
}
