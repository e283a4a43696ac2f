#include "kernels/codecs/exif_block.h"

#include <math.h>
#include <tiff.h>

#include "kernels/codecs/bytes.h"

enum { ENTRY_BYTES = 12, INLINE_BYTES = 4, MAX_ENTRIES = 5, DENOMINATOR = 1000 };
enum { ASSUMED_DPI = 72 }; /* what EXIF means where it says nothing */

typedef struct {
    uint32_t tag, type, count;
    Bytes value;
} Field;

static Bytes rational(double number, uint8_t room[8])
{
    store_be32(room, (uint32_t)lround(number * DENOMINATOR));
    store_be32(room + 4, DENOMINATOR);
    return (Bytes){room, 8};
}

/* One big-endian directory, and after it the values that do not fit their entries. */
static void write_directory(const Field *fields, int count, ExifBlock *block)
{
    uint8_t *entry = mempcpy(block->data, (uint8_t[]){'M', 'M', 0, 42, 0, 0, 0, 8, 0, count}, 10);
    size_t directory_bytes = count * ENTRY_BYTES + 4; /* it ends with the offset of the next */
    uint8_t *end = (uint8_t *)memset(entry, 0, directory_bytes) + directory_bytes;
    for (const Field *field = fields; field < fields + count; field++, entry += ENTRY_BYTES) {
        store_be32(entry, field->tag << 16 | field->type);
        store_be32(entry + 4, field->count);
        if (field->value.size <= INLINE_BYTES) {
            memcpy(entry + 8, field->value.data, field->value.size);
            continue;
        }
        store_be32(entry + 8, (uint32_t)(end - block->data));
        end = mempcpy(end, field->value.data, field->value.size);
        if (field->value.size % 2) /* every value starts at an even offset */
            *end++ = 0;
    }
    block->size = count ? end - block->data : 0;
}

void exif_block_write(const Metadata *metadata, ExifBlock *block)
{
    const Credit *credit = &metadata->credit;
    uint8_t x[8], y[8];
    Field fields[MAX_ENTRIES], *next = fields;
    bool says_more = lround(metadata->dpi_x) != ASSUMED_DPI || lround(metadata->dpi_y) != ASSUMED_DPI ||
                     credit->artist.size || credit->copyright.size;
    if (metadata->dpi_x > 0 && says_more) {
        *next++ = (Field){TIFFTAG_XRESOLUTION, TIFF_RATIONAL, 1, rational(metadata->dpi_x, x)};
        *next++ = (Field){TIFFTAG_YRESOLUTION, TIFF_RATIONAL, 1, rational(metadata->dpi_y, y)};
        *next++ = (Field){TIFFTAG_RESOLUTIONUNIT, TIFF_SHORT, 1, LITERAL("\0\2")}; /* inches */
    }
    if (credit->artist.size)
        *next++ = (Field){TIFFTAG_ARTIST, TIFF_ASCII, credit->artist.size, credit->artist};
    if (credit->copyright.size)
        *next++ = (Field){TIFFTAG_COPYRIGHT, TIFF_ASCII, credit->copyright.size, credit->copyright};
    write_directory(fields, (int)(next - fields), block);
}

void exif_block_write_credit(const Metadata *metadata, ExifBlock *block)
{
    exif_block_write(&(Metadata){.credit = metadata->credit}, block);
}
