/* JPEG out through libjpeg-turbo, which writes every file of the CPU back end, and a progressive one from a
 * GPU's coefficients. With the standard Huffman tables it needs one pass. It cannot round for the eye, so it
 * is then given coefficients on the CPU too. */
#include "kernels/codecs/jpeg/encode.h"

#include <setjmp.h>
#include <stdio.h>

#include <jpeglib.h>

#include <jerror.h>

#include "kernels/codecs/bytes.h"
#include "kernels/codecs/encode.h"
#include "kernels/codecs/exif_block.h"
#include "kernels/codecs/jpeg/transform.h"
#include "kernels/codecs/metadata.h"
#include "kernels/passes/colour/point.h"

enum {
    ROWS_PER_WRITE = 16,
    SPARE_BYTES = 8192 /* the Huffman tables, and small images that pass the mean */
};

typedef struct {
    struct jpeg_compress_struct info; /* first, so that callbacks can cast it back */
    struct jpeg_error_mgr errors;
    struct jpeg_destination_mgr destination;
    jmp_buf escape;
} Writer;

static _Noreturn void on_error(j_common_ptr common)
{
    longjmp(((Writer *)common)->escape, 1);
}

static void do_nothing(j_compress_ptr info)
{
    (void)info;
}

static boolean on_full(j_compress_ptr info)
{
    ERREXIT(info, JERR_BUFFER_SIZE);
    return FALSE;
}

static void describe(j_compress_ptr info, const JpegOut *out)
{
    info->image_width = out->frame.width;
    info->image_height = out->frame.height;
    info->input_components = out->frame.components;
    info->in_color_space = out->frame.components == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(info);
    for (int kind = 0; kind < JPEG_KINDS; kind++) {
        unsigned table[JPEG_BLOCK_SAMPLES];
        for (int i = 0; i < JPEG_BLOCK_SAMPLES; i++)
            table[jpeg_unzigzag(i)] = out->frame.quantisers[kind][i];
        jpeg_add_quant_table(info, kind, table, 100, TRUE);
    }
    info->comp_info[0].h_samp_factor = info->comp_info[0].v_samp_factor = out->frame.luma_side;
    JpegDensity density = jpeg_density_of(&out->metadata);
    info->density_unit = density.unit;
    info->X_density = density.x;
    info->Y_density = density.y;
    info->optimize_coding = out->fits_codes;
    if (out->is_progressive)
        jpeg_simple_progression(info);
}

static void write_metadata(j_compress_ptr info, const JpegOut *out)
{
    ExifBlock exif;
    exif_block_write_credit(&out->metadata, &exif);
    if (exif.size) {
        uint8_t segment[EXIF_BLOCK_MAX_BYTES + 8];
        memcpy(mempcpy(segment, JPEG_EXIF_TAG.data, JPEG_EXIF_TAG.size), exif.data, exif.size);
        jpeg_write_marker(info, JPEG_APP0 + 1, segment, JPEG_EXIF_TAG.size + exif.size);
    }
    Bytes profile = metadata_profile_for(&out->metadata, out->frame.components);
    if (profile.size)
        jpeg_write_icc_profile(info, profile.data, (unsigned)profile.size);
}

static void write_pixels(j_compress_ptr info, const Image *image, const JpegOut *out)
{
    jpeg_start_compress(info, TRUE);
    write_metadata(info, out);
    for (int y = 0; y < image->shape.height; y += ROWS_PER_WRITE) {
        JSAMPROW rows[ROWS_PER_WRITE];
        int count = min_i32(ROWS_PER_WRITE, image->shape.height - y);
        for (int i = 0; i < count; i++)
            rows[i] = image_row(image, y + i);
        jpeg_write_scanlines(info, rows, count);
    }
    jpeg_finish_compress(info);
}

