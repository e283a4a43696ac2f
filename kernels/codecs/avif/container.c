#include "kernels/codecs/avif/container.h"

#include "kernels/codecs/avif/obu.h"
#include "kernels/codecs/bytes.h"

enum { MAX_NESTING = 4, ESSENTIAL = 0x80 };

typedef struct {
    uint8_t *next;
    uint8_t *open[MAX_NESTING]; /* the boxes whose size is not known yet */
    int depth;
    uint8_t *offsets[ITEM_COUNT]; /* where the items' places in the file go */
} Boxes;

static void put(Boxes *boxes, int size_bytes, size_t value)
{
    while (size_bytes--)
        *boxes->next++ = (uint8_t)(value >> 8 * size_bytes);
}

static void put_bytes(Boxes *boxes, Bytes bytes)
{
    boxes->next = mempcpy(boxes->next, bytes.data, bytes.size);
}

static void open_box(Boxes *boxes, const char *type)
{
    boxes->open[boxes->depth++] = boxes->next;
    boxes->next = mempcpy(boxes->next + 4, type, 4);
}

static void open_full_box(Boxes *boxes, const char *type, int version)
{
    open_box(boxes, type);
    put(boxes, 4, (size_t)version << 24);
}

static void close_box(Boxes *boxes)
{
    uint8_t *start = boxes->open[--boxes->depth];
    store_be32(start, (uint32_t)(boxes->next - start));
}

static int count_items(const AvifItems *items, int end)
{
    int count = 0;
    for (int item = 0; item < end; item++)
        count += items->item_bytes[item] > 0;
    return count;
}

static void put_locations(Boxes *boxes, const AvifItems *items)
{
    open_full_box(boxes, "iloc", 0);
    put(boxes, 2, 0x4400); /* offsets and lengths have 4 bytes, and there is no base offset */
    put(boxes, 2, count_items(items, ITEM_COUNT));
    for (int item = 0; item < ITEM_COUNT; item++) {
        if (!items->item_bytes[item])
            continue;
        put(boxes, 2, item + 1);
        put(boxes, 4, 1); /* in this file, in one extent */
        boxes->offsets[item] = boxes->next;
        put(boxes, 4, 0);
        put(boxes, 4, items->item_bytes[item]);
    }
    close_box(boxes);
}

static void put_types(Boxes *boxes, const AvifItems *items)
{
    open_full_box(boxes, "iinf", 0);
    put(boxes, 2, count_items(items, ITEM_COUNT));
    for (int item = 0; item < ITEM_COUNT; item++) {
        if (!items->item_bytes[item])
            continue;
        open_full_box(boxes, "infe", 2);
        put(boxes, 2, item + 1);
        put(boxes, 2, 0); /* unprotected */
        put_bytes(boxes, item == ITEM_EXIF ? LITERAL("Exif\0") : LITERAL("av01\0"));
        close_box(boxes);
    }
    close_box(boxes);
}

static void put_references(Boxes *boxes, const AvifItems *items)
{
    if (count_items(items, ITEM_COUNT) == 1)
        return;
    open_full_box(boxes, "iref", 0);
    for (int item = ITEM_ALPHA; item < ITEM_COUNT; item++) {
        if (!items->item_bytes[item])
            continue;
        open_box(boxes, item == ITEM_EXIF ? "cdsc" : "auxl");
        put(boxes, 2, item + 1);
        put(boxes, 2, 1);
        put(boxes, 2, ITEM_COLOUR + 1);
        close_box(boxes);
    }
    close_box(boxes);
}

/* Two properties: the planes' depths, and a summary of the sequence header. */
static void put_coding(Boxes *boxes, const Frame *frame)
{
    open_full_box(boxes, "pixi", 0);
    put(boxes, 1, frame->plane_count);
    put(boxes, frame->plane_count, 0x080808);
    close_box(boxes);
    open_box(boxes, "av1C");
    put(boxes, 1, 0x81); /* marker and version */
    put(boxes, 1, av1_profile(frame) << 5 | av1_level(frame));
    put(boxes, 1,
        frame->plane_count == 1 ? 0x1c
        : frame->subsampling    ? 0x0c
                                : 0); /* mono, subsampled x and y */
    put(boxes, 1, 0);
    close_box(boxes);
}

