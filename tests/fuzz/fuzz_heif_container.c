/* HEIF's boxes and HEVC's headers, with no decoder: what passes must be safe to hand to one. */
#include "kernels/codecs/heif/look.h"
#include "tests/fuzz/properties.h"

static void check_grid(const HeifSurvey *survey, const HeifGrid *grid)
{
    REQUIRE(grid->columns * grid->tile_width >= grid->width &&
            grid->rows * grid->tile_height >= grid->height);
    for (int i = 0; !grid->tiles_of && i < grid->columns * grid->rows; i++) {
        REQUIRE(grid->first_tile + i < survey->tile_count);
        const HevcPicture *tile = &survey->tiles[grid->first_tile + i];
        REQUIRE(tile->left + grid->tile_width <= tile->coded_width);
        REQUIRE(tile->top + grid->tile_height <= tile->coded_height);
        REQUIRE((size_t)tile->coded_width * tile->coded_height <= survey->largest_pixels);
        int slices = 0;
        HevcSlice slice;
        for (Bytes rest = tile->data; hevc_next_slice(tile, &rest, &slice); slices++)
            REQUIRE(slice.unit.size > 2);
        REQUIRE(slices > 0);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Picture picture = {.codec = &codec_heif, .file = {data, size}, .options.max_pixels = 1 << 26};
    HeifSurvey survey;
    Error err = {0};
    Status status = heif_survey(&survey, &picture, &err);
    if (status == STATUS_OK && survey.tile_count && !survey.is_composed) {
        check_grid(&survey, &survey.colour);
        check_grid(&survey, &survey.alpha);
        HeifLook look = heif_look_of_hevc(&survey);
        REQUIRE(look.left >= 0 && look.width > 0 && look.left + look.width <= survey.colour.width);
        REQUIRE(look.top >= 0 && look.height > 0 && look.top + look.height <= survey.colour.height);
        status = heif_look_describe(&look, &survey.file, &err);
    }
    if (status != STATUS_OK)
        check_refusal(status, &err);
    heif_survey_release(&survey);
    picture_release(&picture);
    return 0;
}
