/* In the tokenising kernel a block takes a segment, and a thread a piece, which it keeps in registers. */
#ifndef KERNELS_CODECS_PNG_PIECE_CUH
#define KERNELS_CODECS_PNG_PIECE_CUH

#include "kernels/codecs/png/encode.cuh"

static __device__ __forceinline__ const uint8_t *segment_of(const PngJob &job)
{
    return job.stream + (size_t)blockIdx.x * SEGMENT_BYTES;
}

struct Piece {
    uint32_t words[PIECE_WORDS]; /* 0 past the end of the stream */
    int segment_bytes;
    uint64_t present; /* its bytes that the stream has */

    __device__ explicit Piece(const PngJob &job)
    {
        segment_bytes = png_segment_bytes(job.rows, blockIdx.x);
        present = UINT64_MAX;
#pragma unroll
        for (int i = 0; i < PIECE_WORDS; i += 4) {
            uint4 vector = __ldg((const uint4 *)(segment_of(job) + threadIdx.x * PIECE_BYTES + 4 * i));
            words[i] = vector.x, words[i + 1] = vector.y, words[i + 2] = vector.z, words[i + 3] = vector.w;
        }
        if (segment_bytes < SEGMENT_BYTES) {
            int bytes = segment_bytes - (int)threadIdx.x * PIECE_BYTES;
            present = bits_below(bytes);
#pragma unroll
            for (int w = 0; w < PIECE_WORDS; w++)
                words[w] &= __funnelshift_lc(~0u, 0, max(8 * (bytes - 4 * w), 0));
        }
    }

    __device__ uint32_t byte(int i) const
    {
        return __byte_perm(words[i / 4], 0, 0x4440 + i % 4);
    }
};

#endif
