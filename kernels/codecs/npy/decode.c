/* numpy's .npy files. The header is a Python dictionary with three known keys; only that form is read, and
 * nothing in it is evaluated. The numbers are used where they lie. */
#include <ctype.h>

#include "kernels/codecs/format.h"

enum { VERSION_AT = 6, LENGTH_AT = 8, MAX_AXES = 3, SIDE_CAP = 100000000, MAX_TYPE_LETTERS = 16 };

typedef struct {
    Bytes type;
    bool is_column_major;
    int axes; /* may exceed MAX_AXES */
    uint32_t sides[MAX_AXES];
    size_t data_at;
} Npy;

static void skip_space(Bytes *rest)
{
    while (rest->size && isspace(rest->data[0]))
        *rest = bytes_from(*rest, 1);
}

static bool take(Bytes *rest, const char *token)
{
    Bytes wanted = {(const uint8_t *)token, strlen(token)};
    skip_space(rest);
    bool is_there = bytes_match(*rest, 0, wanted);
    *rest = bytes_from(*rest, is_there ? wanted.size : 0);
    return is_there;
}

static bool take_string(Bytes *rest, Bytes *string)
{
    if (!take(rest, "'") && !take(rest, "\""))
        return false;
    const uint8_t *end = memchr(rest->data, rest->data[-1], rest->size);
    if (!end)
        return false;
    *string = (Bytes){rest->data, end - rest->data};
    *rest = bytes_from(*rest, string->size + 1);
    return true;
}

static bool take_shape(Bytes *rest, Npy *npy)
{
    if (!take(rest, "("))
        return false;
    for (; !take(rest, ")"); npy->axes++) {
        uint32_t side = 0;
        if (!rest->size || !isdigit(rest->data[0]))
            return false;
        for (; rest->size && isdigit(rest->data[0]); *rest = bytes_from(*rest, 1))
            side = min_i32((int)side, SIDE_CAP) * 10 + rest->data[0] - '0';
        if (npy->axes < MAX_AXES)
            npy->sides[npy->axes] = side;
        take(rest, "L"); /* Python 2's long integers */
        if (!take(rest, ",") && !bytes_match(*rest, 0, LITERAL(")")))
            return false;
    }
    return true;
}

static bool is_word(Bytes text, const char *word)
{
    return text.size == strlen(word) && !memcmp(text.data, word, text.size);
}

enum { KEY_TYPE = 1, KEY_ORDER = 2, KEY_SHAPE = 4 };

/* The key that was read with its value, or 0. */
static unsigned take_member(Bytes *rest, Npy *npy)
{
    Bytes key;
    if (!take_string(rest, &key) || !take(rest, ":"))
        return 0;
    if (is_word(key, "descr"))
        return take_string(rest, &npy->type) ? KEY_TYPE : 0;
    if (is_word(key, "shape"))
        return take_shape(rest, npy) ? KEY_SHAPE : 0;
    npy->is_column_major = take(rest, "True");
    return is_word(key, "fortran_order") && (npy->is_column_major || take(rest, "False")) ? KEY_ORDER : 0;
}

static bool read_dictionary(Bytes rest, Npy *npy)
{
    unsigned seen = 0;
    if (!take(&rest, "{"))
        return false;
    while (!take(&rest, "}")) {
        unsigned key = take_member(&rest, npy);
        if (!key || seen & key || (!take(&rest, ",") && !bytes_match(rest, 0, LITERAL("}"))))
            return false;
        seen |= key;
    }
    skip_space(&rest);
    return seen == (KEY_TYPE | KEY_ORDER | KEY_SHAPE) && !rest.size;
}

static Status read_header(const Picture *picture, Npy *npy, Error *err)
{
    Bytes file = picture->file;
    *npy = (Npy){0};
    if (!bytes_hold(file, LENGTH_AT, 4))
        return picture_incomplete(picture, err);
    int version = file.data[VERSION_AT];
    if (version < 1 || version > 3)
        return picture_unsupported(picture, err, "its version is %d", version);
    size_t text_at = LENGTH_AT + (version == 1 ? 2 : 4);
    size_t length = (version == 1 ? load_le16 : load_le32)(file.data + LENGTH_AT);
    if (!bytes_hold(file, text_at, length))
        return picture_incomplete(picture, err);
    npy->data_at = text_at + length;
    if (!read_dictionary((Bytes){file.data + text_at, length}, npy))
        return picture_damaged(picture, err, "its header does not give one plain type, an order and a shape");
    return STATUS_OK;
}

