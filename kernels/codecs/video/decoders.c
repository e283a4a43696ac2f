#include "kernels/codecs/video/decoders.h"

#ifdef FILTERD_CUDA
#include <stdio.h>
#include <string.h>

#include "kernels/codecs/heif/hevc_video.h"
#include "kernels/codecs/video/trial.h"
#include "kernels/codecs/webp/vp8_video.h"
#include "kernels/cuda/video_pool.h"

enum { TILES_IN_FLIGHT = 3 };

typedef struct {
    const char *name;
    VideoKind decoder;
    int count;
    int device_mib, host_mib;      /* for each; from an H100's figures for similar decoders */
    int trial_width, trial_height; /* too wide for any smaller kind, and not whole blocks of 32 */
} Kind;

/* In the order in which they get memory. Ten of the usual kinds keep an H100's seven engines busy. */
static const Kind kinds[] = {
#ifdef FILTERD_HEIF
    {"HEVC tiles", {{&video_hevc, 8, 1024, 1024}, TILES_IN_FLIGHT}, VIDEO_MOST_OF_A_KIND, 24, 14, 208, 168},
#endif
    {"VP8", {{&video_vp8, 8, 2048, 2048}, 1}, VIDEO_MOST_OF_A_KIND, 55, 38, 272, 112},
#ifdef FILTERD_HEIF
    {"10-bit HEVC tiles", {{&video_hevc, 10, 1024, 1024}, TILES_IN_FLIGHT}, 4, 36, 14, 208, 168},
    {"large HEVC", {{&video_hevc, 8, 4096, 4096}, 1}, 1, 199, 134, 1040, 168},
#endif
    {"large VP8", {{&video_vp8, 8, 4096, 4096}, 1}, 2, 199, 134, 2064, 48},
};
enum { KIND_COUNT = sizeof kinds / sizeof kinds[0] };

static void note_missing(VideoPoolInfo *info, const char *name, const char *cause)
{
    size_t used = strlen(info->missing);
    snprintf(info->missing + used, sizeof info->missing - used, "%s%s (%.160s)", used ? ", " : "", name,
             cause);
}

static bool take_room(VideoMemory *room, const Kind *kind)
{
    VideoMemory need = {(size_t)kind->device_mib << 20, (size_t)kind->host_mib << 20};
    if (need.device_bytes > room->device_bytes || need.host_bytes > room->host_bytes)
        return false;
    *room = (VideoMemory){room->device_bytes - need.device_bytes, room->host_bytes - need.host_bytes};
    return true;
}

/* Every kind that the card has gets one before any gets a second. */
static void share_room(int device, VideoMemory room, int most_of_a_kind, int counts[KIND_COUNT])
{
    int wanted[KIND_COUNT];
    Error err;
    for (int i = 0; i < KIND_COUNT; i++)
        wanted[i] =
            video_pool_ask(device, &kinds[i].decoder, &err) ? 0 : min_i32(kinds[i].count, most_of_a_kind);
    for (int round = 0; round < VIDEO_MOST_OF_A_KIND; round++)
        for (int i = 0; i < KIND_COUNT; i++)
            counts[i] += round < wanted[i] && take_room(&room, &kinds[i]);
}

/* One wrong answer discredits the whole codec, whose larger decoders would otherwise get the same files. */
static void try_kind(int device, const Kind *kind, int counts[KIND_COUNT], VideoPoolInfo *info)
{
    VideoFormat format = kind->decoder.largest;
    format.width = kind->trial_width;
    format.height = kind->trial_height;
    Error err, cause;
    if (!video_trial(device, format, kind->decoder.surface_count, &err))
        return;
    error_set(&cause, err.status, "the start-up test of %s failed: %s", kind->name, err.detail);
    note_missing(info, format.codec->name, cause.detail);
    for (int i = 0; i < KIND_COUNT; i++) {
        if (kinds[i].decoder.largest.codec == format.codec) {
            video_pool_drop(device, &kinds[i].decoder);
            counts[i] = 0;
        }
    }
}

VideoPoolInfo video_decoders_add(int device, VideoMemory room, int most_of_a_kind)
{
    if (!video_pool_load())
        return (VideoPoolInfo){.missing = "HEVC and VP8 (libnvcuvid.so.1 cannot be loaded; a container "
                                          "needs 'video' in NVIDIA_DRIVER_CAPABILITIES)"};
    VideoPoolInfo info = {0};
    int counts[KIND_COUNT] = {0};
    share_room(device, room, most_of_a_kind, counts);
    for (int i = 0; i < KIND_COUNT; i++) {
        Error err;
        if (!(counts[i] = video_pool_fill(device, &kinds[i].decoder, counts[i], &err)))
            note_missing(&info, kinds[i].name, err.detail);
    }
    for (int i = 0; i < KIND_COUNT; i++)
        if (counts[i])
            try_kind(device, &kinds[i], counts, &info);
    for (int i = 0; i < KIND_COUNT; i++) {
        info.count += counts[i];
        info.device_bytes += (size_t)counts[i] * kinds[i].device_mib << 20;
    }
    return info;
}
#else
VideoPoolInfo video_decoders_add(int device, VideoMemory room, int most_of_a_kind)
{
    (void)device, (void)room, (void)most_of_a_kind;
    return (VideoPoolInfo){0};
}
#endif
