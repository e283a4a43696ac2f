/* What one origin's unfinished fetches hold of something that every request needs: connections, or the memory
 * for uploads. All origins together may hold half of it, and each one half of what the others leave of that.
 * So one alone gets a quarter, and several that stall still leave room for a sound one. Thread-safe. */
#ifndef SERVER_INTAKE_SHARE_H
#define SERVER_INTAKE_SHARE_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    size_t *held_by_all;
    size_t held;
} Share;

/* Takes `amount` more of the server's `whole`, if allowed. A share may always grow to `least`, as long as all
 * origins stay within their half. */
bool share_take(Share *share, size_t amount, size_t whole, size_t least);
void share_give_back(Share *share, size_t amount);

#endif
