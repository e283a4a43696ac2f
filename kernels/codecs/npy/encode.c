/* A numpy array: a header of text, and the rows, or a tensor made of them. */
#include <stdio.h>
#include <string.h>

#include "kernels/codecs/encode.h"
#include "kernels/passes/layout/rows.h"
#include "kernels/passes/layout/tensor.h"

/* numpy wants the rows on a multiple of 64 bytes. The longest dictionary has 70 letters. */
enum { HEAD_BYTES = 128, TEXT_AT = 10 };

typedef struct {
    Shape shape;
    Tensor tensor;
} Content;

static Status write_header(const NodeIo *io, const void *params, Error *err)
{
    (void)err;
    Shape shape = ((const Content *)params)->shape;
    const Tensor *tensor = &((const Content *)params)->tensor;
    int size = tensor_number_bytes(tensor, shape.sample);
    char dictionary[HEAD_BYTES], before[16] = "", after[16] = "";
    if (tensor->is_planar)
        snprintf(before, sizeof before, "%d, ", shape.channels);
    else if (shape.channels > 1)
        snprintf(after, sizeof after, ", %d", shape.channels);
    bool is_float = tensor->type != TENSOR_OF_SAMPLES || shape.sample == SAMPLE_F32;
    int length = snprintf(
        dictionary, sizeof dictionary, "{'descr': '%c%c%d', 'fortran_order': False, 'shape': (%s%d, %d%s), }",
        size > 1 ? '<' : '|', is_float ? 'f' : 'u', size, before, shape.height, shape.width, after);
    uint8_t *head = memset(io->dst.pixels, ' ', HEAD_BYTES);
    memcpy(head, (uint8_t[]){0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0, HEAD_BYTES - TEXT_AT, 0}, TEXT_AT);
    memcpy(head + TEXT_AT, dictionary, length);
    head[HEAD_BYTES - 1] = '\n';
    io->report->size = HEAD_BYTES + shape_pixels(shape) * shape.channels * size;
    return STATUS_OK;
}

static const Kernel kernel_header = {"npy", STAGE_ENCODE, .after_slot = write_header, .is_in_place = true};

static Status spread(const char *name, PerChannel given, float otherwise, int channels, float numbers[4],
                     Error *err)
{
    if (given.count > 1 && given.count != channels)
        return error_set(err, STATUS_CANNOT_APPLY,
                         "%s has %d numbers and the image %d channel%s; give one number, or put flatten/rgb "
                         "first for three",
                         name, given.count, channels, channels > 1 ? "s" : "");
    for (int c = 0; c < channels; c++)
        numbers[c] = given.count ? (float)given.numbers[c % given.count] : otherwise;
    return STATUS_OK;
}

static Status npy_plan(const EncodeOptions *options, Cursor *cursor, Error *err)
{
    Content content = {cursor->out, {options->is_planar, .head_bytes = HEAD_BYTES}};
    Tensor *tensor = &content.tensor;
    if (options->float_bits || options->mean.count || options->std.count)
        tensor->type = options->float_bits == 16 ? TENSOR_OF_FLOAT16 : TENSOR_OF_FLOAT32;
    if (spread("mean", options->mean, 0, cursor->out.channels, tensor->mean, err) ||
        spread("std", options->std, 1, cursor->out.channels, tensor->std, err))
        return err->status;
    bool is_plain = tensor->type == TENSOR_OF_SAMPLES && (!tensor->is_planar || cursor->out.channels == 1);
    if (is_plain ? rows_append(cursor, HEAD_BYTES, 0, err) : tensor_append(cursor, tensor, err))
        return err->status;
    return plan_append(cursor, &(Node){&kernel_header, NODE_PARAMS(content)}, err);
}

const Encoder encoder_npy = {
    .name = "npy",
    .endings = {"npy"},
    .content_type = "application/x-npy",
    .options = TAKES_TENSOR,
    .deepest = SAMPLE_F32,
    .plan = npy_plan,
};
