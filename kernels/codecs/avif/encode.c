/* AVIF out, at 8 bits and full range. One node chooses and codes the blocks. On a GPU a second codes their
 * symbols. The host does that otherwise, and writes the container. */
#include "kernels/codecs/encode.h"

#include <string.h>

#include "kernels/codecs/avif/blocks.h"
#include "kernels/codecs/avif/container.h"
#include "kernels/codecs/avif/obu.h"
#include "kernels/codecs/exif_block.h"
#include "kernels/codecs/metadata.h"

enum { MAX_SIDE = 32768 }; /* what libavif reads by default, and so browsers */

/* Full chroma gives smaller files at equal look, but doubles the time and the memory, which matter above
 * this. */
enum { FULL_CHROMA_MAX_PIXELS = 16 << 20 };

enum { EXIF_OFFSET_BYTES = 4 };

typedef struct {
    Frames frames;
    Metadata metadata;
    Bytes profile;
} AvifOut;

static size_t head_room(const AvifOut *out)
{
    return AVIF_HEAD_MAX_BYTES + out->profile.size;
}

static size_t write_exif(const Metadata *metadata, uint8_t *to)
{
    ExifBlock exif;
    exif_block_write(metadata, &exif);
    memset(to, 0, EXIF_OFFSET_BYTES);
    memcpy(to + EXIF_OFFSET_BYTES, exif.data, exif.size);
    return exif.size ? EXIF_OFFSET_BYTES + exif.size : 0;
}

static Status write_avif(const NodeIo *io, const void *params, Error *err)
{
    const AvifOut *out = params;
    uint8_t *data = io->dst.pixels + head_room(out);
    AvifItems items = {out->frames.frames, {[ITEM_EXIF] = write_exif(&out->metadata, data)}, out->profile};
    Room room = {data + items.item_bytes[ITEM_EXIF], io->dst.pixels + io->dst_bytes};
    for (int item = out->frames.count - 1; item >= 0; item--) {
        uint8_t *start = room.next;
        bool is_opaque;
        if (av1_write(io, &items.frames[item], !out->profile.size, &room, &is_opaque, err))
            return err->status;
        if (is_opaque) /* an alpha that says nothing */
            room.next = start;
        items.item_bytes[item] = room.next - start;
    }
    io->report->offset = head_room(out) - avif_head_write(&items, io->dst.pixels, data);
    io->report->size = room.next - io->dst.pixels - io->report->offset;
    return STATUS_OK;
}

static const Kernel kernel_avif_file = {"avif-file", STAGE_ENCODE, .after_slot = write_avif};

static bool halves_chroma(const EncodeOptions *options, Shape shape)
{
    return options->is_subsampling_given ? !options->keeps_full_chroma
                                         : shape_pixels(shape) > FULL_CHROMA_MAX_PIXELS;
}

/* Adds a frame that has its size and planes, and room for its words to the node. */
static Status add_frame(Frames *frames, Frame frame, int quality, Node *node, Cursor *cursor, Error *err)
{
    if (plan_add_table(cursor, sizeof(Model), &frame.model, err) ||
        plan_add_table(cursor, sizeof(Cdfs), &frame.cdfs, err))
        return err->status;
    av1_frame_divide(&frame);
    av1_model_fit(&frame, quality, (Model *)plan_table(cursor, frame.model));
    Cdfs *cdfs = (Cdfs *)plan_table(cursor, frame.cdfs);
    cdfs->modes = av1_default_mode_cdfs;
    memcpy(cdfs->coefficients, av1_default_coefficient_cdfs[coefficient_cdfs_index(frame.base_q_idx)],
           sizeof cdfs->coefficients);
    frame.first_word = node->out_bytes / sizeof(Word);
    node->out_bytes = frame_unit_start(&frame, frame.plane_count, 0, 0) * sizeof(Word);
    frames->frames[frames->count++] = frame;
    return STATUS_OK;
}

/* Appends the node by which a GPU codes the frames' tiles from `words_bytes` of words. */
static Status plan_tiles(Frames *frames, size_t words_bytes, Cursor *cursor, Error *err)
{
    Arena scratch = {0};
    tile_scratch_take(&scratch, frames->frames);
    Node tiles = {&kernel_av1_tiles, NODE_PARAMS(*frames),
                  .out_bytes = align_up(words_bytes, sizeof(uint64_t)), .cost.scratch_bytes = scratch.used};
    for (Frame *frame = frames->frames; frame < frames->frames + frames->count; frame++) {
        frame->first_coded_tile = tiles.out_bytes;
        tiles.out_bytes = coded_tile_offset(frame, frame_tiles(frame));
    }
    return plan_append(cursor, &tiles, err);
}

static Status avif_plan(const EncodeOptions *options, Cursor *cursor, Error *err)
{
    Shape shape = cursor->out;
    AvifOut out = {.metadata = encode_metadata(options, cursor)};
    out.profile = metadata_profile_for(&out.metadata, shape.channels);
    bool is_thorough = options->effort == EFFORT_BEST, is_grey = shape.channels < 3;
    Frame colour = {shape.width, shape.height, is_grey ? 1 : 3, !is_grey && halves_chroma(options, shape),
                    .is_thorough = is_thorough};
    Frame alpha = {shape.width, shape.height, 1, .is_alpha = true, .is_thorough = is_thorough};
    Node blocks = {cursor->program->has_device ? &kernel_cuda_av1_blocks : &kernel_av1_blocks,
                   NODE_PARAMS(out.frames)};
    if (encode_check_sides(shape, "an AVIF", MAX_SIDE, err) ||
        add_frame(&out.frames, colour, options->quality, &blocks, cursor, err) ||
        (shape_has_alpha(shape) && add_frame(&out.frames, alpha, options->quality, &blocks, cursor, err)))
        return err->status;

    size_t samples = blocks.out_bytes / sizeof(Word);
    blocks.cost.scratch_bytes = jobs_lay_out(&(NodeIo){0}, &out.frames, (Job[2]){0});
    blocks.cost.work_ns = (double)samples * (is_thorough ? 300 : 70);
    Node file = {&kernel_avif_file, NODE_PARAMS(out),
                 .cost = {2.0 * (double)samples, .library_bytes = TILE_HOST_BYTES}};
    /* Noise at quality 100 takes 1.3 bytes a sample. */
    file.out_bytes = head_room(&out) + EXIF_BLOCK_MAX_BYTES + UNIT_MAX_TOKENS * TOKEN_MAX_BYTES +
                     2 * AV1_HEADERS_MAX_BYTES + samples * 3 / 2;
    if (plan_append(cursor, &blocks, err) ||
        (cursor->program->has_device && plan_tiles(&out.frames, blocks.out_bytes, cursor, err)))
        return err->status;
    return plan_append(cursor, &file, err);
}

const Encoder encoder_avif = {
    .name = "avif",
    .endings = {"avif"},
    .content_type = "image/avif",
    .options = TAKES_QUALITY | TAKES_SUBSAMPLING | TAKES_EFFORT | TAKES_METADATA,
    .default_quality = 74, /* looks like a JPEG of 85 */
    .is_lossy = true,
    .scratch_bytes_per_pixel = 26,
    .plan = avif_plan,
};
