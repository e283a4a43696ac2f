/* Whatever the file states twice is refused: libavif and libheif might believe the statement that was not
 * checked here. */
#include "kernels/codecs/heif/container.h"

#include <stdlib.h>

enum { MAX_ITEMS = 1 << 15, MAX_PROPERTIES = (1 << 15) - 1 };

static int compare_ids(const void *a, const void *b)
{
    uint32_t left = ((const HeifItem *)a)->id, right = ((const HeifItem *)b)->id;
    return (left > right) - (left < right);
}

static HeifItem *take_item(const HeifFile *file, Fields *fields, int id_bytes)
{
    HeifItem key = {.id = (uint32_t)take_number(fields, id_bytes)};
    return fields->has_failed ? NULL : bsearch(&key, file->items, file->item_count, sizeof key, compare_ids);
}

static size_t count_boxes(Bytes boxes)
{
    size_t count = 0;
    Fields fields = {boxes};
    for (HeifBox box; take_box(&fields, &box);)
        count++;
    return count;
}

static bool read_items(HeifFile *file, Fields entries)
{
    for (HeifBox box; take_box(&entries, &box);) {
        Fields fields = {box.body};
        uint64_t head = take_number(&fields, FULL_BOX_BYTES);
        if (!is_type(box.type, "infe") || head >> 24 < 2)
            continue;
        HeifItem *item = &file->items[file->item_count++];
        item->is_secondary = head & 1;
        item->id = (uint32_t)take_number(&fields, head >> 24 == 2 ? 2 : 4);
        take_bytes(&fields, 2);
        item->type = (uint32_t)take_number(&fields, 4);
    }
    qsort(file->items, file->item_count, sizeof *file->items, compare_ids);
    for (size_t i = 1; i < file->item_count; i++)
        if (file->items[i].id == file->items[i - 1].id)
            return false;
    return !entries.has_failed;
}

static int extent_bytes(const HeifFile *file)
{
    return file->index_bytes + file->offset_bytes + file->length_bytes;
}

static bool read_locations(HeifFile *file, Fields fields)
{
    int version = take_version(&fields), sizes = (int)take_number(&fields, 2), id_bytes = version < 2 ? 2 : 4;
    file->offset_bytes = sizes >> 12;
    file->length_bytes = sizes >> 8 & 15;
    file->index_bytes = version ? sizes & 15 : 0;
    for (uint64_t left = take_number(&fields, id_bytes); left && !fields.has_failed; left--) {
        HeifItem unlisted = {0}, *item = take_item(file, &fields, id_bytes);
        item = item ? item : &unlisted;
        if (item->extents.data)
            return false;
        item->construction = version ? (int)take_number(&fields, 2) & 15 : 0;
        take_bytes(&fields, 2);
        item->base_offset = take_number(&fields, sizes >> 4 & 15);
        item->extents = take_bytes(&fields, take_number(&fields, 2) * extent_bytes(file));
    }
    return !fields.has_failed && !(sizes & 0x3330) && file->index_bytes % 4 == 0;
}

static bool read_associations(HeifFile *file, Fields fields)
{
    uint64_t head = take_number(&fields, FULL_BOX_BYTES);
    for (uint64_t left = take_number(&fields, 4); left && !fields.has_failed; left--) {
        HeifItem unlisted = {0}, *item = take_item(file, &fields, head >> 24 ? 4 : 2);
        item = item ? item : &unlisted;
        if (item->associations.size)
            return false;
        item->association_bytes = head & 1 ? 2 : 1;
        item->associations = take_bytes(&fields, take_number(&fields, 1) * item->association_bytes);
        HeifBox box;
        for (size_t i = 0; heif_item_property(file, item, i, &box); i++)
            item->is_alpha |= is_type(box.type, "auxC") && names_alpha(box.body);
    }
    return !fields.has_failed;
}

static bool read_properties(HeifFile *file, Fields boxes)
{
    Fields list = {find_box(boxes.rest, "ipco")};
    for (HeifBox box; take_box(&list, &box);)
        file->properties[file->property_count++] = box;
    for (HeifBox box; take_box(&boxes, &box);)
        if (is_type(box.type, "ipma") && !read_associations(file, (Fields){box.body}))
            return false;
    return !list.has_failed && !boxes.has_failed;
}

