/* From the notes of a sequential scan's blocks to planes of samples. */
#include "kernels/codecs/jpeg/decode.cuh"

#include <string.h>

#include "kernels/codecs/jpeg/idct.h"

enum {
    THREADS = 128,
    BLOCK_VECTORS = JPEG_BLOCK_SAMPLES * sizeof(int16_t) / sizeof(uint4),
    LOOKUP_VECTORS = SYMBOL_ENTRIES * sizeof(uint32_t) / sizeof(uint4),
};

/* What the kernel needs of one component, whose blocks it takes in the scan's order. */
struct Component {
    Image plane;
    int across_bits, down_bits; /* of its blocks in an MCU */
    int first_in_mcu, blocks;
    int first_group;      /* of THREADS blocks, in the grid */
    uint32_t first_entry; /* of its AC table, in `value_entries` */
    uint32_t steps[IDCT_PAIRS];
};

struct Components {
    Component at[3];
    int mcus_across, mcu_blocks;
};

/* A thread decodes one block into shared memory, and transforms it from there. */
static __global__ __launch_bounds__(THREADS, 6) void blocks_kernel(JpegJob job,
                                                                   const __grid_constant__ Components all,
                                                                   uint32_t *is_irregular)
{
    __shared__ uint4 lookup[LOOKUP_VECTORS];
    __shared__ uint4 values[THREADS][BLOCK_VECTORS + 1]; /* so that neighbours' vectors lie in other banks */
    int group = blockIdx.x;
    const Component &own = all.at[(group >= all.at[1].first_group) + (group >= all.at[2].first_group)];
    int index = (group - own.first_group) * THREADS + threadIdx.x;
    bool exists = index < own.blocks;
    uint32_t mcu = index >> (own.across_bits + own.down_bits);
    int in_mcu = index - (mcu << (own.across_bits + own.down_bits));
    int block = exists ? mcu * all.mcu_blocks + own.first_in_mcu + in_mcu : 0;
    BlockNote note = job.notes[block];
    int dc_offset = job.dc_offsets[block];

    const uint4 *entries = (const uint4 *)(job.value_entries + own.first_entry);
#pragma unroll
    for (int first = 0; first < LOOKUP_VECTORS; first += THREADS)
        if (first + threadIdx.x < LOOKUP_VECTORS)
            lookup[first + threadIdx.x] = __ldg(entries + first + threadIdx.x);
    uint4 *vectors = values[threadIdx.x];
#pragma unroll
    for (int i = 0; i < BLOCK_VECTORS; i++)
        vectors[i] = make_uint4(i ? 0 : (uint16_t)(note.dc + dc_offset), 0, 0, 0);
    __syncthreads();
    if (!exists)
        return;

    /* An irregular scan may have left the note unwritten. */
    note.word = min(note.word, job.word_count);
    note.bit %= 32;
    bool is_regular = decode_block((const uint32_t *)lookup, job.words, note, (int16_t *)vectors);
    uint32_t pairs[IDCT_PAIRS], samples[IDCT_WORDS];
    memcpy(pairs, vectors, sizeof pairs);
    if (!(idct_block(pairs, own.steps, samples) & is_regular))
        *is_irregular = 1;
    int x = (mcu % all.mcus_across << own.across_bits) + (in_mcu & own.across_bits);
    int y = (mcu / all.mcus_across << own.down_bits) + (in_mcu >> own.across_bits);
    idct_store(&own.plane, x, y, samples);
}

void cuda_jpeg_decode_blocks(const JpegJob *job, const JpegScan *scan, const JpegPlanes &planes,
                             uint32_t *is_irregular, Stream *stream)
{
    Components all = {{}, scan->mcus_across, scan->mcu_blocks};
    int groups = 0, first_in_mcu = 0;
    for (int c = 0; c < 3; c++) {
        int across = c ? 1 : scan->luma_across, down = c ? 1 : scan->luma_down;
        int blocks = c < scan->shape.channels ? scan->mcus_across * scan->mcus_down * across * down : 0;
        Component &own = all.at[c] = {planes.at[c], across - 1, down - 1, first_in_mcu, blocks, groups};
        own.first_entry = first_value_entry(scan, first_in_mcu);
        for (int i = 0; i < IDCT_PAIRS; i++)
            own.steps[i] = idct_steps(scan->quantisers[c], i);
        first_in_mcu += across * down;
        groups += div_up(blocks, THREADS);
    }
    launch(blocks_kernel, groups, THREADS, 0, stream, *job, all, is_irregular);
}
