/* An image that is decoded once and outlives programs. It gives the pixels that its file would as a form
 * part. */
#ifndef KERNELS_CODECS_ASSET_H
#define KERNELS_CODECS_ASSET_H

#include "kernels/codecs/codec.h"
#include "kernels/program/builder.h"

typedef struct {
    Image image; /* upright, in host memory; no pixels if this depth is not kept */
    uint8_t *const
        *on_devices; /* the owner's copy for each pool of slots; if NULL, each program uploads one */
    unsigned warnings;
} AssetPixels;

typedef struct {
    Bytes file;                         /* borrowed */
    Picture picture;                    /* as probed for the deepest pixels */
    AssetPixels depths[SAMPLE_U16 + 1]; /* 8 bits, and 16 if the file has more than 8 */
} Asset;

/* asset_release() must follow, whether or not this succeeds. */
Status asset_decode(Bytes file, size_t max_pixels, Asset *asset, Error *err);
void asset_release(Asset *asset);

/* The pixels that the request's are made from. NULL if its range asks for numbers that only the file has:
 * signed or floating-point ones, for example. */
const AssetPixels *asset_pixels_for(const Asset *asset, const DecodeOptions *options);

/* Starts `cursor` with those pixels, at the depth and in the range that the limits ask for. */
Status asset_plan(const Asset *asset, const DecodeOptions *options, Cursor *cursor, Error *err);

#endif
