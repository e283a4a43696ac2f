/* HEIC: libde265 decodes one tile at a time. */
#ifdef FILTERD_HEIF
#include <libde265/de265.h>
#include <stdlib.h>

#include "kernels/codecs/heif/grid.h"
#include "kernels/codecs/heif/readers.h"

/* Fitted to the CPU time of a photograph at a low and a high quality. */
static const double NS_PER_PIXEL = 20, NS_PER_BYTE = 115;
/* Beside the planes: libde265's copy of one for filtering, its notes on each block, and its own state. */
enum { LIBRARY_BYTES_PER_PIXEL = 4, LIBRARY_BYTES = 1 << 20 };
enum { PLANE_ALIGN = 64 }; /* also the slack for vector reads past a plane's end */

/* libde265 reports success when slices end early. So every block starts out with this mark at its corner,
 * where no neighbour's filtering reaches, and a mark that remains is a block that was not decoded. */
static const uint8_t UNDECODED[8] = {0xe7, 0x00, 0x19, 0x00, 0xc3, 0x00, 0x5a, 0x00};

typedef struct {
    const HevcPicture *hevc;
    uint8_t *memory;
    YuvPlanes planes;
    int columns, blocks;
    bool is_lent;
} Frame;

static uint8_t *block_corner(const Frame *frame, int block)
{
    size_t side = frame->hevc->block_side, sample_bytes = div_up(frame->hevc->format.luma_bits, 8);
    return frame->memory + side * (block / frame->columns * frame->planes.plane[0].stride +
                                   block % frame->columns * sample_bytes);
}

static bool is_decoded(const Frame *frame, int block)
{
    return memcmp(block_corner(frame, block), UNDECODED, sizeof UNDECODED) != 0;
}

/* The planes are zeroed, so that no stream can show an earlier caller's pixels. */
static bool frame_create(Frame *frame, const HevcPicture *hevc)
{
    YuvFormat format = hevc->format;
    *frame = (Frame){hevc, .planes.format = format, .columns = div_up(hevc->coded_width, hevc->block_side)};
    frame->blocks = frame->columns * div_up(hevc->coded_height, hevc->block_side);
    size_t offsets[4] = {0};
    for (int plane = 0; plane < 3; plane++) {
        Shape shape = yuv_plane_shape(format, plane, hevc->coded_width, hevc->coded_height);
        size_t stride = plane < yuv_plane_count(format) ? align_up(shape_row_bytes(shape), PLANE_ALIGN) : 0;
        frame->planes.plane[plane] = (Image){NULL, stride, shape};
        offsets[plane + 1] = offsets[plane] + stride * shape.height + PLANE_ALIGN;
    }
    frame->memory = aligned_alloc(PLANE_ALIGN, offsets[3]);
    if (!frame->memory)
        return false;
    memset(frame->memory, 0, offsets[3]);
    for (int plane = 0; plane < 3; plane++)
        frame->planes.plane[plane].pixels = frame->memory + offsets[plane];
    return true;
}

/* Lends the frame once, and only if libde265 has read the SPS as we have. */
static int lend_frame(de265_decoder_context *decoder, struct de265_image_spec *spec,
                      struct de265_image *image, void *user)
{
    (void)decoder;
    Frame *frame = user;
    YuvFormat format = frame->hevc->format;
    int chroma = format.chroma_bits ? de265_chroma_444 - format.shift_x - format.shift_y : de265_chroma_mono;
    if (frame->is_lent || spec->width != frame->hevc->coded_width ||
        spec->height != frame->hevc->coded_height || (int)de265_get_chroma_format(image) != chroma ||
        de265_get_bits_per_pixel(image, 0) != format.luma_bits ||
        (format.chroma_bits && de265_get_bits_per_pixel(image, 1) != format.chroma_bits))
        return 0;
    for (int plane = 0; plane < yuv_plane_count(format); plane++)
        de265_set_image_plane(image, plane, frame->planes.plane[plane].pixels,
                              (int)frame->planes.plane[plane].stride, NULL);
    frame->is_lent = true;
    return 1;
}

static void return_frame(de265_decoder_context *decoder, struct de265_image *image, void *user)
{
    (void)decoder, (void)image, (void)user;
}

/* Runs until the decoder wants more. Its warnings mean lost data, but for a misplaced entry point. */
static Status run_decoder(const Picture *picture, de265_decoder_context *decoder, Error *err)
{
    de265_error error = DE265_OK;
    for (int more = 1; more && error == DE265_OK && !de265_peek_next_picture(decoder);)
        error = de265_decode(decoder, &more);
    while (error == DE265_OK || error == DE265_ERROR_WAITING_FOR_INPUT_DATA ||
           error == DE265_WARNING_INCORRECT_ENTRY_POINT_OFFSET)
        if ((error = de265_get_warning(decoder)) == DE265_OK)
            return STATUS_OK;
    if (error == DE265_WARNING_CTB_OUTSIDE_IMAGE_AREA || error == DE265_WARNING_EOSS_BIT_NOT_SET)
        return picture_damaged(picture, err, "a slice is cut short or corrupt");
    return picture_damaged(picture, err, "%s", de265_get_error_text(error));
}

