#include "kernels/codecs/tiff/chain.h"

#include <stdlib.h>
#include <tiff.h>

/* In the file's byte order; 0 outside it. */
static uint64_t read_number(Bytes file, uint64_t at, size_t size)
{
    uint64_t number = 0;
    for (size_t i = 0; i < size && bytes_hold(file, at, size); i++)
        number = number << 8 | file.data[at + (file.data[0] == 'M' ? i : size - 1 - i)];
    return number;
}

/* Of an offset, and of an entry's count. */
static size_t word_bytes(Bytes file)
{
    return read_number(file, 2, 2) == TIFF_VERSION_BIG ? 8 : 4;
}

/* An entry is a tag and a type of two bytes each, a count, and the values or their offset. */
enum { ENTRY_TYPE_AT = 2, ENTRY_COUNT_AT = 4 };

typedef struct {
    uint64_t start, end; /* the link to the next directory follows */
    size_t each_bytes;
    bool is_cut; /* there are then none */
} Entries;

static Entries entries_of(Bytes file, uint64_t directory)
{
    size_t count_bytes = word_bytes(file) == 8 ? 8 : 2, each_bytes = ENTRY_COUNT_AT + 2 * word_bytes(file);
    uint64_t count = read_number(file, directory, count_bytes), start = directory + count_bytes;
    if (!bytes_hold(file, directory, count_bytes) || count > (file.size - start) / each_bytes)
        return (Entries){.is_cut = true};
    return (Entries){start, start + count * each_bytes, each_bytes};
}

static uint64_t next_directory(Bytes file, uint64_t directory)
{
    return read_number(file, entries_of(file, directory).end, word_bytes(file));
}

/* Entries are sorted, and no tag comes before the one that says what a directory is. */
static bool is_page(Bytes file, uint64_t directory)
{
    uint64_t entry = entries_of(file, directory).start;
    size_t size = read_number(file, entry + ENTRY_TYPE_AT, 2) == TIFF_SHORT ? 2 : 4;
    return read_number(file, entry, 2) != TIFFTAG_SUBFILETYPE ||
           !(read_number(file, entry + ENTRY_COUNT_AT + word_bytes(file), size) &
             (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK));
}

static Status count_pages(const Picture *picture, uint64_t at, PagePlace *place, Error *err)
{
    Bytes file = picture->file;
    bool is_cut = false;
    /* A bit for each offset in the file, made only if there is a second directory. */
    uint8_t *is_seen = NULL;
    *place = (PagePlace){1, 0, at};
    for (int step = 0; step < MAX_COUNTED_FRAMES && at; step++) {
        Entries entries = entries_of(file, at);
        is_cut = entries.is_cut;
        if (entries.start == entries.end || (step && is_seen[at / 8] >> at % 8 & 1))
            break;
        place->count += step && is_page(file, at);
        uint64_t next = next_directory(file, at);
        if (!next)
            break;
        if (!is_seen && !(is_seen = calloc(file.size / 8 + 1, 1)))
            return picture_out_of_memory(picture, err);
        is_seen[at / 8] |= 1 << at % 8;
        at = next;
    }
    free(is_seen);
    if (!is_cut || (!picture->options.reader && picture->options.page < place->count))
        return STATUS_OK;
    place->count = 0;
    return picture_incomplete(picture, err);
}

Status tiff_find_page(Picture *picture, uint64_t *directory, Error *err)
{
    Bytes file = picture->file;
    PagePlace own = {0}, *place = picture->options.reader ? &picture->options.reader->place : &own;
    uint64_t first = read_number(file, word_bytes(file), word_bytes(file));
    if (!place->count && count_pages(picture, first, place, err))
        return err->status;
    int page = min_i32(picture->options.page, place->count - 1);
    if (page < place->page)
        *place = (PagePlace){place->count, 0, first};
    while (place->page < page) {
        place->offset = next_directory(file, place->offset);
        place->page += is_page(file, place->offset);
    }
    picture->frames = place->count;
    *directory = place->offset;
    return STATUS_OK;
}

TiffTag tiff_find_tag(Bytes file, uint64_t directory, int tag)
{
    Entries entries = entries_of(file, directory);
    size_t word = word_bytes(file);
    for (uint64_t entry = entries.start; entry < entries.end; entry += entries.each_bytes) {
        if (read_number(file, entry, 2) != (uint64_t)tag)
            continue;
        uint64_t count = read_number(file, entry + ENTRY_COUNT_AT, word), at = entry + ENTRY_COUNT_AT + word;
        at = count > word ? read_number(file, at, word) : at;
        return (TiffTag){count, bytes_hold(file, at, count) ? (Bytes){file.data + at, count} : (Bytes){0}};
    }
    return (TiffTag){0};
}

static bool may_be_long(uint64_t tag)
{
    return tag == TIFFTAG_STRIPOFFSETS || tag == TIFFTAG_STRIPBYTECOUNTS || tag == TIFFTAG_TILEOFFSETS ||
           tag == TIFFTAG_TILEBYTECOUNTS || tag == TIFFTAG_COLORMAP || tag == TIFFTAG_JPEGTABLES ||
           tag == TIFFTAG_BITSPERSAMPLE || tag == TIFFTAG_SAMPLEFORMAT || tag == TIFFTAG_EXTRASAMPLES;
}

void tiff_hide_long_tags(Bytes file, uint64_t directory, uint64_t copied_from, uint8_t *copy, size_t size)
{
    enum { LONGEST_COUNT = CREDIT_MAX_BYTES };
    Entries entries = entries_of(file, directory);
    if (copied_from != entries.start || size != entries.end - entries.start)
        return;
    for (uint64_t entry = entries.start; entry < entries.end; entry += entries.each_bytes)
        if (read_number(file, entry + ENTRY_COUNT_AT, word_bytes(file)) > LONGEST_COUNT &&
            !may_be_long(read_number(file, entry, 2)))
            memset(copy + (entry - entries.start) + ENTRY_COUNT_AT, 0, word_bytes(file));
}
