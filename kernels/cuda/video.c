/* One job's loan of a decoder. The driver's parser calls back with each picture, which is checked before it
 * reaches the hardware. Pictures take the surfaces in turn, and are placed when theirs is needed again. */
#include "kernels/cuda/video.h"

#include "kernels/cuda/video_pool.h"
#include "kernels/cuda/video_runtime.h"

const Kernel kernel_video = {"video", STAGE_DECODE, NULL, ON_DEVICE(video_on_device)};

bool video_is_used_by(const Program *program)
{
    for (BufferId id = 0; id < program->count; id++)
        if (program->entries[id].node.kernel == &kernel_video)
            return true;
    return false;
}

const char *video_fault_text(VideoFault fault)
{
    static const char *const texts[] = {
        [VIDEO_NO_DECODER] = "the device has no decoder for it",
        [VIDEO_NO_MEMORY] = "malloc failed",
        [VIDEO_IRREGULAR_STREAM] = "a unit holds a start code",
        [VIDEO_RECONFIGURE_FAILED] = "cuvidReconfigureDecoder failed",
        [VIDEO_NO_PARSER] = "cuvidCreateVideoParser failed",
        [VIDEO_PARSE_FAILED] = "cuvidParseVideoData failed",
        [VIDEO_NO_SEQUENCE] = "the parser announced no sequence",
        [VIDEO_OTHER_SIZE] = "the parser read another size",
        [VIDEO_OTHER_FORMAT] = "the parser read another depth or chroma format",
        [VIDEO_NOT_INTRA] = "the parser says that it is no intra picture",
        [VIDEO_OTHER_COUNT] = "the parser gave another number of pictures",
        [VIDEO_DECODE_FAILED] = "cuvidDecodePicture failed",
        [VIDEO_MAP_FAILED] = "cuvidMapVideoFrame failed",
        [VIDEO_STATUS_FAILED] = "cuvidGetDecodeStatus failed",
        [VIDEO_DAMAGE_FOUND] = "cuvidGetDecodeStatus reports no success",
        [VIDEO_UNMAP_FAILED] = "cuvidUnmapVideoFrame failed",
        [VIDEO_ONLY_GREY] = "every pixel is grey",
    };
    return texts[fault];
}

#ifdef FILTERD_CUDA
#include <stdlib.h>

enum { PARSER_SURFACES = 20 }; /* more than any stream asks for; the parser's numbering is not used */

typedef struct {
    const VideoJob *job;
    VideoDecoder *decoder;
    const NodeIo *io;
    Stream *stream;
    CUstream handle;
    bool is_blank; /* every surface has been given the blank picture */
    int started, placed;
    VideoFault fault; /* the first */
    int code, picture;
} Loan;

/* Returns 0, which also tells the parser to stop. */
static int fail(Loan *loan, VideoFault fault, int code)
{
    if (!loan->fault) {
        loan->fault = fault;
        loan->code = code;
        loan->picture = loan->is_blank ? loan->started : -1;
    }
    return 0;
}

static bool succeeds(Loan *loan, CUresult result, VideoFault fault)
{
    return !result || fail(loan, fault, (int)result);
}

/* The driver allows this only inside the sequence callback. */
static bool fit_decoder(Loan *loan)
{
    VideoDecoder *decoder = loan->decoder;
    VideoFormat format = loan->job->format;
    if (video_decoder_fits(decoder, format))
        return true;
    CUVIDRECONFIGUREDECODERINFO info = {
        format.width,           format.height,
        format.width,           format.height,
        decoder->surface_count, .display_area = {0, 0, (short)format.width, (short)format.height}};
    CUresult result = decoder->api->cuvidReconfigureDecoder(decoder->handle, &info);
    decoder->width = result ? 0 : format.width;
    decoder->height = format.height;
    return succeeds(loan, result, VIDEO_RECONFIGURE_FAILED);
}

/* The surface must be mapped, so that its picture is no longer in progress. */
static void check_status(Loan *loan, int surface)
{
    const VideoDecoder *decoder = loan->decoder;
    CUVIDGETDECODESTATUS status = {0};
    if (succeeds(loan, decoder->api->cuvidGetDecodeStatus(decoder->handle, surface, &status),
                 VIDEO_STATUS_FAILED) &&
        status.decodeStatus != cuvidDecodeStatus_Success)
        fail(loan, VIDEO_DAMAGE_FOUND, (int)status.decodeStatus);
}

/* Mapping waits for the picture, and copies it on our stream. So the next copy follows what place() enqueues,
 * and unmapping need not wait for that. */
static void place_oldest(Loan *loan)
{
    const VideoDecoder *decoder = loan->decoder;
    int index = loan->placed++, surface = index % decoder->surface_count;
    CUVIDPROCPARAMS params = {.progressive_frame = 1, .output_stream = loan->handle};
    unsigned long long address = 0;
    unsigned stride = 0;
    if (!succeeds(loan,
                  decoder->api->cuvidMapVideoFrame64(decoder->handle, surface, &address, &stride, &params),
                  VIDEO_MAP_FAILED))
        return;
    if (loan->job->format.codec->has_status)
        check_status(loan, surface);
    const uint8_t *luma = (const uint8_t *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr)
    VideoPlanes planes = {luma, luma + (size_t)stride * decoder->height, stride};
    if (!loan->fault)
        loan->job->place(loan->job, index, planes, loan->io, loan->stream);
    video_flush(loan->stream);
    succeeds(loan, decoder->api->cuvidUnmapVideoFrame64(decoder->handle, address), VIDEO_UNMAP_FAILED);
}