static Status feed(const Picture *picture, de265_decoder_context *decoder, Bytes unit, Error *err)
{
    if (unit.size > INT32_MAX || de265_push_NAL(decoder, unit.data, (int)unit.size, 0, NULL) != DE265_OK)
        return picture_out_of_memory(picture, err);
    return run_decoder(picture, decoder, err);
}

/* A slice must start where those before it ended. Slices that overlap could cost the whole picture each. */
static bool is_next_block(const Frame *frame, uint32_t address)
{
    int block = (int)address;
    return address < (uint32_t)frame->blocks && !is_decoded(frame, block) &&
           (block % frame->columns == 0 || is_decoded(frame, block - 1)) &&
           (block < frame->columns || is_decoded(frame, block - frame->columns));
}

static Status decode_slices(const Picture *picture, de265_decoder_context *decoder, Frame *frame, Error *err)
{
    const HevcPicture *hevc = frame->hevc;
    for (int block = 0; block < frame->blocks; block++)
        memcpy(block_corner(frame, block), UNDECODED, sizeof UNDECODED);
    for (int i = 0; i < hevc->parameter_set_count; i++)
        if (feed(picture, decoder, hevc->parameter_sets[i], err) != STATUS_OK)
            return err->status;
    HevcSlice slice;
    for (Bytes rest = hevc->data; hevc_next_slice(hevc, &rest, &slice);) {
        if (!is_next_block(frame, slice.first_block))
            return picture_damaged(picture, err, "its slices overlap or leave a gap");
        if (cancel_check(&picture->options.cancel, err) != STATUS_OK ||
            feed(picture, decoder, slice.unit, err) != STATUS_OK)
            return err->status;
    }
    for (int block = 0; block < frame->blocks; block++)
        if (!is_decoded(frame, block))
            return picture_incomplete(picture, err);
    de265_set_parameter_bool(decoder, DE265_DECODER_PARAM_DISABLE_SAO, false);
    de265_flush_data(decoder); /* the loop filters run now */
    return run_decoder(picture, decoder, err);
}

/* The caller frees frame->memory, also after a failure. */
static Status decode_tile(const Picture *picture, const HevcPicture *hevc, Frame *frame, Error *err)
{
    de265_decoder_context *decoder = frame_create(frame, hevc) ? de265_new_decoder() : NULL;
    if (!decoder)
        return picture_out_of_memory(picture, err);
    struct de265_image_allocation allocation = {lend_frame, return_frame};
    de265_set_image_allocation_functions(decoder, &allocation, frame);
    /* libde265 borrows our frame only if its SAO filter is off at the first slice. */
    de265_set_parameter_bool(decoder, DE265_DECODER_PARAM_DISABLE_SAO, true);
    Status status = decode_slices(picture, decoder, frame, err);
    de265_free_decoder(decoder);
    return status;
}

static Status read_tile(const HeifSurvey *survey, size_t index, HeifTile *tile, Error *err)
{
    const HevcPicture *hevc = &survey->tiles[index];
    Frame frame;
    Status status = decode_tile(survey->file.picture, hevc, &frame, err);
    *tile = (HeifTile){.is_full_range = true, .owner = frame.memory, .release = free};
    if (status == STATUS_OK)
        tile->planes = yuv_part(&frame.planes, (Region){hevc->left, hevc->top, hevc->width, hevc->height});
    return status;
}

void heic_estimate(const HeifSurvey *survey)
{
    Picture *picture = survey->file.picture;
    size_t plane_bytes = 0; /* for each pixel, rounded up */
    for (size_t i = 0; i < survey->tile_count; i++) {
        YuvFormat format = survey->tiles[i].format;
        int chroma_bytes = div_up(2 * div_up(format.chroma_bits, 8), 1 << (format.shift_x + format.shift_y));
        plane_bytes = max_size(plane_bytes, div_up(format.luma_bits, 8) + chroma_bytes);
    }
    picture->work_ns =
        NS_PER_PIXEL * (double)survey->coded_pixels + NS_PER_BYTE * (double)survey->coded_bytes;
    picture->library_bytes = survey->largest_pixels * (plane_bytes + LIBRARY_BYTES_PER_PIXEL) +
                             LIBRARY_BYTES + 2 * survey->tile_count * sizeof *survey->tiles +
                             survey->file.joined_bytes + heif_grid_bytes(survey, survey->tiles[0].format) +
                             picture->file.size;
}

Status heic_probe(HeifSurvey *survey, Error *err)
{
    heic_estimate(survey);
    HeifLook look = heif_look_of_hevc(survey);
    return heif_look_describe(&look, &survey->file, err);
}

Status heic_decode(HeifSurvey *survey, Error *err)
{
    HeifLook look = heif_look_of_hevc(survey);
    return heif_grid_decode(survey, &look, read_tile, err);
}

Status heic_verify(const HeifSurvey *survey, Error *err)
{
    Status status = STATUS_OK;
    for (size_t i = 0; i < survey->tile_count && status == STATUS_OK; i++) {
        Frame frame;
        status = decode_tile(survey->file.picture, &survey->tiles[i], &frame, err);
        free(frame.memory);
    }
    return status;
}
#endif