/* `src` is the image, or else a GPU's blocks. */
static void write_blocks(j_compress_ptr info, const Image *src, const JpegOut *out)
{
    const JpegFrame *frame = &out->frame;
    JpegRounding rounding = jpeg_rounding_of(frame);
    JBLOCK *blocks = (JBLOCK *)src->pixels, mcu[JPEG_MAX_MCU_BLOCKS];
    j_common_ptr common = (j_common_ptr)info;
    int columns = div_up(frame->width, 8 * frame->luma_side),
        rows = div_up(frame->height, 8 * frame->luma_side);
    jvirt_barray_ptr arrays[3];
    for (int c = 0, side = frame->luma_side; c < frame->components; c++, side = 1)
        arrays[c] =
            info->mem->request_virt_barray(common, JPOOL_IMAGE, FALSE, columns * side, rows * side, side);
#if JPEG_LIB_VERSION >= 70
    jpeg_calc_jpeg_dimensions(info);
#endif
    jpeg_write_coefficients(info, arrays);
    write_metadata(info, out);
    for (int row = 0; row < rows; row++) {
        JBLOCKARRAY bands[3];
        for (int c = 0, side = frame->luma_side; c < frame->components; c++, side = 1)
            bands[c] = info->mem->access_virt_barray(common, arrays[c], row * side, side, TRUE);
        for (int column = 0, mcu_side = 8 * frame->luma_side; column < columns; column++) {
            if (src->shape.width)
                cpu_jpeg_transform_mcu(frame, &rounding, src, column * mcu_side, row * mcu_side,
                                       blocks = mcu);
            for (int c = 0, side = frame->luma_side; c < frame->components; c++, side = 1)
                for (int y = 0; y < side; y++, blocks += side)
                    memcpy(bands[c][y] + column * side, blocks, side * sizeof *blocks);
        }
    }
    jpeg_finish_compress(info);
}

static bool write_file(Writer *writer, const NodeIo *io, const JpegOut *out)
{
    j_compress_ptr info = &writer->info;
    if (setjmp(writer->escape))
        return false;
    jpeg_create_compress(info);
    info->dest = &writer->destination;
    describe(info, out);
    if (io->src.shape.width && !out->frame.rounds_for_eye)
        write_pixels(info, &io->src, out);
    else
        write_blocks(info, &io->src, out);
    return true;
}

static Status write_jpeg(const NodeIo *io, const void *params, Error *err)
{
    Writer writer = {.destination = {io->dst.pixels, io->dst_bytes, do_nothing, on_full, do_nothing}};
    writer.info.err = jpeg_std_error(&writer.errors);
    writer.errors.error_exit = on_error;
    Status status = STATUS_OK;
    if (!write_file(&writer, io, params)) {
        char message[JMSG_LENGTH_MAX];
        writer.errors.format_message((j_common_ptr)&writer.info, message);
        status = error_set(err, STATUS_INTERNAL, "libjpeg-turbo could not write the result: %s", message);
    }
    io->report->size = io->dst_bytes - writer.destination.free_in_buffer;
    jpeg_destroy_compress(&writer.info);
    return status;
}

static const Kernel kernel_libjpeg = {"libjpeg-turbo", STAGE_ENCODE, .after_slot = write_jpeg};

static Status flatten_on_white(Cursor *cursor, Error *err)
{
    Shape flat = {cursor->out.width, cursor->out.height, cursor->out.channels - 1};
    Point point = {.stages = {{.kind = POINT_FLATTEN, .colours = flat.channels, .background = ~0u}},
                   .stage_count = 1};
    Node node = {&kernel_point, NODE_PARAMS(point), .out = flat,
                 .cost.work_ns = 0.5 * shape_bytes(cursor->out)};
    return plan_append(cursor, &node, err);
}

static Status jpeg_plan(const EncodeOptions *options, Cursor *cursor, Error *err)
{
    if (encode_check_sides(cursor->out, "a JPEG", JPEG_MAX_DIMENSION, err) ||
        (shape_has_alpha(cursor->out) && flatten_on_white(cursor, err)))
        return err->status;
    bool is_best = options->effort == EFFORT_BEST;
    JpegOut out = {jpeg_frame_of(cursor->out, options->quality, !options->keeps_full_chroma, is_best),
                   encode_metadata(options, cursor), options->is_progressive, is_best};
    size_t samples = (size_t)jpeg_frame_blocks(&out.frame) * JPEG_BLOCK_SAMPLES;
    double sample_ns = out.is_progressive ? 14 : out.fits_codes ? 6 : 2.7;
    Node node = {&kernel_libjpeg, NODE_PARAMS(out), .cost.work_ns = sample_ns * (double)samples};
    if (out.is_progressive || (out.fits_codes && !cursor->program->has_device))
        node.cost.library_bytes = samples * sizeof(JCOEF);
    /* Two bytes a sample, TurboJPEG's own bound; black and white noise at quality 100 takes 1.9. */
    node.out_bytes = jpeg_head_bytes(&out.frame, &out.metadata) + SPARE_BYTES + 2 * samples;
    return encode_append(cursor, &node, ON_DEVICE(jpeg_plan_encode_on_device), err);
}

const Encoder encoder_jpeg = {
    .name = "jpeg",
    .endings = {"jpg", "jpeg"},
    .content_type = "image/jpeg",
    .options = TAKES_QUALITY | TAKES_SUBSAMPLING | TAKES_PROGRESSIVE | TAKES_EFFORT | TAKES_METADATA,
    .default_quality = 85,
    .is_lossy = true,
    .scratch_bytes_per_pixel = 12,
    .plan = jpeg_plan,
};
