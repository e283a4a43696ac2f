/* Stands in for libnvcuvid beside the emulator, with libde265's and libwebp's planes. It is as careless as
 * hardware may be: a damaged picture leaves its surface as it was, wholly or in part, and counts as sound.
 * It aborts on a call outside the driver's contract, and unless each job's first picture decodes to mid-grey.
 *
 * STAND_IN_FAULT names a fault, for the decoders that STAND_IN_FAULTY names, such as "hevc 10 1024" for a
 * codec, a depth and a greatest width. */
#include <assert.h>
#include <ffnvcodec/dynlink_cuda.h>
#include <ffnvcodec/dynlink_nvcuvid.h>
#include <libde265/de265.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <webp/decode.h>

#include "kernels/codecs/bytes.h"
#include "kernels/codecs/heif/hevc_bits.h"

typedef struct {
    CUVIDDECODECREATEINFO info;
    size_t stride, frame_bytes;
    int picture_count; /* blank ones aside */
    uint8_t memory[];  /* the mapped frame, then the surfaces */
} Decoder;

typedef struct {
    CUVIDPARSERPARAMS params;
    int picture_count;
} Parser;

/* What the parser hands on in place of a bitstream. Only `rows` of the planes hold pixels. */
typedef struct {
    const uint8_t *planes[3];
    int strides[3], width, height, rows, bits;
} Decoded;

static _Thread_local bool is_in_sequence_callback;

static bool is_set_to(const char *variable, const char *value)
{
    const char *setting = getenv(variable);
    return setting && strcmp(setting, value) == 0;
}

static bool has_fault(const Decoder *decoder, const char *fault)
{
    char kind[64];
    snprintf(kind, sizeof kind, "%s %lu %lu", decoder->info.CodecType == cudaVideoCodec_HEVC ? "hevc" : "vp8",
             8 + decoder->info.bitDepthMinus8, decoder->info.ulMaxWidth);
    return is_set_to("STAND_IN_FAULT", fault) && is_set_to("STAND_IN_FAULTY", kind);
}

CUresult cuvidGetDecoderCaps(CUVIDDECODECAPS *caps)
{
    if (is_set_to("STAND_IN_FAULT", "hidden device"))
        return (CUresult)100;
    caps->nOutputFormatMask = 1 << cudaVideoSurfaceFormat_NV12 | 1 << cudaVideoSurfaceFormat_P016;
    caps->bIsSupported = 1;
    caps->nMaxWidth = caps->nMaxHeight = 4096;
    caps->nMaxMBCount = 65536;
    caps->nMinWidth = caps->eCodecType == cudaVideoCodec_HEVC ? 144 : 48;
    caps->nMinHeight = caps->eCodecType == cudaVideoCodec_HEVC ? 144 : 16;
    return CUDA_SUCCESS;
}

CUresult cuvidCreateDecoder(CUvideodecoder *made, CUVIDDECODECREATEINFO *info)
{
    size_t stride = info->ulMaxWidth * (info->bitDepthMinus8 ? 2 : 1);
    size_t frame_bytes = stride * info->ulMaxHeight * 3 / 2;
    Decoder *decoder = calloc(1, sizeof *decoder + (1 + info->ulNumDecodeSurfaces) * frame_bytes);
    assert(decoder);
    *decoder = (Decoder){*info, stride, frame_bytes};
    *made = decoder;
    return CUDA_SUCCESS;
}

CUresult cuvidReconfigureDecoder(CUvideodecoder handle, CUVIDRECONFIGUREDECODERINFO *info)
{
    Decoder *decoder = handle;
    assert(info->ulWidth <= decoder->info.ulMaxWidth && info->ulHeight <= decoder->info.ulMaxHeight);
    assert(is_in_sequence_callback);
    decoder->info.ulWidth = info->ulWidth;
    decoder->info.ulHeight = info->ulHeight;
    decoder->info.ulTargetHeight = info->ulTargetHeight;
    return CUDA_SUCCESS;
}