typedef struct {
    const char *code;
    NumberType type;
    int depth;
    Range full; /* black and white */
} Kind;

static const Kind *find_kind(Bytes type)
{
    static const Kind kinds[] = {
        {"b1", NUMBER_U8, 1, {0, 1}},
        {"u1", NUMBER_U8, 8, {0, UINT8_MAX}},
        {"u2", NUMBER_U16, 16, {0, UINT16_MAX}},
        {"i2", NUMBER_I16, 16, {INT16_MIN, INT16_MAX}},
        {"f4", NUMBER_F32, 32, {0, 1}},
    };
    for (const Kind *kind = kinds; kind < kinds + sizeof kinds / sizeof *kinds; kind++)
        if (is_word(bytes_from(type, 1), kind->code) &&
            (type.data[0] == '<' || type.data[0] == '>' || (type.data[0] == '|' && kind->depth <= 8)))
            return kind;
    return NULL;
}

static Status check_axes(const Picture *picture, const Npy *npy, Error *err)
{
    if (npy->axes != 2 && npy->axes != 3)
        return error_set(err, STATUS_CANNOT_APPLY,
                         "the array has %d axes, and an image is (H, W) or (H, W, C); reshape it", npy->axes);
    uint32_t channels = npy->axes == 3 ? npy->sides[2] : 1;
    if (channels < 1 || channels > (picture->options.allow_bands ? IMAGE_MAX_BANDS : 4))
        return error_set(
            err, STATUS_CANNOT_APPLY,
            "the array has %u bands on its last axis, and steps work on 1 to 4; /v1/stats with no "
            "step takes up to %d. If the channels come first, send transpose(1, 2, 0)",
            channels, IMAGE_MAX_BANDS);
    return STATUS_OK;
}

static ArrayLayout layout_of(const Npy *npy, NumberType type, Shape shape)
{
    size_t size = number_bytes(type);
    bool is_big_endian = bytes_match(npy->type, 0, LITERAL(">")) && size > 1;
    if (npy->is_column_major)
        return (ArrayLayout){type, is_big_endian, size * shape.height, size, size * shape_pixels(shape)};
    return (ArrayLayout){type, is_big_endian, size * shape.channels, size * shape.channels * shape.width,
                         size};
}

static Status npy_probe(Picture *picture, Error *err)
{
    Npy npy;
    if (read_header(picture, &npy, err))
        return err->status;
    const Kind *kind = find_kind(npy.type);
    if (!kind)
        return error_set(
            err, STATUS_UNKNOWN_FORMAT,
            "the array's type is '%.*s'; convert it with astype() to bool, uint8, uint16, int16 or float32",
            (int)min_size(npy.type.size, MAX_TYPE_LETTERS), (const char *)npy.type.data);
    if (check_axes(picture, &npy, err) ||
        picture_set_shape(picture, npy.sides[1], npy.sides[0], npy.axes == 3 ? (int)npy.sides[2] : 1, err))
        return err->status;
    Shape shape = picture->raster.shape;
    ArrayLayout layout = layout_of(&npy, kind->type, shape);
    size_t size = shape_pixels(shape) * shape.channels * number_bytes(kind->type);
    if (!bytes_hold(picture->file, npy.data_at, size))
        return picture_incomplete(picture, err);
    picture->depth = kind->depth;
    bool is_unsigned = kind->depth == 8 || kind->type == NUMBER_U16;
    if (is_unsigned && !npy.is_column_major && !layout.is_big_endian) {
        picture_set_sample(picture, kind->type == NUMBER_U16 ? SAMPLE_U16 : SAMPLE_U8);
        picture_use_in_place(picture, npy.data_at, layout.y_bytes);
        return STATUS_OK;
    }
    picture_set_sample(picture, picture->options.sample);
    picture->buffer_bytes = 0;
    picture->array = (StoredArray){{picture->file.data + npy.data_at, size}, layout, kind->full};
    return STATUS_OK;
}

static bool npy_matches(Bytes file)
{
    return bytes_match(file, 0, LITERAL("\x93NUMPY"));
}

const Codec codec_npy = {"numpy", "npy", "npy", npy_matches, npy_probe};
