/* The little metadata that is kept: orientation, resolution, the credit and the colour profile. */
#ifndef KERNELS_CODECS_METADATA_H
#define KERNELS_CODECS_METADATA_H

#include "kernels/codecs/codec.h"

/* JPEG cuts a profile into at most 255 segments, and so sets the limit for every format. */
enum { PROFILE_SEGMENT_BYTES = 65519, PROFILE_MAX_BYTES = 255 * PROFILE_SEGMENT_BYTES };

/* Keeps an RGB, grey or CMYK profile, and ignores anything else. Copies it unless it lies in the file. */
Status metadata_keep_profile(Picture *picture, Bytes profile, Error *err);

/* Empties a profile or a text of the picture's. */
void metadata_drop(const Picture *picture, Bytes *kept);

typedef struct {
    const char *name;
    double points[8]; /* x and y of white, red, green and blue */
    double gamma;     /* light is the signal to this power; 0 for sRGB's curve */
} ColourSpace;

extern const ColourSpace colour_space_srgb;

/* These make a profile for a space that is given by its figures, by H.273's numbers or by an EXIF block,
 * unless it means sRGB or the picture has a profile. It is a grey one if the picture's shape is grey. */
Status metadata_keep_space(Picture *picture, const ColourSpace *space, Error *err);
Status metadata_keep_coded_space(Picture *picture, int primaries, int transfer, Error *err);
Status metadata_keep_exif_space(Picture *picture, Bytes exif, Error *err);

/* `unit` is TIFF's: 2 for the inch, 3 for the centimetre; any other gives only a ratio, which is ignored. */
void metadata_set_resolution(Metadata *metadata, double x, double y, int unit);
void metadata_set_dots_per_metre(Metadata *metadata, uint32_t x, uint32_t y);

/* Copies a text into a field of the picture's credit, unless it is blank or too long. */
void metadata_keep_text(Bytes *kept, Bytes text);

/* Takes the orientation, the credit, and the resolution unless one is known. Anything malformed is ignored.
 */
void metadata_read_exif(Picture *picture, Bytes exif);

/* After a probe: turns the resolution upright, and drops a profile that does not suit the channels. */
void metadata_settle(Picture *picture);

/* The profile if it describes an image of this many channels, else nothing. */
Bytes metadata_profile_for(const Metadata *metadata, int channels);

enum { MADE_PROFILE_MAX_BYTES = 2048 }; /* three primaries and a table of 256 levels take about 1,100 */

/* For a format that has no grey: an RGB profile as it is, or one in `room` that shows greys as a grey profile
 * does. */
Bytes metadata_profile_as_rgb(const Metadata *metadata, uint8_t room[MADE_PROFILE_MAX_BYTES]);

#endif
