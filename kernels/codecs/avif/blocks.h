/* The pass that turns an image into words: planes.h splits it, survey.h measures it, search.h chooses each
 * unit's blocks, and code.h codes them. Its parameters are Frames. */
#ifndef KERNELS_CODECS_AVIF_BLOCKS_H
#define KERNELS_CODECS_AVIF_BLOCKS_H

#include "kernels/codecs/avif/job.h"

DECLARE_KERNEL(av1_blocks);
EXTERN_C const Kernel kernel_cuda_av1_blocks;

#endif
