/* A numpy array: a header of text, and the rows. */
#include <stdio.h>
#include <string.h>

#include "kernels/codecs/encode.h"
#include "kernels/passes/layout/rows.h"

/* numpy wants the rows on a multiple of 64 bytes. The longest dictionary has 70 letters. */
enum { HEAD_BYTES = 128, TEXT_AT = 10 };

static Status write_header(const NodeIo *io, const void *params, Error *err)
{
    (void)err;
    const Shape *shape = params;
    char dictionary[HEAD_BYTES], channels[16] = "";
    if (shape->channels > 1)
        snprintf(channels, sizeof channels, ", %d", shape->channels);
    int length = snprintf(dictionary, sizeof dictionary,
                          "{'descr': '%s', 'fortran_order': False, 'shape': (%d, %d%s), }",
                          shape->sample == SAMPLE_U16 ? "<u2" : "|u1", shape->height, shape->width, channels);
    uint8_t *head = memset(io->dst.pixels, ' ', HEAD_BYTES);
    memcpy(head, (uint8_t[]){0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0, HEAD_BYTES - TEXT_AT, 0}, TEXT_AT);
    memcpy(head + TEXT_AT, dictionary, length);
    head[HEAD_BYTES - 1] = '\n';
    io->report->size = HEAD_BYTES + rows_bytes(*shape);
    return STATUS_OK;
}

static const Kernel kernel_header = {"npy", STAGE_ENCODE, .after_slot = write_header, .is_in_place = true};

static Status npy_plan(const EncodeOptions *options, Cursor *cursor, Error *err)
{
    (void)options;
    if (rows_append(cursor, HEAD_BYTES, 0, err))
        return err->status;
    return plan_append(cursor, &(Node){&kernel_header, NODE_PARAMS(cursor->out)}, err);
}

const Encoder encoder_npy = {
    .name = "npy",
    .endings = {"npy"},
    .content_type = "application/x-npy",
    .takes_16_bits = true,
    .plan = npy_plan,
};
