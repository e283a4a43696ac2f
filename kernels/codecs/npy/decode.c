/* numpy's .npy files. The header is a Python dictionary with three known keys; only that form is read, and
 * nothing in it is evaluated. The numbers are used where they lie. */
#include <ctype.h>

#include "kernels/codecs/census.h"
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
    *npy = (Npy){.sides[2] = 1};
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
    Range full; /* black and white; for wider integers, those of the request's depth */
} Kind;

static const Kind *find_kind(Bytes type)
{
    static const Kind kinds[] = {
        {"b1", NUMBER_U8, 1, {0, 1}},
        {"u1", NUMBER_U8, 8, {0, UINT8_MAX}},
        {"u2", NUMBER_U16, 16, {0, UINT16_MAX}},
        {"u4", NUMBER_U32, 32},
        {"u8", NUMBER_U64, 64},
        {"i1", NUMBER_I8, 8, {INT8_MIN, INT8_MAX}},
        {"i2", NUMBER_I16, 16, {INT16_MIN, INT16_MAX}},
        {"i4", NUMBER_I32, 32},
        {"i8", NUMBER_I64, 64},
        {"f2", NUMBER_F16, 16, {0, 1}},
        {"f4", NUMBER_F32, 32, {0, 1}},
        {"f8", NUMBER_F64, 64, {0, 1}},
        {"f16", NUMBER_F80, 128, {0, 1}},
    };
    for (const Kind *kind = kinds; kind < kinds + sizeof kinds / sizeof *kinds; kind++)
        if (is_word(bytes_from(type, 1), kind->code) &&
            (type.data[0] == '<' || type.data[0] == '>' || (type.data[0] == '|' && kind->depth <= 8)))
            return kind;
    return NULL;
}

/* Which of the array's axes each is. One of two axes counts as having a last of 1. */
typedef struct {
    int y, x, channel;
} Roles;

static Roles roles_of(const Npy *npy, Axes axes)
{
    uint32_t first = npy->sides[0];
    bool looks_planar = (first == 1 || first == 3 || first == 4) && npy->sides[2] > 4;
    bool is_planar = npy->axes == 3 && (axes == AXES_BY_SHAPE ? looks_planar : axes == AXES_CHW);
    return is_planar ? (Roles){1, 2, 0} : (Roles){0, 1, 2};
}

static Status set_shape(Picture *picture, const Npy *npy, Roles roles, Error *err)
{
    if (npy->axes != 2 && npy->axes != 3)
        return error_set(err, STATUS_CANNOT_APPLY,
                         "the array has %d axes, and an image is (H, W), (H, W, C) or (C, H, W); reshape it",
                         npy->axes);
    uint32_t channels = npy->sides[roles.channel];
    if (channels < 1 || channels > (picture->options.allow_bands ? IMAGE_MAX_BANDS : 4))
        return error_set(
            err, STATUS_CANNOT_APPLY,
            "the array has %u bands on its %s axis, and steps work on 1 to 4; bands or project as the first "
            "step, and /v1/stats with no step, take up to %d. If the channels come %s",
            channels, roles.channel ? "last" : "first", IMAGE_MAX_BANDS,
            roles.channel ? "first, add axes=chw" : "last, add axes=hwc");
    return picture_set_shape(picture, npy->sides[roles.x], npy->sides[roles.y], (int)channels, err);
}

static ArrayLayout layout_of(const Npy *npy, NumberType type, Roles roles)
{
    size_t strides[MAX_AXES], stride = number_bytes(type);
    bool is_big_endian = bytes_match(npy->type, 0, LITERAL(">")) && stride > 1;
    for (int i = 0; i < MAX_AXES; i++) {
        int axis = npy->is_column_major ? i : MAX_AXES - 1 - i;
        strides[axis] = stride;
        stride *= npy->sides[axis];
    }
    return (ArrayLayout){type, is_big_endian, strides[roles.x], strides[roles.y], strides[roles.channel]};
}

/* Whether the numbers are an image's rows as they lie. */
static bool is_raster(const Npy *npy, const Kind *kind, const ArrayLayout *layout, int channels)
{
    return kind->type <= NUMBER_U16 && kind->depth > 1 && !npy->is_column_major && !layout->is_big_endian &&
           layout->x_bytes == (size_t)channels * number_bytes(kind->type);
}

static void use_array(Picture *picture, const Kind *kind, Bytes numbers, ArrayLayout layout)
{
    const DecodeOptions *options = &picture->options;
    picture_set_sample(picture, options->sample);
    picture->buffer_bytes = 0;
    if (kind->type > NUMBER_U16)
        census_offer_numbers(picture);
    layout.blanks_no_data = picture->keeps_numbers;
    /* A wide integer has no white of its own, so its alpha follows the colours unless a range is asked for.
     */
    bool has_white = kind->full.high;
    picture->array =
        (StoredArray){numbers, layout, has_white ? kind->full : (Range){0, sample_white(options->sample)},
                      shape_has_alpha(picture->raster.shape) && !picture->keeps_numbers &&
                          (has_white || options->range_kind != RANGE_OF_TYPE)};
}

static Status npy_probe(Picture *picture, Error *err)
{
    Npy npy;
    if (read_header(picture, &npy, err))
        return err->status;
    const Kind *kind = find_kind(npy.type);
    if (!kind)
        return error_set(err, STATUS_UNKNOWN_FORMAT,
                         "the array's type is '%.*s'; convert it with astype() to bool, an integer or a "
                         "floating-point type",
                         (int)min_size(npy.type.size, MAX_TYPE_LETTERS), (const char *)npy.type.data);
    Roles roles = roles_of(&npy, picture->options.axes);
    if (set_shape(picture, &npy, roles, err))
        return err->status;
    Shape shape = picture->raster.shape;
    ArrayLayout layout = layout_of(&npy, kind->type, roles);
    size_t size = shape_pixels(shape) * shape.channels * number_bytes(kind->type);
    if (!bytes_hold(picture->file, npy.data_at, size))
        return picture_incomplete(picture, err);
    picture->depth = kind->depth;
    if (is_raster(&npy, kind, &layout, shape.channels)) {
        picture_set_sample(picture, kind->type == NUMBER_U16 ? SAMPLE_U16 : SAMPLE_U8);
        picture_use_in_place(picture, npy.data_at, layout.y_bytes);
    } else {
        use_array(picture, kind, (Bytes){picture->file.data + npy.data_at, size}, layout);
    }
    return STATUS_OK;
}

static bool npy_matches(Bytes file)
{
    return bytes_match(file, 0, LITERAL("\x93NUMPY"));
}

const Codec codec_npy = {"numpy", "npy", "npy", npy_matches, npy_probe};
