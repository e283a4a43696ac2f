/* The ways from a surveyed file to its pixels. */
#ifndef KERNELS_CODECS_HEIF_READERS_H
#define KERNELS_CODECS_HEIF_READERS_H

#include "kernels/codecs/heif/look.h"

/* HEVC tiles, through libde265. */
Status heic_probe(HeifSurvey *survey, Error *err);
Status heic_decode(HeifSurvey *survey, Error *err);

/* The same pixels through the GPU's video decoder, as Codec.plan_on_device. It takes any survey. */
Status heic_plan_on_device(HeifSurvey *survey, Cursor *cursor, Error *err);

/* Sets the picture's work_ns and library_bytes. */
void heic_estimate(const HeifSurvey *survey);

/* Decodes every tile only to see that it is whole. */
Status heic_verify(const HeifSurvey *survey, Error *err);

/* HEVC images that are composed in another way than a grid, through libheif. */
Status composed_probe(HeifSurvey *survey, Error *err);
Status composed_decode(HeifSurvey *survey, Error *err);

/* AV1, through libavif. */
Status avif_probe(HeifSurvey *survey, Error *err);
Status avif_decode(HeifSurvey *survey, Error *err);

/* A frame of an AV1 track. The decode surveys the file itself, once for all frames. */
Status sequence_probe(HeifSurvey *survey, Error *err);
Status sequence_decode(Picture *picture, Error *err);

#endif
