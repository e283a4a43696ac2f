/* The device's JPEG encoder as nodes. Its last kernel also crosses the bus, so that counts as encoding. */
#include "kernels/codecs/jpeg/encode.cuh"

#include "kernels/codecs/jpeg/encode.h"

JpegEncoding cuda_jpeg_encoding_lay_out(const JpegFrame *frame, Arena *arena)
{
    JpegEncoding job = {*frame, jpeg_frame_blocks(frame)};
    job.tile_count = div_up(job.blocks, TILE_BLOCKS);
    job.tiles = (JpegTile *)arena_take(arena, job.tile_count * sizeof(JpegTile));
    job.tallies = (JpegTallies *)arena_take(arena, sizeof(JpegTallies));
    job.codes = (JpegCodes *)arena_take(arena, sizeof(JpegCodes));
    job.posts = (TilePost *)arena_take(arena, job.tile_count * sizeof(TilePost));
    return job;
}

static void write_scan(const NodeIo *io, const void *params, Stream *stream)
{
    const JpegOut *out = (const JpegOut *)params;
    size_t head_bytes = jpeg_head_bytes(&out->frame, &out->metadata);
    Arena arena = {io->scratch, 0};
    JpegEncoding job = cuda_jpeg_encoding_lay_out(&out->frame, &arena);
    cuda_jpeg_transform(&job, &io->src, stream);
    cuda_jpeg_build_codes(&job, stream);
    cuda_jpeg_pack(&job, io->dst.pixels + head_bytes, io->dst_bytes - head_bytes, &io->report->size, stream);
}

static Status write_head(const NodeIo *io, const void *params, Error *err)
{
    const JpegOut *out = (const JpegOut *)params;
    size_t head_bytes = jpeg_head_bytes(&out->frame, &out->metadata);
    if (io->src_report->size > io->dst_bytes - head_bytes)
        return error_set(err, STATUS_INTERNAL, "the JPEG has outgrown its %zu bytes of room", io->dst_bytes);
    jpeg_head_write(&out->frame, &out->metadata, io->dst.pixels);
    io->report->size = head_bytes + io->src_report->size;
    return STATUS_OK;
}

static const Kernel kernel_scan = {"cuda-jpeg", STAGE_ENCODE, NULL, write_scan, NULL, NULL, true};
static const Kernel kernel_head = {"jpeg-head", STAGE_ENCODE, NULL, NULL, NULL, write_head, false, true};

static Status plan_scan(const Node *on_host, Cursor *cursor, Error *err)
{
    Arena arena = {};
    cuda_jpeg_encoding_lay_out(&((const JpegOut *)on_host->params)->frame, &arena);
    Node scan = *on_host, head = {&kernel_head, on_host->params, on_host->params_bytes};
    scan.kernel = &kernel_scan;
    scan.cost.scratch_bytes = arena.used;
    return plan_append(cursor, &scan, err) ? err->status : plan_append(cursor, &head, err);
}

enum { GATHER_BLOCKS = 4 };

static __global__ void gather_kernel(const JpegTile *tiles, int blocks, int16_t *out)
{
    int block = blockIdx.x * GATHER_BLOCKS + threadIdx.y, i = threadIdx.x;
    if (block < blocks)
        out[(size_t)block * JPEG_BLOCK_SAMPLES + jpeg_unzigzag(i)] =
            tiles[block / TILE_BLOCKS].octets[i / 8][block % TILE_BLOCKS][i % 8];
}

static void write_blocks(const NodeIo *io, const void *params, Stream *stream)
{
    Arena arena = {io->scratch, 0};
    JpegEncoding job = cuda_jpeg_encoding_lay_out((const JpegFrame *)params, &arena);
    cuda_jpeg_transform(&job, &io->src, stream);
    launch(gather_kernel, div_up(job.blocks, GATHER_BLOCKS), dim3(JPEG_BLOCK_SAMPLES, GATHER_BLOCKS), 0,
           stream, job.tiles, job.blocks, (int16_t *)io->dst.pixels);
}

static const Kernel kernel_blocks = {"jpeg-blocks", STAGE_FILTER, NULL, write_blocks};

static Status plan_blocks(const JpegFrame *frame, Cursor *cursor, Error *err)
{
    Arena arena = {};
    Node node = {&kernel_blocks, frame, sizeof *frame};
    node.out_bytes =
        (size_t)cuda_jpeg_encoding_lay_out(frame, &arena).blocks * JPEG_BLOCK_SAMPLES * sizeof(int16_t);
    node.cost.scratch_bytes = arena.used;
    return plan_append(cursor, &node, err);
}

Status jpeg_plan_encode_on_device(const Node *on_host, Cursor *cursor, Error *err)
{
    const JpegOut *out = (const JpegOut *)on_host->params;
    if (!out->is_progressive)
        return plan_scan(on_host, cursor, err);
    return plan_blocks(&out->frame, cursor, err) ? err->status : plan_append(cursor, on_host, err);
}
