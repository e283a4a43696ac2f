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

/* Entries are sorted, and no tag comes before the one that says what a directory is. */
static bool is_page(Bytes file, uint64_t entry, size_t offset_bytes)
{
    size_t size = read_number(file, entry + 2, 2) == TIFF_SHORT ? 2 : 4;
    return read_number(file, entry, 2) != TIFFTAG_SUBFILETYPE ||
           !(read_number(file, entry + 4 + offset_bytes, size) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK));
}

Status tiff_find_page(Picture *picture, uint64_t *directory, Error *err)
{
    Bytes file = picture->file;
    bool is_big = read_number(file, 2, 2) == TIFF_VERSION_BIG, is_cut = false;
    size_t offset_bytes = is_big ? 8 : 4, count_bytes = is_big ? 8 : 2, entry_bytes = 4 + 2 * offset_bytes;
    uint64_t at = read_number(file, offset_bytes, offset_bytes);
    /* A bit for each offset in the file, made only if there is a second directory. */
    uint8_t *is_seen = NULL;
    picture->frames = 1;
    *directory = 0;
    for (int step = 0; step < MAX_COUNTED_FRAMES && at; step++) {
        uint64_t entries = read_number(file, at, count_bytes);
        is_cut = !bytes_hold(file, at, count_bytes) || entries > (file.size - at - count_bytes) / entry_bytes;
        if (is_cut || !entries || (step && is_seen[at / 8] >> at % 8 & 1))
            break;
        if (step && is_page(file, at + count_bytes, offset_bytes) &&
            picture->frames++ == picture->options.page)
            *directory = at;
        uint64_t next = read_number(file, at + count_bytes + entries * entry_bytes, offset_bytes);
        if (!next)
            break;
        if (!is_seen && !(is_seen = calloc(file.size / 8 + 1, 1)))
            return picture_out_of_memory(picture, err);
        is_seen[at / 8] |= 1 << at % 8;
        at = next;
    }
    free(is_seen);
    if (is_cut && (picture->options.reader || picture->options.page >= picture->frames))
        return picture_incomplete(picture, err);
    return picture_check_page(picture, err);
}
