/* How a HEIF image's decoded planes are to be shown: crop, orientation, colour and alpha. */
#ifndef KERNELS_CODECS_HEIF_LOOK_H
#define KERNELS_CODECS_HEIF_LOOK_H

#include "kernels/codecs/heif/survey.h"

/* Alpha follows the colour's crop and orientation, whatever is attached to the alpha itself. */
typedef struct {
    int left, top, width, height; /* the part of the stored image that is shown */
    Orientation orientation;
    YuvFormat format;
    ColourCodes codes;
    Bytes profile;
    bool has_alpha, is_premultiplied;
    int frames;
} HeifLook;

/* Of the image or the track that the survey reads. The format and the codes are those of its bitstream. */
HeifLook heif_look(const HeifSurvey *survey, YuvFormat format, ColourCodes codes);

static inline HeifLook heif_look_of_hevc(const HeifSurvey *survey)
{
    return heif_look(survey, survey->tiles[0].format, survey->tiles[0].codes);
}

/* The probe's last step: fills in the picture's shape, depth, frames, warnings and metadata. */
Status heif_look_describe(const HeifLook *look, HeifFile *file, Error *err);

/* The decode's last step, once the buffer holds colour and alpha. */
void heif_look_finish(const HeifLook *look, Picture *picture);

#endif
