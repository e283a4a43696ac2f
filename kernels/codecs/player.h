/* What every format whose frames depend on earlier ones has in common. */
#ifndef KERNELS_CODECS_PLAYER_H
#define KERNELS_CODECS_PLAYER_H

#include "kernels/codecs/codec.h"

/* The state lasts as long as the options' frame reader, or else for one decode. Each call may bring another
 * copy of the picture. */
typedef struct {
    size_t state_bytes;
    Status (*open)(void *state, Picture *picture, Error *err); /* the state is zeroed */
    Status (*advance)(void *state, Picture *picture, int *delay_ms, Error *err);
    Status (*show)(void *state, Picture *picture, Error *err); /* fills the buffer with the present frame */
    void (*close)(void *state);                                /* also after a failed open() */
} PlayerKind;

/* A decode: advances to the options' page, and shows it. */
Status player_decode(const PlayerKind *kind, Picture *picture, Error *err);

#endif
