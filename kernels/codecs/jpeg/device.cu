#include "kernels/codecs/jpeg/device.h"

#include "kernels/codecs/jpeg/decode.cuh"
#include "kernels/codecs/jpeg/headers.h"
#include "kernels/codecs/jpeg/progressive.h"

static void decode(const NodeIo *io, const void *params, Stream *stream)
{
    const JpegScan *scan = (const JpegScan *)params;
    Arena arena = {io->scratch, 0};
    JpegJob job = cuda_jpeg_lay_out(scan, &arena);
    cuda_jpeg_find_blocks(&job, scan, (const uint32_t *)io->src.pixels, &io->report->has_fact, stream);
    cuda_jpeg_decode_blocks(&job, scan, jpeg_planes(scan, io->dst.pixels), &io->report->has_fact, stream);
}

static const Kernel kernel_decode = {"cuda-jpeg", STAGE_DECODE, NULL, decode};

Status jpeg_plan_scan(const JpegScan *scan, Orientation orientation, double work_ns, Cursor *cursor,
                      Error *err)
{
    Arena arena = {};
    cuda_jpeg_lay_out(scan, &arena);
    Node node = {&kernel_decode, scan, sizeof *scan};
    node.cost = {work_ns, arena.used};
    return plan_borrow(cursor, scan->data, {}, err) ? err->status
                                                    : jpeg_plan_planes(cursor, node, scan, orientation, err);
}

Status jpeg_plan_on_device(Picture *picture, Cursor *cursor, Error *err)
{
    JpegScan scan;
    if (jpeg_scan_parse(picture->file, &scan)) {
        picture->decoder = kernel_decode.name;
        return jpeg_plan_scan(&scan, picture->raster.orientation, picture->work_ns, cursor, err);
    }
    JpegProgression progression;
    if (shape_pixels(picture->raster.shape) < JPEG_MIN_DEVICE_PIXELS ||
        !jpeg_progression_read(picture->file, &progression) ||
        progression.skim_bytes > picture_max_buffer_bytes(picture->options.max_pixels))
        return STATUS_OK;
    picture->decoder = kernel_decode.name;
    return jpeg_plan_progression(&progression, picture->raster.orientation, picture->work_ns, cursor, err);
}
