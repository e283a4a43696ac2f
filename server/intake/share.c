#include "server/intake/share.h"

#include "kernels/core/image.h"

#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

bool share_take(Share *share, size_t amount, size_t whole, size_t least)
{
    pthread_mutex_lock(&lock);
    size_t held_by_others = *share->held_by_all - share->held;
    size_t left = max_size(whole / 2, least) - held_by_others;
    bool fits = share->held + amount <= min_size(left, max_size(left / 2, least));
    if (fits) {
        share->held += amount;
        *share->held_by_all += amount;
    }
    pthread_mutex_unlock(&lock);
    return fits;
}

void share_give_back(Share *share, size_t amount)
{
    pthread_mutex_lock(&lock);
    share->held -= amount;
    *share->held_by_all -= amount;
    pthread_mutex_unlock(&lock);
}
