/* An AVIF's primary image, one tile at a time. */
#ifdef FILTERD_HEIF
#include "kernels/codecs/heif/av1.h"
#include "kernels/codecs/heif/readers.h"

static Status read_look(const HeifSurvey *survey, HeifLook *look, Error *err)
{
    Av1Decoder *decoder;
    Status status = av1_open_image(&decoder, &survey->file, survey->av1_tiles, err);
    if (status == STATUS_OK)
        *look = av1_look(decoder, survey);
    av1_close(decoder);
    return status;
}

Status avif_probe(HeifSurvey *survey, Error *err)
{
    Picture *picture = survey->file.picture;
    picture->format = "avif";
    picture->decoder = "libavif";
    if (survey->is_composed)
        return picture_unsupported(picture, err, "it is an AVIF derived from other images");
    HeifLook look = {0};
    if (read_look(survey, &look, err))
        return err->status;
    picture->work_ns = av1_work_ns(survey->coded_pixels, survey->coded_bytes);
    picture->library_bytes = av1_library_bytes(look.format, survey->largest_pixels, 1) +
                             heif_grid_bytes(survey, look.format) + survey->file.joined_bytes +
                             picture->file.size;
    return heif_look_describe(&look, &survey->file, err);
}

static Status read_tile(const HeifSurvey *survey, size_t index, HeifTile *tile, Error *err)
{
    Av1Decoder *decoder;
    Status status = av1_open_image(&decoder, &survey->file, &survey->av1_tiles[index], err);
    *tile = (HeifTile){.owner = decoder, .release = av1_close};
    return status ? status : av1_next(decoder, survey->file.picture, tile, err);
}

Status avif_decode(HeifSurvey *survey, Error *err)
{
    HeifLook look = {0};
    return read_look(survey, &look, err) ? err->status : heif_grid_decode(survey, &look, read_tile, err);
}
#endif
