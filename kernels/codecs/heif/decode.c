/* HEIC and AVIF: the file is surveyed here, and then goes to the reader that suits it. */
#include "kernels/codecs/heif/readers.h"

/* The ftyp box lists the brands from byte 8. */
static bool heif_matches(Bytes file)
{
    static const char brands[][5] = {"heic", "heix", "heim", "heis", "hevc", "hevx",
                                     "avif", "avis", "mif1", "mif3", "msf1"};
    enum { MAX_BOX_BYTES = 256 };
    if (!bytes_match(file, 4, LITERAL("ftyp")))
        return false;
    for (size_t at = 8; at < load_be32(file.data) && at < MAX_BOX_BYTES; at += 4)
        for (size_t i = 0; i < sizeof brands / sizeof brands[0]; i++)
            if (bytes_match(file, at, LITERAL(brands[i])))
                return true;
    return false;
}

#ifdef FILTERD_HEIF
static const Codec codec_sequence = {"HEIF", .decode = sequence_decode, .paging = PAGING_CANVAS};

static Status heif_probe(Picture *picture, Error *err)
{
    HeifSurvey survey;
    Status status = heif_survey(&survey, picture, err);
    if (survey.reads_track)
        picture->codec = &codec_sequence;
    if (status == STATUS_OK)
        status = (survey.reads_track   ? sequence_probe
                  : survey.av1_count   ? avif_probe
                  : survey.is_composed ? composed_probe
                                       : heic_probe)(&survey, err);
    heif_survey_release(&survey);
    return status;
}

static Status heif_decode(Picture *picture, Error *err)
{
    HeifSurvey survey;
    Status status = heif_survey(&survey, picture, err);
    if (status == STATUS_OK)
        status = (survey.av1_count     ? avif_decode
                  : survey.is_composed ? composed_decode
                                       : heic_decode)(&survey, err);
    heif_survey_release(&survey);
    return status;
}

#ifdef FILTERD_CUDA
static Status heif_plan_on_device(Picture *picture, Cursor *cursor, Error *err)
{
    HeifSurvey survey;
    Status status = heif_survey(&survey, picture, err);
    if (status == STATUS_OK)
        status = heic_plan_on_device(&survey, cursor, err);
    heif_survey_release(&survey);
    return status;
}
#endif

const Codec codec_heif = {
    "HEIF", "heic", "libde265", heif_matches, heif_probe, heif_decode, ON_DEVICE(heif_plan_on_device)};
#else
static Status refuse(Picture *picture, Error *err)
{
    return picture_unsupported(picture, err,
                               "this filterd was built with HEIF=0, which leaves out HEIC and AVIF");
}

const Codec codec_heif = {"HEIF", "heic", "none", heif_matches, refuse, refuse};
#endif
