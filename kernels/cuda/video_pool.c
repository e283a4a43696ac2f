#include "kernels/cuda/video_pool.h"

#ifdef FILTERD_CUDA
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

#include "kernels/cuda/video_runtime.h"

/* The decoders of one kind on one device. Borrowers are served in the order of their turns. */
typedef struct Shelf {
    struct Shelf *next;
    const VideoKind *kind;
    int device, least_width, least_height;
    pthread_mutex_t lock;
    pthread_cond_t has_changed;
    unsigned turns_taken, turns_served;
    struct Place *free; /* the last to be used comes first */
} Shelf;

typedef struct Place {
    VideoDecoder decoder; /* first, so that a decoder leads back to its place */
    Shelf *shelf;
    struct Place *next_free;
    CUresult result; /* of making it */
} Place;

enum { ERROR_NO_DEVICE = 100 };

static VideoApi api;
static Shelf *shelves;

/* The library then stays loaded until the process ends. */
bool video_pool_load(void)
{
    void *library = dlopen("libnvcuvid.so.1", RTLD_LAZY);
#define LOAD(name) (api.name = (t##name *)dlsym(library, #name))
    return library && LOAD(cuvidGetDecoderCaps) && LOAD(cuvidCreateDecoder) && LOAD(cuvidDestroyDecoder) &&
           LOAD(cuvidReconfigureDecoder) && LOAD(cuvidDecodePicture) && LOAD(cuvidGetDecodeStatus) &&
           LOAD(cuvidMapVideoFrame64) && LOAD(cuvidUnmapVideoFrame64) && LOAD(cuvidCreateVideoParser) &&
           LOAD(cuvidParseVideoData) && LOAD(cuvidDestroyVideoParser);
#undef LOAD
}

/* The link to the shelf, or else the NULL at the list's end. */
static Shelf **find_shelf(int device, const VideoKind *kind)
{
    Shelf **link = &shelves;
    while (*link && ((*link)->device != device || (*link)->kind != kind))
        link = &(*link)->next;
    return link;
}

static bool shelf_takes(const Shelf *shelf, VideoFormat format)
{
    VideoFormat largest = shelf->kind->largest;
    return format.codec == largest.codec && format.bits == largest.bits && format.width <= largest.width &&
           format.height <= largest.height && format.width >= shelf->least_width &&
           format.height >= shelf->least_height;
}

bool video_pool_takes(VideoFormat format)
{
    const Shelf *shelf = shelves;
    while (shelf && !shelf_takes(shelf, format))
        shelf = shelf->next;
    return shelf;
}

/* A change of size is slow, so a decoder that has the size is best, and else the one unused for longest. */
static Place *take_free(Shelf *shelf, VideoFormat format)
{
    Place **link = &shelf->free;
    while ((*link)->next_free && !video_decoder_fits(&(*link)->decoder, format))
        link = &(*link)->next_free;
    Place *place = *link;
    *link = place->next_free;
    return place;
}

VideoDecoder *video_pool_borrow(int device, VideoFormat format)
{
    Shelf *shelf = NULL;
    for (Shelf *each = shelves; each; each = each->next)
        if (each->device == device && shelf_takes(each, format) &&
            (!shelf || each->kind->largest.width < shelf->kind->largest.width))
            shelf = each;
    if (!shelf)
        return NULL;
    pthread_mutex_lock(&shelf->lock);
    for (unsigned turn = shelf->turns_taken++; turn != shelf->turns_served || !shelf->free;)
        pthread_cond_wait(&shelf->has_changed, &shelf->lock);
    Place *place = take_free(shelf, format);
    shelf->turns_served++;
    pthread_cond_broadcast(&shelf->has_changed);
    pthread_mutex_unlock(&shelf->lock);
    return &place->decoder;
}

void video_pool_give_back(VideoDecoder *decoder)
{
    Place *place = (Place *)decoder;
    Shelf *shelf = place->shelf;
    pthread_mutex_lock(&shelf->lock);
    place->next_free = shelf->free;
    shelf->free = place;
    pthread_cond_broadcast(&shelf->has_changed);
    pthread_mutex_unlock(&shelf->lock);
}

static cudaVideoSurfaceFormat surface_format(VideoFormat format)
{
    return format.bits > 8 ? cudaVideoSurfaceFormat_P016 : cudaVideoSurfaceFormat_NV12;
}