static bool decode_into(Loan *loan, CUVIDPICPARAMS *params, int surface)
{
    const VideoDecoder *decoder = loan->decoder;
    params->CurrPicIdx = surface;
    return succeeds(loan, decoder->api->cuvidDecodePicture(decoder->handle, params), VIDEO_DECODE_FAILED);
}

static int on_picture(void *user, CUVIDPICPARAMS *parsed)
{
    Loan *loan = user;
    CUVIDPICPARAMS params = *parsed;
    int surface_count = loan->decoder->surface_count;
    VideoFormat format = loan->job->format;
    VideoFault fault = video_decoder_fits(loan->decoder, format)
                           ? format.codec->check_picture(format, &params)
                           : VIDEO_NO_SEQUENCE;
    if (loan->fault || fault)
        return fail(loan, fault, 0);
    if (!loan->is_blank) {
        for (int surface = 0; surface < surface_count; surface++)
            if (!decode_into(loan, &params, surface))
                return 0;
        return loan->is_blank = true;
    }
    if (loan->started == loan->job->picture_count)
        return fail(loan, VIDEO_OTHER_COUNT, loan->started + 1);
    if (loan->started - loan->placed == surface_count)
        place_oldest(loan);
    if (loan->fault || !decode_into(loan, &params, loan->started % surface_count))
        return 0;
    loan->started++;
    return 1;
}

static int on_sequence(void *user, CUVIDEOFORMAT *format)
{
    if (format->chroma_format != cudaVideoChromaFormat_420)
        return fail(user, VIDEO_OTHER_FORMAT, (int)format->chroma_format);
    return fit_decoder(user) ? PARSER_SURFACES : 0;
}

static int on_display(void *user, CUVIDPARSERDISPINFO *info)
{
    (void)user, (void)info;
    return 1;
}

static void parse(Loan *loan, CUvideoparser parser, CUVIDSOURCEDATAPACKET packet)
{
    if (packet.payload && !packet.payload_size)
        fail(loan, VIDEO_IRREGULAR_STREAM, 0);
    if (!loan->fault)
        succeeds(loan, loan->decoder->api->cuvidParseVideoData(parser, &packet), VIDEO_PARSE_FAILED);
}

/* The parser reports success for a stream that gives no picture, so they are counted. */
static void decode_all(Loan *loan, uint8_t *packet)
{
    const VideoJob *job = loan->job;
    const VideoApi *api = loan->decoder->api;
    CUVIDPARSERPARAMS params = {job->format.codec->id,
                                PARSER_SURFACES,
                                .pUserData = loan,
                                .pfnSequenceCallback = on_sequence,
                                .pfnDecodePicture = on_picture,
                                .pfnDisplayPicture = on_display};
    CUvideoparser parser = NULL;
    if (!succeeds(loan, api->cuvidCreateVideoParser(&parser, &params), VIDEO_NO_PARSER))
        return;
    for (int index = -1; index < job->picture_count && !loan->fault; index++) {
        size_t size = index < 0 ? job->format.codec->write_blank(job->format, packet)
                                : job->write_picture(job, index, packet);
        parse(loan, parser, (CUVIDSOURCEDATAPACKET){CUVID_PKT_ENDOFPICTURE, size, packet});
    }
    parse(loan, parser, (CUVIDSOURCEDATAPACKET){CUVID_PKT_ENDOFSTREAM});
    if (!loan->is_blank || loan->started != job->picture_count)
        fail(loan, VIDEO_OTHER_COUNT, loan->started);
    if (!job->picture_count && !loan->fault)
        loan->started = loan->decoder->surface_count;
    while (loan->placed < loan->started)
        place_oldest(loan);
    api->cuvidDestroyVideoParser(parser);
}

void video_on_device(const NodeIo *io, const void *params, Stream *stream)
{
    const VideoJob *job = params;
    int device = 0;
    void *handle = NULL;
    if (!video_begin(stream, &device, &handle))
        return;
    uint8_t *packet = malloc(job->packet_bytes);
    Loan loan = {job, packet ? video_pool_borrow(device, job->format) : NULL, io, stream, handle};
    if (loan.decoder) {
        decode_all(&loan, packet);
        video_wait(stream); /* The next borrower's stream would not wait for ours. */
        video_pool_give_back(loan.decoder);
    } else {
        fail(&loan, packet ? VIDEO_NO_DECODER : VIDEO_NO_MEMORY, 0);
    }
    free(packet);
    if (loan.fault)
        *io->report = (Report){.has_fact = true, .found = {loan.fault, loan.code, loan.picture}};
}
#endif
