/* Which HEIC files the GPU's video decoder gets, and their tiles as a job for it. */
#if defined(FILTERD_HEIF) && defined(FILTERD_CUDA)
#include <stdlib.h>

#include "kernels/codecs/heif/device.h"
#include "kernels/codecs/heif/grid.h"
#include "kernels/codecs/heif/hevc_video.h"
#include "kernels/codecs/heif/readers.h"
#include "kernels/codecs/metadata.h"
#include "kernels/codecs/on_video.h"

enum { UNIT_IDR = 19, UNIT_IDR_ALONE = 20 };
enum { PLANES_AT = 16 }; /* in the scratch memory, after the word that says whether there is colour */
static const uint8_t START_CODE[] = {0, 0, 1};

typedef struct {
    HevcPicture hevc;
    Region region; /* in the grid, which it may overhang */
} Tile;

typedef struct {
    VideoJob job;
    HeifGrid grid;
    int left, top; /* of the part that is shown */
    YuvConversion conversion;
    uint32_t tone_offset;
    bool may_be_grey; /* the host would give one channel if no pixel had colour */
    Tile tiles[];     /* those that lie in the grid */
} TilesJob;

/* A start code inside a unit would begin one that nobody has checked. */
static bool append_unit(Bytes unit, uint8_t *packet, size_t *size)
{
    memcpy(packet + *size, START_CODE, sizeof START_CODE);
    memcpy(packet + *size + sizeof START_CODE, unit.data, unit.size);
    *size += sizeof START_CODE + unit.size;
    return !memmem(unit.data, unit.size, START_CODE, sizeof START_CODE);
}

static size_t write_tile(const VideoJob *job, int index, uint8_t *packet)
{
    const HevcPicture *hevc = &((const TilesJob *)job)->tiles[index].hevc;
    size_t size = 0;
    for (int i = 0; i < hevc->parameter_set_count; i++)
        if (!append_unit(hevc->parameter_sets[i], packet, &size))
            return 0;
    HevcSlice slice;
    for (Bytes rest = hevc->data; hevc_next_slice(hevc, &rest, &slice);)
        if (!append_unit(slice.unit, packet, &size))
            return 0;
    return size;
}

/* The conversion waits for the last tile, since chroma is interpolated across their edges. */
static void place_tile(const VideoJob *job, int index, VideoPlanes planes, const NodeIo *io, Stream *stream)
{
    const TilesJob *tiles = (const TilesJob *)job;
    const Tile *tile = &tiles->tiles[index];
    YuvPlanes joined;
    yuv_lay_out(&joined, tile->hevc.format, tiles->grid.width, tiles->grid.height, io->scratch + PLANES_AT);
    heic_copy_tile(&(TileCopy){planes, tile->hevc.left, tile->hevc.top, yuv_part(&joined, tile->region)},
                   stream);
    if (index < job->picture_count - 1)
        return;
    PlanesToRgb to_rgb = {joined,  tiles->left,       tiles->top,
                          io->dst, tiles->conversion, (uint32_t *)io->scratch};
    if (to_rgb.conversion.tone)
        to_rgb.conversion.tone = (const ToneTables *)(io->tables + tiles->tone_offset);
    heic_convert(&to_rgb, stream);
    if (tiles->may_be_grey)
        heic_decline_grey(to_rgb.has_colour, io->report, stream);
}

/* The size of the tile's packet, or 0 unless it is an IDR picture of this format whose slices start in order
 * inside it. Where a slice ends, only decoding shows. */
static size_t measure_tile(const HevcPicture *hevc, VideoFormat format)
{
    YuvFormat yuv = hevc->format;
    if (hevc->coded_width != format.width || hevc->coded_height != format.height || !yuv.shift_y ||
        yuv.luma_bits != format.bits || yuv.chroma_bits != format.bits)
        return 0;
    size_t size = 0;
    for (int i = 0; i < hevc->parameter_set_count; i++)
        size += sizeof START_CODE + hevc->parameter_sets[i].size;
    uint32_t blocks = div_up(format.width, hevc->block_side) * div_up(format.height, hevc->block_side);
    uint32_t least_block = 0;
    HevcSlice slice;
    for (Bytes rest = hevc->data; hevc_next_slice(hevc, &rest, &slice);) {
        int type = slice.unit.data[0] >> 1;
        if ((type != UNIT_IDR && type != UNIT_IDR_ALONE) || slice.first_block < least_block ||
            slice.first_block >= blocks)
            return 0;
        least_block = slice.first_block + 1;
        size += sizeof START_CODE + slice.unit.size;
    }
    return size;
}

static bool gather_tiles(const HeifSurvey *survey, TilesJob *tiles)
{
    const HeifGrid *grid = &survey->colour;
    VideoJob *job = &tiles->job;
    for (int i = 0; i < grid->columns * grid->rows; i++) {
        Tile tile = {survey->tiles[grid->first_tile + i], heif_tile_region(grid, i)};
        if (tile.region.x >= grid->width || tile.region.y >= grid->height)
            continue;
        size_t size = measure_tile(&tile.hevc, job->format);
        if (!size)
            return false;
        job->packet_bytes = max_size(job->packet_bytes, size);
        tiles->tiles[job->picture_count++] = tile;
    }
    return true;
}

static Status plan_tiles(Picture *picture, TilesJob *tiles, Cursor *cursor, Error *err)
{
    if (tiles->conversion.tone) {
        if (plan_add_table(cursor, sizeof(ToneTables), &tiles->tone_offset, err))
            return err->status;
        memcpy(plan_table(cursor, tiles->tone_offset), tiles->conversion.tone, sizeof(ToneTables));
    }
    picture->decoder = "cuda-hevc";
    return plan_video(picture, &tiles->job, sizeof *tiles + tiles->job.picture_count * sizeof(Tile), cursor,
                      err);
}

Status heic_plan_on_device(HeifSurvey *survey, Cursor *cursor, Error *err)
{
    /* Data that was joined from several extents does not outlast the survey. */
    if (survey->av1_count || survey->is_composed || survey->alpha.width || survey->file.joined_bytes)
        return STATUS_OK;
    Picture *picture = survey->file.picture;
    const HevcPicture *first = survey->tiles;
    VideoFormat format = {&video_hevc, first->format.luma_bits, first->coded_width, first->coded_height};
    if (picture->raster.shape.channels != 3 || picture->raster.shape.sample != SAMPLE_U8 ||
        !video_pool_takes(format))
        return STATUS_OK;
    TilesJob *tiles = malloc(sizeof *tiles + survey->tile_count * sizeof(Tile));
    if (!tiles)
        return picture_out_of_memory(picture, err);
    HeifLook look = heif_look_of_hevc(survey);
    size_t plane_bytes =
        yuv_lay_out(&(YuvPlanes){0}, first->format, survey->colour.width, survey->colour.height, NULL);
    *tiles =
        (TilesJob){{format, 0, blank_room_bytes(format), write_tile, place_tile, PLANES_AT + plane_bytes},
                   survey->colour,
                   look.left,
                   look.top,
                   yuv_conversion(look.codes, first->format, 8),
                   .may_be_grey = !metadata_profile_for(&picture->metadata, 3).size};
    Status status = gather_tiles(survey, tiles) ? plan_tiles(picture, tiles, cursor, err) : STATUS_OK;
    free(tiles);
    return status;
}
#endif
