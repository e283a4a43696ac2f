#ifdef FILTERD_CUDA
#include "kernels/codecs/video/trial.h"

#include "kernels/cuda/video.h"
#include "kernels/cuda/video_codec.h"
#include "kernels/cuda/video_runtime.h"
#include "kernels/program/backend.h"

typedef struct {
    VideoJob job;
    int surface_count, first_seed;
    int row_bytes;
    size_t frame_bytes;
    uint8_t *packet, *frames; /* pinned; a frame for each surface */
} Trial;

static size_t write_picture(const VideoJob *job, int index, uint8_t *packet)
{
    return job->format.codec->write_pattern(job->format, ((const Trial *)job)->first_seed + index, packet);
}

static void keep_frame(const VideoJob *job, int index, VideoPlanes planes, const NodeIo *io, Stream *stream)
{
    (void)io;
    const Trial *trial = (const Trial *)job;
    video_copy_planes(planes, trial->row_bytes, job->format.height,
                      trial->frames + index * trial->frame_bytes, stream);
}

static bool is_right(const Trial *trial, int index)
{
    VideoFormat format = trial->job.format;
    size_t size = trial->job.picture_count ? write_picture(&trial->job, index, trial->packet)
                                           : format.codec->write_blank(format, trial->packet);
    const uint8_t *luma = trial->frames + index * trial->frame_bytes;
    VideoPlanes planes = {luma, luma + (size_t)trial->row_bytes * format.height, trial->row_bytes};
    return format.codec->decodes_to(format, (Bytes){trial->packet, size}, planes);
}

static Status run_job(Trial *trial, int picture_count, Error *err)
{
    trial->job.picture_count = picture_count;
    Report report = {0};
    if (!video_run_alone(&kernel_video, &(NodeIo){.report = &report}, trial))
        return error_set(err, STATUS_INTERNAL, "a CUDA call failed");
    if (report.found[0])
        return error_set(err, STATUS_INTERNAL, "%s, code %d", video_fault_text(report.found[0]),
                         report.found[1]);
    for (int index = 0; index < trial->surface_count; index++)
        if (!is_right(trial, index))
            return error_set(err, STATUS_INTERNAL,
                             picture_count ? "wrong pixels" : "a picture outlasted the blanking");
    trial->first_seed += picture_count;
    return STATUS_OK;
}

Status video_trial(int device, VideoFormat format, int surface_count, Error *err)
{
    Trial trial = {{format, 0, (size_t)format.width * format.height, write_picture, keep_frame},
                   surface_count,
                   .row_bytes = format.width << (format.bits > 8)};
    trial.frame_bytes = (size_t)trial.row_bytes * format.height * 3 / 2;
    size_t frames_bytes = surface_count * trial.frame_bytes, size = frames_bytes + trial.job.packet_bytes;
    video_use_device(device);
    if (!(trial.frames = backend_cuda.host_alloc(size)))
        return error_set(err, STATUS_INTERNAL, "too little memory");
    trial.packet = trial.frames + frames_bytes;
    const int picture_counts[] = {surface_count, surface_count, 0};
    Status status = STATUS_OK;
    for (int i = 0; i < 3 && !status; i++)
        status = run_job(&trial, picture_counts[i], err);
    backend_cuda.host_free(trial.frames, size);
    return status;
}
#endif
