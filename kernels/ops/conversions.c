#include "kernels/ops/conversions.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* The tables for a profile that has its own take 580 kB, and for a matrix 20 kB. */
enum { KEPT_CONVERSIONS = 8, MAX_CONVERSION_BYTES = 1 << 20 };

typedef struct {
    size_t source_bytes, target_bytes;
    int side;
    uint8_t bytes[]; /* both profiles, then the tables */
} Conversion;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Conversion *kept[KEPT_CONVERSIONS];
static int oldest;

static uint8_t *put(uint8_t *at, Bytes profile)
{
    return profile.size ? mempcpy(at, profile.data, profile.size) : at;
}

void conversion_remember(const Cursor *cursor, Bytes target, Gamut gamut)
{
    Bytes source = cursor->profile;
    size_t table_bytes = gamut_table_bytes(gamut.side), size = source.size + target.size + table_bytes;
    Conversion *own = size <= MAX_CONVERSION_BYTES ? malloc(sizeof *own + size) : NULL;
    if (!own)
        return;
    *own = (Conversion){source.size, target.size, gamut.side};
    memcpy(put(put(own->bytes, source), target), plan_table(cursor, gamut.curves), table_bytes);

    pthread_mutex_lock(&lock);
    free(kept[oldest]);
    kept[oldest] = own;
    oldest = (oldest + 1) % KEPT_CONVERSIONS;
    pthread_mutex_unlock(&lock);
}

static bool is_copy(const uint8_t *copy, size_t size, Bytes profile)
{
    return size == profile.size && (!size || !memcmp(copy, profile.data, size));
}

static const Conversion *find(Bytes source, Bytes target)
{
    for (int i = 0; i < KEPT_CONVERSIONS && kept[i]; i++)
        if (is_copy(kept[i]->bytes, kept[i]->source_bytes, source) &&
            is_copy(kept[i]->bytes + source.size, kept[i]->target_bytes, target))
            return kept[i];
    return NULL;
}

Status conversion_recall(Cursor *cursor, Bytes target, Gamut *gamut, Error *err)
{
    *gamut = (Gamut){0};
    pthread_mutex_lock(&lock);
    const Conversion *found = find(cursor->profile, target);
    Status status = found ? gamut_add_tables(cursor, found->side, gamut, err) : STATUS_OK;
    if (found && status == STATUS_OK)
        memcpy(plan_table(cursor, gamut->curves), found->bytes + found->source_bytes + found->target_bytes,
               gamut_table_bytes(found->side));
    pthread_mutex_unlock(&lock);
    return status;
}
