#include "kernels/codecs/webp/lossy/partitions.h"

#include "kernels/codecs/webp/lossy/symbols.h"
#include "kernels/cpu/vector.h"

ALWAYS_INLINE void put_row_of_modes(Sink *sink, const Frame *frame, int row)
{
    for (int column = 0; column < frame->columns; column++)
        put_modes(sink, frame, macroblock_at(frame, column, row));
}

ALWAYS_INLINE void put_row_of_tokens(Sink *sink, const Frame *frame, int row)
{
    for (int column = 0; column < frame->columns; column++) {
        const Macroblock *macroblock = macroblock_at(frame, column, row);
        for (int turn = first_turn(macroblock); turn < BLOCK_COUNT; turn++)
            put_tokens(sink, frame, macroblock, turn);
    }
}

VECTORISED static void fit_chances(const Setup *setup, const Frame *frame, uint8_t *chances)
{
    uint32_t counts[FORK_COUNT][2] = {0};
    Sink sink = {TASK_COUNT, setup, .counts = counts};
    for (int stride = counting_stride(frame), row = stride / 2; row < frame->rows; row += stride) {
        put_row_of_modes(&sink, frame, row);
        put_row_of_tokens(&sink, frame, row);
    }
    for (int fork = 0; fork < FORK_COUNT; fork++)
        chances[fork] = fit_chance(setup, frame, fork, counts[fork][0], counts[fork][1]);
}

/* These two return where they end. */
VECTORISED static uint8_t *write_modes(const Vp8Job *job, const uint8_t *chances, uint8_t *start)
{
    const Frame frame = job_frame(job);
    Sink sink = {TASK_WRITE, job->setup, chances,
                 .writer = bool_writer_at(start, job->partitions + job->sizes.partitions_room)};
    put_header(&sink);
    for (int row = 0; row < frame.rows; row++)
        put_row_of_modes(&sink, &frame, row);
    put_bits(&sink, 0, FINAL_ZEROS);
    return sink.writer.at;
}

VECTORISED static uint8_t *write_tokens(const Vp8Job *job, const uint8_t *chances, uint8_t *start,
                                        const Cancel *cancel)
{
    const Frame frame = job_frame(job);
    Sink sink = {TASK_WRITE, job->setup, chances,
                 .writer = bool_writer_at(start, job->partitions + job->sizes.partitions_room)};
    for (int row = 0; row < frame.rows && !cancel_check(cancel, &(Error){0}); row++)
        put_row_of_tokens(&sink, &frame, row);
    put_bits(&sink, 0, FINAL_ZEROS);
    return sink.writer.at;
}

void partitions_write_on_host(const Vp8Job *job, const Cancel *cancel)
{
    const Frame frame = job_frame(job);
    uint8_t chances[FORK_COUNT];
    fit_chances(job->setup, &frame, chances);
    uint8_t *tokens = write_modes(job, chances, job->partitions);
    job->outcome->partition_bytes[0] = tokens - job->partitions;
    job->outcome->partition_bytes[1] = write_tokens(job, chances, tokens, cancel) - tokens;
}
