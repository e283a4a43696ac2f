#include "kernels/codecs/asset.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/codecs/source.h"
#include "kernels/passes/colour/ramp.h"
#include "kernels/program/runner.h"

enum { BUFFER_ALIGN = 256 };

/* The program that the CPU back end would run for a form part. */
typedef struct {
    Task task;
    Source source;
    DecodeOptions options;
    Cursor cursor;
} Decoding;

static Status plan(Task *task, Error *err)
{
    Decoding *decoding = (Decoding *)task;
    picture_release(&decoding->source.picture);
    return source_plan(&decoding->source, &decoding->options, &task->program, &decoding->cursor, err);
}

static Status allocate(Lender *lender, Task *task, Need need, Error *err)
{
    size_t host_bytes = align_up(need.host_bytes, BUFFER_ALIGN);
    free(lender->place.host);
    task_forget_pixels(task, 0);
    uint8_t *memory = aligned_alloc(BUFFER_ALIGN, host_bytes + align_up(need.slot_bytes, BUFFER_ALIGN));
    lender->place = (Place){memory, memory ? memory + host_bytes : NULL};
    return memory ? STATUS_OK : error_set(err, STATUS_INTERNAL, "out of memory");
}

static Status keep_pixels(Image image, Image *kept, Error *err)
{
    uint8_t *pixels = aligned_alloc(IMAGE_ROW_ALIGN, shape_bytes(image.shape));
    if (!pixels)
        return error_set(err, STATUS_INTERNAL, "out of memory");
    *kept = image_at(memcpy(pixels, image.pixels, shape_bytes(image.shape)), image.shape);
    return STATUS_OK;
}

static Status decode_at(SampleType sample, size_t max_pixels, Asset *asset, Error *err)
{
    Decoding decoding = {{plan}, {asset->file}, {max_pixels, .sample = sample}};
    Lender lender = {&backend_cpu, {max_pixels, INFINITY}, NEED_UNBOUNDED, allocate};
    Status status = task_run(&decoding.task, &lender, err);
    if (!status)
        status = keep_pixels(program_io(&decoding.task.program, decoding.cursor.image).dst,
                             &asset->depths[sample].image, err);
    task_unplan(&decoding.task);
    free(lender.place.host);
    picture_release(&asset->picture);
    asset->picture = decoding.source.picture;
    asset->depths[sample].warnings = decoding.source.warnings;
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
    cursor->dpi_x = picture->metadata.dpi_x;
    cursor->dpi_y = picture->metadata.dpi_y;
    if (options->range_kind == RANGE_OF_TYPE && shape.sample == options->sample)
        return STATUS_OK;
    double white = sample_white(shape.sample);
    double unit = picture_level_unit(picture) * sample_white(picture->raster.shape.sample) / white;
    if (options->range_kind == RANGE_OF_TYPE)
        return ramp_append_range(cursor, 1, 0, white, options->sample, err);
    return ramp_append_range(cursor, unit, options->range.low, options->range.high, options->sample, err);
}
