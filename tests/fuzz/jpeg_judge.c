#include "tests/fuzz/jpeg_judge.h"

#include <setjmp.h>
#include <stdio.h>

#include <jpeglib.h>

#include <jerror.h>

#include "kernels/codecs/jpeg/idct.h"
#include "kernels/codecs/jpeg/samples.h"
#include "tests/fuzz/properties.h"

static const int16_t *block_at(const JpegBlocks *blocks, int component, int x, int y)
{
    return blocks->coefficients + jpeg_block_index(blocks->frame, component, x, y) * JPEG_BLOCK_SAMPLES;
}

static bool transform(const JpegBlocks *blocks, int component, const int16_t *coefficients, uint32_t *samples)
{
    uint32_t pairs[IDCT_PAIRS], steps[IDCT_PAIRS];
    for (int i = 0; i < IDCT_PAIRS; i++) {
        pairs[i] = (uint16_t)coefficients[jpeg_unzigzag(2 * i)] |
                   (uint32_t)coefficients[jpeg_unzigzag(2 * i + 1)] << 16;
        steps[i] = idct_steps(blocks->frame->quantisers[component], i);
    }
    return idct_block(pairs, steps, samples);
}

static void compare_coefficients(const JpegBlocks *blocks, j_decompress_ptr info)
{
    jvirt_barray_ptr *planes = jpeg_read_coefficients(info);
    for (int c = 0; c < info->num_components; c++)
        for (int y = 0; y < (int)info->comp_info[c].height_in_blocks; y++) {
            JBLOCKROW row = *info->mem->access_virt_barray((j_common_ptr)info, planes[c], y, 1, FALSE);
            for (int x = 0; x < (int)info->comp_info[c].width_in_blocks; x++)
                REQUIRE(memcmp(row[x], block_at(blocks, c, x, y), sizeof(JBLOCK)) == 0);
        }
}

static void compare_block_row(const JpegBlocks *blocks, const jpeg_component_info *component, int y,
                              JSAMPARRAY rows)
{
    int c = component->component_index;
    uint32_t samples[IDCT_WORDS];
    for (int x = 0; y < (int)component->height_in_blocks && x < (int)component->width_in_blocks; x++)
        if (transform(blocks, c, block_at(blocks, c, x, y), samples))
            for (int i = 0; i < JPEG_BLOCK_SAMPLES; i++)
                REQUIRE(((uint8_t *)samples)[i] == rows[i / 8][8 * x + i % 8]);
}

static void compare_samples(const JpegBlocks *blocks, j_decompress_ptr info)
{
    info->raw_data_out = TRUE;
    jpeg_start_decompress(info);
    JSAMPARRAY planes[3] = {0};
    for (int c = 0; c < info->num_components; c++)
        planes[c] = info->mem->alloc_sarray((j_common_ptr)info, JPOOL_IMAGE, info->image_width + 16, 16);
    for (int band = 0; info->output_scanline < info->output_height; band++) {
        jpeg_read_raw_data(info, planes, 16);
        for (int c = 0; c < info->num_components; c++)
            for (int down = info->comp_info[c].v_samp_factor, y = 0; y < down; y++)
                compare_block_row(blocks, &info->comp_info[c], band * down + y, planes[c] + 8 * y);
    }
}

/* The host's probe reads the headers first, so a file that fails there never reaches the device. */
static void on_error(j_common_ptr common)
{
    jmp_buf *escape = common->client_data;
    if (escape)
        longjmp(*escape, 1);
    common->err->output_message(common);
    property_failed("libjpeg-turbo accepts the file", __FILE__, __LINE__);
}

static void on_message(j_common_ptr common, int level)
{
    int code = common->err->msg_code;
    if (level < 0 && code != JWRN_NOT_SEQUENTIAL && code != JWRN_JFIF_MAJOR && code != JWRN_ADOBE_XFORM)
        on_error(common);
}

static void with_libjpeg(const JpegBlocks *blocks, Bytes file,
                         void (*compare)(const JpegBlocks *, j_decompress_ptr))
{
    struct jpeg_error_mgr errors;
    jmp_buf escape;
    struct jpeg_decompress_struct info = {.err = jpeg_std_error(&errors), .client_data = &escape};
    errors.error_exit = on_error;
    errors.emit_message = on_message;
    if (!setjmp(escape)) {
        jpeg_create_decompress(&info);
        jpeg_mem_src(&info, file.data, file.size);
        jpeg_read_header(&info, TRUE);
        info.client_data = NULL;
        Shape shape = blocks->frame->shape;
        REQUIRE((int)info.image_width == shape.width && (int)info.image_height == shape.height &&
                info.num_components == shape.channels);
        REQUIRE(info.jpeg_color_space == (shape.channels == 1 ? JCS_GRAYSCALE : JCS_YCbCr));
        compare(blocks, &info);
    }
    jpeg_destroy_decompress(&info);
}

void judge_jpeg_blocks(const JpegBlocks *blocks, Bytes file)
{
    with_libjpeg(blocks, file, compare_coefficients);
    with_libjpeg(blocks, file, compare_samples);
}

void transform_jpeg_blocks(const JpegBlocks *blocks)
{
    uint32_t samples[IDCT_WORDS];
    for (int i = 0; i < blocks->frame->total_blocks; i++)
        transform(blocks, jpeg_block_component(blocks->frame, i % blocks->frame->mcu_blocks),
                  blocks->coefficients + i * JPEG_BLOCK_SAMPLES, samples);
}