static bool link_items(uint32_t type, HeifItem *from, HeifItem *to)
{
    to->is_secondary |= is_type(type, "dimg");
    from->is_secondary |= is_type(type, "auxl") || is_type(type, "thmb");
    from->is_premultiplied |= is_type(type, "prem");
    if (is_type(type, "cdsc") && is_type(from->type, "Exif") && !to->exif)
        to->exif = from;
    if (is_type(type, "auxl") && from->is_alpha) {
        if (to->alpha && to->alpha != from)
            return false;
        to->alpha = from;
    }
    return true;
}

static bool read_references(HeifFile *file, Fields boxes)
{
    if (!boxes.rest.size)
        return true;
    file->id_bytes = take_version(&boxes) ? 4 : 2;
    for (HeifBox box; take_box(&boxes, &box);) {
        Fields fields = {box.body};
        HeifItem *from = take_item(file, &fields, file->id_bytes);
        Fields targets = {take_bytes(&fields, take_number(&fields, 2) * file->id_bytes)};
        if (fields.has_failed || (from && is_type(box.type, "dimg") && from->inputs.size))
            return false;
        if (from && is_type(box.type, "dimg"))
            from->inputs = targets.rest;
        while (from && targets.rest.size) {
            HeifItem *to = take_item(file, &targets, file->id_bytes);
            if (to && !link_items(box.type, from, to))
                return false;
        }
    }
    return !boxes.has_failed;
}

static Status read_meta(HeifFile *file, Bytes meta, Error *err)
{
    Fields entries = {find_box(meta, "iinf")}, primary = {find_box(meta, "pitm")};
    take_bytes(&entries, take_version(&entries) ? 4 : 2);
    Bytes properties = find_box(meta, "iprp");
    size_t item_count = count_boxes(entries.rest), property_count = count_boxes(find_box(properties, "ipco"));
    if (item_count > MAX_ITEMS || property_count > MAX_PROPERTIES)
        return picture_unsupported(file->picture, err, "it has %zu items and %zu properties", item_count,
                                   property_count);
    file->items = calloc(item_count + 1, sizeof *file->items);
    file->properties = calloc(property_count + 1, sizeof *file->properties);
    if (!file->items || !file->properties)
        return picture_out_of_memory(file->picture, err);
    file->item_data = find_box(meta, "idat");
    const char *broken = !read_items(file, entries)                                 ? "iinf"
                         : !read_locations(file, (Fields){find_box(meta, "iloc")})  ? "iloc"
                         : !read_properties(file, (Fields){properties})             ? "iprp"
                         : !read_references(file, (Fields){find_box(meta, "iref")}) ? "iref"
                                                                                    : NULL;
    if (broken)
        return picture_damaged(file->picture, err, "its %s box is missing or malformed", broken);
    file->primary = take_item(file, &primary, take_version(&primary) ? 4 : 2);
    return file->primary ? STATUS_OK : picture_damaged(file->picture, err, "it lacks its primary image");
}

Status heif_file_open(HeifFile *file, Picture *picture, Error *err)
{
    *file = (HeifFile){picture};
    Fields boxes = {picture->file};
    Bytes meta = {0};
    HeifBox box;
    while (take_box(&boxes, &box)) {
        if (is_type(box.type, "mini"))
            return picture_unsupported(picture, err, "it has the compact header of a 'mini' box");
        Bytes *kept = is_type(box.type, "meta") ? &meta : is_type(box.type, "moov") ? &file->movie : NULL;
        if (kept && kept->data)
            return picture_damaged(picture, err, "it has two meta or moov boxes");
        if (kept)
            *kept = box.body;
    }
    /* Any other box that does not fit is taken for bytes after the end. */
    if (is_type(box.type, "mdat") || is_type(box.type, "meta") || (!meta.size && !file->movie.size))
        return picture_incomplete(picture, err);
    meta = bytes_from(meta, FULL_BOX_BYTES);
    return file->movie.size && !find_box(meta, "pitm").size ? STATUS_OK : read_meta(file, meta, err);
}

