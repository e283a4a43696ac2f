#include "kernels/codecs/asset.h"

#include <stdlib.h>
#include <string.h>

#include "kernels/codecs/source.h"
#include "kernels/passes/colour/ramp.h"

enum { BUFFER_ALIGN = 256 };

static Status run_and_keep(Program *program, BufferId id, Image *kept, Error *err)
{
    size_t host_bytes = align_up(program->host_bytes, BUFFER_ALIGN);
    uint8_t *host = aligned_alloc(BUFFER_ALIGN, host_bytes + align_up(program->slot_bytes, BUFFER_ALIGN));
    if (!host)
        return error_set(err, STATUS_INTERNAL, "out of memory");
    uint8_t *slot = host + host_bytes;
    program_place(program, host);
    Status status = program_run_on_host(program, PART_BEFORE_SLOT, NULL, &(Cancel){0}, &(Times){0}, err);
    if (!status)
        status = program_run_on_host(program, PART_IN_SLOT, slot, &(Cancel){0}, &(Times){0}, err);
    Image image = program_io(program, id, slot, NULL).dst;
    uint8_t *pixels = status ? NULL : aligned_alloc(IMAGE_ROW_ALIGN, shape_bytes(image.shape));
    if (pixels)
        *kept = image_at(memcpy(pixels, image.pixels, shape_bytes(image.shape)), image.shape);
    else if (!status)
        status = error_set(err, STATUS_INTERNAL, "out of memory");
    free(host);
    return status;
}

/* Runs the program that the CPU back end would for a part. */
static Status decode_at(SampleType sample, size_t max_pixels, Asset *asset, Error *err)
{
    Source source = {asset->file};
    Status status;
    do {
        Program program;
        Cursor cursor;
        picture_release(&source.picture);
        source.decoded_at = NULL;
        if (!(status = program_init(&program, false, max_pixels, err)) &&
            !(status = source_plan(&source, &(DecodeOptions){max_pixels, .sample = sample}, &program, &cursor,
                                   err)) &&
            !(status = program_lay_out(&program, 0, err)))
            status = run_and_keep(&program, cursor.image, &asset->depths[sample].image, err);
        program_release(&program);
    } while (status == STATUS_PLAN_AGAIN);
    picture_release(&asset->picture);
    asset->picture = source.picture;
    asset->depths[sample].warnings = source.warnings;
    return status;
}

Status asset_decode(Bytes file, size_t max_pixels, Asset *asset, Error *err)
{
    *asset = (Asset){file};
    if (decode_at(SAMPLE_U8, max_pixels, asset, err))
        return err->status;
    return asset->picture.depth > 8 ? decode_at(SAMPLE_U16, max_pixels, asset, err) : STATUS_OK;
}

void asset_release(Asset *asset)
{
    picture_release(&asset->picture);
    free(asset->depths[SAMPLE_U8].image.pixels);
    free(asset->depths[SAMPLE_U16].image.pixels);
}

const AssetPixels *asset_pixels_for(const Asset *asset, const DecodeOptions *options)
{
    bool has_range = options->range_kind != RANGE_OF_TYPE;
    if (has_range && (asset->picture.array.numbers.size || asset->picture.has_other_numbers))
        return NULL;
    return &asset->depths[asset->picture.depth > 8 && (has_range || options->sample == SAMPLE_U16)];
}

Status asset_plan(const Asset *asset, const DecodeOptions *options, Cursor *cursor, Error *err)
{
    const Picture *picture = &asset->picture;
    const AssetPixels *pixels = asset_pixels_for(asset, options);
    Shape shape = pixels->image.shape;
    if (plan_borrow(cursor, (Bytes){pixels->image.pixels, shape_bytes(shape)}, shape, err))
        return err->status;
    if (pixels->on_devices)
        plan_use_kept(cursor, pixels->on_devices);
    cursor->profile = picture->metadata.profile;
    if (options->range_kind == RANGE_OF_TYPE && shape.sample == options->sample)
        return STATUS_OK;
    double white = sample_white(shape.sample);
    double unit = picture_level_unit(picture) * sample_white(picture->raster.shape.sample) / white;
    Range range = options->range_kind == RANGE_OF_TYPE
                      ? (Range){0, white}
                      : (Range){options->range.low / unit, options->range.high / unit};
    return ramp_append(cursor, ramp_between(range.low, range.high, shape.sample, options->sample), false,
                       err);
}
