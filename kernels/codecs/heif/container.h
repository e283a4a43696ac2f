/* The items of a HEIF file (ISO/IEC 23008-12), with their data, properties and references. */
#ifndef KERNELS_CODECS_HEIF_CONTAINER_H
#define KERNELS_CODECS_HEIF_CONTAINER_H

#include "kernels/codecs/format.h"
#include "kernels/codecs/heif/boxes.h"

typedef struct HeifItem HeifItem;
struct HeifItem {
    uint32_t id, type;
    bool is_secondary; /* hidden, a thumbnail, an auxiliary plane, or the input of another image */
    bool is_alpha, is_premultiplied;
    HeifItem *alpha, *exif;
    Bytes inputs; /* the ids of the images that it is derived from */
    Bytes associations;
    int association_bytes;
    int construction; /* what its extents count from: 0 the file, 1 the idat box */
    uint64_t base_offset;
    Bytes extents;
    Bytes joined; /* a copy of its data, made on first use if that lies in several extents */
};

typedef struct {
    Picture *picture; /* the file's bytes and limits, and the name in errors */
    HeifItem *items;  /* in order of id */
    size_t item_count;
    HeifItem *primary; /* NULL if the file has only tracks */
    HeifBox *properties;
    size_t property_count;
    Bytes item_data, movie; /* the idat and moov boxes */
    int id_bytes, index_bytes, offset_bytes, length_bytes;
    size_t joined_bytes;
} HeifFile;

/* Close the file even if opening fails. */
Status heif_file_open(HeifFile *file, Picture *picture, Error *err);
void heif_file_close(HeifFile *file);

Status heif_item_data(HeifFile *file, HeifItem *item, Bytes *data, Error *err);

/* An item's properties, in the order in which they apply. False past the last. */
bool heif_item_property(const HeifFile *file, const HeifItem *item, size_t index, HeifBox *property);

/* A property that a reader must understand to show the item, and that is not known here; 0 if none. */
uint32_t heif_item_unknown_property(const HeifFile *file, const HeifItem *item);

/* How many properties of this type the item has. `body`, unless NULL, gets one of them. */
int heif_item_find(const HeifFile *file, const HeifItem *item, const char type[4], Bytes *body);

/* libheif 1.15 lists a quarter turn before the ispe property, and states there the size after the turn. */
bool heif_item_states_turned_size(const HeifFile *file, const HeifItem *item);

/* NULL past the last input, and for one that the file lacks. */
HeifItem *heif_item_input(const HeifFile *file, const HeifItem *item, size_t index);

#endif
