/* JPEG through libjpeg-turbo, whose defaults define the pixels. The library only warns of missing or
 * damaged data and carries on with grey, so each warning is judged here. */
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

#include <jpeglib.h>

#include <jerror.h>

#include "kernels/codecs/format.h"
#include "kernels/codecs/jpeg/device.h"
#include "kernels/codecs/jpeg/outline.h"
#include "kernels/codecs/metadata.h"
#include "kernels/codecs/samples.h"

/* Every scan walks the whole image. Encoders write about ten; only a small image may have over 100. */
enum { SCANS_ALWAYS_ALLOWED = 100, SCANS_AT_MOST = 1000, SCAN_PIXEL_BUDGET = 400 << 20 };
enum { ROWS_PER_READ = 16, ARITHMETIC_MAX_ZEROS = 64 };
/* The Huffman decoder holds up to 64 bits that it has not used, and a scan's last codes may be zeros. */
enum { READ_AHEAD_BYTES = 8, SCAN_END_MAX_ZEROS = READ_AHEAD_BYTES + 4 };
enum { ESCAPE_FAILED = 1, ESCAPE_DONE };

typedef struct {
    struct jpeg_decompress_struct info; /* first, so that callbacks can cast it back */
    struct jpeg_error_mgr errors;
    struct jpeg_progress_mgr progress;
    jmp_buf escape;
    Picture *picture;
    Error *err;
    bool is_in_scans, hit_end_of_file, is_past_arithmetic_data;
    Bytes after_pixels; /* the rest of the file, once the last row is out */
    Bytes exif;
    Bytes *profile_pieces; /* 256 of them, by their number */
    int profile_piece_count;
} Reader;

static _Noreturn void fail_incomplete(Reader *reader)
{
    picture_incomplete(reader->picture, reader->err);
    longjmp(reader->escape, ESCAPE_FAILED);
}

static _Noreturn void on_error(j_common_ptr common)
{
    Reader *reader = (Reader *)common;
    /* Filler between the last scan and the end marker may look like any marker. */
    Bytes rest = reader->after_pixels;
    if (rest.size && common->err->msg_code != JERR_EOI_EXPECTED &&
        memmem(rest.data, rest.size, "\xff\xd9", 2)) {
        reader->picture->warnings |= WARNING_REPAIRED;
        longjmp(reader->escape, ESCAPE_DONE);
    }
    if (reader->hit_end_of_file)
        fail_incomplete(reader);
    char message[JMSG_LENGTH_MAX];
    common->err->format_message(common, message);
    switch (common->err->msg_code) {
    case JERR_BAD_PRECISION:
    case JERR_SOF_UNSUPPORTED:
    case JERR_EMPTY_IMAGE:
    case JERR_FRACT_SAMPLE_NOTIMPL:
        picture_unsupported(reader->picture, reader->err, "%s", message);
        break;
    case JERR_IMAGE_TOO_BIG:
        error_set(reader->err, STATUS_IMAGE_TOO_LARGE,
                  "the JPEG image is %ux%u, and no side of a JPEG may exceed %ld pixels; scale it down",
                  reader->info.image_width, reader->info.image_height, JPEG_MAX_DIMENSION);
        break;
    case JERR_OUT_OF_MEMORY:
        picture_out_of_memory(reader->picture, reader->err);
        break;
    default:
        picture_damaged(reader->picture, reader->err, "%s", message);
    }
    longjmp(reader->escape, ESCAPE_FAILED);
}

/* Bytes before a marker are filler. Where the file ends without one, they may be what an interrupted download
 * holds in place of data: any bytes are valid codes, so the scan may have been finished from them. Restart
 * markers show that it was not, and the library then adds to `count` what it skipped before those. */
static void judge_stray_bytes(Reader *reader, size_t count)
{
    if (reader->is_past_arithmetic_data && count <= ARITHMETIC_MAX_ZEROS)
        return; /* the zeros of supply_zeros_then_end() */
    if (reader->hit_end_of_file) {
        size_t zeros = bytes_trailing_zeros(reader->picture->file);
        if (zeros > count + SCAN_END_MAX_ZEROS || (count > zeros && !reader->info.restart_interval))
            fail_incomplete(reader);
    }
    reader->picture->warnings |= WARNING_REPAIRED;
}

