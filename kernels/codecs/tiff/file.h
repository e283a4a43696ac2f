/* A TIFF in memory, opened with libtiff, and what libtiff has complained of. */
#ifndef KERNELS_CODECS_TIFF_FILE_H
#define KERNELS_CODECS_TIFF_FILE_H

#include <tiffio.h>

#include "kernels/codecs/format.h"

/* What the fax decoder has reported of one strip or tile. */
typedef struct {
    int bad_lines;
    unsigned long last_line;
    bool has_recovered; /* a good line lies between two bad ones */
    bool ends_early;
} FaxFaults;

typedef struct {
    TIFF *tiff;
    Picture *picture;
    uint64_t position, directory;
    uint32_t slice; /* of a volume in tiles */
    uint64_t
        shift_bytes; /* from the strips that the directory gives to those of a later image of its stack */
    bool is_open;    /* libtiff has read the directory */
    bool ran_out;    /* a read went past the end */
    bool lacks_needed_tag;   /* the value of a tag that shapes the result lies past the end */
    bool has_untagged_extra; /* there are more samples than colours, and no tag says what they are */
    char complaint[160];     /* the first error, or warning of lost pixels, since the file was opened */
    uint8_t *has_data; /* if not NULL, a byte for each pixel: reading sets it where a band is not no-data */
    FaxFaults fax;
    int forgiven_lines; /* in all strips or tiles so far */
} TiffFile;

/* Opens it at the directory that tiff_find_page() gives. `file` must stay where it is until
 * TIFFClose(file->tiff). */
Status tiff_file_open(TiffFile *file, Picture *picture, Error *err);

/* A tag of one number of 16 or 32 bits: its value, its default, or else 0. */
uint16_t tiff_short_tag(const TiffFile *file, uint32_t tag);
uint32_t tiff_long_tag(const TiffFile *file, uint32_t tag);

/* 1 unless each sample has strips or tiles of its own. */
int tiff_plane_count(const TiffFile *file);

/* The refusal that fits what libtiff reported. */
Status tiff_file_refuse(const TiffFile *file, Error *err);

/* The most that one allocation for this picture may take. */
size_t tiff_file_memory_cap(const Picture *picture);

#endif