void heif_file_close(HeifFile *file)
{
    for (size_t i = 0; i < file->item_count; i++)
        free((void *)file->items[i].joined.data);
    free(file->items);
    free(file->properties);
}

/* Empty if it lies outside its source. A length of 0 means all the rest. */
static Bytes take_extent(const HeifFile *file, const HeifItem *item, Fields *extents)
{
    Fields source = {item->construction ? file->item_data : file->picture->file};
    take_bytes(extents, file->index_bytes);
    take_bytes(&source, item->base_offset);
    take_bytes(&source, take_number(extents, file->offset_bytes));
    uint64_t length = take_number(extents, file->length_bytes);
    return take_bytes(&source, length ? length : source.rest.size);
}

Status heif_item_data(HeifFile *file, HeifItem *item, Bytes *data, Error *err)
{
    *data = item->joined;
    if (data->size)
        return STATUS_OK;
    if (item->construction > 1)
        return picture_unsupported(file->picture, err, "an item's data lies inside another item");
    size_t size = 0;
    Fields extents = {item->extents};
    do {
        *data = take_extent(file, item, &extents);
        if (!data->size || !item->extents.data)
            return picture_incomplete(file->picture, err);
        size += data->size;
    } while (extents.rest.size);
    if (size == data->size)
        return STATUS_OK;

    file->joined_bytes += size;
    if (file->joined_bytes > file->picture->file.size)
        return picture_damaged(file->picture, err, "its items claim more bytes than it has");
    uint8_t *joined = malloc(size);
    if (!joined)
        return picture_out_of_memory(file->picture, err);
    *data = item->joined = (Bytes){joined, size};
    for (extents.rest = item->extents; extents.rest.size;) {
        Bytes part = take_extent(file, item, &extents);
        joined = mempcpy(joined, part.data, part.size);
    }
    return STATUS_OK;
}

bool heif_item_property(const HeifFile *file, const HeifItem *item, size_t index, HeifBox *property)
{
    int size = item->association_bytes;
    Fields fields = {bytes_from(item->associations, index * size)};
    if (!fields.rest.size)
        return false;
    /* Counted from 1. The top bit says whether the property is essential. */
    size_t number = take_number(&fields, size) & (size == 2 ? 0x7fff : 0x7f);
    *property = number && number <= file->property_count ? file->properties[number - 1] : (HeifBox){0};
    return true;
}

uint32_t heif_item_unknown_property(const HeifFile *file, const HeifItem *item)
{
    /* Those that are applied, and then those that only describe the pixels. */
    static const char known[][5] = {"hvcC", "av1C", "a1op", "lsel", "ispe", "colr", "auxC",
                                    "clap", "irot", "imir", "a1lx", "pixi", "pasp", "rloc",
                                    "clli", "mdcv", "cclv", "amve", "reve", "ndwt"};
    HeifBox box;
    for (size_t i = 0; heif_item_property(file, item, i, &box); i++) {
        bool is_unknown = item->associations.data[i * item->association_bytes] >> 7 && box.type;
        for (size_t k = 0; k < sizeof known / sizeof known[0]; k++)
            is_unknown &= !is_type(box.type, known[k]);
        if (is_unknown)
            return box.type;
    }
    return 0;
}

int heif_item_find(const HeifFile *file, const HeifItem *item, const char type[4], Bytes *body)
{
    int count = 0;
    HeifBox box;
    for (size_t i = 0; heif_item_property(file, item, i, &box); i++)
        if (is_type(box.type, type) && !count++ && body)
            *body = box.body;
    return count;
}

bool heif_item_states_turned_size(const HeifFile *file, const HeifItem *item)
{
    bool is_turned = false;
    HeifBox box;
    for (size_t i = 0; heif_item_property(file, item, i, &box); i++) {
        if (is_type(box.type, "ispe"))
            return is_turned;
        is_turned ^= is_type(box.type, "irot") && box.body.size && box.body.data[0] & 1;
    }
    return false;
}

HeifItem *heif_item_input(const HeifFile *file, const HeifItem *item, size_t index)
{
    Fields ids = {bytes_from(item->inputs, index * file->id_bytes)};
    return ids.rest.size ? take_item(file, &ids, file->id_bytes) : NULL;
}
