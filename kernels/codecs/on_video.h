/* What the formats that use the GPU's video decoders share. */
#ifndef KERNELS_CODECS_ON_VIDEO_H
#define KERNELS_CODECS_ON_VIDEO_H

#include "kernels/codecs/format.h"
#include "kernels/cuda/video.h"
#include "kernels/cuda/video_pool.h"
#include "kernels/passes/layout/unpack.h"

/* `job` starts parameters of `params_bytes`. It writes the picture's rows as stored, which are then turned.
 */
static inline Status plan_video(const Picture *picture, const VideoJob *job, size_t params_bytes,
                                Cursor *cursor, Error *err)
{
    const Raster *raster = &picture->raster;
    Node decode = {&kernel_video, job, params_bytes, .out = raster->shape,
                   .cost = {picture->work_ns, job->scratch_bytes, 2 * job->packet_bytes}};
    Node turn = {&kernel_unpack, NODE_PARAMS(*raster), .out = raster_upright_shape(raster)};
    if (plan_append(cursor, &decode, err) || (!raster_is_plain(raster) && plan_append(cursor, &turn, err)))
        return err->status;
    return STATUS_OK;
}

#endif