static int sample_at(const Decoded *decoded, int plane, int x, int y)
{
    const uint8_t *row = decoded->planes[plane] + decoded->strides[plane] * y;
    return decoded->bits > 8 ? ((const uint16_t *)row)[x] : row[x];
}

CUresult cuvidDecodePicture(CUvideodecoder handle, CUVIDPICPARAMS *params)
{
    Decoder *decoder = handle;
    const Decoded *decoded = (const Decoded *)params->pBitstreamData;
    assert(params->CurrPicIdx < (int)decoder->info.ulNumDecodeSurfaces);
    assert(decoded->width == (int)decoder->info.ulWidth && decoded->height == (int)decoder->info.ulHeight);
    bool is_blank = params->ref_pic_flag;
    decoder->picture_count += !is_blank;
    bool is_used = decoder->picture_count > (int)decoder->info.ulNumDecodeSurfaces; /* by an earlier job */
    if ((has_fault(decoder, "stale") && is_used) ||
        (has_fault(decoder, "last surface not blanked") && is_blank &&
         params->CurrPicIdx == (int)decoder->info.ulNumDecodeSurfaces - 1))
        return CUDA_SUCCESS;
    uint8_t *surface = decoder->memory + (1 + params->CurrPicIdx) * decoder->frame_bytes;
    for (int y = 0; y < decoded->rows * 3 / 2; y++) {
        int chroma_y = y - decoded->rows;
        uint8_t *row =
            surface + decoder->stride * (chroma_y < 0 ? y : (int)decoder->info.ulTargetHeight + chroma_y);
        for (int x = 0; x < decoded->width; x++) {
            int sample =
                chroma_y < 0 ? sample_at(decoded, 0, x, y) : sample_at(decoded, 1 + x % 2, x / 2, chroma_y);
            assert(!is_blank || sample == 1 << (decoded->bits - 1));
            if (y == decoded->rows * 3 / 2 - 1 && x == decoded->width - 1)
                sample ^= !is_blank && has_fault(decoder, "last sample");
            if (decoded->bits > 8)
                ((uint16_t *)row)[x] = (uint16_t)(sample << (16 - decoded->bits));
            else
                row[x] = (uint8_t)sample;
        }
    }
    return CUDA_SUCCESS;
}

CUresult cuvidMapVideoFrame64(CUvideodecoder handle, int surface, unsigned long long *address,
                              unsigned *stride, CUVIDPROCPARAMS *params)
{
    (void)params;
    Decoder *decoder = handle;
    surface = has_fault(decoder, "one surface") ? 0 : surface;
    *address = (uintptr_t)memcpy(decoder->memory, decoder->memory + (1 + surface) * decoder->frame_bytes,
                                 decoder->stride * decoder->info.ulTargetHeight * 3 / 2);
    *stride = (unsigned)decoder->stride;
    return CUDA_SUCCESS;
}

CUresult cuvidGetDecodeStatus(CUvideodecoder handle, int surface, CUVIDGETDECODESTATUS *status)
{
    (void)surface;
    const Decoder *decoder = handle;
    if (decoder->info.CodecType == cudaVideoCodec_VP8 || has_fault(decoder, "no status"))
        return (CUresult)801; /* not supported */
    status->decodeStatus = cuvidDecodeStatus_Success;
    return CUDA_SUCCESS;
}

CUresult cuvidCreateVideoParser(CUvideoparser *made, CUVIDPARSERPARAMS *params)
{
    Parser *parser = malloc(sizeof *parser);
    assert(parser);
    *parser = (Parser){*params};
    *made = parser;
    return CUDA_SUCCESS;
}

