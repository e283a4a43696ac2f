#include "tests/twins/jpeg_reference.h"

#include <stdio.h>
#include <string.h>

#include <jpeglib.h>

#include "kernels/codecs/codec.h"
#include "kernels/codecs/jpeg/device.h"
#include "kernels/codecs/jpeg/headers.h"
#include "kernels/codecs/jpeg/progressive.h"
#include "tests/twins/twins.h"

enum { MAX_PIXELS = 64 << 20 };

/* Adds the scans that bring a band of the components in `set`, in one to three steps. */
static jpeg_scan_info *draw_steps(Random *random, jpeg_scan_info *scan, int set, int first, int last)
{
    for (int shift = random_between(random, 0, 2), before = 0; set && shift >= 0; before = shift--, scan++) {
        *scan = (jpeg_scan_info){.Ss = first, .Se = last, .Ah = before, .Al = shift};
        for (int c = 0; c < 3; c++)
            if (set >> c & 1)
                scan->component_index[scan->comps_in_scan++] = c;
    }
    return scan;
}

/* libjpeg's own script, or any grouping of DC, up to three bands a component, and any slots for the tables.
 */
static void draw_script(Random *random, j_compress_ptr encoder)
{
    static jpeg_scan_info scans[2 * 3 + 3 * 3 * 3];
    jpeg_simple_progression(encoder);
    if (!random_between(random, 0, 2))
        return;
    int all = (1 << encoder->num_components) - 1, set = random_between(random, 1, all);
    jpeg_scan_info *end = draw_steps(random, draw_steps(random, scans, set, 0, 0), all & ~set, 0, 0);
    for (int c = 0; c < encoder->num_components; c++) {
        encoder->comp_info[c].dc_tbl_no = random_between(random, 0, 3);
        encoder->comp_info[c].ac_tbl_no = random_between(random, 0, 3);
        for (int first = 1, left = random_between(random, 0, 2); first < 64; left--) {
            int last = left ? random_between(random, first, random_between(random, first, 63)) : 63;
            end = draw_steps(random, end, 1 << c, first, last);
            first = last + 1;
        }
    }
    encoder->scan_info = scans;
    encoder->num_scans = (int)(end - scans);
}

Bytes jpeg_make(const Image *image, JpegSettings settings)
{
    struct jpeg_compress_struct encoder;
    struct jpeg_error_mgr errors;
    encoder.err = jpeg_std_error(&errors);
    jpeg_create_compress(&encoder);
    unsigned char *bytes = NULL;
    unsigned long size = 0;
    jpeg_mem_dest(&encoder, &bytes, &size);
    encoder.image_width = image->shape.width;
    encoder.image_height = image->shape.height;
    encoder.input_components = image->shape.channels;
    encoder.in_color_space = image->shape.channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(&encoder);
    jpeg_set_quality(&encoder, settings.quality, TRUE);
    encoder.comp_info[0].h_samp_factor = settings.luma_across;
    encoder.comp_info[0].v_samp_factor = settings.luma_down;
    encoder.restart_interval = settings.restart_mcus;
    encoder.optimize_coding = settings.optimises_tables;
    if (settings.script)
        draw_script(settings.script, &encoder);
    jpeg_start_compress(&encoder, TRUE);
    for (int y = 0; y < image->shape.height; y++)
        jpeg_write_scanlines(&encoder, &(JSAMPROW){image_row(image, y)}, 1);
    jpeg_finish_compress(&encoder);
    jpeg_destroy_compress(&encoder);
    Bytes file = {memcpy(twins_memory(size), bytes, size), size};
    free(bytes);
    return file;
}

JpegOutcome jpeg_compare(Bytes file, Orientation orientation)
{
    JpegProgression progression;
    bool is_progressive = jpeg_progression_read(file, &progression);
    JpegScan scan = progression.frame;
    if ((!is_progressive && !jpeg_scan_read(file, &scan)) ||
        shape_pixels(scan.shape) > (size_t)twins_effort(3 << 20, MAX_PIXELS))
        return DECLINED_BY_HOST;
    Cursor cursor = twins_plan(&backend_cuda, NULL);
    Error err;
    Bytes pixels;
    Status status = is_progressive ? jpeg_plan_progression(&progression, orientation, 0, &cursor, &err)
                                   : jpeg_plan_scan(&scan, orientation, 0, &cursor, &err);
    CHECK(!status, "%s", err.detail);
    if (twins_run(&cursor, &pixels))
        return DECLINED_BY_DEVICE;
    Image decoded = image_at((uint8_t *)pixels.data, cursor.out);

    Picture picture;
    if (picture_probe(file, &(DecodeOptions){MAX_PIXELS}, &picture, &err)) { /* as the service would, first */
        picture_release(&picture);
        return DECLINED_BY_HOST;
    }
    twins_check_decoded(&picture, orientation, decoded);
    picture_release(&picture);
    return DECODED_EXACTLY;
}