static void on_message(j_common_ptr common, int level)
{
    Reader *reader = (Reader *)common;
    if (level >= 0)
        return;
    switch (common->err->msg_code) {
    case JWRN_JPEG_EOF:
        /* Only the end marker may be missing: if a Huffman scan lacks data, JWRN_HIT_MARKER follows. */
        reader->hit_end_of_file = true;
        if (!reader->is_in_scans || reader->info.arith_code)
            fail_incomplete(reader);
        return;
    case JWRN_HIT_MARKER:
    case JWRN_MUST_RESYNC:
        if (reader->info.unread_marker == JPEG_EOI)
            fail_incomplete(reader);
        break;
    case JWRN_EXTRANEOUS_DATA:
        judge_stray_bytes(reader, (unsigned)common->err->msg_parm.i[0]);
        return;
    case JWRN_NOT_SEQUENTIAL:
    case JWRN_JFIF_MAJOR:
    case JWRN_ADOBE_XFORM:
        return;
    default:
        break;
    }
    on_error(common);
}

static void on_progress(j_common_ptr common)
{
    Reader *reader = (Reader *)common;
    if (cancel_check(&reader->picture->options.cancel, reader->err) != STATUS_OK)
        longjmp(reader->escape, ESCAPE_FAILED);
    int scans = reader->info.input_scan_number;
    if (scans <= SCANS_ALWAYS_ALLOWED ||
        (scans <= SCANS_AT_MOST && scans * shape_pixels(reader->picture->raster.shape) <= SCAN_PIXEL_BUDGET))
        return;
    error_set(reader->err, STATUS_TOO_MUCH_WORK,
              "the JPEG file has more than %d scans, where ordinary ones have about ten; export it again",
              scans - 1);
    longjmp(reader->escape, ESCAPE_FAILED);
}

/* Notes where EXIF and the profile lie. jpeg_save_markers() would copy them, in quadratic time. */
static boolean note_segment(j_decompress_ptr info)
{
    Reader *reader = (Reader *)info;
    Bytes rest = {info->src->next_input_byte, info->src->bytes_in_buffer};
    if (rest.size < 2 || load_be16(rest.data) > rest.size)
        fail_incomplete(reader);
    size_t length = max_size(load_be16(rest.data), 2);
    Bytes segment = {rest.data + 2, length - 2};
    info->src->skip_input_data(info, (long)length);

    if (!reader->exif.size && bytes_match(segment, 0, LITERAL("Exif\0")))
        reader->exif = segment;
    if (segment.size > 14 && bytes_match(segment, 0, LITERAL("ICC_PROFILE\0"))) {
        reader->profile_pieces[segment.data[12]] = bytes_from(segment, 14);
        reader->profile_piece_count = max_i32(reader->profile_piece_count, segment.data[12] + 1);
    }
    return TRUE;
}

/* A profile with a piece missing is shorter than it claims, and is then ignored. */
static Status join_profile(Reader *reader)
{
    size_t size = 0;
    for (int i = 0; i < reader->profile_piece_count; i++)
        size += reader->profile_pieces[i].size;
    if (!size)
        return STATUS_OK;
    uint8_t *joined = reader->info.mem->alloc_large((j_common_ptr)&reader->info, JPOOL_IMAGE, size);
    uint8_t *end = joined;
    for (int i = 0; i < reader->profile_piece_count; i++)
        if (reader->profile_pieces[i].size)
            end = mempcpy(end, reader->profile_pieces[i].data, reader->profile_pieces[i].size);
    return metadata_keep_profile(reader->picture, (Bytes){joined, size}, reader->err);
}

static Status read_headers(Reader *reader)
{
    j_decompress_ptr info = &reader->info;
    Picture *picture = reader->picture;
    /* libjpeg-turbo 3 reads the headers of these files, and has no public field for a lossless one. */
    JpegOutline outline = jpeg_outline(picture->file);
    if (outline.is_lossless)
        return picture_unsupported(picture, reader->err, "it is lossless JPEG");
    if (outline.precision > 8)
        return picture_unsupported(picture, reader->err, "its samples have %d bits", outline.precision);
    jpeg_set_marker_processor(info, JPEG_APP0 + 1, note_segment);
    jpeg_set_marker_processor(info, JPEG_APP0 + 2, note_segment);
    jpeg_read_header(info, TRUE);

    int components = info->num_components;
    if (info->data_precision != 8 || components == 2 || components > 4)
        return picture_unsupported(picture, reader->err, "it has %d components of %d bits", components,
                                   info->data_precision);
    Status status = picture_set_shape(picture, info->image_width, info->image_height, min_i32(components, 3),
                                      reader->err);
    if (status != STATUS_OK)
        return status;
    if (components == 4)
        picture_widen(picture);
    picture->work_ns = jpeg_work_ns(&outline);
    picture->library_bytes = jpeg_library_bytes(&outline);
    metadata_set_resolution(&picture->metadata, info->X_density, info->Y_density, info->density_unit + 1);
    metadata_read_exif(picture, reader->exif);
    if (join_profile(reader) != STATUS_OK)
        return reader->err->status;
    return components == 3 ? metadata_keep_exif_space(picture, reader->exif, reader->err) : STATUS_OK;
}