/* One property, or two with a profile. */
static void put_colours(Boxes *boxes, Bytes profile)
{
    if (profile.size) {
        open_box(boxes, "colr");
        put_bytes(boxes, LITERAL("prof"));
        put_bytes(boxes, profile);
        close_box(boxes);
    }
    open_box(boxes, "colr");
    put_bytes(boxes, LITERAL("nclx"));
    put(boxes, 2, profile.size ? CODE_UNSPECIFIED : CP_BT_709);
    put(boxes, 2, profile.size ? CODE_UNSPECIFIED : TC_SRGB);
    put(boxes, 2, MC_BT_601);
    put(boxes, 1, 0x80); /* full range */
    close_box(boxes);
}

/* An image has the size, which is property 1, and `count` of its own from `first` on. The second is av1C. */
static void put_associations(Boxes *boxes, int item, int first, int count)
{
    put(boxes, 2, item + 1);
    put(boxes, 1, 1 + count);
    put(boxes, 1, 1);
    for (int i = 0; i < count; i++)
        put(boxes, 1, (first + i) | (i == 1 ? ESSENTIAL : 0));
}

static void put_properties(Boxes *boxes, const AvifItems *items)
{
    bool has_alpha = items->item_bytes[ITEM_ALPHA];
    open_box(boxes, "iprp");
    open_box(boxes, "ipco");
    open_full_box(boxes, "ispe", 0);
    put(boxes, 4, items->frames->width);
    put(boxes, 4, items->frames->height);
    close_box(boxes);
    put_coding(boxes, &items->frames[ITEM_COLOUR]);
    put_colours(boxes, items->profile);
    if (has_alpha) {
        put_coding(boxes, &items->frames[ITEM_ALPHA]);
        open_full_box(boxes, "auxC", 0);
        put_bytes(boxes, LITERAL("urn:mpeg:mpegB:cicp:systems:auxiliary:alpha\0"));
        close_box(boxes);
    }
    close_box(boxes);

    int of_colour = items->profile.size ? 4 : 3;
    open_full_box(boxes, "ipma", 0);
    put(boxes, 4, count_items(items, ITEM_EXIF));
    put_associations(boxes, ITEM_COLOUR, 2, of_colour);
    if (has_alpha)
        put_associations(boxes, ITEM_ALPHA, 2 + of_colour, 3);
    close_box(boxes);
    close_box(boxes);
}

size_t avif_head_write(const AvifItems *items, uint8_t *start, uint8_t *data)
{
    Boxes boxes = {start};
    open_box(&boxes, "ftyp");
    put_bytes(&boxes, LITERAL("avif\0\0\0\0avifmif1miaf"));
    close_box(&boxes);
    open_full_box(&boxes, "meta", 0);
    open_full_box(&boxes, "hdlr", 0);
    put_bytes(&boxes, LITERAL("\0\0\0\0pict\0\0\0\0\0\0\0\0\0\0\0\0\0"));
    close_box(&boxes);
    open_full_box(&boxes, "pitm", 0);
    put(&boxes, 2, ITEM_COLOUR + 1);
    close_box(&boxes);
    put_locations(&boxes, items);
    put_types(&boxes, items);
    put_references(&boxes, items);
    put_properties(&boxes, items);
    close_box(&boxes);

    uint8_t *mdat = boxes.next;
    open_box(&boxes, "mdat");
    size_t head_bytes = boxes.next - start, offset = head_bytes;
    for (int item = ITEM_COUNT - 1; item >= 0; offset += items->item_bytes[item--])
        if (items->item_bytes[item])
            store_be32(boxes.offsets[item], (uint32_t)offset);
    store_be32(mdat, (uint32_t)(offset - (mdat - start)));
    memmove(data - head_bytes, start, head_bytes);
    return head_bytes;
}
