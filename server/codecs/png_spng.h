/* Any PNG, through libspng. */
#ifndef SERVER_CODECS_PNG_SPNG_H
#define SERVER_CODECS_PNG_SPNG_H

#include "server/codecs/png_chunks.h"

Status png_spng_decode(Picture *picture, const PngChunks *png, Error *err);

#endif