/* A file cut between two scans raises no warning. */
static bool has_every_scan(j_decompress_ptr info)
{
    for (int c = 0; c < info->num_components; c++) {
        if (!info->comp_info[c].quant_table)
            return false;
        for (int i = 0; info->progressive_mode && i < DCTSIZE2; i++)
            if (info->coef_bits[c][i] != 0)
                return false;
    }
    return true;
}

static boolean supply_zeros_then_end(j_decompress_ptr info)
{
    static const uint8_t zeros[ARITHMETIC_MAX_ZEROS], end_marker[] = {0xff, JPEG_EOI};
    Reader *reader = (Reader *)info;
    bool is_first = !reader->is_past_arithmetic_data;
    if (!is_first && info->input_iMCU_row < info->total_iMCU_rows)
        fail_incomplete(reader);
    reader->is_past_arithmetic_data = true;
    info->src->next_input_byte = is_first ? zeros : end_marker;
    info->src->bytes_in_buffer = is_first ? sizeof zeros : sizeof end_marker;
    return TRUE;
}

/* An arithmetic coder may leave out its last zero bytes, so the library supplies any number of them in
 * silence. A whole scan needs a few, and a cut one goes on needing them: ration them. */
static void ration_arithmetic_zeros(j_decompress_ptr info)
{
    const uint8_t *end = memmem(info->src->next_input_byte, info->src->bytes_in_buffer, "\xff\xd9", 2);
    if (!end)
        return;
    while (end > info->src->next_input_byte && end[-1] == 0xff)
        end--;
    info->src->bytes_in_buffer = end - info->src->next_input_byte;
    info->src->fill_input_buffer = supply_zeros_then_end;
}

static Status read_pixels(Reader *reader)
{
    j_decompress_ptr info = &reader->info;
    jpeg_read_header(info, TRUE);
    reader->is_in_scans = true;
    reader->progress.progress_monitor = on_progress;
    info->progress = &reader->progress;
    if (info->arith_code)
        ration_arithmetic_zeros(info);
    jpeg_start_decompress(info);
    if (!has_every_scan(info)) {
        if (!info->progressive_mode || reader->hit_end_of_file)
            fail_incomplete(reader);
        reader->picture->warnings |= WARNING_REPAIRED;
    }

    Image image = picture_canvas(reader->picture, info->output_components);
    while (info->output_scanline < info->output_height) {
        JSAMPROW rows[ROWS_PER_READ];
        int y = (int)info->output_scanline, count = min_i32(ROWS_PER_READ, image.shape.height - y);
        for (int i = 0; i < count; i++)
            rows[i] = image_row(&image, y + i);
        jpeg_read_scanlines(info, rows, count);
    }
    /* Adobe inverts the inks, and browsers take every CMYK JPEG to be Adobe's. */
    if (image.shape.channels == 4)
        samples_from_cmyk(reader->picture, true);
    reader->after_pixels =
        (Bytes){info->src->next_input_byte, reader->hit_end_of_file ? 0 : info->src->bytes_in_buffer};
    jpeg_finish_decompress(info);
    return STATUS_OK;
}

static Status run_guarded(Reader *reader, Status (*work)(Reader *))
{
    switch (setjmp(reader->escape)) {
    case ESCAPE_FAILED:
        return reader->err->status;
    case ESCAPE_DONE:
        return STATUS_OK;
    default:
        break;
    }
    jpeg_create_decompress(&reader->info);
    jpeg_mem_src(&reader->info, reader->picture->file.data, reader->picture->file.size);
    return work(reader);
}

static Status with_reader(Picture *picture, Status (*work)(Reader *), Error *err)
{
    Bytes pieces[256] = {0};
    Reader reader = {.picture = picture, .err = err, .profile_pieces = pieces};
    reader.info.err = jpeg_std_error(&reader.errors);
    reader.errors.error_exit = on_error;
    reader.errors.emit_message = on_message;
    Status status = run_guarded(&reader, work);
    jpeg_destroy_decompress(&reader.info);
    return status;
}

static bool jpeg_matches(Bytes file)
{
    return bytes_match(file, 0, LITERAL("\xff\xd8\xff"));
}

static Status jpeg_probe(Picture *picture, Error *err)
{
    return with_reader(picture, read_headers, err);
}

static Status jpeg_decode(Picture *picture, Error *err)
{
    return with_reader(picture, read_pixels, err);
}

/* A GPU holds the planes, a note of each block, and the file as it came and unstuffed. */
const Codec codec_jpeg = {"JPEG",
                          "jpeg",
                          "libjpeg-turbo",
                          jpeg_matches,
                          jpeg_probe,
                          jpeg_decode,
                          ON_DEVICE(jpeg_plan_on_device),
                          .scratch_bytes_per_pixel = 10,
                          .scratch_bytes_per_file_byte = 3};