/* `ref_pic_flag` marks the blank picture. */
static void hand_on(Parser *parser, const Decoded *decoded)
{
    CUVIDPICPARAMS params = {.pBitstreamData = (const uint8_t *)decoded,
                             .ref_pic_flag = !parser->picture_count++,
                             .intra_pic_flag = 1};
    assert(!params.ref_pic_flag || decoded->rows == decoded->height);
    if (parser->params.CodecType == cudaVideoCodec_VP8)
        params.CodecSpecific.vp8 = (CUVIDVP8PICPARAMS){decoded->width, decoded->height};
    else
        params.CodecSpecific.hevc =
            (CUVIDHEVCPICPARAMS){decoded->width, decoded->height, .bit_depth_luma_minus8 = decoded->bits - 8,
                                 .bit_depth_chroma_minus8 = decoded->bits - 8};
    CUVIDEOFORMAT format = {.chroma_format = cudaVideoChromaFormat_420};
    is_in_sequence_callback = true;
    bool goes_on =
        !params.ref_pic_flag || parser->params.pfnSequenceCallback(parser->params.pUserData, &format);
    is_in_sequence_callback = false;
    if (goes_on)
        parser->params.pfnDecodePicture(parser->params.pUserData, &params);
}

static void parse_vp8(Parser *parser, Bytes frame)
{
    Decoded decoded = {.bits = 8};
    uint8_t *cb = NULL, *cr = NULL;
    WebPGetInfo(frame.data, frame.size, &decoded.width, &decoded.height);
    WebPIDecoder *decoder = WebPINewYUV(NULL, 0, 0, NULL, 0, 0, NULL, 0, 0);
    WebPIUpdate(decoder, frame.data, frame.size);
    decoded.planes[0] = WebPIDecGetYUV(decoder, &decoded.rows, &cb, &cr, NULL, NULL, &decoded.strides[0],
                                       &decoded.strides[1]);
    decoded.planes[1] = cb;
    decoded.planes[2] = cr;
    decoded.strides[2] = decoded.strides[1];
    hand_on(parser, &decoded);
    WebPIDelete(decoder);
}

/* libde265 tells only the size after cropping. The tests' streams have one sub-layer. */
static Decoded read_coded_size(Bytes stream)
{
    const uint8_t *sps = memmem(stream.data, stream.size, "\0\0\1\x42", 4);
    HevcBits bits = hevc_bits(bytes_from(stream, sps + 3 - stream.data));
    take_bits(&bits, 8 + 96);
    skip_codes(&bits, 2);
    int width = take_code(&bits, 4096);
    return (Decoded){.width = width, .height = take_code(&bits, 4096)};
}

static void parse_hevc(Parser *parser, Bytes stream)
{
    Decoded decoded = read_coded_size(stream);
    de265_decoder_context *decoder = de265_new_decoder();
    de265_push_data(decoder, stream.data, (int)stream.size, 0, NULL);
    de265_flush_data(decoder);
    for (int more = 1; more && !de265_peek_next_picture(decoder) && !de265_decode(decoder, &more);)
        continue;
    const struct de265_image *image = de265_get_next_picture(decoder);
    if (image) {
        for (int plane = 0; plane < 3; plane++)
            decoded.planes[plane] = de265_get_image_plane(image, plane, &decoded.strides[plane]);
        decoded.bits = de265_get_bits_per_pixel(image, 0);
        decoded.rows = de265_get_warning(decoder) ? 0 : decoded.height;
        hand_on(parser, &decoded);
    }
    de265_free_decoder(decoder);
}

CUresult cuvidParseVideoData(CUvideoparser handle, CUVIDSOURCEDATAPACKET *packet)
{
    Parser *parser = handle;
    Bytes payload = {packet->payload, packet->payload_size};
    if (payload.size)
        (parser->params.CodecType == cudaVideoCodec_VP8 ? parse_vp8 : parse_hevc)(parser, payload);
    return CUDA_SUCCESS;
}

static CUresult release(void *handle)
{
    free(handle);
    return CUDA_SUCCESS;
}

static CUresult do_nothing(void)
{
    return CUDA_SUCCESS;
}

#define SAME_AS(function) __attribute__((alias(#function)))
CUresult cuvidDestroyDecoder(void *) SAME_AS(release), cuvidDestroyVideoParser(void *) SAME_AS(release);
CUresult cuvidUnmapVideoFrame64(void) SAME_AS(do_nothing);