static void *create_decoder(void *argument)
{
    Place *place = argument;
    const VideoKind *kind = place->shelf->kind;
    VideoFormat format = kind->largest;
    CUVIDDECODECREATEINFO info = {
        .ulWidth = format.width,
        .ulHeight = format.height,
        .ulNumDecodeSurfaces = kind->surface_count,
        .CodecType = format.codec->id,
        .ChromaFormat = cudaVideoChromaFormat_420,
        .ulCreationFlags = cudaVideoCreate_PreferCUVID,
        .bitDepthMinus8 = format.bits - 8,
        .ulMaxWidth = format.width,
        .ulMaxHeight = format.height,
        .display_area = {0, 0, (short)format.width, (short)format.height},
        .OutputFormat = surface_format(format),
        .DeinterlaceMode = cudaVideoDeinterlaceMode_Weave,
        .ulTargetWidth = format.width,
        .ulTargetHeight = format.height,
        .ulNumOutputSurfaces = 1,
    };
    place->decoder = (VideoDecoder){&api, NULL, kind->surface_count, format.width, format.height};
    video_use_device(place->shelf->device);
    place->result = api.cuvidCreateDecoder(&place->decoder.handle, &info);
    return NULL;
}

static int fill_shelf(Shelf *shelf, int count, Error *err)
{
    Place *places[VIDEO_MOST_OF_A_KIND];
    pthread_t threads[VIDEO_MOST_OF_A_KIND];
    int started = 0, made = 0;
    for (; started < count && (places[started] = malloc(sizeof(Place))); started++) {
        *places[started] = (Place){.shelf = shelf};
        if (pthread_create(&threads[started], NULL, create_decoder, places[started])) {
            free(places[started]);
            break;
        }
    }
    for (int i = 0; i < started; i++) {
        pthread_join(threads[i], NULL);
        if (places[i]->result) {
            error_set(err, STATUS_INTERNAL, "no decoder could be made, error %d", (int)places[i]->result);
            free(places[i]);
        } else {
            video_pool_give_back(&places[i]->decoder);
            made++;
        }
    }
    return made;
}

static Status ask_card(int device, VideoFormat format, CUVIDDECODECAPS *caps, Error *err)
{
    *caps = (CUVIDDECODECAPS){format.codec->id, cudaVideoChromaFormat_420, format.bits - 8};
    video_use_device(device);
    CUresult result = api.cuvidGetDecoderCaps(caps);
    if ((int)result == ERROR_NO_DEVICE)
        return error_set(err, STATUS_INTERNAL,
                         "error 100 from the driver, as when a container has only some of a host's GPUs");
    if (result)
        return error_set(err, STATUS_INTERNAL, "error %d from the driver", (int)result);
    if (!caps->bIsSupported || !(caps->nOutputFormatMask >> surface_format(format) & 1) ||
        (int)caps->nMaxWidth < format.width || (int)caps->nMaxHeight < format.height ||
        (int)caps->nMaxMBCount < format.width * format.height / 256)
        return error_set(err, STATUS_INTERNAL, "not on this card");
    return STATUS_OK;
}

Status video_pool_ask(int device, const VideoKind *kind, Error *err)
{
    return ask_card(device, kind->largest, &(CUVIDDECODECAPS){0}, err);
}

int video_pool_fill(int device, const VideoKind *kind, int count, Error *err)
{
    CUVIDDECODECAPS caps;
    if (ask_card(device, kind->largest, &caps, err))
        return 0;
    error_set(err, STATUS_INTERNAL, "too little memory");
    Shelf **link = find_shelf(device, kind);
    if (!*link && (*link = malloc(sizeof(Shelf))))
        **link = (Shelf){NULL,
                         kind,
                         device,
                         caps.nMinWidth,
                         caps.nMinHeight,
                         PTHREAD_MUTEX_INITIALIZER,
                         PTHREAD_COND_INITIALIZER};
    int made = *link ? fill_shelf(*link, count, err) : 0;
    if (*link && !(*link)->free) /* A borrower would wait for ever. */
        video_pool_drop(device, kind);
    return made;
}

void video_pool_drop(int device, const VideoKind *kind)
{
    Shelf **link = find_shelf(device, kind), *shelf = *link;
    if (!shelf)
        return;
    *link = shelf->next;
    video_use_device(device);
    for (Place *place; (place = shelf->free); free(place)) {
        shelf->free = place->next_free;
        api.cuvidDestroyDecoder(place->decoder.handle);
    }
    free(shelf);
}

void video_pool_destroy(void)
{
    while (shelves)
        video_pool_drop(shelves->device, shelves->kind);
}
#else
void video_pool_destroy(void)
{
}

bool video_pool_takes(VideoFormat format)
{
    (void)format;
    return false;
}
#endif
